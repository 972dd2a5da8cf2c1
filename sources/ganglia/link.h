/* A TCP connection on which nothing takes long, not even finding the host. */
#pragma once

#include "core/base/duration.h"
#include "core/base/job.h"
#include "core/config/addresses.h"

#include <sys/types.h>

typedef struct {
  fst_time silence; /* for each sign of life */
  fst_time total;
} fst_patience;

typedef struct fst_link fst_link;

/* It connects later, and again and again. `address` is borrowed. */
fst_link *fst_link_new(const fst_address *address, fst_patience patience,
                       const fst_cancel *cancel);
void fst_link_free(fst_link *link);

/* Errors do not name the address. Close the link also after one. */
int fst_link_open(fst_link *link, fst_error *error);
void fst_link_close(fst_link *link);

/* The bytes read; 0 at the end. */
ssize_t fst_link_read(fst_link *link, char *buffer, size_t size,
                      fst_error *error);

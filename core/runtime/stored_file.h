/* One binary file of DataDir on its way into memory. Private to the store. */
#pragma once

#include "core/base/file.h"
#include "core/base/log.h"
#include "core/codec/codec.h"

/* Start it at zero. */
typedef struct {
  char *bytes; /* NULL if there is nothing to load */
  size_t size;
  uint32_t format;
  fst_error fault;  /* what is damaged or too new, as in "is damaged"; or "" */
  fst_error unused; /* the sections that nothing asked for */
} fst_stored_file;

/* Begins a file of the present format. */
void fst_stored_file_begin(fst_codec *codec);

/* A file that is of no use has no bytes, and a fault. */
int fst_stored_file_read(fst_stored_file *file, const char *path,
                         fst_error *error);
void fst_stored_file_release(fst_stored_file *file);

bool fst_stored_file_is_intact(const fst_stored_file *file);

/* See fst_store_load. */
int fst_stored_file_load(fst_stored_file *file,
                         void (*code)(void *context, fst_codec *codec),
                         void *context);

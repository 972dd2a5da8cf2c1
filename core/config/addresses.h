/* Lists of TCP addresses. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { FST_GMOND_PORT = 8649 };

typedef struct {
  char host[256];
  unsigned port;
  char text[272]; /* host:port, for people */
} fst_address;

/* Reads the first `length` bytes as "host", "host:port" or "[IPv6]:port". */
int fst_address_parse(const char *text, size_t length, unsigned default_port,
                      fst_address *address, fst_error *error);

/* Start it at zero. */
typedef struct {
  fst_address *items;
  size_t count;
  size_t capacity;
} fst_addresses;

/* Adds those among the first `length` bytes, which commas or spaces separate.
 * The port is gmond's unless one is given. */
int fst_addresses_add(fst_addresses *addresses, const char *text, size_t length,
                      fst_error *error);
void fst_addresses_release(fst_addresses *addresses);

bool fst_addresses_equal(const fst_addresses *left, const fst_addresses *right);

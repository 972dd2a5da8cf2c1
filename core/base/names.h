/* Interned strings: each name gets a small number, for use as an array index.
 * Numbers count up from 0, and those of removed names are used again. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct fst_names fst_names;

fst_names *fst_names_new(void);
void fst_names_free(fst_names *names);

/* The name's number, or -1. */
int fst_names_find(const fst_names *names, const char *name);

/* The name's number, a new one if need be, or -ENOMEM. */
int fst_names_add(fst_names *names, const char *name);

void fst_names_remove(fst_names *names, size_t number);

/* Removes every name, but keeps the memory for the next ones. */
void fst_names_clear(fst_names *names);

/* NULL for a number that is not in use. Valid until the name is removed. */
const char *fst_names_get(const fst_names *names, size_t number);

size_t fst_names_count(const fst_names *names);

/* Every number in use is below this. */
size_t fst_names_end(const fst_names *names);

/* The same on every machine and in every release: identifiers contain it. */
uint32_t fst_hash(const char *bytes, size_t length);

/* Puts records in time order, in bounded memory: sorted runs go to a temporary
 * file and are merged. Records of one time keep their order. */
#pragma once

#include "core/base/duration.h"

typedef struct fst_sorter fst_sorter;

/* A record starts with its fst_time, and its size is a multiple of 8. `memory`
 * is the size of a run, in bytes. */
fst_sorter *fst_sorter_new(size_t record_size, size_t memory);
void fst_sorter_free(fst_sorter *sorter);

int fst_sorter_add(fst_sorter *sorter, const void *record, fst_error *error);

/* Ends the adding, and goes to the earliest record. May be called again. */
int fst_sorter_start(fst_sorter *sorter, fst_error *error);

/* Returns 1 and copies the next record out, or 0 at the end. */
int fst_sorter_next(fst_sorter *sorter, void *record, fst_error *error);

/* Finds the values under a folder, by the names of its files. */
#pragma once

#include "sources/tree/value_files.h"

/* Start it at zero, and release it also after a failure. */
typedef struct {
  fst_value_files
      *values; /* in the order of their paths, which alone are set */
  size_t count, capacity;
  const fst_tree_format *format;
} fst_listing;

/* The source's path may also be one RRD file. Finding nothing is a failure. */
int fst_listing_make(fst_listing *listing, const fst_source *source,
                     fst_flaws *flaws, fst_error *error);
void fst_listing_release(fst_listing *listing);

/* Has rrdcached write out what it holds of a tree's files. */
#pragma once

#include "sources/tree/value_files.h"

typedef struct fst_rrdcached fst_rrdcached;

fst_rrdcached *fst_rrdcached_new(const fst_source *source);

/* Logs one warning if anything could not be flushed. */
void fst_rrdcached_free(fst_rrdcached *cache);

/* Does nothing if there is no such daemon. */
void fst_rrdcached_flush(fst_rrdcached *cache, const fst_value_files *files);

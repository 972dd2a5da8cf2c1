/* collectd's types.db, which says whether a data source is a counter. */
#pragma once

#include "core/base/error.h"
#include "core/ingest/batch.h"

/* Start it at zero, and release it also after a failure. */
typedef struct {
  fst_names *names; /* TYPE:SOURCE */
  fst_series_type *types;
  size_t capacity;
} fst_types_db;

/* Reads the stock file if there is one, and then `extra` unless it is NULL. */
int fst_types_db_read(fst_types_db *db, const char *extra, fst_error *error);
void fst_types_db_release(fst_types_db *db);

/* `type` may go on with "-instance". NULL if it is not known. */
const fst_series_type *fst_types_db_find(const fst_types_db *db,
                                         const char *type, const char *source);

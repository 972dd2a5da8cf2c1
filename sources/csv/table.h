/* A CSV file's rows as records of numbers, in the file's order. */
#pragma once

#include "sources/reader.h"

typedef struct {
  fst_time time;
  uint32_t host;   /* numbers in the source's batch */
  uint32_t series; /* of the first value; the others follow on */
  double values[];
} fst_csv_record;

typedef struct {
  size_t value_count; /* in each record */
  bool is_long;       /* each row names its metric */
  bool sorted;
  fst_time newest;
} fst_csv_table_shape;

typedef struct fst_csv_table fst_csv_table;

/* Looks through the whole file once, since only its last line may show how it
 * spells dates or numbers, or that it is out of order. */
int fst_csv_table_open(fst_source *source, fst_csv_table **table,
                       fst_csv_table_shape *shape, fst_error *error);
void fst_csv_table_free(fst_csv_table *table);

/* Goes to the first record. */
int fst_csv_table_start(fst_csv_table *table, fst_error *error);

/* Returns 1 and fills the record, or 0 at the end. */
int fst_csv_table_next(fst_csv_table *table, fst_csv_record *record,
                       fst_error *error);

/* Logs what could not be read since the start. */
void fst_csv_table_report(fst_csv_table *table);

/* The rows under one header of a CSV file, as records of numbers in the file's
 * order. */
#pragma once

#include "sources/io/rows.h"
#include "sources/reader.h"

enum { FST_MOST_TABLES = 64 };

typedef struct {
  fst_time time;
  uint32_t host; /* its number in the source's batch */
  uint32_t key;  /* stands for the row's metric and instance; below 2^20 */
  double values[];
} fst_csv_record;

typedef struct {
  char separator;
  size_t value_count; /* in each record */
  bool has_keys;      /* otherwise every key is 0 */
  bool sorted;
  fst_time newest;
  size_t other_count,
      other_lines[FST_MOST_TABLES]; /* of later, other headers */
} fst_csv_table_shape;

typedef struct fst_csv_table fst_csv_table;

/* `line` is that of the header, or 0 for the file's first table. Looks through
 * the whole file once, since only its last line may show how it spells dates or
 * numbers, or that it is out of order. -ENODATA or -ENOENT: there is no table
 * with the columns that are needed. `rows` is borrowed. */
int fst_csv_table_open(fst_source *source, fst_rows *rows, size_t line,
                       fst_csv_table **table, fst_error *error);
void fst_csv_table_free(fst_csv_table *table);

const fst_csv_table_shape *fst_csv_table_shape_of(const fst_csv_table *table);

/* The series of a record's values. Valid until the next record is read. */
const uint32_t *fst_csv_table_series(const fst_csv_table *table, size_t key);

/* Goes to the first record. */
int fst_csv_table_start(fst_csv_table *table, fst_error *error);

/* Returns 1 and fills the record, or 0 at the end. */
int fst_csv_table_next(fst_csv_table *table, fst_csv_record *record,
                       fst_error *error);

/* Logs what could not be read since the start. */
void fst_csv_table_report(fst_csv_table *table);

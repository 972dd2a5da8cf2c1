/* The files that hold one value of one host, with all its sources: an RRD file,
 * or the csv plugin's files of one name. A few rows are kept in memory, and no
 * file open. */
#pragma once

#include "sources/reader.h"
#include "sources/tree/rrd.h"

enum { FST_MOST_SOURCES = FST_RRD_MOST_SOURCES };

typedef struct {
  uint32_t date; /* as in 20260301; 0 if the name has none */
  bool packed;   /* the name ends in .gz */
} fst_day_file;

typedef struct {
  /* Times are exact as doubles. Each row is a time and `width` values. */
  double *rows;  /* the tree's */
  size_t stride; /* from one row to the next */
  size_t next, count, room;
  fst_time interval; /* of these rows; 0 while unknown */
  uint32_t host;
  uint32_t follower; /* the next value due at the same time, from 1; or 0 */
  size_t width;
  uint32_t *series; /* by source */

  char *path;         /* of csv files: without the date */
  fst_day_file *days; /* oldest first */
  size_t day_count, day_capacity;
  fst_time newest;
  fst_time reach; /* how far back from there it is fine enough; 0: no limit */
  void *cursor;   /* the format's; one block, which the tree frees */
} fst_value_files;

static inline double *fst_value_files_row(const fst_value_files *files,
                                          size_t index) {
  return files->rows + index * files->stride;
}

/* What differs between RRD and csv. A file that cannot be read is noted among
 * the flaws, and is no failure. */
typedef struct {
  /* Makes what all values share. `close` is called even if this fails. */
  int (*open)(fst_source *source, fst_flaws *flaws, void **shared,
              fst_error *error);
  void (*close)(void *shared);
  /* Names the value and sets `interval` and `newest`. Returns 1, or 0 to leave
   * it out. */
  int (*describe)(void *shared, fst_value_files *files, fst_error *error);
  /* May be NULL. Sets `reach`, once the options are final. */
  void (*plan)(void *shared, fst_value_files *files);
  /* May be NULL. Whether there are values before `time`, however coarse. */
  bool (*predates)(void *shared, const fst_value_files *files, fst_time time);
  /* Adds the next rows to the emptied buffer; none at the end. */
  int (*fill)(void *shared, fst_value_files *files, fst_error *error);
} fst_tree_format;

extern const fst_tree_format fst_rrd_format, fst_csv_tree_format;

/* The last parts of the path, without ".rrd". */
typedef struct {
  char grandparent[256], parent[256], file[256];
} fst_path_parts;

fst_path_parts fst_value_files_parts(const fst_value_files *files);

/* Whether the options' hint asks for the host. */
bool fst_value_files_wanted(fst_source *source, const char *host);

/* Numbers the host, and makes room for `width` series. */
int fst_value_files_name_host(fst_value_files *files, fst_source *source,
                              const char *host, size_t width, fst_error *error);

/* Numbers one of its series. `source_name` is that of collectd's data source,
 * or NULL for a Ganglia metric. */
int fst_value_files_name_series(fst_value_files *files, fst_source *source,
                                size_t index, const char *source_name,
                                bool was_counter, fst_error *error);

void fst_value_files_release(fst_value_files *files);

/* Reads RRD files without locking them. librrd locks even to read, and an
 * update that meets its lock is lost. Times here are in seconds. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { FST_RRD_MOST_SOURCES = 256, FST_RRD_MOST_ARCHIVES = 64 };

typedef enum {
  FST_RRD_AVERAGE,
  FST_RRD_MIN,
  FST_RRD_MAX,
  FST_RRD_OTHER /* such archives are left out */
} fst_rrd_function;

/* All that is needed to read it, so it may be kept without the header. */
typedef struct {
  int64_t row;        /* the time that a row covers */
  int64_t start, end; /* its rows cover (start, end]; multiples of `row` */
  fst_rrd_function function;
  uint32_t width; /* values in a row */

  uint32_t rows, newest; /* the ring, and the place of the row at `end` */
  off_t offset, last_update_offset, file_size;
} fst_rrd_archive;

typedef struct {
  int64_t step, last_update;
  size_t width, archive_count;
  struct {
    char name[20];
    bool is_gauge;
  } sources[FST_RRD_MOST_SOURCES];
  fst_rrd_archive archives[FST_RRD_MOST_ARCHIVES]; /* finest first */
} fst_rrd;

/* Messages do not name the file. */
int fst_rrd_read_header(const char *path, fst_rrd *rrd, fst_error *error);

/* Reads `count` rows of `width` values. The first covers the time after `from`,
 * a multiple of `row`; all lie within the archive. If updates have overwritten
 * its oldest rows since, `start` moves up, and those rows are NaN. */
int fst_rrd_read_rows(const char *path, fst_rrd_archive *archive, int64_t from,
                      size_t count, double *values, fst_error *error);

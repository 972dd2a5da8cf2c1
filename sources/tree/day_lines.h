/* The lines of a value's csv files, a block at a time. */
#pragma once

#include "core/base/file.h"
#include "sources/tree/value_files.h"

#include <sys/types.h>

enum { FST_DAY_BLOCK = 1 << 16 };

typedef struct {
  size_t day; /* among the value's */
  off_t offset;
} fst_day_place;

typedef struct {
  char *text; /* without its end; may be changed */
  fst_time time;
  const char *values; /* from the comma after the time; NULL if there is none */
  off_t offset;       /* in the file */
} fst_day_line;

/* Start it at zero. */
typedef struct {
  fst_day_line *lines;
  size_t count, capacity;
  off_t end; /* of the lines */
  bool last; /* no whole line follows in this file */
  char path[FST_PATH_SIZE];
  char text[FST_DAY_BLOCK + 1];
} fst_day_block;

/* Reads the whole lines in `size` bytes. A negative offset asks for the end of
 * the file, if that can be reached cheaply. A file that cannot be read has no
 * lines, and is noted among the flaws. */
int fst_day_block_read(fst_day_block *block, const fst_value_files *files,
                       fst_day_place place, size_t size, fst_flaws *flaws);

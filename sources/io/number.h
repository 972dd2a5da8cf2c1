/* Numbers in cells: quickly where they are plain, and also as spreadsheets
 * dress them up. Results are correctly rounded, in any locale. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads a plain number such as -12.5 or 1e3, with `decimal` for the point.
 * Returns its end, or NULL if none starts here. */
const char *fst_number_scan(const char *text, char decimal, double *value);

enum { FST_NUMBER_PADDING = 8 };

/* Reads digits with at most one point from the next eight bytes, which must be
 * readable, and returns how many bytes that was; 0 for none. The number may go
 * on. Lengths differ from row to row, so this does without branches. */
static inline size_t fst_number_scan_short(const char *text, char decimal,
                                           double *value) {
  static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  const uint64_t each = UINT64_C(0x0101010101010101), tops = 0x80 * each;
  uint64_t bytes;
  memcpy(&bytes, text, sizeof bytes);
  bytes = le64toh(bytes);
  uint64_t points = bytes ^ (unsigned char)decimal * each;
  points = (points - each) & ~points & tops;
  bytes ^= '0' * each;
  uint64_t ends = ((bytes + 0x76 * each) | bytes) & tops & ~(points & -points);
  size_t length = (__builtin_ctzll(ends >> 1 | UINT64_C(1) << 63) + 1) / 8;
  uint64_t point = points & -points & (ends - 1) & ~ends;
  if (length <= (point != 0))
    return 0;
  /* The digits before the point move up over it. */
  uint64_t moved = 2 * point - (point != 0);
  bytes = ((bytes << 8 & moved) | (bytes & ~moved)) << (64 - 8 * length);
  bytes = (bytes * 10 + (bytes >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
  bytes = (bytes * 100 + (bytes >> 16)) & UINT64_C(0x0000ffff0000ffff);
  size_t before = __builtin_ctzll(point | UINT64_C(1) << (8 * length - 1)) / 8;
  *value =
      (uint32_t)(bytes * 10000 + (bytes >> 32)) / powers[length - 1 - before];
  return length;
}

typedef enum {
  FST_CELL_NUMBER,
  FST_CELL_UNKNOWN, /* empty, or a word for that such as NA */
  FST_CELL_TEXT
} fst_cell_kind;

/* Reads a whole cell, which may also be 1,234.5 or 12% or true. Units are taken
 * to seconds and bytes: 850 ms is 0.85, and 1.5 K is 1500. `*value` is NaN
 * unless it is a number. */
fst_cell_kind fst_cell_parse(const char *text, char decimal, double *value);

/* Whether a number ends in a unit of time or data, and not in a mere prefix. */
bool fst_cell_has_unit(const char *text);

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

/* Of the bytes whose top bit is set; 8 if there is none. */
static inline size_t fst_first_marked_byte(uint64_t tops) {
  return (__builtin_ctzll(tops >> 7 | UINT64_C(1) << 63) + 1U) / 8;
}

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
  bytes ^= '0' * each;
  uint64_t others = ((bytes + 0x76 * each) | bytes) & tops; /* than digits */
  uint64_t first = others & -others;
  size_t before = fst_first_marked_byte(others);
  bool point = text[before & 7] == decimal;
  size_t length = fst_first_marked_byte(others ^ (first & -(uint64_t)point));
  if (length <= point)
    return 0;
  /* The digits before the point move up over it. */
  uint64_t moved = (2 * first - 1) & -(uint64_t)point;
  bytes = ((bytes << 8 & moved) | (bytes & ~moved)) << (64 - 8 * length);
  bytes = (bytes * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
  bytes = (bytes * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
  *value = (int32_t)(bytes * (UINT64_C(10000) << 32 | 1) >> 32) /
           powers[length - before - point];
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

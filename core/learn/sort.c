/* A radix sort, a byte at a time from the least significant. */
#include "core/learn/sort.h"

enum { BYTES = 4, DIGITS = 256 };

static size_t digit_of(fst_keyed cell, size_t byte) {
  return fst_float_key(cell.value) >> 8 * byte & (DIGITS - 1);
}

void fst_sort_keyed(fst_keyed *cells, fst_keyed *spare, size_t count) {
  if (count < 2)
    return;
  uint32_t counts[BYTES][DIGITS] = {{0}};
  for (size_t i = 0; i < count; i++)
    for (size_t byte = 0; byte < BYTES; byte++)
      counts[byte][digit_of(cells[i], byte)]++;

  fst_keyed *from = cells;
  for (size_t byte = 0; byte < BYTES; byte++) {
    if (counts[byte][digit_of(from[0], byte)] == count)
      continue;
    uint32_t next[DIGITS] = {0};
    for (size_t digit = 1; digit < DIGITS; digit++)
      next[digit] = next[digit - 1] + counts[byte][digit - 1];
    fst_keyed *to = from == cells ? spare : cells;
    for (size_t i = 0; i < count; i++)
      to[next[digit_of(from[i], byte)]++] = from[i];
    from = to;
  }
  if (from != cells)
    memcpy(cells, from, count * sizeof *cells);
}

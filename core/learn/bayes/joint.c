#include "core/learn/bayes/joint.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

/* The first x86-64 processors had no instruction that counts bits. */
#ifdef __x86_64__
#define COUNTS_BITS __attribute__((target("popcnt")))
#define CAN_COUNT_BITS __builtin_cpu_supports("popcnt")
#else
#define COUNTS_BITS
#define CAN_COUNT_BITS true
#endif

enum { BLOCK = 128, BLOCK_WORDS = BLOCK / 64 };

/* Marks the rows that hold `wanted`. Which bit stands for which row of a block
 * does not matter, so they lie as vector instructions like them. */
static void mark_block(const uint8_t *block, uint8_t wanted, uint64_t *set) {
  uint8_t bytes[BLOCK / 8] = {0};
  for (size_t bit = 0; bit < 8; bit++, block += sizeof bytes)
    for (size_t i = 0; i < sizeof bytes; i++)
      bytes[i] = 2 * bytes[i] + (block[i] == wanted);
  memcpy(set, bytes, sizeof bytes);
}

static void mark_rows(const uint8_t *column, size_t rows, uint8_t wanted,
                      uint64_t *set) {
  for (; rows >= BLOCK; rows -= BLOCK, column += BLOCK, set += BLOCK_WORDS)
    mark_block(column, wanted, set);
  uint8_t rest[BLOCK];
  memset(rest, UINT8_MAX, sizeof rest);
  if (rows)
    memcpy(rest, column, rows);
  mark_block(rest, wanted, set);
}

static uint64_t *set_of(const fst_binned *binned, size_t column, size_t level) {
  return binned->sets + (1 + column * binned->width + level) * binned->words;
}

int fst_binned_init(fst_binned *binned, const fst_dataset *data,
                    const fst_bins *bins) {
  *binned = (fst_binned){
      .data = data,
      .bins = bins,
      .levels = fst_bins_apply(bins, data),
      .words = (data->rows / BLOCK + 1) * BLOCK_WORDS,
      .width = fst_bins_most_levels(bins, data->columns) + 1,
  };
  if (!binned->levels)
    return -ENOMEM;
  if (data->weights || !CAN_COUNT_BITS)
    return 0;
  binned->sets =
      FST_ARRAY(uint64_t, (1 + data->columns * binned->width) * binned->words);
  if (!binned->sets)
    return -ENOMEM;
  mark_rows(data->labels, data->rows, 1, binned->sets);
  for (size_t column = 0; column < data->columns; column++)
    for (size_t level = 0; level <= bins[column].levels; level++)
      mark_rows(fst_binned_column(binned, column), data->rows, level,
                set_of(binned, column, level));
  return 0;
}

void fst_binned_release(fst_binned *binned) {
  free(binned->levels);
  free(binned->sets);
}

COUNTS_BITS static void intersect(fst_joint *joint, const fst_binned *binned,
                                  size_t a, size_t b) {
  for (size_t i = 0; i <= joint->levels[0]; i++)
    for (size_t j = 0; j <= joint->levels[1]; j++) {
      const uint64_t *first = set_of(binned, a, i);
      const uint64_t *second = set_of(binned, b, j);
      size_t all = 0;
      size_t ones = 0;
      for (size_t word = 0; word < binned->words; word++) {
        uint64_t both = first[word] & second[word];
        all += __builtin_popcountll(both);
        ones += __builtin_popcountll(both & binned->sets[word]);
      }
      joint->weights[i][j][0] = all - ones;
      joint->weights[i][j][1] = ones;
    }
}

void fst_joint_count(fst_joint *joint, const fst_binned *binned, size_t a,
                     size_t b, const uint32_t *rows, size_t count) {
  joint->levels[0] = binned->bins[a].levels;
  joint->levels[1] = binned->bins[b].levels;
  if (!rows && binned->sets) {
    intersect(joint, binned, a, b);
    return;
  }
  for (size_t i = 0; i <= joint->levels[0]; i++)
    memset(joint->weights[i], 0,
           (joint->levels[1] + 1) * sizeof joint->weights[i][0]);
  const fst_dataset data = *binned->data;
  const uint8_t *first = fst_binned_column(binned, a);
  const uint8_t *second = fst_binned_column(binned, b);
  for (size_t i = 0; i < (rows ? count : data.rows); i++) {
    size_t row = rows ? rows[i] : i;
    joint->weights[first[row]][second[row]][data.labels[row]] +=
        fst_dataset_weight(&data, row);
  }
}

static double x_log_x(double x) { return x > 0 ? x * log(x) : 0; }

fst_dependence fst_joint_dependence(const fst_joint *joint, size_t label) {
  fst_dependence found = {0};
  double second[FST_MAX_BINS] = {0};
  for (size_t i = 0; i < joint->levels[0]; i++) {
    double first = 0;
    for (size_t j = 0; j < joint->levels[1]; j++) {
      double weight = joint->weights[i][j][label];
      first += weight;
      second[j] += weight;
      found.nats += x_log_x(weight);
    }
    found.weight += first;
    found.nats -= x_log_x(first);
  }
  for (size_t j = 0; j < joint->levels[1]; j++)
    found.nats -= x_log_x(second[j]);
  found.nats += x_log_x(found.weight);
  return found;
}

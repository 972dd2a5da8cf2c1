#include "core/learn/bayes/bins.h"

#include "core/base/array.h"
#include "core/base/random.h"
#include "core/learn/quantiles.h"

#include <stdlib.h>

enum {
  SAMPLE = 2048, /* rows: enough to place a quantile within about 1% */
  BLOCK = 256,   /* rows binned at once, with vector instructions */
};

/* Takes the known values of one row at random from each of `stretches`: evenly
 * spaced rows could fall in step with a periodic load. */
static size_t sample_column(const fst_dataset *data, size_t column,
                            size_t stretches, fst_keyed *cells) {
  fst_random random = {0};
  size_t count = 0;
  for (uint64_t i = 0; i < stretches; i++) {
    size_t first = i * data->rows / stretches;
    size_t length = (i + 1) * data->rows / stretches - first;
    size_t offset = fst_random_below(&random, length);
    float value = NAN;
    for (size_t tried = 0; tried < length && isnan(value); tried++) {
      size_t row = first + (offset + tried) % length;
      if (fst_dataset_weight(data, row) > 0)
        value = fst_dataset_row(data, row)[column];
    }
    if (!isnan(value))
      cells[count++].value = value;
  }
  return count;
}

fst_bins *fst_bins_fit(const fst_dataset *data, size_t levels) {
  levels = FST_MAX(2, FST_MIN(levels, FST_MAX_BINS));
  size_t stretches = FST_MIN(data->rows, SAMPLE);
  fst_keyed *cells = FST_ARRAY(fst_keyed, 2 * stretches);
  fst_bins *bins = cells ? FST_ARRAY(fst_bins, data->columns) : NULL;
  for (size_t column = 0; bins && column < data->columns; column++) {
    size_t count = sample_column(data, column, stretches, cells);
    bins[column].levels =
        1 + fst_quantile_edges(cells, count, levels - 1, bins[column].edges);
  }
  free(cells);
  return bins;
}

size_t fst_bins_most_levels(const fst_bins *bins, size_t columns) {
  size_t most = 1;
  for (size_t column = 0; column < columns; column++)
    most = FST_MAX(most, bins[column].levels);
  return most;
}

/* fst_bins_level for a block of rows, in loops that the compiler vectorises. */
static void level_block(const fst_bins *bins, const float *column,
                        size_t stride, uint8_t *restrict levels) {
  float values[BLOCK];
  int32_t sums[BLOCK];
  for (size_t i = 0; i < BLOCK; i++)
    values[i] = column[i * stride];
  int32_t missing = bins->levels;
  for (size_t i = 0; i < BLOCK; i++)
    sums[i] = isnan(values[i]) ? missing : 0;
  for (size_t edge = 0; edge + 1 < bins->levels; edge++)
    for (size_t i = 0; i < BLOCK; i++)
      sums[i] += values[i] > bins->edges[edge];
  for (size_t i = 0; i < BLOCK; i++)
    levels[i] = sums[i];
}

uint8_t *fst_bins_apply(const fst_bins *bins, const fst_dataset *data) {
  uint8_t *levels = FST_ARRAY(uint8_t, data->rows * data->columns);
  if (!levels)
    return NULL;
  size_t row = 0;
  for (; row + BLOCK <= data->rows; row += BLOCK)
    for (size_t column = 0; column < data->columns; column++)
      level_block(&bins[column], fst_dataset_row(data, row) + column,
                  data->columns, levels + column * data->rows + row);
  for (; row < data->rows; row++)
    for (size_t column = 0; column < data->columns; column++)
      levels[column * data->rows + row] =
          fst_bins_level(&bins[column], fst_dataset_row(data, row)[column]);
  return levels;
}

void fst_bins_codec(fst_codec *codec, fst_bins **bins, size_t columns) {
  if (codec->loading)
    *bins = FST_ARRAY(fst_bins, columns);
  if (!fst_codec_allocated(codec, *bins))
    return;
  for (fst_bins *one = *bins; one < *bins + columns; one++) {
    FST_CODEC(codec, one->levels);
    if (fst_codec_require(codec,
                          one->levels >= 1 && one->levels <= FST_MAX_BINS))
      FST_CODEC_ARRAY(codec, one->edges, one->levels - 1);
  }
}

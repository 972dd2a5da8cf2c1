#include "core/learn/ensemble/grid.h"

#include "core/base/array.h"
#include "core/learn/quantiles.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES_A_LEVEL = 12 };

typedef int32_t quad_mask __attribute__((vector_size(16)));

/* Halves the edges down to 16, and counts those four at a time. */
static inline uint8_t level_of(const float *edges, size_t levels, float value) {
  size_t below = 0;
  for (size_t half = levels / 2; half >= FST_LEAST_LEVELS; half /= 2)
    below += half & -(size_t)(edges[below + half - 1] < value);
  const fst_quad *rest = (const fst_quad *)(edges + below);
  quad_mask less = (rest[0] < value) + (rest[1] < value) + (rest[2] < value) +
                   (rest[3] < value);
  less += (quad_mask){less[2], less[3], less[0], less[1]};
  return isnan(value) ? 0 : below + 1 - (less[0] + less[1]);
}

/* The grid is a copy, as the bytes could alias the original. */
static inline void find_levels(fst_grid grid, size_t level_count,
                               const float *row, uint8_t *levels) {
  for (size_t i = 0; i < grid.columns; i++)
    levels[i] = level_of(grid.edges + i * level_count, level_count,
                         row[grid.sources[i]]);
}

void fst_grid_levels(const fst_grid *grid, const float *row, uint8_t *levels) {
  /* With a constant count, the search has no loop. */
  if (grid->levels == FST_USUAL_LEVELS)
    find_levels(*grid, FST_USUAL_LEVELS, row, levels);
  else
    find_levels(*grid, grid->levels, row, levels);
}

typedef struct {
  float least, most;
  bool missing;
} column_range;

static void find_ranges(const fst_dataset *data, column_range *ranges) {
  for (size_t i = 0; i < data->columns; i++)
    ranges[i] = (column_range){INFINITY, -INFINITY, false};
  for (size_t row = 0; row < data->rows; row++) {
    const float *values = data->values + row * data->columns;
    for (size_t i = 0; i < data->columns; i++) {
      ranges[i].least = FST_MIN(values[i], ranges[i].least);
      ranges[i].most = FST_MAX(values[i], ranges[i].most);
      ranges[i].missing |= isnan(values[i]) != 0;
    }
  }
}

/* The extremes are always among the samples, or a metric that rarely moves
 * could pass for a constant. */
static void add_column(const fst_dataset *data, size_t column,
                       column_range range, fst_keyed *samples, fst_grid *grid) {
  if (range.least > range.most || (range.least == range.most && !range.missing))
    return;
  size_t wanted = FST_MIN(data->rows, grid->levels * SAMPLES_A_LEVEL);
  size_t count = 0;
  samples[count++].value = range.least;
  samples[count++].value = range.most;
  for (size_t i = 0; i < wanted; i++) {
    float value =
        data->values[i * data->rows / wanted * data->columns + column];
    if (!isnan(value))
      samples[count++].value = value;
  }
  float *edges = grid->edges + grid->columns * grid->levels;
  for (size_t i = fst_quantile_edges(samples, count, grid->levels - 2, edges);
       i < grid->levels; i++)
    edges[i] = INFINITY;
  grid->sources[grid->columns++] = column;
}

static int fill_table(const fst_dataset *data, const fst_grid *grid,
                      fst_grid_rows *table) {
  *table =
      (fst_grid_rows){.rows = data->rows,
                      .columns = grid->columns,
                      .levels = grid->levels,
                      .cells = FST_ARRAY(uint8_t, data->rows * grid->columns),
                      .targets = FST_ARRAY(float, data->rows),
                      .weights = FST_ARRAY(float, data->rows)};
  if (!table->cells || !table->targets || !table->weights)
    return -ENOMEM;
  for (size_t row = 0; row < data->rows; row++) {
    fst_grid_levels(grid, data->values + row * data->columns,
                    table->cells + row * table->columns);
    table->targets[row] = data->labels[row];
    table->weights[row] = data->weights ? data->weights[row] : 1;
  }
  return 0;
}

int fst_grid_fit(const fst_dataset *data, size_t levels, fst_grid *grid,
                 fst_grid_rows *table) {
  *grid = (fst_grid){.levels = levels,
                     .sources = FST_ARRAY(uint32_t, data->columns),
                     .edges = FST_ARRAY(float, data->columns *levels)};
  fst_keyed *samples = FST_ARRAY(fst_keyed, 2 * (SAMPLES_A_LEVEL * levels + 2));
  column_range *ranges = FST_ARRAY(column_range, data->columns);
  int status = -ENOMEM;
  if (grid->sources && grid->edges && samples && ranges) {
    find_ranges(data, ranges);
    for (size_t i = 0; i < data->columns; i++)
      add_column(data, i, ranges[i], samples, grid);
    status = fill_table(data, grid, table);
  }
  free(samples);
  free(ranges);
  return status;
}

void fst_grid_narrow(fst_grid *grid, fst_grid_rows *table, const bool *keep) {
  size_t kept = 0;
  uint32_t places[FST_GRID_WIDTH];
  for (size_t i = 0; i < grid->columns && kept < FST_GRID_WIDTH; i++) {
    if (!keep[i])
      continue;
    grid->sources[kept] = grid->sources[i];
    memmove(grid->edges + kept * grid->levels, grid->edges + i * grid->levels,
            grid->levels * sizeof *grid->edges);
    places[kept++] = i;
  }
  uint8_t *to = table->cells;
  for (size_t row = 0; row < table->rows; row++) {
    const uint8_t *from = table->cells + row * table->columns;
    for (size_t i = 0; i < kept; i++)
      *to++ = from[places[i]];
  }
  grid->columns = table->columns = kept;
}

void fst_grid_codec(fst_codec *codec, fst_grid *grid, size_t width) {
  fst_codec_size(codec, &grid->columns, FST_GRID_WIDTH);
  fst_codec_size(codec, &grid->levels, 256);
  FST_CODEC_NEW_ARRAY(codec, grid->sources, grid->columns);
  FST_CODEC_NEW_ARRAY(codec, grid->edges, grid->columns * grid->levels);
  fst_codec_require(codec, grid->levels >= FST_LEAST_LEVELS &&
                               !(grid->levels & (grid->levels - 1)));
  for (size_t i = 0; i < grid->columns && !codec->status; i++)
    fst_codec_require(codec,
                      grid->sources[i] < width &&
                          grid->edges[(i + 1) * grid->levels - 2] == INFINITY);
}

void fst_grid_release(fst_grid *grid) {
  free(grid->sources);
  free(grid->edges);
  *grid = (fst_grid){0};
}

void fst_grid_rows_release(fst_grid_rows *table) {
  free(table->cells);
  free(table->targets);
  free(table->weights);
  *table = (fst_grid_rows){0};
}

double fst_grid_rows_prior(const fst_grid_rows *table) {
  double hits = 0.5;
  double total = 1;
  for (size_t row = 0; row < table->rows; row++) {
    hits += table->weights[row] * table->targets[row];
    total += table->weights[row];
  }
  return hits / total;
}

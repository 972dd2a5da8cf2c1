/* Not in the paper, whose fleets fell apart into dense groups. Most real ones
 * move through one continuous cloud, where density finds a single state. Such
 * a cloud is divided by k-means on ranks, provided that the fleet stays in the
 * parts: a cloud of mere noise is one state. */
#include "core/states/clouds.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/learn/cluster/kmeans.h"
#include "core/learn/cluster/sampling.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLE = 1536, MOST_PARTS = 5, LEAST_PART = 15, EASY_STATES = 3 };

/* Of the whole fleet's variance, for an island to be worth dividing. */
static const double least_width = 0.2;
/* Of the island's variance, for one more part to be worth having. Low, medium
 * and high are easy to keep in mind, so the first three states come cheaper. */
static const double least_gain = 0.13, least_early_gain = 0.03;
/* Beside an island with this share of the steps, the others do not count. */
static const double main_share = 0.75;
static const double least_kappa = 0.35;
/* The share of all steps that may be noise. It is set after the paper's figure,
 * and is no result. */
static const double noise_budget = 0.235;

typedef struct {
  const fst_features *features;
  const uint8_t *earlier;
  uint64_t seed;
  uint8_t *labels;
  size_t clusters;
  uint32_t *members; /* the rows of the island at hand */
  size_t member_count;
  fst_matrix sample;
  uint32_t sampled[SAMPLE]; /* indexes of members */
  float *margins;           /* infinite outside divided islands */
} dividing;

typedef struct {
  size_t parts;
  double loss;
  float centres[FST_KMEANS_MOST * FST_MOST_FEATURES];
} division;

static fst_matrix centres_of(division *divided, const dividing *work) {
  return (fst_matrix){divided->parts, work->sample.columns, divided->centres};
}

/* Each island's share of the variance of all of them together. */
static void measure_widths(const fst_matrix *data, const uint8_t *labels,
                           double widths[FST_SLOTS]) {
  double total = 0;
  for (size_t c = 0; c < data->columns; c++) {
    fst_moments islands[FST_SLOTS] = {0}, all = {0};
    for (size_t row = 0; row < data->rows; row++)
      if (!isnan(fst_matrix_row(data, row)[c]))
        fst_moments_add(&islands[labels[row]], fst_matrix_row(data, row)[c]);
    for (size_t island = 1; island < FST_SLOTS; island++) {
      widths[island] += islands[island].squares;
      fst_moments_merge(&all, &islands[island]);
    }
    total += all.squares;
  }
  for (size_t island = 1; island < FST_SLOTS && total > 0; island++)
    widths[island] /= total;
}

static const float *member_row(const dividing *work, size_t member) {
  return fst_matrix_row(&work->features->ranked, work->members[member]);
}

static void gather(dividing *work, size_t island) {
  work->member_count = 0;
  for (size_t row = 0; row < work->features->ranked.rows; row++)
    if (work->labels[row] == island)
      work->members[work->member_count++] = row;
  fst_random random = {work->seed};
  work->sample.rows = FST_MIN(work->member_count, (size_t)SAMPLE);
  for (size_t i = 0; i < work->sample.rows; i++) {
    work->sampled[i] =
        fst_sample_part(&random, i, work->sample.rows, work->member_count);
    memcpy(fst_matrix_row(&work->sample, i), member_row(work, work->sampled[i]),
           work->sample.columns * sizeof(float));
  }
}

/* Whether no part is tiny, and steps do not stray between any two parts nearly
 * as often as if they were one (Cohen's kappa of a step and the next). */
static bool parts_last(const dividing *work, division *divided) {
  fst_matrix centres = centres_of(divided, work);
  double moves[FST_KMEANS_MOST][FST_KMEANS_MOST] = {{0}};
  double sizes[FST_KMEANS_MOST] = {0};
  for (size_t i = 0; i < work->sample.rows; i++) {
    size_t next = FST_MIN(work->sampled[i] + 1, work->member_count - 1);
    size_t part =
        fst_kmeans_assign(&centres, fst_matrix_row(&work->sample, i)).centre;
    sizes[part]++;
    moves[part][fst_kmeans_assign(&centres, member_row(work, next)).centre]++;
  }
  for (size_t a = 0; a < divided->parts; a++) {
    if (sizes[a] < fmax(LEAST_PART, 0.03 * work->sample.rows))
      return false;
    for (size_t b = 0; b < a; b++) {
      double from_a = moves[a][a] + moves[a][b];
      double from_b = moves[b][b] + moves[b][a];
      double by_chance = 2 * from_a * from_b / fmax(from_a + from_b, 1);
      if (moves[a][b] + moves[b][a] >= (1 - least_kappa) * by_chance)
        return false;
    }
  }
  return true;
}

static void refine(const dividing *work, division *divided) {
  float scratch[FST_KMEANS_MOST * FST_MOST_FEATURES];
  fst_matrix centres = centres_of(divided, work);
  divided->loss = fst_kmeans_refine(&work->sample, &centres, scratch);
}

/* The division that the last model's states in this island settle into. */
static division inherit(const dividing *work) {
  size_t sizes[FST_SLOTS] = {0}, columns = work->sample.columns;
  for (size_t i = 0; i < work->sample.rows; i++)
    sizes[work->earlier[work->members[work->sampled[i]]]]++;
  size_t inside[FST_SLOTS] = {0}, everywhere[FST_SLOTS] = {0};
  for (size_t member = 0; member < work->member_count; member++)
    inside[work->earlier[work->members[member]]]++;
  for (size_t row = 0; row < work->features->ranked.rows; row++)
    everywhere[work->earlier[row]]++;
  division divided = {0};
  for (size_t slot = 1; slot < FST_SLOTS; slot++) {
    if (sizes[slot] < 0.03 * work->sample.rows ||
        2 * inside[slot] <= everywhere[slot])
      continue;
    float *centre = divided.centres + columns * divided.parts++;
    for (size_t i = 0; i < work->sample.rows; i++)
      if (work->earlier[work->members[work->sampled[i]]] == slot)
        for (size_t c = 0; c < columns; c++)
          centre[c] += fst_matrix_row(&work->sample, i)[c] / sizes[slot];
  }
  if (divided.parts)
    refine(work, &divided);
  return divided;
}

/* A narrow island is only divided as it was before. */
static int choose_division(const dividing *work, bool wide, division *best,
                           const fst_cancel *cancel) {
  size_t most = FST_MIN((size_t)MOST_PARTS, FST_SLOTS - work->clusters);
  *best = (division){.parts = 1};
  refine(work, best);
  double whole = best->loss, before = whole;
  bool is_main = work->member_count >= main_share * work->features->ranked.rows;
  for (size_t parts = 2; wide && parts <= most; parts++) {
    division trial = {.parts = parts};
    fst_matrix centres = centres_of(&trial, work);
    if (fst_cancelled(cancel))
      return -ECANCELED;
    if (fst_kmeans_fit(&work->sample, work->seed, &centres) < 0)
      return -ENOMEM;
    refine(work, &trial);
    bool easy = parts - 1 + (is_main ? 1 : work->clusters) <= EASY_STATES;
    if (before - trial.loss < whole * (easy ? least_early_gain : least_gain))
      break;
    before = trial.loss;
    if (parts_last(work, &trial))
      *best = trial;
  }
  /* Operators learn the states, so a near tie goes to the ones they know. */
  division known = work->earlier ? inherit(work) : (division){0};
  double extra = (double)known.parts - best->parts;
  if (known.parts > 1 && known.parts <= most && extra >= 0 &&
      known.loss <
          best->loss + whole * (least_early_gain - extra * least_gain / 2) &&
      parts_last(work, &known))
    *best = known;
  return 0;
}

static void apply(dividing *work, division *divided, size_t island) {
  fst_matrix centres = centres_of(divided, work);
  for (size_t member = 0; member < work->member_count; member++) {
    fst_membership in = fst_kmeans_assign(&centres, member_row(work, member));
    size_t row = work->members[member];
    work->labels[row] = in.centre ? work->clusters + in.centre : island;
    work->margins[row] = in.margin;
  }
  work->clusters += divided->parts - 1;
}

/* A step that has only just crossed a border is still on its way, so the step
 * before it counts too: for it if on the same side, and else against it. */
static void blend_margins(dividing *work) {
  float *margins = work->margins;
  for (size_t row = work->features->ranked.rows - 1; row > 0; row--) {
    bool stayed = work->labels[row - 1] == work->labels[row];
    if (isfinite(margins[row - 1]))
      margins[row] += stayed ? margins[row - 1] : -margins[row - 1];
  }
}

/* Each part gives up the same share of its steps: those nearest to a border. */
static void clear_borders(dividing *work, double *scratch) {
  size_t rows = work->features->ranked.rows;
  double noise = 0, divided = 0;
  for (size_t row = 0; row < rows; row++) {
    noise += !work->labels[row];
    divided += isfinite(work->margins[row]);
  }
  double share = fmin(noise_budget, (noise_budget * rows - noise) / divided);
  for (size_t label = 1; label <= work->clusters && share > 0; label++) {
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
      if (work->labels[row] == label && isfinite(work->margins[row]))
        scratch[count++] = work->margins[row];
    double border = fst_quantile(scratch, count, share);
    for (size_t row = 0; row < rows; row++)
      if (work->labels[row] == label && work->margins[row] < border)
        work->labels[row] = 0;
  }
}

static int divide_islands(dividing *work, fst_grouping *grouping,
                          const fst_cancel *cancel) {
  double widths[FST_SLOTS] = {0};
  measure_widths(&work->features->squashed, work->labels, widths);
  for (size_t done = 0; done < grouping->islands; done++) {
    size_t widest = 1;
    for (size_t island = 2; island <= grouping->islands; island++)
      if (widths[island] > widths[widest])
        widest = island;
    bool wide = widths[widest] >= least_width;
    widths[widest] = -1;
    gather(work, widest);
    division divided;
    int status = choose_division(work, wide, &divided, cancel);
    if (status < 0)
      return status;
    if (divided.parts > 1) {
      apply(work, &divided, widest);
      grouping->divided++;
    }
  }
  return 0;
}

int fst_clouds_divide(const fst_features *features, const uint8_t *earlier,
                      uint64_t seed, uint8_t *labels, fst_grouping *grouping,
                      const fst_cancel *cancel) {
  size_t rows = features->ranked.rows, columns = features->ranked.columns;
  dividing work = {.features = features,
                   .earlier = earlier,
                   .seed = seed,
                   .clusters = grouping->islands,
                   .members = FST_ARRAY(uint32_t, rows),
                   .sample = {0, columns, FST_ARRAY(float, SAMPLE *columns)},
                   .margins = FST_ARRAY(float, rows)};
  work.labels = labels;
  double *scratch = FST_ARRAY(double, rows);
  int status = -ENOMEM;
  if (work.members && work.sample.values && work.margins && scratch) {
    for (size_t row = 0; row < rows; row++)
      work.margins[row] = INFINITY;
    status = divide_islands(&work, grouping, cancel);
  }
  if (!status && grouping->divided) {
    blend_margins(&work);
    clear_borders(&work, scratch);
  }
  free(work.members);
  free(work.sample.values);
  free(work.margins);
  free(scratch);
  return status < 0 ? status : (int)work.clusters;
}

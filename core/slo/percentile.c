/* A merging t-digest (Dunning and Ertl, 2019), except that its centroids are
 * smallest around the one percentile that is wanted, and not at the ends. */
#include "core/slo/percentile.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

static int compare_centroids(const void *left, const void *right) {
  const fst_centroid *a = left;
  const fst_centroid *b = right;
  return a->mean != b->mean ? FST_COMPARE(a->mean, b->mean)
                            : FST_COMPARE(a->weight, b->weight);
}

static double tail_of(const fst_percentile *percentile) {
  return fmax(fmin(percentile->share, 1 - percentile->share), 1e-5);
}

/* A centroid may span 1 of this scale. The whole scale is under 64 long, which
 * leaves at most half of the centroids. */
static double scale(const fst_percentile *percentile, double share) {
  double finest = tail_of(percentile) / 20;
  return 31 / asinh(1 / finest) * asinh((share - percentile->share) / finest);
}

static void find_estimate(fst_percentile *percentile) {
  double below = 0;
  for (size_t i = 0; i < percentile->merged; i++) {
    percentile->estimate = percentile->centroids[i].mean;
    below += percentile->centroids[i].weight;
    if (below >= percentile->share * percentile->total)
      return;
  }
}

void fst_percentile_merge(fst_percentile *percentile) {
  fst_centroid *centroids = percentile->centroids;
  if (!percentile->count)
    return;
  qsort(centroids, percentile->count, sizeof *centroids, compare_centroids);
  double total = 0;
  for (size_t i = 0; i < percentile->count; i++)
    total += centroids[i].weight;
  fst_centroid *last = centroids;
  double below = last->weight;
  double start = scale(percentile, 0);
  for (size_t i = 1; i < percentile->count; i++) {
    fst_centroid next = centroids[i];
    if (next.mean == last->mean || last - centroids >= FST_CENTROIDS / 2 ||
        scale(percentile, (below + next.weight) / total) - start <= 1) {
      last->weight += next.weight;
      last->mean += (next.mean - last->mean) * next.weight / last->weight;
    } else {
      start = scale(percentile, below / total);
      *++last = next;
    }
    below += next.weight;
  }
  percentile->total = total;
  percentile->merged = percentile->count = last - centroids + 1;
  find_estimate(percentile);
}

void fst_percentile_add(fst_percentile *percentile, double value,
                        double weight) {
  percentile->centroids[percentile->count++] = (fst_centroid){value, weight};
  if (percentile->count == FST_CENTROIDS ||
      32.0 * (percentile->count - percentile->merged) > percentile->total)
    fst_percentile_merge(percentile);
}

void fst_percentile_fade(fst_percentile *percentile, double factor) {
  /* Fading never takes the estimate away again. */
  factor =
      fmax(factor, 2 * fst_percentile_needs(percentile) / percentile->total);
  if (factor >= 1)
    return;
  for (size_t i = 0; i < percentile->merged; i++)
    percentile->centroids[i].weight =
        fmax(percentile->centroids[i].weight * factor, 1e-9);
  percentile->total *= factor;
}

double fst_percentile_needs(const fst_percentile *percentile) {
  return fmax(20, round(1 / tail_of(percentile)));
}

double fst_percentile_get(const fst_percentile *percentile) {
  return percentile->total >= fst_percentile_needs(percentile)
             ? percentile->estimate
             : NAN;
}

void fst_percentile_codec(fst_percentile *percentile, fst_codec *codec) {
  FST_CODEC(codec, percentile->total);
  fst_codec_size(codec, &percentile->count, FST_CENTROIDS - 1);
  fst_codec_size(codec, &percentile->merged, percentile->count);
  for (size_t i = 0; i < percentile->count; i++) {
    fst_centroid *centroid = &percentile->centroids[i];
    FST_CODEC(codec, centroid->mean);
    FST_CODEC(codec, centroid->weight);
    fst_codec_require(codec, fabs(centroid->mean) <= 2e30 &&
                                 centroid->weight > 0 &&
                                 centroid->weight < 1e30);
  }
  FST_CODEC(codec, percentile->estimate);
  fst_codec_require(codec, isfinite(percentile->total) &&
                               isfinite(percentile->estimate));
}

#include "core/states/host_means.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <math.h>
#include <stdlib.h>

static int choose_hosts(fst_names *sample, const fst_frame *frame) {
  size_t stride =
      (frame->host_count + FST_SAMPLED_HOSTS - 1) / FST_SAMPLED_HOSTS;
  if (stride > 1 && fst_names_count(sample))
    return 0;
  for (size_t i = 0;
       i < frame->host_count && fst_names_count(sample) < FST_SAMPLED_HOSTS;
       i += stride)
    if (frame->hosts[i].member &&
        fst_names_add(sample, frame->hosts[i].name) < 0)
      return -ENOMEM;
  return 0;
}

int fst_host_means_add(fst_names *sample, const fst_frame *frame,
                       fst_host_means *const *means) {
  fst_moments *across = FST_ARRAY(fst_moments, frame->metric_count);
  int status = across ? choose_hosts(sample, frame) : -ENOMEM;
  for (size_t h = 0; status == 0 && h < fst_names_end(sample); h++) {
    int index = fst_frame_find_host(frame, fst_names_get(sample, h));
    for (size_t c = 0; index >= 0 && c < frame->hosts[index].cell_count; c++) {
      const fst_cell *cell = &frame->hosts[index].cells[c];
      if (!means[cell->metric])
        continue;
      means[cell->metric]->sums[h] += cell->value;
      means[cell->metric]->counts[h]++;
      fst_moments_add(&across[cell->metric], cell->value);
    }
  }
  for (size_t m = 0; status == 0 && m < frame->metric_count; m++)
    if (across[m].count) {
      means[m]->deviations += fst_moments_deviation(&across[m]);
      means[m]->frames++;
    }
  free(across);
  return status;
}

double fst_host_means_ratio(const fst_host_means *means, size_t hosts) {
  fst_moments across = {0};
  for (size_t h = 0; h < hosts; h++)
    if (means->counts[h])
      fst_moments_add(&across, means->sums[h] / means->counts[h]);
  double ratio =
      fst_moments_deviation(&across) * means->frames / means->deviations;
  /* Over 1 only if hosts took turns to report. */
  return ratio >= 0 ? fmin(ratio, 2) : 1;
}

void fst_host_means_codec(fst_host_means *means, size_t hosts,
                          fst_codec *codec) {
  FST_CODEC_ARRAY(codec, means->sums, hosts);
  FST_CODEC_ARRAY(codec, means->counts, hosts);
  FST_CODEC(codec, means->deviations);
  FST_CODEC(codec, means->frames);
}

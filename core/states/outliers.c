/* A host's score is the root mean square, over its metrics, of its distance
 * from the other hosts in their deviations, averaged over the last steps. Only
 * the few best candidates are remembered, so a larger fleet costs no memory. */
#include "core/states/outliers.h"

#include "core/base/array.h"

#include <math.h>
#include <string.h>

enum { MOST_NOTABLE = 5, LEAST_HOSTS = 4 };
static const double newest_share = 0.125, notable_score = 2, farthest = 50;

static double others_mean(const fst_metric *metric, double value) {
  return metric->mean - (value - metric->mean) / (double)(metric->hosts - 1);
}

static double squared_distance(const fst_metric *metric, double value) {
  double n = metric->hosts, others = others_mean(metric, value);
  double gap = (value - others) * (value - others);
  if (gap == 0)
    return 0;
  double squares =
      n * metric->deviation * metric->deviation - gap * (n - 1) / n;
  /* Among near twins, a few percent are still no difference. */
  double variance =
      fmax(squares / (n - 2) * n / (n - 1), 1e-3 * others * others);
  return gap / fmax(variance, gap / (farthest * farthest));
}

typedef struct {
  double score;
  const fst_cell *worst; /* NULL if nothing could be compared */
} comparison;

static comparison compare(const fst_frame *frame, const fst_host *host) {
  comparison found = {0};
  double sum = 0, count = 0, most = -1;
  for (size_t i = 0; i < host->cell_count && host->member; i++) {
    const fst_cell *cell = &host->cells[i];
    if (frame->metrics[cell->metric].hosts < LEAST_HOSTS)
      continue;
    double distance =
        squared_distance(&frame->metrics[cell->metric], cell->value);
    sum += distance;
    count++;
    if (distance > most) {
      most = distance;
      found.worst = cell;
    }
  }
  found.score = count ? sqrt(sum / count) : 0;
  return found;
}

static void note(fst_odd_host *odd, const fst_frame *frame, comparison now) {
  bool telling = now.worst && now.score >= odd->score;
  odd->score += newest_share * (now.score - odd->score);
  if (!telling)
    return;
  const fst_metric *metric = &frame->metrics[now.worst->metric];
  *odd->metric = '\0';
  fst_text_append(odd->metric, sizeof odd->metric, "%s", metric->name);
  odd->value = now.worst->value;
  odd->others = others_mean(metric, odd->value);
}

static void promote(fst_outliers *outliers, size_t place) {
  fst_odd_host odd = outliers->hosts[place];
  for (; place && outliers->hosts[place - 1].score < odd.score; place--)
    outliers->hosts[place] = outliers->hosts[place - 1];
  outliers->hosts[place] = odd;
}

static void consider(fst_outliers *outliers, const fst_frame *frame,
                     const fst_host *host) {
  comparison now = compare(frame, host);
  size_t place = FST_MIN(outliers->count, (size_t)FST_ODD_HOSTS_WATCHED - 1);
  /* A newcomer is taken to have been ordinary. */
  double score = 1 + newest_share * (now.score - 1);
  if (now.score <= 1 ||
      (place < outliers->count && score <= outliers->hosts[place].score))
    return;
  fst_odd_host odd = {.score = 1};
  fst_text_append(odd.host, sizeof odd.host, "%s", host->name);
  for (size_t i = 0; i < outliers->count; i++)
    if (strcmp(outliers->hosts[i].host, odd.host) == 0)
      return;
  note(&odd, frame, now);
  outliers->hosts[place] = odd;
  outliers->count = place + 1;
  promote(outliers, place);
}

void fst_outliers_add(fst_outliers *outliers, const fst_frame *frame) {
  for (size_t i = 0; i < outliers->count; i++) {
    int index = fst_frame_find_host(frame, outliers->hosts[i].host);
    note(&outliers->hosts[i], frame,
         index < 0 ? (comparison){0} : compare(frame, &frame->hosts[index]));
    promote(outliers, i);
  }
  for (size_t i = 0; i < frame->host_count; i++)
    consider(outliers, frame, &frame->hosts[i]);
}

size_t fst_outliers_notable(const fst_outliers *outliers) {
  size_t count = 0;
  while (count < FST_MIN(outliers->count, (size_t)MOST_NOTABLE) &&
         outliers->hosts[count].score >= notable_score)
    count++;
  return count;
}

void fst_outliers_describe(const fst_outliers *outliers, fst_json *json) {
  fst_json_array(json, "odd_hosts");
  for (size_t i = 0; i < fst_outliers_notable(outliers); i++) {
    const fst_odd_host *odd = &outliers->hosts[i];
    fst_json_object(json, NULL);
    fst_json_string(json, "host", odd->host);
    fst_json_rounded(json, "score", odd->score, 3);
    fst_json_string(json, "metric", odd->metric);
    fst_json_rounded(json, "value", odd->value, 6);
    fst_json_rounded(json, "others", odd->others, 6);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void fst_outliers_codec(fst_codec *codec, fst_outliers *outliers) {
  fst_codec_size(codec, &outliers->count, FST_ODD_HOSTS_WATCHED);
  for (size_t i = 0; i < outliers->count; i++) {
    fst_odd_host *odd = &outliers->hosts[i];
    fst_codec_text(codec, odd->host, sizeof odd->host);
    fst_codec_text(codec, odd->metric, sizeof odd->metric);
    FST_CODEC(codec, odd->value);
    FST_CODEC(codec, odd->others);
    FST_CODEC(codec, odd->score);
  }
}

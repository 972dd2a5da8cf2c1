#include "core/engine/slo_timeline.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

/* A day of 10-second steps, or a month of 5-minute ones. */
enum { MOST_POINTS = 8640 };

void fst_slo_timeline_release(fst_slo_timeline *timeline) {
  free(timeline->points);
}

fst_slo_timeline_point fst_slo_timeline_point_of(fst_time start,
                                                 const fst_slo_results *results,
                                                 bool maintenance) {
  bool minimum = fst_slo_config_is_minimum(results->config);
  fst_slo_timeline_point point = {start, NAN, NAN, NAN, FST_UNJUDGED, FST_OKAY};
  for (size_t i = 0; i < results->outlooks.count; i++) {
    const fst_outlook *outlook = &results->outlooks.items[i];
    point.value = (minimum ? fminf : fmaxf)(point.value, outlook->value);
    point.limit = fmaxf(point.limit, outlook->limit);
    point.probability = fmaxf(point.probability, outlook->probability);
    if (!maintenance)
      point.verdict = FST_MAX(point.verdict, outlook->verdict);
    point.condition = FST_MAX(point.condition, results->alarms[i].condition);
  }
  return point;
}

int fst_slo_timeline_add(fst_slo_timeline *timeline,
                         fst_slo_timeline_point point) {
  if (timeline->count == MOST_POINTS) {
    timeline->points[timeline->oldest] = point;
    timeline->oldest = (timeline->oldest + 1) % MOST_POINTS;
    return 0;
  }
  if (FST_RESERVE(timeline->points, timeline->capacity, timeline->count + 1) <
      0)
    return -ENOMEM;
  timeline->points[timeline->count++] = point;
  return 0;
}

static fst_slo_timeline_point point_at(const fst_slo_timeline *timeline,
                                       size_t index) {
  return timeline->points[(timeline->oldest + index) % MOST_POINTS];
}

void fst_slo_timeline_describe(const fst_slo_timeline *timeline,
                               fst_json *json) {
  static const struct {
    const char *name;
    int digits;
  } fields[] = {{"time", 13},       {"value", 5},    {"limit", 5},
                {"probability", 3}, {"violated", 1}, {"condition", 1}};
  fst_json_object(json, "timeline");
  for (size_t field = 0; field < FST_COUNT(fields); field++) {
    fst_json_array(json, fields[field].name);
    for (size_t i = 0; i < timeline->count; i++) {
      fst_slo_timeline_point point = point_at(timeline, i);
      double violated = point.verdict == FST_VIOLATED;
      double values[] = {fst_seconds(point.start),
                         point.value,
                         point.limit,
                         point.probability,
                         point.verdict == FST_UNJUDGED ? NAN : violated,
                         point.condition};
      fst_json_rounded(json, NULL, values[field], fields[field].digits);
    }
    fst_json_end_array(json);
  }
  fst_json_end_object(json);
}

void fst_slo_timeline_codec(fst_slo_timeline *timeline, fst_codec *codec) {
  size_t count = timeline->count;
  fst_codec_count(codec, &count);
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_slo_timeline_point point =
        codec->loading ? (fst_slo_timeline_point){0} : point_at(timeline, i);
    fst_codec_time(codec, &point.start);
    FST_CODEC(codec, point.value);
    FST_CODEC(codec, point.limit);
    FST_CODEC(codec, point.probability);
    FST_CODEC(codec, point.verdict);
    FST_CODEC(codec, point.condition);
    if (codec->loading && !codec->status)
      codec->status = fst_slo_timeline_add(timeline, point);
  }
}

#include "core/engine/slo_timeline.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

enum {
  MOST_POINTS = 8640,         /* a day of 10-second steps */
  MOST_WHOLE_POINTS = 1 << 17 /* 15 months of 5-minute ones */
};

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

static size_t most_points(const fst_slo_timeline *timeline) {
  return timeline->whole ? MOST_WHOLE_POINTS : MOST_POINTS;
}

static size_t place(const fst_slo_timeline *timeline, size_t index) {
  return (timeline->oldest + index) % most_points(timeline);
}

static fst_slo_timeline_point *point_at(const fst_slo_timeline *timeline,
                                        size_t index) {
  return &timeline->points[place(timeline, index)];
}

/* There is room for one more. */
static void append(fst_slo_timeline *timeline, fst_slo_timeline_point point) {
  if (timeline->whole)
    point.start = fst_time_floor(point.start, timeline->width);
  while (timeline->count &&
         point_at(timeline, timeline->count - 1)->start > point.start)
    timeline->count--;
  if (!timeline->count ||
      point_at(timeline, timeline->count - 1)->start < point.start) {
    *point_at(timeline, timeline->count++) = point;
    return;
  }
  fst_slo_timeline_point *last = point_at(timeline, timeline->count - 1);
  last->value = (timeline->minimum ? fminf : fmaxf)(last->value, point.value);
  last->limit = isnan(point.limit) ? last->limit : point.limit;
  last->probability = fmaxf(last->probability, point.probability);
  last->verdict = FST_MAX(last->verdict, point.verdict);
  last->condition = FST_MAX(last->condition, point.condition);
}

static void make_room(fst_slo_timeline *timeline) {
  if (!timeline->whole) {
    timeline->oldest = place(timeline, 1);
    timeline->count--;
    return;
  }
  timeline->width *= 2;
  timeline->count = 0;
  for (size_t i = 0; i < MOST_WHOLE_POINTS; i++)
    append(timeline, timeline->points[i]);
}

int fst_slo_timeline_add(fst_slo_timeline *timeline,
                         fst_slo_timeline_point point) {
  while (timeline->count == most_points(timeline))
    make_room(timeline);
  if (FST_RESERVE(timeline->points, timeline->capacity,
                  place(timeline, timeline->count) + 1) < 0)
    return -ENOMEM;
  append(timeline, point);
  return 0;
}

typedef enum {
  AFTER,
  VALUE,
  LIMIT,
  RISK,
  VERDICT,
  CONDITION,
  FIELD_COUNT
} field;

/* A time is given as the widths since the point before, and a risk in whole
 * percent, because those repeat. */
static double field_at(const fst_slo_timeline *timeline, field which,
                       size_t first, size_t index) {
  const fst_slo_timeline_point *point = point_at(timeline, index);
  fst_time gap =
      index > first ? point->start - point_at(timeline, index - 1)->start : 0;
  return (double[]){[AFTER] = (double)gap / timeline->width,
                    [VALUE] = point->value,
                    [LIMIT] = point->limit,
                    [RISK] = roundf(100 * point->probability),
                    [VERDICT] = point->verdict,
                    [CONDITION] = point->condition}[which];
}

static bool is_same(double a, double b) {
  return a == b || (isnan(a) && isnan(b));
}

static void describe_field(const fst_slo_timeline *timeline, field which,
                           size_t first, fst_json *json) {
  static const char *const names[] = {"after", "value",   "limit",
                                      "risk",  "verdict", "condition"};
  fst_json_array(json, names[which]);
  for (size_t i = first, end = i + 1; i < timeline->count; i = end++) {
    double value = field_at(timeline, which, first, i);
    while (end < timeline->count &&
           is_same(field_at(timeline, which, first, end), value))
      end++;
    if (end - i > 1)
      fst_json_array(json, NULL);
    fst_json_rounded(json, NULL, value, which == AFTER ? 15 : 6);
    if (end - i > 1) {
      fst_json_number(json, NULL, end - i);
      fst_json_end_array(json);
    }
  }
  fst_json_end_array(json);
}

void fst_slo_timeline_describe(const fst_slo_timeline *timeline, size_t most,
                               const char *key, fst_json *json) {
  size_t first = timeline->count - FST_MIN(timeline->count, most);
  fst_json_object(json, key);
  fst_json_number(
      json, "from",
      timeline->count ? fst_seconds(point_at(timeline, first)->start) : NAN);
  fst_json_number(json, "width", fst_seconds(timeline->width));
  for (field which = 0; which < FIELD_COUNT; which++)
    describe_field(timeline, which, first, json);
  fst_json_end_object(json);
}

void fst_slo_timeline_describe_track(const fst_slo_timeline *timeline,
                                     fst_json *json) {
  static const struct {
    const char *name;
    int digits;
  } fields[] = {{"time", 13},       {"value", 5},    {"limit", 5},
                {"probability", 3}, {"violated", 1}, {"condition", 1}};
  fst_json_object(json, "track");
  for (size_t f = 0; f < FST_COUNT(fields); f++) {
    fst_json_array(json, fields[f].name);
    for (size_t i = 0; i < timeline->count; i++) {
      const fst_slo_timeline_point *point = point_at(timeline, i);
      double violated = point->verdict == FST_VIOLATED;
      double values[] = {fst_seconds(point->start),
                         point->value,
                         point->limit,
                         point->probability,
                         point->verdict == FST_UNJUDGED ? NAN : violated,
                         point->condition};
      fst_json_rounded(json, NULL, values[f], fields[f].digits);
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
        codec->loading ? (fst_slo_timeline_point){0} : *point_at(timeline, i);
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

#include "cli/report/series.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_POINTS = 1 << 17 };

void report_series_release(report_series *series) { free(series->points); }

/* There is room for one more. */
static void append(report_series *series, fst_slo_timeline_point point) {
  point.start = fst_time_floor(point.start, series->width);
  if (!series->count || series->points[series->count - 1].start < point.start) {
    series->points[series->count++] = point;
    return;
  }
  fst_slo_timeline_point *last = &series->points[series->count - 1];
  last->value = (series->minimum ? fminf : fmaxf)(last->value, point.value);
  last->limit = isnan(point.limit) ? last->limit : point.limit;
  last->probability = fmaxf(last->probability, point.probability);
  last->verdict = FST_MAX(last->verdict, point.verdict);
  last->condition = FST_MAX(last->condition, point.condition);
}

static void coarsen(report_series *series) {
  size_t count = series->count;
  series->width *= 2;
  series->count = 0;
  for (size_t i = 0; i < count; i++)
    append(series, series->points[i]);
}

int report_series_add(report_series *series, fst_slo_timeline_point point) {
  while (series->count == MOST_POINTS)
    coarsen(series);
  if (FST_RESERVE(series->points, series->capacity, series->count + 1) < 0)
    return -ENOMEM;
  append(series, point);
  return 0;
}

/* Times are given as the number of widths since the point before, and risks in
 * percent, because those are short. */
void report_series_describe(const report_series *series, fst_json *json) {
  static const struct {
    const char *name;
    int digits;
  } fields[] = {{"after", 15}, {"value", 5},    {"limit", 5},
                {"risk", 3},   {"violated", 1}, {"condition", 1}};
  const fst_slo_timeline_point *points = series->points;
  fst_json_object(json, "series");
  fst_json_number(json, "from",
                  series->count ? fst_seconds(points->start) : NAN);
  fst_json_number(json, "width", fst_seconds(series->width));
  for (size_t field = 0; field < FST_COUNT(fields); field++) {
    fst_json_array(json, fields[field].name);
    for (size_t i = 0; i < series->count; i++) {
      fst_time gap = i ? points[i].start - points[i - 1].start : 0;
      double values[] = {(double)gap / series->width,
                         points[i].value,
                         points[i].limit,
                         roundf(100 * points[i].probability),
                         points[i].verdict == FST_VIOLATED,
                         points[i].condition};
      fst_json_rounded(json, NULL, values[field], fields[field].digits);
    }
    fst_json_end_array(json);
  }
  fst_json_end_object(json);
}

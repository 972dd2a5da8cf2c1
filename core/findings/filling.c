/* Follows how full each resource is, and asks a forecaster about those that may
 * be on their way up. */
#include "core/findings/detectors.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/forecast/time_left.h"

#include <stdio.h>
#include <stdlib.h>

/* The probabilities at which a finding opens, and stays open. */
#define LIKELY 0.6
#define POSSIBLE 0.2

/* A forecaster takes a hundred times the memory of a series. */
enum { MOST_FORECASTERS = 1000, MOST_ON_A_HOST = 256 };

/* What stands still and is under half full needs none. */
#define LEAST_URGENCY 0.02F

#define LEAST_DROP 0.005F
#define SHORT_NOTICE (6 * FST_HOUR)
#define LONGEST_CYCLE (26 * FST_HOUR)

/* The kernel kills well before the last byte of memory is gone. */
static double full_at(const fst_resource *resource) {
  return resource->kind == FST_RESOURCE_GIVEN    ? 1
         : resource->kind == FST_RESOURCE_MEMORY ? 0.97
                                                 : 0.999;
}

/* How far it has lately risen, against the room that is left. */
static float urgency(const fst_resource *resource) {
  return resource->filling ? INFINITY
                           : (resource->share - resource->lowest + 0.01F) /
                                 fmaxf(1 - resource->share, 0.01F);
}

static int follow_layout(const fst_view *view, fst_gauges *gauges) {
  const fst_frame *frame = view->frame;
  if (gauges->layout == frame->layout)
    return 0;
  if (FST_RESERVE(gauges->items, gauges->capacity, frame->metric_count) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++) {
    int number = fst_names_find(view->tracks->names, frame->metrics[i].name);

    gauges->items[i] = fst_gauge_find(view->config, frame, i);
    view->tracks->metrics[number].resource = gauges->items[i].kind;
  }
  gauges->layout = frame->layout;
  return 0;
}

/* Sets `*found` to NULL if the host has too many. A resource that comes in
 * bytes and in percent is one. */
static int find_resource(fst_host_tracks *host, const fst_resource *wanted,
                         fst_resource **found) {
  for (size_t i = 0; i < host->resource_count; i++) {
    *found = &host->resources[i];
    if ((*found)->kind == wanted->kind &&
        (wanted->kind != FST_RESOURCE_GIVEN ||
         (*found)->metric == wanted->metric) &&
        strcmp((*found)->instance, wanted->instance) == 0)
      return 0;
  }
  *found = NULL;
  if (host->resource_count >= MOST_ON_A_HOST)
    return 0;
  fst_resource *items =
      realloc(host->resources, (host->resource_count + 1) * sizeof *items);
  if (items)
    host->resources = items;
  char *instance = items ? strdup(wanted->instance) : NULL;
  if (!instance)
    return -ENOMEM;
  *found = &items[host->resource_count++];
  **found = *wanted;
  (*found)->instance = instance;
  (*found)->lowest = (*found)->highest = wanted->share;
  (*found)->levels = fst_levels_new(wanted->share);
  return 0;
}

static void describe(const fst_resource *resource, const fst_gauge *gauge,
                     const fst_forecast *forecast, fst_claim *claim) {
  char *text = claim->text;
  size_t size = sizeof claim->text;
  bool given = resource->kind == FST_RESOURCE_GIVEN;
  double scale = given ? gauge->capacity : 100;
  fst_resource_append_name(resource, claim->metric, text, size);
  fst_text_append(text, size, " is full");
  double eta = forecast->eta.expected;
  if (eta != 0)
    fst_text_append(text, size, " %s%s", eta > 0 ? "in about " : "soon",
                    eta > 0 ? fst_rough_duration(eta).text : "");
  /* A day is the natural unit for all but a runaway. */
  if (eta > 0 && forecast->rise > 0)
    fst_text_append(
        text, size, ", %s",
        fst_pace_text(scale * forecast->rise, 1 / forecast->rise, !given).text);
  if (given)
    fst_text_append(text, size, "; now %s of %s",
                    fst_number_text(resource->share * scale).text,
                    fst_number_text(scale).text);
  else if (claim->eta != 0)
    fst_text_append(text, size, "; now %.0f%%", floorf(100 * resource->share));
}

/* A log looks like filling until it is rotated. So in the first days, a distant
 * end needs a rise that has outlasted a daily cycle, or twice the time left. */
static bool is_trusted(const fst_view *view, const fst_resource *resource,
                       double eta) {
  fst_time rising = view->now - resource->dropped;
  bool known = !isnan(fst_widen(resource->levels.days[2]));
  if (!(eta > fst_seconds(SHORT_NOTICE)))
    return true;
  /* Memory takes longer to settle, as caches warm up. */
  fst_time cycle =
      LONGEST_CYCLE * (resource->kind == FST_RESOURCE_MEMORY ? 2 : 1);
  return (known || rising >= cycle || eta <= fst_seconds(rising) / 2) &&
         !fst_levels_are_slowing(&resource->levels);
}

/* For a finding that is no longer likely. Room that was made ends it soon. A
 * pause takes longer to, above all in a new finding: its end lies near the
 * horizon, and crosses it with every wave. */
static void wind_down(const fst_view *view, const fst_resource *resource,
                      const fst_finding *open, const char *subject) {
  fst_time calm = view->now - open->until, horizon = view->config->horizon;
  bool freed = resource->share < open->origin - 0.05;
  if (calm >= (freed ? 3 * fst_resource_period(view->frame->step)
                     : FST_MAX(FST_HOUR, horizon / 8)))
    fst_ledger_close(view->ledger, open);
  else if (!freed && view->now - open->from < horizon / 4)
    fst_ledger_renew(view->ledger, open->kind, open->host, subject);
}

static int judge(const fst_view *view, const char *host, fst_resource *resource,
                 const fst_gauge *gauge) {
  fst_forecast forecast = {
      .probability = NAN, .eta = FST_NO_ESTIMATE, .rise = NAN};
  if (resource->share >= full_at(resource))
    forecast = (fst_forecast){.probability = 1, .rise = NAN};
  else if (resource->forecaster)
    forecast = fst_forecaster_look(resource->forecaster, full_at(resource));
  if (!resource->filling && !(forecast.probability >= POSSIBLE))
    return 0;
  const char *metric = fst_names_get(view->tracks->names, resource->metric);
  char subject[2 * FST_RESOURCE_NAME_SIZE];
  snprintf(subject, sizeof subject, "%d %s %s", resource->kind,
           resource->instance,
           resource->kind == FST_RESOURCE_GIVEN ? metric : "");
  const fst_finding *open =
      fst_ledger_find(view->ledger, FST_FINDING_FILLING, host, subject);
  resource->filling =
      open || (forecast.probability >= LIKELY &&
               is_trusted(view, resource, forecast.eta.expected));
  if (open && !(forecast.probability >= POSSIBLE))
    wind_down(view, resource, open, subject);
  if (!resource->filling || !(forecast.probability >= POSSIBLE))
    return 0;
  fst_claim claim = fst_claim_new(FST_FINDING_FILLING, host, metric, view->now);
  claim.subject = subject;
  claim.origin = resource->share;
  claim.instance = resource->instance;
  if (forecast.eta.expected >= 0)
    claim.eta = (fst_time)fmin(ceil(forecast.eta.expected), 1e9) * FST_SECOND;
  describe(resource, gauge, &forecast, &claim);
  return fst_ledger_claim(view->ledger, &claim);
}

static int update(const fst_view *view, fst_gauges *gauges,
                  fst_resource *resource) {
  fst_time period = fst_resource_period(view->frame->step);
  float days = (float)period / FST_DAY;
  float *level = &resource->levels.now;
  *level += fminf(days * FST_DAY / FST_LEVEL_SMOOTHING, 1) *
            (resource->share - *level);
  resource->lowest =
      fminf(resource->share,
            resource->lowest + days / 3 * (resource->share - resource->lowest));
  if (resource->highest - resource->share >
      fmaxf(LEAST_DROP, (resource->highest - resource->lowest) / 3)) {
    resource->dropped = view->now;
    resource->highest = resource->share;
  }
  resource->highest = fmaxf(resource->highest, resource->share);
  if (!resource->forecaster && gauges->forecasters < MOST_FORECASTERS &&
      urgency(resource) > fmaxf(gauges->bar, LEAST_URGENCY)) {
    resource->forecast_step = period;
    resource->forecaster = fst_forecaster_new(period, view->config->horizon);
    if (!resource->forecaster)
      return -ENOMEM;
    gauges->forecasters++;
  }
  fst_time step = resource->forecast_step;
  if (!resource->forecaster ||
      !fst_period_ended(view->frame->start, view->now, step))
    return 0;
  return fst_forecaster_add(resource->forecaster,
                            fst_time_floor(view->now, step) - step,
                            resource->share);
}

static bool has_instances(const fst_host_detail *detail, uint32_t metric) {
  for (size_t i = 0; i < detail->instance_count; i++)
    if (detail->instances[i].metric == metric)
      return true;
  return false;
}

/* `cells` are the host's own, or its instances. */
static int read_cells(const fst_view *view, fst_gauges *gauges, size_t host,
                      const fst_cell *cells, size_t count) {
  const fst_frame *frame = view->frame;
  int status = 0;
  for (const fst_cell *cell = cells; cell < cells + count && status >= 0;
       cell++) {
    const fst_gauge *gauge = &gauges->items[cell->metric];
    if (!gauge->kind)
      continue;
    char instance[FST_RESOURCE_NAME_SIZE] = "";
    /* Of a sum or a mean over instances, the whole is meant. */
    if (!cell->instance || cells != frame->hosts[host].cells)
      fst_gauge_instance(frame, cell, instance);
    else if (has_instances(fst_frame_detail(frame, host), cell->metric))
      continue;
    fst_resource read = {
        .instance = instance,
        .share = fst_gauge_read(gauge, frame, cell, cells, count),
        .metric = fst_names_find(view->tracks->names,
                                 frame->metrics[cell->metric].name),
        .kind = gauge->kind,
        .dropped = view->now};
    fst_resource *resource = NULL;
    if (!isnan(read.share))
      status = find_resource(view->tracks->in_frame[host], &read, &resource);
    if (!resource || resource->heard == view->now)
      continue;
    resource->heard = view->now;
    resource->share = read.share;
    resource->metric = read.metric;
    status = update(view, gauges, resource);
    if (status >= 0)
      status = judge(view, frame->hosts[host].name, resource, gauge);
  }
  return status;
}

int fst_detect_filling(const fst_view *view, fst_gauges *gauges) {
  const fst_frame *frame = view->frame;
  int status = follow_layout(view, gauges);
  for (size_t i = 0; i < frame->host_count && status >= 0; i++) {
    const fst_host *host = &frame->hosts[i];
    const fst_host_detail *detail = fst_frame_detail(frame, i);
    /* A site's values are means, which say nothing of any one disk. */
    if (detail->site || !host->cell_count)
      continue;
    if (detail->instance_count)
      status = read_cells(view, gauges, i, detail->instances,
                          detail->instance_count);
    if (status >= 0)
      status = read_cells(view, gauges, i, host->cells, host->cell_count);
  }
  return status;
}

int fst_share_forecasters(fst_tracks *tracks, fst_gauges *gauges) {
  double *urgencies = NULL;
  size_t count = 0, capacity = 0, end = fst_host_table_end(&tracks->hosts);
  for (size_t i = 0; i < end; i++) {
    const fst_host_tracks *host = fst_host_table_item(&tracks->hosts, i);
    for (size_t j = 0; host && j < host->resource_count; j++) {
      if (FST_RESERVE(urgencies, capacity, count + 1) < 0) {
        free(urgencies);
        return -ENOMEM;
      }
      urgencies[count++] = fminf(urgency(&host->resources[j]), 1e6F);
    }
  }
  /* The most urgent half of the places are given, and those who hold one keep
   * it for longer. A tenth stays free for what turns urgent within the hour. */
  double kept = 0;
  gauges->bar = 0;
  if (count > MOST_FORECASTERS) {
    gauges->bar = fst_quantile(urgencies, count,
                               1 - 0.5 * MOST_FORECASTERS / (double)count);
    kept = fst_quantile(urgencies, count,
                        1 - 0.9 * MOST_FORECASTERS / (double)count);
  }
  free(urgencies);
  gauges->forecasters = 0;
  for (size_t i = 0; i < end; i++) {
    fst_host_tracks *host = fst_host_table_item(&tracks->hosts, i);
    for (size_t j = 0; host && j < host->resource_count; j++) {
      fst_resource *resource = &host->resources[j];
      if (urgency(resource) <= kept) {
        fst_forecaster_free(resource->forecaster);
        resource->forecaster = NULL;
      }
      gauges->forecasters += !!resource->forecaster;
    }
  }
  return 0;
}

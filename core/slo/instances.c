#include "core/slo/instances.h"

#include "core/base/array.h"

#include <stdlib.h>
#include <string.h>

/* Of one host. Further ones show only through the folded value. */
enum { MOST_INSTANCES = 64 };

/* Mounts come and go with containers. */
#define FORGET FST_HOUR

static void release_instance(fst_instance *instance) {
  free(instance->name);
  fst_forecaster_free(instance->forecaster);
}

void fst_instances_release(void *instances) {
  fst_instances *it = instances;
  for (size_t i = 0; i < it->count; i++)
    release_instance(&it->items[i]);
  free(it->items);
}

/* Gives NULL if there is no room for it. The search starts at `guess`. */
static int find(fst_instances *instances, const fst_instance_query *query,
                const char *name, size_t guess, fst_instance **found) {
  for (size_t i = 0; i < instances->count; i++) {
    *found = &instances->items[(guess + i) % instances->count];
    if (!strcmp((*found)->name, name))
      return 0;
  }
  *found = NULL;
  if (instances->count == MOST_INSTANCES)
    return 0;
  fst_instance fresh = {
      .name = strdup(name),
      .forecaster = fst_forecaster_new(query->frame->step, query->horizon)};
  fst_instance *items =
      realloc(instances->items, (instances->count + 1) * sizeof fresh);
  instances->items = items ? items : instances->items;
  if (!items || !fresh.name || !fresh.forecaster) {
    release_instance(&fresh);
    return -ENOMEM;
  }
  *found = &items[instances->count++];
  **found = fresh;
  return 0;
}

static void forget_departed(fst_instances *instances, const fst_frame *frame) {
  size_t kept = 0;
  for (size_t i = 0; i < instances->count; i++) {
    if (llabs(frame->start - instances->items[i].seen) >
        FST_MAX(FORGET, 3 * frame->step))
      release_instance(&instances->items[i]);
    else
      instances->items[kept++] = instances->items[i];
  }
  instances->count = kept;
}

/* The likelier one presses more; of two alike, the sooner. */
static bool presses_more(const fst_forecast *one, const fst_forecast *other) {
  if (fabs(one->probability - other->probability) > 0.1)
    return one->probability > other->probability;
  return !isnan(one->eta.expected) &&
         !(other->eta.expected <= one->eta.expected);
}

int fst_instances_step(fst_instances *instances,
                       const fst_instance_query *query, size_t host,
                       fst_worst_instance *worst) {
  const fst_frame *frame = query->frame;
  const fst_cell *folded = fst_host_cell(&frame->hosts[host], query->metric);
  if (!folded)
    return 0;
  const fst_host_detail *detail = fst_frame_detail(frame, host);
  const fst_cell *cells = detail->instances;
  size_t count = 0;
  for (size_t i = 0; i < detail->instance_count; i++)
    if (detail->instances[i].metric == query->metric && !count++)
      cells = &detail->instances[i];
  cells = count ? cells : folded;
  for (size_t i = 0; i < FST_MAX(count, 1); i++) {
    double value = query->sign * cells[i].value;
    /* Folded the other way, an instance can be past the limit and do no harm.
     */
    if (value > query->sign * folded->value)
      continue;
    const char *name = count ? fst_frame_instance(frame, &cells[i]) : "";
    fst_instance *instance;
    if (find(instances, query, name, i, &instance))
      return -ENOMEM;
    if (!instance)
      continue;
    instance->seen = frame->start;
    if (fst_forecaster_add(instance->forecaster, frame->start, value))
      return -ENOMEM;
    fst_forecast forecast =
        fst_forecaster_look(instance->forecaster, query->limit);
    if (!worst->instance || presses_more(&forecast, &worst->forecast))
      *worst = (fst_worst_instance){forecast, frame->hosts[host].name, name};
  }
  forget_departed(instances, frame);
  return 0;
}

void fst_instances_codec(fst_instances *instances, fst_time step,
                         fst_time horizon, fst_codec *codec) {
  size_t count = instances->count;
  fst_codec_size(codec, &count, MOST_INSTANCES);
  if (codec->loading) {
    fst_instances_release(instances);
    *instances = (fst_instances){.items = FST_ARRAY(fst_instance, count)};
    if (!fst_codec_allocated(codec, instances->items))
      return;
    instances->count = count;
  }
  for (size_t i = 0; i < count; i++) {
    fst_instance *instance = &instances->items[i];
    fst_codec_string(codec, &instance->name);
    fst_codec_time(codec, &instance->seen);
    if (codec->loading)
      instance->forecaster = fst_forecaster_new(step, horizon);
    if (!fst_codec_allocated(codec, instance->forecaster))
      return;
    fst_forecaster_codec(instance->forecaster, codec);
  }
}

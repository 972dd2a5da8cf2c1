#include "core/findings/tracks.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>

/* A host that is away for less comes back to what was learned about it. */
#define KEPT_FOR (2 * FST_DAY)

static void release_host(void *item) {
  fst_host_tracks *host = item;
  for (size_t i = 0; i < host->resource_count; i++)
    fst_resource_release(&host->resources[i]);
  free(host->resources);
  free(host->items);
}

int fst_tracks_init(fst_tracks *tracks, const fst_fleet_config *config) {
  *tracks = (fst_tracks){
      .config = config,
      .hosts = {.size = sizeof(fst_host_tracks), .release = release_host},
      .names = fst_names_new()};
  return tracks->names ? 0 : -ENOMEM;
}

void fst_tracks_release(fst_tracks *tracks) {
  fst_host_table_release(&tracks->hosts);
  fst_names_free(tracks->names);
  free(tracks->metrics);
  free(tracks->in_frame);
  free(tracks->numbers);
}

/* The metric's number, or -ENOMEM. */
static int add_metric(fst_tracks *tracks, const char *name) {
  int number = fst_names_find(tracks->names, name);
  if (number >= 0)
    return number;
  if (FST_RESERVE(tracks->metrics, tracks->metric_capacity,
                  fst_names_end(tracks->names) + 1) < 0)
    return -ENOMEM;
  number = fst_names_add(tracks->names, name);
  if (number >= 0)
    tracks->metrics[number] =
        (fst_tracked_metric){.familiar = fst_familiar_find(name)};
  return number;
}

static void drop_absent_hosts(fst_tracks *tracks, const fst_frame *frame,
                              fst_time kept_for) {
  for (size_t i = 0; i < fst_host_table_end(&tracks->hosts); i++) {
    const fst_host_tracks *host = fst_host_table_item(&tracks->hosts, i);
    const char *name = fst_host_table_name(&tracks->hosts, i);
    if (host && llabs(frame->start - host->heard) >= kept_for &&
        fst_frame_find_host(frame, name) < 0) {
      tracks->series_count -= host->count;
      fst_host_table_remove(&tracks->hosts, name);
    }
  }
}

/* With `listed_only`, all that the frame does not list goes, however recent. */
static void sweep_host(fst_tracks *tracks, fst_host_tracks *host, fst_time now,
                       bool listed_only) {
  size_t kept = 0;
  for (size_t i = 0; i < host->count; i++) {
    const fst_track *track = &host->items[i];
    bool *listed = &tracks->metrics[track->metric].listed;
    if (listed_only ? *listed
                    : track->in_block || (track->fresh && host->heard == now) ||
                          !fst_levels_are_empty(&track->levels)) {
      *listed = true;
      memmove(&host->items[kept++], track, sizeof *track);
    }
  }
  tracks->series_count -= host->count - kept;
  host->count = kept;
  kept = 0;
  for (size_t i = 0; i < host->resource_count; i++) {
    fst_resource resource = host->resources[i];
    bool *listed = &tracks->metrics[resource.metric].listed;
    if (listed_only ? *listed : llabs(now - resource.heard) < KEPT_FOR) {
      *listed = true;
      host->resources[kept++] = resource;
    } else {
      fst_resource_release(&resource);
    }
  }
  host->resource_count = kept;
}

static void drop_absent_series(fst_tracks *tracks, const fst_frame *frame,
                               bool listed_only) {
  for (size_t i = 0; i < fst_names_end(tracks->names); i++) {
    const char *name = fst_names_get(tracks->names, i);
    tracks->metrics[i].listed =
        !name || fst_frame_find_metric(frame, name) >= 0;
  }
  for (size_t i = 0; i < fst_host_table_end(&tracks->hosts); i++)
    if (fst_host_table_item(&tracks->hosts, i))
      sweep_host(tracks, fst_host_table_item(&tracks->hosts, i),
                 frame->start + frame->step, listed_only);
  for (size_t i = 0; i < fst_names_end(tracks->names); i++)
    if (!tracks->metrics[i].listed)
      fst_names_remove(tracks->names, i);
}

void fst_tracks_sweep(fst_tracks *tracks, const fst_frame *frame) {
  drop_absent_hosts(tracks, frame, KEPT_FOR);
  drop_absent_series(tracks, frame, false);
}

int fst_tracks_follow(fst_tracks *tracks, const fst_frame *frame) {
  if (tracks->layout == frame->layout)
    return 0;
  tracks->layout = 0;
  /* Hosts and metrics that come and go must not add up. */
  if (tracks->hosts.names &&
      fst_names_count(tracks->hosts.names) > 2 * frame->host_count + 1000)
    drop_absent_hosts(tracks, frame, 0);
  if (fst_names_count(tracks->names) > frame->metric_count * 3 / 2 + 1000)
    drop_absent_series(tracks, frame, true);
  if (FST_RESERVE(tracks->in_frame, tracks->in_frame_capacity,
                  frame->host_count) < 0 ||
      FST_RESERVE(tracks->numbers, tracks->number_capacity,
                  frame->metric_count) < 0)
    return -ENOMEM;
  for (size_t i = 0; i < frame->host_count; i++)
    if (!(tracks->in_frame[i] =
              fst_host_table_add(&tracks->hosts, frame->hosts[i].name)))
      return -ENOMEM;
  for (size_t i = 0; i < frame->metric_count; i++) {
    int number = add_metric(tracks, frame->metrics[i].name);
    if (number < 0)
      return number;
    bool useful = tracks->metrics[number].familiar.nature <= FST_NATURE_USE;
    tracks->numbers[i] = useful ? (uint32_t)number : FST_UNTRACKED;
  }
  tracks->layout = frame->layout;
  return 0;
}

/* Where the metric is among the host's series, or belongs. */
static size_t place_of(const fst_host_tracks *host, uint32_t metric) {
  size_t low = 0, high = host->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (host->items[middle].metric < metric)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool is_at(const fst_host_tracks *host, size_t place, uint32_t metric) {
  return place < host->count && host->items[place].metric == metric;
}

fst_track *fst_track_find(const fst_host_tracks *host, uint32_t metric) {
  size_t place = place_of(host, metric);
  return is_at(host, place, metric) ? &host->items[place] : NULL;
}

bool fst_memory_is_filling(const fst_host_tracks *host) {
  for (size_t i = 0; i < host->resource_count; i++)
    if (host->resources[i].kind == FST_RESOURCE_MEMORY &&
        host->resources[i].filling)
      return true;
  return false;
}

static fst_track new_track(uint32_t metric, float value) {
  fst_range unknown = {FST_SHORT_NAN, FST_SHORT_NAN};
  fst_track track = {.metric = metric,
                     .in_block = true,
                     .value = value,
                     .count = 1,
                     .today = unknown,
                     .levels = fst_levels_new(value)};
  for (size_t i = 0; i < FST_DAY_SLOTS; i++)
    track.usual[i] = unknown;
  return track;
}

static int by_metric(const void *left, const void *right) {
  return FST_COMPARE(((const fst_cell *)left)->metric,
                     ((const fst_cell *)right)->metric);
}

/* With no room to spare, since a host's series seldom change. */
static int add_series(fst_tracks *tracks, fst_host_tracks *own,
                      const fst_host *host, size_t added) {
  if (tracks->series_count + added > tracks->config->max_series)
    return 0;
  fst_cell *news = FST_ARRAY(fst_cell, added);
  fst_track *items =
      news ? realloc(own->items, (own->count + added) * sizeof *items) : NULL;
  if (!items) {
    free(news);
    return -ENOMEM;
  }
  own->items = items;
  size_t left = 0, old = own->count;
  for (size_t i = 0; i < host->cell_count; i++) {
    uint32_t metric = tracks->numbers[host->cells[i].metric];
    if (metric != FST_UNTRACKED && !fst_track_find(own, metric))
      news[left++] = (fst_cell){metric, 0, host->cells[i].value};
  }
  qsort(news, left, sizeof *news, by_metric);
  own->count += left;
  tracks->series_count += left;
  /* Merges them in from the end. */
  for (size_t to = own->count; left;)
    if (old && items[old - 1].metric > news[left - 1].metric) {
      items[--to] = items[--old];
    } else {
      left--;
      items[--to] = new_track(news[left].metric, news[left].value);
    }
  free(news);
  return 0;
}

int fst_tracks_add(fst_tracks *tracks, const fst_frame *frame, size_t index) {
  const fst_host *host = &frame->hosts[index];
  fst_host_tracks *own = tracks->in_frame[index];
  for (size_t i = 0; i < host->cell_count && !own->sampled; i++)
    own->sampled = !fst_cell_is_held(frame, index, &host->cells[i]);
  size_t place = 0, unknown = 0;
  for (size_t i = 0; i < host->cell_count; i++) {
    uint32_t metric = tracks->numbers[host->cells[i].metric];
    if (metric == FST_UNTRACKED)
      continue;
    /* Most metrics were numbered in the order of the cells. */
    if (!is_at(own, place, metric) &&
        !is_at(own, place = place_of(own, metric), metric)) {
      unknown++;
      continue;
    }
    fst_track *track = &own->items[place++];
    float value = host->cells[i].value;
    track->value = track->count++ ? track->value + (value - track->value) /
                                                       (float)track->count
                                  : value;
  }
  return unknown ? add_series(tracks, own, host, unknown) : 0;
}

void fst_tracks_end_tick(fst_host_tracks *host, fst_time now, fst_time tick) {
  host->waited += (float)fst_seconds(tick);
  if (host->sampled) {
    float days = fminf(
        host->waited / (float)fst_seconds(FST_MIN(host->age + tick, FST_DAY)),
        1);
    host->spacing = host->waited;
    host->usual_spacing += days * (host->spacing - host->usual_spacing);
    host->waited = 0;
    host->sampled = false;
  }
  host->heard = now;
  host->age = FST_MIN(host->age + tick, FST_TIME_MAX);
  float weight = (float)tick /
                 (float)FST_MAX(FST_MIN(host->age, FST_LEVEL_SMOOTHING), tick);
  for (fst_track *track = host->items; track < host->items + host->count;
       track++) {
    track->fresh = track->count > 0;
    if (!track->count)
      continue;
    track->count = 0;
    track->in_block = true;
    /* A short burst, however high, says little of the level. */
    float most = 3 * track->jitter + fabsf(track->levels.now);
    float change = track->value - track->levels.now;
    track->levels.now = fst_flush_tiny(
        track->levels.now + weight * (change > most ? most : change));
  }
}

static void end_block(fst_host_tracks *host, fst_time end, bool known) {
  for (size_t i = 0; i < host->count; i++)
    fst_levels_end_block(&host->items[i].levels, end,
                         known && host->items[i].in_block);
  for (size_t i = 0; i < host->resource_count; i++)
    fst_levels_end_block(&host->resources[i].levels, end,
                         known &&
                             host->resources[i].heard > end - FST_LEVEL_BLOCK);
}

void fst_tracks_end_blocks(fst_tracks *tracks, fst_time before, fst_time now,
                           fst_time tick) {
  fst_time first =
      fst_time_floor(FST_MAX(before, now - 2 * FST_WEEK), FST_LEVEL_BLOCK) +
      FST_LEVEL_BLOCK;
  for (size_t i = 0; i < fst_host_table_end(&tracks->hosts); i++) {
    fst_host_tracks *host = fst_host_table_item(&tracks->hosts, i);
    for (fst_time end = first; host && end <= now; end += FST_LEVEL_BLOCK)
      end_block(host, end, end - before <= FST_LEVEL_BLOCK || end > now - tick);
    for (size_t j = 0; host && j < host->count; j++)
      host->items[j].in_block = false;
  }
}

static void code_range(fst_range *range, fst_codec *codec) {
  FST_CODEC(codec, range->low);
  FST_CODEC(codec, range->high);
}

static void code_track(fst_track *track, fst_codec *codec) {
  uint32_t metric = track->metric;
  uint8_t small[] = {track->in_block, track->fresh, track->odd_hours,
                     track->odd_above};
  FST_CODEC(codec, metric);
  FST_CODEC_ARRAY(codec, small, FST_COUNT(small));
  track->metric = metric;
  track->in_block = small[0];
  track->fresh = small[1];
  track->odd_hours = small[2];
  track->odd_above = small[3];
  FST_CODEC(codec, track->value);
  FST_CODEC(codec, track->count);
  FST_CODEC(codec, track->recent);
  FST_CODEC(codec, track->jitter);
  code_range(&track->today, codec);
  for (size_t i = 0; i < FST_DAY_SLOTS; i++)
    code_range(&track->usual[i], codec);
  fst_levels_codec(&track->levels, codec);
  fst_codec_require(codec, isfinite(track->value) && isfinite(track->recent) &&
                               isfinite(track->levels.now));
}

static void code_resources(const fst_tracks *tracks, fst_host_tracks *host,
                           fst_codec *codec) {
  size_t count = host->resource_count;
  fst_codec_count(codec, &count);
  if (codec->loading && !codec->status) {
    host->resources = FST_ARRAY(fst_resource, count);
    if (fst_codec_allocated(codec, host->resources))
      host->resource_count = count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    fst_resource_codec(&host->resources[i], tracks->config->findings.horizon,
                       codec);
    fst_codec_require(codec,
                      fst_names_get(tracks->names, host->resources[i].metric));
  }
}

static void code_host_tracks(void *item, fst_codec *codec, void *context) {
  fst_tracks *tracks = context;
  fst_host_tracks *host = item;
  size_t count = host->count;
  fst_codec_count(codec, &count);
  if (codec->loading) {
    if (!fst_codec_require(codec, !host->items))
      return;
    host->items = FST_ARRAY(fst_track, count);
    if (!fst_codec_allocated(codec, host->items))
      return;
    host->count = count;
    tracks->series_count += count;
  }
  for (size_t i = 0; i < count && !codec->status; i++) {
    code_track(&host->items[i], codec);
    uint32_t metric = host->items[i].metric;
    fst_codec_require(codec, fst_names_get(tracks->names, metric) &&
                                 (!i || host->items[i - 1].metric < metric));
  }
  fst_codec_time(codec, &host->heard);
  fst_codec_time(codec, &host->age);

  fst_codec_bool(codec, &host->sampled);
  FST_CODEC(codec, host->waited);
  FST_CODEC(codec, host->spacing);
  FST_CODEC(codec, host->usual_spacing);
  FST_CODEC(codec, host->score);
  FST_CODEC(codec, host->hour_peak);
  FST_CODEC(codec, host->unrest);
  FST_CODEC_ARRAY(codec, host->event_minutes, FST_EVENTS);
  FST_CODEC_ARRAY(codec, host->event_scores, FST_EVENTS);
  fst_routine_codec(&host->routine, codec);
  FST_CODEC(codec, host->finding_peak);
  FST_CODEC(codec, host->finding_metric);
  code_resources(tracks, host, codec);
}

void fst_tracks_codec(fst_tracks *tracks, fst_codec *codec) {
  fst_codec_names(codec, tracks->names);
  size_t end = fst_names_end(tracks->names);
  if (codec->loading &&
      FST_RESERVE(tracks->metrics, tracks->metric_capacity, end) < 0)
    fst_codec_allocated(codec, NULL);
  for (size_t i = 0; codec->loading && !codec->status && i < end; i++)
    if (fst_names_get(tracks->names, i))
      tracks->metrics[i] = (fst_tracked_metric){
          .familiar = fst_familiar_find(fst_names_get(tracks->names, i))};
  tracks->hosts.context = tracks;
  fst_host_table_codec(&tracks->hosts, codec, code_host_tracks);
}

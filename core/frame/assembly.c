#include "core/frame/assembly.h"

#include "core/frame/fold.h"

#include <stdlib.h>
#include <string.h>

void fst_assembly_release(fst_assembly *assembly) {
  free(assembly->metrics);
  free(assembly->moments);
  free(assembly->hosts);
  free(assembly->details);
  free(assembly->senders);
  free(assembly->cells);
  free(assembly->flags);
  free(assembly->instances);
  free(assembly->absences);
}

static int compare_metrics(const void *left, const void *right) {
  return strcmp(((const fst_metric *)left)->name,
                ((const fst_metric *)right)->name);
}

static void list_metrics(fst_assembly *assembly, fst_catalog *catalog) {
  size_t count = 0;
  for (size_t metric = 0; metric < fst_names_end(catalog->metrics); metric++)
    if (catalog->uses[metric].series)
      assembly->metrics[count++].name = fst_names_get(catalog->metrics, metric);
  qsort(assembly->metrics, count, sizeof(fst_metric), compare_metrics);
  for (size_t i = 0; i < count; i++) {
    int metric = fst_names_find(catalog->metrics, assembly->metrics[i].name);
    catalog->uses[metric].position = i;
  }
  catalog->metrics_changed = false;
  assembly->frame.metric_count = count;
  assembly->frame.layout++;
}

static int compare_senders(const void *left, const void *right) {
  return strcmp((*(fst_sender *const *)left)->name,
                (*(fst_sender *const *)right)->name);
}

static void list_hosts(fst_assembly *assembly, const fst_roster *roster) {
  bool changed = assembly->hosts_changed || !assembly->frame.layout;
  for (size_t i = 0; i < fst_roster_end(roster) && !changed; i++) {
    const fst_sender *sender = roster->senders[i];
    changed = sender && sender->listed != (sender->series.count > 0);
  }
  if (!changed)
    return;
  size_t count = 0;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    if (sender)
      sender->listed = sender->series.count > 0;
    if (sender && sender->listed)
      assembly->senders[count++] = sender;
  }
  qsort(assembly->senders, count, sizeof(fst_sender *), compare_senders);
  assembly->hosts_changed = false;
  assembly->frame.host_count = count;
  assembly->frame.layout++;
}

/* Adds a host's value for the metric of `count` series to the aggregates. */
static fst_cell take_metric(fst_assembly *assembly, const fst_sender *sender,
                            const fst_series *series, size_t count,
                            const fst_settling *settling) {
  const fst_catalog *catalog = settling->catalog;
  size_t position =
      catalog->uses[catalog->meanings[series->meaning].metric].position;
  fst_moments *moments = &assembly->moments[position];
  fst_cell cell = {0};
  if (sender->role == FST_SITE) {
    fst_moments site = fst_fold_site(series, count, settling);
    fst_moments_merge(moments, &site);
    cell.value = site.count > 0 ? site.mean : NAN;
  } else if (count == 1 && !catalog->instances[series->meaning + 1]) {
    cell.value = fst_step_value(series, settling);
  } else {
    cell = fst_fold_instances(series, count, settling);
  }
  if (sender->role == FST_MEMBER && !isnan(cell.value))
    fst_moments_add(moments, cell.value);
  cell.metric = position;
  return cell;
}

/* A site stands for its hosts. When it is lost, they all count as silent. */
static size_t count_site(fst_frame *frame, const fst_sender *sender,
                         const fst_catalog *catalog) {
  size_t reporting = 1;
  size_t silent = 0;
  for (size_t i = 0; i < sender->series.count; i++) {
    const fst_series *series = &sender->series.items[i];
    fst_part part = catalog->meanings[series->meaning].part;
    if (part >= FST_PART_REPORTING && series->value >= 0 &&
        series->value <= UINT32_MAX)
      *(part == FST_PART_REPORTING ? &reporting : &silent) = series->value;
  }
  frame->reporting += sender->silent ? 0 : reporting;
  frame->silent += silent + (sender->silent ? reporting : 0);
  return reporting;
}

static void list_instances(fst_assembly *assembly, const fst_series *series,
                           size_t count, size_t metric,
                           const fst_settling *settling) {
  const fst_catalog *catalog = settling->catalog;
  for (size_t i = 0; i < count; i++) {
    size_t meaning = series[i].meaning;
    double value = fst_step_value(&series[i], settling);
    if (catalog->meanings[meaning].listed && !isnan(value))
      assembly->instances[assembly->instance_count++] =
          (fst_cell){metric, meaning + 1, value};
  }
}

static void take_host(fst_assembly *assembly, size_t index, fst_cell *cells,
                      const fst_settling *settling) {
  fst_sender *sender = assembly->senders[index];
  const fst_sender *next =
      assembly->senders[(index + 1) % assembly->frame.host_count];
  const fst_meaning *meanings = settling->catalog->meanings;
  fst_series *series = sender->series.items;
  size_t total = sender->series.count;
  uint8_t *flags = assembly->flags + (cells - assembly->cells);
  fst_host host = {.name = sender->name,
                   .member = sender->role != FST_GUEST,
                   .cells = cells};
  fst_host_detail detail = {.flags = flags,
                            .instances =
                                assembly->instances + assembly->instance_count,
                            .site = sender->role == FST_SITE};
  for (size_t first = 0, end; first < total; first = end) {
    int metric = meanings[series[first].meaning].metric;
    if (metric < 0)
      break;
    for (end = first + 1;
         end < total && meanings[series[end].meaning].metric == metric;)
      end++;
    bool fresh = false;
    for (size_t i = first; i < end; i++) {
      fst_series_foresee(&next->series, i);
      fresh |= series[i].count;
    }
    fst_cell cell =
        take_metric(assembly, sender, &series[first], end - first, settling);
    if (isnan(cell.value))
      continue;
    flags[host.cell_count] = fresh ? 0 : FST_CELL_HELD;
    cells[host.cell_count++] = cell;
    if (cell.instance)
      list_instances(assembly, &series[first], end - first, cell.metric,
                     settling);
  }
  detail.instance_count =
      assembly->instances + assembly->instance_count - detail.instances;

  bool live = false;
  fst_time latest = assembly->held_until;
  fst_time earliest = assembly->first_expiry;
  for (size_t i = 0; i < total; i++) {
    fst_time expiry = fst_series_expiry(&series[i]);
    live |= fst_series_is_live(&series[i], settling->start, settling->step);
    latest = FST_MAX(latest, expiry);
    earliest = FST_MIN(earliest, expiry);
    detail.heard = FST_MAX(detail.heard, (fst_time)series[i].time);
    series[i].count = 0;
  }
  assembly->held_until = latest;
  assembly->first_expiry = earliest;
  detail.silent = sender->silent = !live;
  fst_frame *frame = &assembly->frame;
  size_t hosts = 1;
  if (sender->role == FST_SITE)
    hosts = count_site(frame, sender, settling->catalog);
  else if (sender->role == FST_MEMBER)
    ++*(live ? &frame->reporting : &frame->silent);
  if (detail.silent && host.member) {
    assembly->absences[frame->absence_count++] =
        (fst_absence){host.name, detail.heard, hosts, detail.site, true};
    frame->lost += hosts;
  }
  assembly->hosts[index] = host;
  assembly->details[index] = detail;
}

static int reserve(fst_assembly *assembly, const fst_roster *roster) {
  size_t metrics = roster->catalog.metrics_in_use + 1;
  size_t hosts = fst_names_count(roster->names) - roster->outsiders + 1;
  size_t cells = roster->catalog.series_count + 1;
  bool failed =
      FST_RESERVE(assembly->metrics, assembly->metric_capacity, metrics) ||
      FST_RESERVE(assembly->moments, assembly->moments_capacity, metrics) ||
      FST_RESERVE(assembly->hosts, assembly->host_capacity, hosts) ||
      FST_RESERVE(assembly->details, assembly->detail_capacity, hosts) ||
      FST_RESERVE(assembly->senders, assembly->sender_capacity, hosts) ||
      FST_RESERVE(assembly->absences, assembly->absence_capacity, hosts) ||
      FST_RESERVE(assembly->cells, assembly->cell_capacity, cells) ||
      FST_RESERVE(assembly->flags, assembly->flag_capacity, cells) ||
      FST_RESERVE(assembly->instances, assembly->instance_capacity,
                  roster->catalog.listed_count + 1);
  return failed ? -ENOMEM : 0;
}

int fst_assemble(fst_assembly *assembly, fst_roster *roster,
                 const fst_settling *settling) {
  if (reserve(assembly, roster) < 0)
    return -ENOMEM;
  list_hosts(assembly, roster);
  if (roster->catalog.metrics_changed)
    list_metrics(assembly, &roster->catalog);
  fst_frame *frame = &assembly->frame;
  frame->start = settling->start;
  frame->step = settling->step;
  frame->metrics = assembly->metrics;
  frame->hosts = assembly->hosts;
  frame->details = assembly->details;
  frame->instances = (const char *const *)roster->catalog.instances;
  frame->absences = assembly->absences;
  frame->reporting = frame->silent = frame->lost = frame->absence_count = 0;
  assembly->instance_count = 0;
  assembly->held_until = 0;
  assembly->first_expiry = INT64_MAX;
  memset(assembly->moments, 0, frame->metric_count * sizeof(fst_moments));

  fst_cell *cells = assembly->cells;
  for (size_t i = 0; i < frame->host_count; i++) {
    take_host(assembly, i, cells, settling);
    cells += assembly->hosts[i].cell_count;
  }
  for (size_t i = 0; i < frame->metric_count; i++) {
    const fst_moments *moments = &assembly->moments[i];
    fst_metric *metric = &assembly->metrics[i];
    metric->hosts = moments->count;
    metric->mean = metric->hosts ? moments->mean : NAN;
    metric->deviation = fst_moments_deviation(moments);
  }
  return 0;
}

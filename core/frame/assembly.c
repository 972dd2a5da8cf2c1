#include "core/frame/assembly.h"

#include "core/frame/fold.h"
#include "core/ingest/skew.h"

#include <stdlib.h>
#include <string.h>

void fst_assembly_release(fst_assembly *assembly) {
  free(assembly->metrics);
  free(assembly->aggregates);
  free(assembly->hosts);
  free(assembly->details);
  free(assembly->senders);
  free(assembly->cells);
  free(assembly->flags);
  free(assembly->instances);
  free(assembly->resets);
  free(assembly->cell_hosts);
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

static void place_lone_meanings(fst_catalog *catalog) {
  for (size_t i = 0, end = fst_names_end(catalog->names); i < end; i++) {
    fst_meaning *meaning = &catalog->meanings[i];
    bool alone = meaning->series && meaning->metric >= 0 &&
                 catalog->uses[meaning->metric].single;
    meaning->alone_at =
        alone ? (int)catalog->uses[meaning->metric].position : -1;
  }
}

static int compare_senders(const void *left, const void *right) {
  return strcmp((*(fst_sender *const *)left)->name,
                (*(fst_sender *const *)right)->name);
}

/* A member whose clock was always wrong has no series, but must be missed. */
static inline bool is_listed(const fst_roster *roster,
                             const fst_sender *sender) {
  return sender->series.count || (sender->role <= FST_MEMBER &&
                                  fst_skew_offset(&roster->clock, sender));
}

static void list_hosts(fst_assembly *assembly, const fst_roster *roster) {
  bool changed = assembly->hosts_changed || !assembly->frame.layout;
  for (size_t i = 0; i < fst_roster_end(roster) && !changed; i++) {
    const fst_sender *sender = roster->senders[i];
    changed = sender && sender->listed != is_listed(roster, sender);
  }
  if (!changed)
    return;
  size_t count = 0;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    if (sender)
      sender->listed = is_listed(roster, sender);
    if (sender && sender->listed)
      assembly->senders[count++] = sender;
  }
  qsort(assembly->senders, count, sizeof(fst_sender *), compare_senders);
  assembly->hosts_changed = false;
  assembly->frame.host_count = count;
  assembly->frame.layout++;
}

/* Adds a site's silent hosts to the frame's, and returns its other ones. */
static size_t count_site(fst_frame *frame, const fst_sender *sender,
                         const fst_catalog *catalog) {
  size_t reporting = 1;
  for (size_t i = 0; i < sender->series.count; i++) {
    const fst_series *series = &sender->series.items[i];
    fst_part part = catalog->meanings[series->meaning].part;
    if (!(series->value >= 0 && series->value <= UINT32_MAX))
      continue;
    if (part == FST_PART_REPORTING)
      reporting = series->value;
    else if (part == FST_PART_SILENT)
      frame->silent += (size_t)series->value;
  }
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

/* One host's series, a metric at a time. */
typedef struct {
  fst_series *series;
  size_t count;
  const fst_metric_use *use;
} run;

/* Start `at` at zero. False after the last. */
static inline bool next_run(const fst_series_list *list,
                            const fst_catalog *catalog, run *at) {
  if (!list->count)
    return false;
  const fst_series *end = list->items + list->count;
  at->series = at->series ? at->series + at->count : list->items;
  int metric =
      at->series < end ? catalog->meanings[at->series->meaning].metric : -1;
  if (metric < 0)
    return false;
  at->use = &catalog->uses[metric];
  for (at->count = 1;
       at->series + at->count < end &&
       catalog->meanings[at->series[at->count].meaning].metric == metric;)
    at->count++;
  return true;
}

static inline fst_cell fold_run(const run *at, const fst_settling *settling) {
  if (at->count == 1 &&
      !settling->catalog->meanings[at->series->meaning].folded)
    return (fst_cell){.value = fst_step_value(at->series, settling)};
  return fst_fold_instances(at->series, at->count, settling);
}

static bool has_reset(const run *at, const fst_settling *settling) {
  for (size_t i = 0; i < at->count; i++)
    if (at->series[i].reset &&
        fst_series_is_live(&at->series[i], settling->start, settling->step))
      return true;
  return false;
}

/* Adds the ratios that share a metric with one of `ratios`. */
static uint64_t with_related(const fst_series_list *list,
                             const fst_catalog *catalog, uint64_t ratios) {
  for (uint64_t before = 0; before != ratios;) {
    before = ratios;
    for (run at = {0}; next_run(list, catalog, &at);)
      ratios |= at.use->ratios & ratios ? at.use->ratios : 0;
  }
  return ratios;
}

/* The ratios in which one of the host's metrics was reset. The host is left out
 * of all their metrics, so that the aggregates still give the ratio at a
 * centre. */
static uint64_t reset_ratios(fst_series_list *list,
                             const fst_settling *settling) {
  uint64_t ratios = 0;
  list->reset = false;
  for (run at = {0}; next_run(list, settling->catalog, &at);) {
    for (size_t i = 0; i < at.count; i++)
      list->reset |= at.series[i].reset;
    if (has_reset(&at, settling) && isnan(fold_run(&at, settling).value))
      ratios |= at.use->ratios;
  }
  return with_related(list, settling->catalog, ratios);
}

static inline void add_value(fst_aggregate *aggregate, double value) {
  if (!aggregate->count++)
    aggregate->first = value;
  double distance = value - aggregate->first;
  aggregate->sum += distance;
  aggregate->squares += distance * distance;
}

static void sum_up(const fst_aggregate *aggregate, fst_metric *metric) {
  fst_moments all = {0};
  if (aggregate->count) {
    double shift = aggregate->sum / aggregate->count;
    all = (fst_moments){aggregate->count, aggregate->first + shift,
                        fmax(aggregate->squares - shift * aggregate->sum, 0)};
  }
  fst_moments_merge(&all, &aggregate->sites);
  metric->hosts = all.count;
  metric->mean = metric->hosts ? all.mean : NAN;
  metric->deviation = fst_moments_deviation(&all);
}

/* A cell whose value is NaN stands for nothing. */
static fst_cell take_run(fst_assembly *assembly, const run *at,
                         uint64_t left_out, const fst_settling *settling,
                         bool *fresh) {
  for (size_t i = 0; i < at->count; i++)
    *fresh |= at->series[i].count;
  fst_cell cell = fold_run(at, settling);
  cell.metric = at->use->position;
  if (isnan(cell.value) ? has_reset(at, settling)
                        : at->use->ratios & left_out) {
    assembly->resets[assembly->reset_count++] = cell.metric;
    cell.value = NAN;
  } else if (cell.instance &&
             settling->catalog->meanings[cell.instance - 1].listed &&
             !isnan(cell.value)) {
    list_instances(assembly, at->series, at->count, cell.metric, settling);
  }
  return cell;
}

/* Most metrics are one series, with a sample in the step. Makes a cell of each
 * such from `first` on, and says how many they were. */
static inline size_t take_lone_series(fst_aggregate *aggregates,
                                      const fst_meaning *meanings,
                                      const fst_series *first,
                                      const fst_series *end, fst_cell *cells) {
  size_t count = 0;
  for (const fst_series *series = first; series < end; series++) {
    int metric = meanings[series->meaning].alone_at;
    if (metric < 0 || !series->count)
      break;
    cells[count++] = (fst_cell){metric, 0, series->mean};
    add_value(&aggregates[metric], series->mean);
  }
  return count;
}

/* Adds the cell of the metric that begins at the series `first`, if it has one.
 * Returns how many series that took. */
__attribute__((noinline)) static size_t
take_metric(fst_assembly *assembly, const fst_series_list *list, size_t first,
            fst_host *host, uint64_t left_out, const fst_settling *settling) {
  fst_series_list rest = {.items = list->items + first,
                          .count = list->count - first};
  run at = {0};
  if (!next_run(&rest, settling->catalog, &at))
    return rest.count;
  bool fresh = false;
  fst_cell cell = take_run(assembly, &at, left_out, settling, &fresh);
  if (isnan(cell.value))
    return at.count;
  if (host->member)
    add_value(&assembly->aggregates[cell.metric], cell.value);
  size_t index = host->cells - assembly->cells + host->cell_count++;
  assembly->flags[index] = fresh ? 0 : FST_CELL_HELD;
  assembly->cells[index] = cell;
  return at.count;
}

static void take_member_cells(fst_assembly *assembly, fst_series_list *list,
                              fst_host *host, const fst_settling *settling) {
  fst_cell *cells = assembly->cells + (host->cells - assembly->cells);
  uint64_t left_out = list->reset ? reset_ratios(list, settling) : 0;
  for (size_t i = 0; i < list->count;) {
    if (host->member && !left_out) {
      size_t count = take_lone_series(
          assembly->aggregates, settling->catalog->meanings, list->items + i,
          list->items + list->count, cells + host->cell_count);
      host->cell_count += count;
      i += count;
    }
    if (i < list->count)
      i += take_metric(assembly, list, i, host, left_out, settling);
  }
}

/* A site that does not know a ratio leaves a host out of the one metric that
 * was reset. That shows as a count that fell while another did not. */
static uint64_t uneven_ratios(const fst_series_list *list,
                              const fst_settling *settling) {
  double changes[64];
  uint64_t seen = 0, differing = 0, fallen = 0;
  for (run at = {0}; next_run(list, settling->catalog, &at);) {
    if (!at.use->ratios || at.count != FST_SITE_PARTS)
      continue;
    double hosts = fst_fold_site(at.series, at.count, settling).count;
    double change = hosts - at.series->hosts_before;
    at.series->hosts_before = hosts;
    fallen |= change < 0 ? at.use->ratios : 0;
    for (uint64_t rest = at.use->ratios; rest; rest &= rest - 1) {
      int bit = __builtin_ctzll(rest);
      if (seen >> bit & 1 && changes[bit] != change)
        differing |= UINT64_C(1) << bit;
      changes[bit] = change;
    }
    seen |= at.use->ratios;
  }
  return differing & fallen;
}

static void take_site_cells(fst_assembly *assembly, const fst_sender *sender,
                            fst_host *host, const fst_settling *settling) {
  size_t first = host->cells - assembly->cells;
  uint64_t uneven = uneven_ratios(&sender->series, settling);
  for (run at = {0}; next_run(&sender->series, settling->catalog, &at);) {
    uint32_t metric = at.use->position;
    if (at.use->ratios & uneven)
      assembly->resets[assembly->reset_count++] = metric;
    fst_moments site = fst_fold_site(at.series, at.count, settling);
    if (!site.count)
      continue;
    fst_moments_merge(&assembly->aggregates[metric].sites, &site);
    size_t cell = first + host->cell_count++;
    assembly->cells[cell] = (fst_cell){metric, 0, site.mean};
    assembly->flags[cell] = at.series->count ? 0 : FST_CELL_HELD;
    assembly->cell_hosts[cell] = site.count;
  }
}

/* Notes how long the series last, and empties them for the next step. */
static void end_step(fst_assembly *assembly, fst_series_list *list,
                     const fst_series *upcoming, fst_host_detail *detail,
                     const fst_settling *settling) {
  fst_time heard = 0, latest = 0, earliest = assembly->first_expiry;
  for (size_t i = 0; i < list->count; i++) {
    FST_PREFETCH(upcoming, i);
    fst_time expiry = fst_series_expiry(&list->items[i]);
    heard = FST_MAX(heard, (fst_time)list->items[i].time);
    latest = FST_MAX(latest, expiry);
    earliest = FST_MIN(earliest, expiry);
    list->items[i].count = 0;
  }
  assembly->held_until = FST_MAX(assembly->held_until, latest);
  assembly->first_expiry = earliest;
  detail->heard = heard;
  detail->silent =
      heard < settling->start && latest < settling->start + settling->step;
}

static void take_host(fst_assembly *assembly, size_t index, fst_cell *cells,
                      const fst_settling *settling) {
  fst_frame *frame = &assembly->frame;
  fst_sender *sender = assembly->senders[index];
  size_t first = cells - assembly->cells;
  fst_host *host = &assembly->hosts[index];
  fst_host_detail *detail = &assembly->details[index];
  *host = (fst_host){sender->name, sender->role != FST_GUEST, cells, 0};
  *detail = (fst_host_detail){
      .flags = assembly->flags + first,
      .instances = assembly->instances + assembly->instance_count,
      .resets = assembly->resets + assembly->reset_count,
      .site = sender->role == FST_SITE};
  if (detail->site) {
    detail->cell_hosts = assembly->cell_hosts + first;
    take_site_cells(assembly, sender, host, settling);
  } else {
    take_member_cells(assembly, &sender->series, host, settling);
  }
  detail->instance_count =
      assembly->instances + assembly->instance_count - detail->instances;
  detail->reset_count =
      assembly->resets + assembly->reset_count - detail->resets;
  size_t next = FST_MIN(index + 1, frame->host_count - 1);
  end_step(assembly, &sender->series, assembly->senders[next]->series.items,
           detail, settling);

  sender->silent = detail->silent;
  detail->hosts =
      detail->site ? count_site(frame, sender, settling->catalog) : 1;
  frame->reporting += host->member && !detail->silent ? detail->hosts : 0;
}

static size_t most_resets(const fst_roster *roster) {
  size_t most = 1;
  for (size_t i = 0; i < fst_roster_end(roster); i++) {
    const fst_sender *sender = roster->senders[i];
    if (sender && (sender->series.reset || sender->role == FST_SITE))
      most += sender->series.count;
  }
  return most;
}

static size_t most_cells(const fst_roster *roster) {
  return 1 + FST_MIN(roster->catalog.series_count,
                     roster->catalog.metrics_in_use *
                         fst_names_count(roster->names));
}

static int reserve(fst_assembly *assembly, const fst_roster *roster) {
  size_t metrics = roster->catalog.metrics_in_use + 1;
  size_t hosts = fst_names_count(roster->names) - roster->outsiders + 1;
  size_t cells = most_cells(roster);
  bool failed =
      FST_RESERVE(assembly->metrics, assembly->metric_capacity, metrics) ||
      FST_RESERVE(assembly->aggregates, assembly->aggregate_capacity,
                  metrics) ||
      FST_RESERVE(assembly->hosts, assembly->host_capacity, hosts) ||
      FST_RESERVE(assembly->details, assembly->detail_capacity, hosts) ||
      FST_RESERVE(assembly->senders, assembly->sender_capacity, hosts) ||
      FST_RESERVE(assembly->cells, assembly->cell_capacity, cells) ||
      FST_RESERVE(assembly->flags, assembly->flag_capacity, cells) ||
      FST_RESERVE(assembly->resets, assembly->reset_capacity,
                  most_resets(roster)) ||
      FST_RESERVE(assembly->cell_hosts, assembly->cell_hosts_capacity,
                  roster->config->merge.count ? cells : 0) ||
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
  place_lone_meanings(&roster->catalog);
  fst_frame *frame = &assembly->frame;
  frame->start = settling->start;
  frame->step = settling->step;
  frame->metrics = assembly->metrics;
  frame->hosts = assembly->hosts;
  frame->details = assembly->details;
  frame->instances = (const char *const *)roster->catalog.instances;
  frame->reporting = frame->silent = 0;
  assembly->instance_count = assembly->reset_count = 0;
  assembly->held_until = 0;
  assembly->first_expiry = INT64_MAX;
  memset(assembly->aggregates, 0, frame->metric_count * sizeof(fst_aggregate));
  memset(assembly->flags, 0, most_cells(roster));

  fst_cell *cells = assembly->cells;
  for (size_t i = 0; i < frame->host_count; i++) {
    take_host(assembly, i, cells, settling);
    assembly->details[i].offset =
        fst_skew_offset(&roster->clock, assembly->senders[i]);
    cells += assembly->hosts[i].cell_count;
  }
  for (size_t i = 0; i < frame->metric_count; i++)
    sum_up(&assembly->aggregates[i], &assembly->metrics[i]);
  return 0;
}

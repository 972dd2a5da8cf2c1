#include "core/slo/measure.h"

#include "core/base/array.h"
#include "core/base/stats.h"
#include "core/ingest/folding.h"

#include <stdlib.h>
#include <string.h>

/* Two counters are not read at the same instant, so one may pass its total by
 * this factor. */
#define COUNTER_SKEW 1.05

void fst_measure_release(fst_measurer *measure) {
  free(measure->values.items);
  free(measure->totals.items);
  free(measure->covered);
  free(measure->scratch);
}

static const fst_patterns *value_patterns(const fst_slo_config *config) {
  return config->bad.count    ? &config->bad
         : config->good.count ? &config->good
                              : &config->metrics;
}

/* An instance that some SLO names is in the frame beside its folded metric. */
static bool is_counted_in_fold(const fst_measurer *measure,
                               const fst_patterns *patterns, const char *name) {
  fst_folding folding;
  fst_folding_find(measure->fleet, name, true, &folding);
  return *folding.instance && strcmp(folding.metric, name) != 0 &&
         fst_frame_find_metric(measure->frame, folding.metric) >= 0 &&
         fst_slo_config_selects(measure->config, patterns, folding.metric);
}

static int select_metrics(const fst_measurer *measure,
                          const fst_patterns *patterns,
                          fst_selection *selection) {
  const fst_frame *frame = measure->frame;
  selection->count = 0;
  for (size_t i = 0; patterns->count && i < frame->metric_count; i++) {
    if (!fst_slo_config_selects(measure->config, patterns,
                                frame->metrics[i].name) ||
        is_counted_in_fold(measure, patterns, frame->metrics[i].name))
      continue;
    if (FST_RESERVE(selection->items, selection->capacity,
                    selection->count + 1) < 0)
      return -ENOMEM;
    selection->items[selection->count++] = i;
  }
  return 0;
}

static void cover_hosts(fst_measurer *measure) {
  const fst_slo_config *config = measure->config;
  const fst_frame *frame = measure->frame;
  const fst_role_list *roles = measure->roles;
  bool by_role = config->roles.count;
  for (size_t i = 0; i < frame->host_count; i++)
    measure->covered[i] = !by_role;
  for (size_t i = 0; by_role && roles && i < roles->count; i++) {
    const fst_role *role = &roles->items[i];
    bool named = fst_patterns_match(&config->roles, role->name);
    for (size_t j = 0; named && j < role->host_count; j++)
      measure->covered[role->hosts[j]] = true;
  }
  for (size_t i = 0; i < frame->host_count; i++)
    measure->covered[i] &=
        config->hosts.count
            ? fst_patterns_match(&config->hosts, frame->hosts[i].name)
            : frame->hosts[i].member;
}

static int follow_layout(fst_measurer *measure, const fst_frame *frame) {
  const fst_slo_config *config = measure->config;
  uint64_t role_layout =
      config->roles.count && measure->roles ? measure->roles->layout : 0;
  measure->frame = frame;
  if (measure->layout == frame->layout && measure->role_layout == role_layout)
    return 0;
  measure->layout = 0;
  if (select_metrics(measure, value_patterns(config), &measure->values) < 0 ||
      select_metrics(measure, &config->total, &measure->totals) < 0 ||
      FST_RESERVE(measure->covered, measure->covered_capacity,
                  frame->host_count + 1) < 0)
    return -ENOMEM;
  const fst_statistic *statistic = &config->statistic;
  bool ranks =
      !statistic->is_mean && !statistic->is_sum && !statistic->is_count;
  size_t cells = ranks ? measure->values.count * frame->host_count : 0;
  if (FST_RESERVE(measure->scratch, measure->scratch_capacity, cells) < 0)
    return -ENOMEM;
  cover_hosts(measure);
  measure->layout = frame->layout;
  measure->role_layout = role_layout;
  return 0;
}

/* Some of the cells of a frame. Start it at zero. */
typedef struct {
  size_t cells;
  double mean;       /* of the cells */
  double count, sum; /* in which a site weighs as much as it has hosts */
  bool sampled, negative;
} cell_sums;

static double weight_of(const fst_frame *frame, size_t host,
                        const fst_cell *cell) {
  const uint32_t *hosts = fst_frame_detail(frame, host)->cell_hosts;
  return hosts ? hosts[cell - frame->hosts[host].cells] : 1;
}

/* Also lists the values in `list`, unless that is NULL. */
static void add_cells(const fst_frame *frame, size_t host,
                      const fst_selection *selection, cell_sums *sums,
                      double *list) {
  for (size_t i = 0; i < selection->count; i++) {
    const fst_cell *cell =
        fst_host_cell(&frame->hosts[host], selection->items[i]);
    if (!cell)
      continue;
    if (list)
      list[sums->cells] = cell->value;
    double weight = weight_of(frame, host, cell);
    sums->mean += (cell->value - sums->mean) / (double)++sums->cells;
    sums->count += weight;
    sums->sum += weight * cell->value;
    sums->sampled |= !fst_cell_is_held(frame, host, cell);
    sums->negative |= cell->value < 0;
  }
}

int fst_measure_follow(fst_measurer *measure, const fst_frame *frame) {
  if (follow_layout(measure, frame) < 0)
    return -ENOMEM;
  cell_sums sums = {0};
  for (size_t i = 0;
       measure->config->total.count && i < frame->host_count && !sums.cells;
       i++)
    if (measure->covered[i])
      add_cells(frame, i, &measure->values, &sums, NULL);
  measure->has_part = sums.cells;
  return 0;
}

static fst_measurement measure_statistic(fst_measurer *measure, size_t first,
                                         size_t end, bool whole) {
  const fst_slo_config *config = measure->config;
  const fst_statistic *statistic = &config->statistic;
  const fst_selection *values = &measure->values;
  fst_measurement found = {
      FST_NO_VALUE, NAN, NAN,
      NAN,          0,   values->count == 1 ? (int)values->items[0] : -1};
  cell_sums sums = {0};
  for (size_t i = first; i < end; i++) {
    size_t before = sums.cells;
    if (measure->covered[i])
      add_cells(measure->frame, i, values, &sums, measure->scratch);
    found.hosts += sums.cells > before;
  }
  if (!sums.cells)
    return found;
  found.presence = sums.sampled ? FST_SAMPLED : FST_HELD;
  if (statistic->is_sum || statistic->is_count)
    found.value = statistic->is_sum ? sums.sum : sums.count;
  else if (!statistic->is_mean)
    found.value =
        fst_quantile(measure->scratch, sums.cells, statistic->quantile);
  else if (!whole || config->hosts.count || config->roles.count)
    found.value = sums.mean;
  else /* exactly what is published as the fleet's mean */
    found.value = found.metric >= 0 ? measure->frame->metrics[found.metric].mean
                                    : sums.sum / sums.count;
  return found;
}

static bool holds(const fst_selection *selection, uint32_t metric) {
  for (size_t i = 0; i < selection->count; i++)
    if (selection->items[i] == metric)
      return true;
  return false;
}

static bool was_reset(const fst_measurer *measure, size_t host) {
  const fst_host_detail *detail = fst_frame_detail(measure->frame, host);
  for (size_t i = 0; i < detail->reset_count; i++)
    if (holds(&measure->values, detail->resets[i]) ||
        holds(&measure->totals, detail->resets[i]))
      return true;
  return false;
}

static void add_sums(cell_sums *to, const cell_sums *more) {
  to->cells += more->cells;
  to->sum += more->sum;
  to->sampled |= more->sampled;
  to->negative |= more->negative;
}

/* One host, or all whose counters can be used. */
typedef struct {
  cell_sums part, total;
  size_t hosts;
} ratio_sums;

static void add_ratio(ratio_sums *to, const ratio_sums *more) {
  add_sums(&to->part, &more->part);
  add_sums(&to->total, &more->total);
  to->hosts += more->hosts;
}

/* Where hosts report both sides, one that has lost a side would tilt the ratio,
 * and is left out. A Bad counter, though, may not exist until its first event.
 * Where none does, as with a balancer's Total, each counts for its side. */
static ratio_sums sum_ratio(fst_measurer *measure, size_t first, size_t end,
                            bool *reset) {
  ratio_sums complete = {0}, partial = {0};
  for (size_t i = first; i < end; i++) {
    if (!measure->covered[i])
      continue;
    if (was_reset(measure, i)) {
      *reset = true;
      continue;
    }
    ratio_sums own = {0};
    add_cells(measure->frame, i, &measure->values, &own.part, NULL);
    add_cells(measure->frame, i, &measure->totals, &own.total, NULL);
    own.hosts = own.part.cells || own.total.cells;
    measure->paired |= own.part.cells && own.total.cells;
    bool usable =
        own.total.cells &&
        (own.part.cells || measure->config->bad.count || own.total.sum == 0);
    add_ratio(usable ? &complete : &partial, &own);
  }
  if (measure->paired)
    return complete;
  add_ratio(&complete, &partial);
  bool lacking = !complete.part.cells && complete.total.sum != 0;
  return *reset || lacking ? (ratio_sums){0} : complete;
}

static fst_measurement measure_ratio(fst_measurer *measure, size_t first,
                                     size_t end) {
  bool reset = false;
  ratio_sums sums = sum_ratio(measure, first, end, &reset);
  fst_measurement found = {
      reset ? FST_RESET : FST_NO_VALUE, NAN, NAN, NAN, 0, -1};
  if (!sums.total.cells || (!measure->values.count && sums.total.sum != 0))
    return found;
  /* A counter that exists only while it counts is 0 when absent. One that used
   * to say so has stopped. */
  measure->says_zero |= sums.part.cells && sums.part.sum == 0;
  if (measure->says_zero && sums.total.sum != 0 && !sums.part.cells &&
      !measure->has_part)
    return found;
  found.hosts = sums.hosts;
  found.part = sums.part.sum;
  found.total = sums.total.sum;
  if (sums.part.negative || sums.total.negative ||
      found.part > COUNTER_SKEW * found.total) {
    found.presence = FST_INVALID;
  } else if (found.total == 0) {
    found.presence = FST_IDLE;
  } else {
    found.presence = sums.total.sampled ? FST_SAMPLED : FST_HELD;
    found.value = fmin(found.part / found.total, 1);
  }
  return found;
}

fst_measurement fst_measure_host(fst_measurer *measure, size_t host) {
  fst_measurement found =
      fst_slo_config_is_ratio(measure->config)
          ? measure_ratio(measure, host, host + 1)
          : measure_statistic(measure, host, host + 1, false);
  if (found.presence == FST_NO_VALUE &&
      fst_frame_detail(measure->frame, host)->silent)
    found.presence = FST_HOST_DOWN;
  return found;
}

fst_measurement fst_measure_fleet(fst_measurer *measure) {
  size_t hosts = measure->frame->host_count;
  return fst_slo_config_is_ratio(measure->config)
             ? measure_ratio(measure, 0, hosts)
             : measure_statistic(measure, 0, hosts, true);
}

const char *fst_measure_unmatched(const fst_measurer *measure,
                                  const fst_patterns **patterns) {
  const fst_slo_config *config = measure->config;
  if (config->total.count && !measure->totals.count) {
    *patterns = &config->total;
    return "Total";
  }
  *patterns = value_patterns(config);
  if (measure->values.count)
    return NULL;
  return config->bad.count ? "Bad" : config->good.count ? "Good" : "Metric";
}

static void append_sum(fst_quantity *quantity, const fst_patterns *patterns) {
  for (size_t i = 0; i < patterns->count; i++)
    fst_text_append(quantity->text, sizeof quantity->text, "%s%s",
                    i ? " + " : "", patterns->items[i].text);
}

fst_quantity fst_quantity_of(const fst_slo_config *config) {
  fst_quantity quantity = {""};
  append_sum(&quantity, value_patterns(config));
  if (config->total.count)
    fst_text_append(quantity.text, sizeof quantity.text, " over ");
  append_sum(&quantity, &config->total);
  return quantity;
}

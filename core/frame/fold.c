#include "core/frame/fold.h"

/* Whether the traffic of series `index` is counted under another device. */
static bool is_counted_elsewhere(const fst_series *series, size_t count,
                                 size_t index, const fst_settling *settling) {
  const fst_catalog *catalog = settling->catalog;
  fst_device device = catalog->meanings[series[index].meaning].device;
  const char *name = catalog->instances[series[index].meaning + 1];
  /* Names are sorted, so a partition's disk is a little before it. */
  for (size_t back = 1; back < count; back++) {
    const fst_series *other = &series[(index + count - back) % count];
    const char *disk = catalog->instances[other->meaning + 1];
    fst_device kind = catalog->meanings[other->meaning].device;
    if (!disk || kind >= device ||
        !fst_series_is_live(other, settling->start, settling->step))
      continue;
    if (device == FST_DEVICE_STACKED || fst_is_partition_of(name, disk))
      return true;
  }
  return false;
}

fst_cell fst_fold_instances(const fst_series *series, size_t count,
                            const fst_settling *settling) {
  const fst_catalog *catalog = settling->catalog;
  fst_fold_by by = catalog->meanings[series[count - 1].meaning].by;
  fst_cell extreme = {.value = NAN};
  size_t known = 0;
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    if (catalog->meanings[series[i].meaning].device != FST_DEVICE_PLAIN &&
        is_counted_elsewhere(series, count, i, settling))
      continue;
    double value = fst_step_value(&series[i], settling);
    /* A sum without a counter that was just reset would look like a drop. */
    if (isnan(value) && by == FST_SUM && series[i].reset &&
        fst_series_is_live(&series[i], settling->start, settling->step))
      return (fst_cell){.value = NAN};
    if (isnan(value))
      continue;
    if (!(by == FST_LEAST ? value >= extreme.value : value <= extreme.value)) {
      size_t instance = series[i].meaning + 1;
      extreme.value = value;
      extreme.instance = catalog->instances[instance] ? instance : 0;
    }
    sum += value;
    known++;
  }
  if (known && by == FST_MEAN)
    extreme.value = sum / known;
  if (known && by == FST_SUM)
    extreme.value = fabs(sum) <= FST_LARGEST_VALUE ? sum : NAN;
  return extreme;
}

fst_moments fst_fold_site(const fst_series *series, size_t count,
                          const fst_settling *settling) {
  if (count != FST_SITE_PARTS)
    return (fst_moments){0};
  double hosts = round(fst_step_value(&series[0], settling));
  double mean = fst_step_value(&series[1], settling);
  double deviation = fst_step_value(&series[2], settling);
  if (!(hosts >= 1 && hosts <= UINT32_MAX) || isnan(mean) || isnan(deviation))
    return (fst_moments){0};
  return (fst_moments){hosts, mean, deviation * deviation * hosts};
}

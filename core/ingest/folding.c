#include "core/ingest/folding.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

/* The first match wins. A series that matches none keeps its name. */
static const struct {
  const char *pattern;
  fst_fold_by by;
} defaults[] = {{"cpu-[0-9]*/*", FST_MEAN},
                {"cpufreq-[0-9]*/*", FST_MEAN},
                {"disk-*/disk_time*", FST_MOST},
                {"disk-*/*", FST_SUM},
                {"interface-*/*", FST_SUM},
                {"df-*/*-free", FST_LEAST},
                {"df-*/*", FST_MOST}};

/* Loopback traffic never leaves the host. A packaged image or a CD is always
 * full, and would hide the file systems that can fill up. */
static const char *const apart[] = {"interface-lo/*", "interface-lo0/*",
                                    "df-snap-*", "df-media-cdrom*"};

static const char *const stacked[] = {"dm-*",  "md[0-9]*", "loop*", "ram*",
                                      "zram*", "bcache*",  "drbd*", "zd*"};

static const char *const partitions[] = {"[shv]d[a-z]*[0-9]", "xvd[a-z]*[0-9]",
                                         "*[0-9]p[0-9]*"};

static bool matches_any(const char *const *patterns, size_t count,
                        const char *name) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], name, 0) == 0)
      return true;
  return false;
}

static fst_device device_of(const char *disk) {
  if (matches_any(stacked, FST_COUNT(stacked), disk))
    return FST_DEVICE_STACKED;
  return matches_any(partitions, FST_COUNT(partitions), disk)
             ? FST_DEVICE_PARTITION
             : FST_DEVICE_PLAIN;
}

static void drop_instance(const char *series, fst_folding *folding) {
  int plugin = (int)strcspn(series, "-");
  int slash = (int)strcspn(series, "/");
  snprintf(folding->metric, sizeof folding->metric, "%.*s%s", plugin, series,
           series + slash);
  /* A core's number alone would say little. */
  int skipped = strncmp(series, "cpu", 3) == 0 ? 0 : plugin + 1;
  snprintf(folding->instance, sizeof folding->instance, "%.*s", slash - skipped,
           series + skipped);
  if (strncmp(series, "disk-", 5) == 0)
    folding->device = device_of(folding->instance);
}

/* NAME{LABELS}, as Prometheus writes a series. */
static bool drop_labels(const char *series, fst_folding *folding) {
  int name = (int)strcspn(series, "{");
  int length = (int)strlen(series);
  if (!name || name + 2 >= length || series[length - 1] != '}')
    return false;
  folding->metric[name] = '\0';
  snprintf(folding->instance, sizeof folding->instance, "%.*s",
           length - name - 2, series + name + 1);
  return true;
}

void fst_folding_find(const fst_fleet_config *config, const char *series,
                      bool identifier, fst_folding *folding) {
  snprintf(folding->metric, sizeof folding->metric, "%s", series);
  folding->instance[0] = '\0';
  folding->by = FST_MEAN;
  folding->device = FST_DEVICE_PLAIN;
  for (size_t i = 0; i < config->fold_count; i++) {
    const fst_fold_config *fold = &config->folds[i];
    if (fst_patterns_match(&fold->match, series)) {
      snprintf(folding->metric, sizeof folding->metric, "%s", fold->name);
      snprintf(folding->instance, sizeof folding->instance, "%s", series);
      folding->by = fold->by;
      return;
    }
  }
  if (!identifier || matches_any(apart, FST_COUNT(apart), series) ||
      drop_labels(series, folding))
    return;
  for (size_t i = 0; i < FST_COUNT(defaults); i++)
    if (fnmatch(defaults[i].pattern, series, 0) == 0) {
      drop_instance(series, folding);
      folding->by = defaults[i].by;
      return;
    }
}

bool fst_is_partition_of(const char *partition, const char *disk) {
  size_t length = strlen(disk);
  if (!length || strncmp(partition, disk, length) != 0)
    return false;
  const char *number = partition + length;
  if (strchr(DIGITS, disk[length - 1]) && *number++ != 'p')
    return false;
  return *number && !number[strspn(number, DIGITS)];
}

#include "core/ingest/catalog.h"

#include "core/base/identifier.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No cleaned name starts with these marks. The second is for a name that one
 * source sends as a counter and another as a gauge, which then has two
 * meanings. */
#define TWIN '\2'
#define OTHER_KIND '\3'

static const char *unmarked(const char *name) {
  return name + strspn(name, (char[]){TWIN, OTHER_KIND, '\0'});
}

/* Folded series are many more than metrics: 256 cores have 8 states each. */
enum { NAMES_PER_METRIC = 16, FEWEST_NAMES = 65536 };

/* Metrics past MaxMetrics. */
enum { SPARE_FOR_SLOS = 4096 };

int fst_catalog_init(fst_catalog *catalog, const fst_fleet_config *config) {
  *catalog = (fst_catalog){
      .config = config, .names = fst_names_new(), .metrics = fst_names_new()};
  int status = fst_slo_patterns_init(&catalog->slos, config);
  return catalog->names && catalog->metrics ? status : -ENOMEM;
}

void fst_catalog_release(fst_catalog *catalog) {
  for (size_t i = 0; i < catalog->instance_capacity; i++)
    free(catalog->instances[i]);
  free(catalog->instances);
  free(catalog->meanings);
  free(catalog->uses);
  fst_names_free(catalog->names);
  fst_names_free(catalog->metrics);
  fst_slo_patterns_release(&catalog->slos);
}

static const char *after(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Names the metric as its site did, so that the same SLO works everywhere. */
static void decode_metric(const fst_catalog *catalog, const char *encoded,
                          fst_folding *folding) {
  if (fst_identifier_decode(encoded, folding->metric))
    return;
  for (size_t i = 0; i < catalog->config->slo_count; i++) {
    const fst_patterns *names = &catalog->slos.metrics[i];
    for (size_t j = 0; j < names->count; j++) {
      char judged[FST_IDENTIFIER_SIZE];
      fst_identifier_encode(names->items[j].text, judged);
      if (strcmp(judged, encoded) == 0)
        snprintf(folding->metric, sizeof folding->metric, "%s",
                 names->items[j].text);
    }
  }
}

static fst_part published_part(const fst_catalog *catalog, const char *name,
                               fst_folding *folding) {
  static const char *const sources[] = {":hosts", ":mean", ":deviation"};
  if (strcmp(name, "fleetstate/fleet_hosts:reporting") == 0)
    return FST_PART_REPORTING;
  if (strcmp(name, "fleetstate/fleet_hosts:silent") == 0)
    return FST_PART_SILENT;
  const char *metric = after(name, "fleetstate/fleet_metric-");
  const char *source = metric ? strrchr(metric, ':') : NULL;
  for (size_t i = 0; source && i < FST_COUNT(sources); i++)
    if (strcmp(source, sources[i]) == 0) {
      char encoded[FST_IDENTIFIER_SIZE];
      snprintf(encoded, sizeof encoded, "%.*s", (int)(source - metric), metric);
      decode_metric(catalog, encoded, folding);
      return FST_PART_HOSTS + i;
    }
  return FST_PART_IGNORED;
}

static fst_part interpret(const fst_catalog *catalog, const char *name,
                          bool identifier, fst_folding *folding) {
  const fst_fleet_config *config = catalog->config;
  fst_part part = FST_PART_VALUE;
  *folding = (fst_folding){.by = FST_MEAN};
  bool twin = name[0] == TWIN;
  name = unmarked(name);
  if (twin) {
    snprintf(folding->metric, sizeof folding->metric, "%s", name);
    return part;
  }
  if (identifier && (after(name, "fleetstate/") || after(name, "fleetstate-")))
    part = published_part(catalog, name, folding);
  else
    fst_folding_find(config, name, identifier, folding);
  bool excluded =
      fst_patterns_match(&config->exclude, folding->metric)
          ? !fst_slo_patterns_take(&catalog->slos, folding->metric, NULL)
          : fst_patterns_match(&config->exclude, name) &&
                part == FST_PART_VALUE;
  if (!excluded || part > FST_PART_DEVIATION)
    return part;
  return part == FST_PART_VALUE ? FST_PART_EXCLUDED : FST_PART_IGNORED;
}

static void remove_meaning(fst_catalog *catalog, size_t number) {
  int metric = catalog->meanings[number].metric;
  if (metric >= 0 && --catalog->uses[metric].meanings == 0)
    fst_names_remove(catalog->metrics, metric);
  free(catalog->instances[number + 1]);
  catalog->instances[number + 1] = NULL;
  fst_names_remove(catalog->names, number);
}

static int attach_metric(fst_catalog *catalog, size_t number,
                         const fst_folding *folding) {
  if (*folding->instance) {
    catalog->instances[number + 1] = strdup(folding->instance);
    if (!catalog->instances[number + 1])
      return -ENOMEM;
    catalog->meanings[number].folded = true;
    catalog->meanings[number].listed =
        folding->by == FST_LEAST || folding->by == FST_MOST;
  }
  if (FST_RESERVE(catalog->uses, catalog->use_capacity,
                  fst_names_end(catalog->metrics) + 1) < 0)
    return -ENOMEM;
  int metric = fst_names_add(catalog->metrics, folding->metric);
  if (metric < 0)
    return metric;
  fst_metric_use *use = &catalog->uses[metric];
  use->single = !use->meanings && !*folding->instance;
  if (use->meanings++ == 0) {
    use->judged = fst_slo_patterns_take(&catalog->slos, folding->metric, NULL);
    use->ratios = fst_slo_patterns_ratios(&catalog->slos, folding->metric);
  }
  catalog->meanings[number].metric = metric;
  return 0;
}

static int add_meaning(fst_catalog *catalog, const char *name,
                       const fst_series_type *type) {
  const fst_fleet_config *config = catalog->config;
  size_t most = FST_MAX(config->max_metrics * NAMES_PER_METRIC, FEWEST_NAMES);
  if (fst_names_count(catalog->names) >= FST_MIN(most, FST_NO_MEANING))
    return -ENOSPC;
  size_t end = fst_names_end(catalog->names) + 1;
  if (FST_RESERVE(catalog->meanings, catalog->meaning_capacity, end) < 0 ||
      FST_RESERVE(catalog->instances, catalog->instance_capacity, end + 1) < 0)
    return -ENOMEM;
  int number = fst_names_add(catalog->names, name);
  if (number < 0)
    return number;

  fst_folding folding;
  fst_part part = interpret(catalog, name, type->identifier, &folding);
  catalog->meanings[number] = (fst_meaning){.part = part,
                                            .by = folding.by,
                                            .device = folding.device,
                                            .metric = -1,
                                            .twin = -1};
  fst_meaning_set_type(&catalog->meanings[number], type);
  int status =
      part <= FST_PART_DEVIATION ? attach_metric(catalog, number, &folding) : 0;
  if (status == 0 && *folding.instance &&
      fst_slo_patterns_take(&catalog->slos, unmarked(name), folding.metric)) {
    char twin[FST_NAME_SIZE + 2];
    snprintf(twin, sizeof twin, "%c%s", TWIN, name);
    status = add_meaning(catalog, twin, type);
    catalog->meanings[number].twin = status;
  }
  catalog->meanings[number].plain =
      part == FST_PART_VALUE && catalog->meanings[number].twin < 0;
  if (status >= 0)
    return number;
  remove_meaning(catalog, number);
  return status;
}

static int find_of_kind(const fst_catalog *catalog, const char *name,
                        const fst_series_type *type) {
  int number = fst_names_find(catalog->names, name);
  bool same = number >= 0 && (catalog->meanings[number].type.kind ==
                              FST_GAUGE) == (type->kind == FST_GAUGE);
  return same ? number : -1;
}

int fst_catalog_find(fst_catalog *catalog, const char *name,
                     const fst_series_type *type) {
  int number = unmarked(name) == name ? find_of_kind(catalog, name, type) : -1;
  if (number >= 0)
    return number;
  char other[FST_NAME_SIZE + 1] = {OTHER_KIND};
  char *clean = other + 1;
  snprintf(clean, FST_NAME_SIZE, "%s", name);
  fst_text_clean(clean);
  if ((number = find_of_kind(catalog, clean, type)) >= 0 ||
      (number = find_of_kind(catalog, other, type)) >= 0)
    return number;
  return add_meaning(
      catalog, fst_names_find(catalog->names, clean) < 0 ? clean : other, type);
}

int fst_catalog_find_saved(fst_catalog *catalog, const char *name,
                           const fst_series_type *type) {
  int number = fst_catalog_find(catalog, unmarked(name), type);
  if (number < 0 || name[0] != TWIN)
    return number;
  int twin = catalog->meanings[number].twin;
  return twin >= 0 ? twin : -ENOENT;
}

bool fst_catalog_acquire(fst_catalog *catalog, size_t meaning) {
  const fst_fleet_config *config = catalog->config;
  int metric = catalog->meanings[meaning].metric;
  bool first = metric >= 0 && catalog->uses[metric].series == 0;
  if (catalog->series_count >= config->max_series)
    return false;
  /* A flood of other names must not keep an SLO's metric out. */
  if (first && catalog->metrics_in_use >=
                   config->max_metrics +
                       (catalog->uses[metric].judged ? SPARE_FOR_SLOS : 0))
    return false;
  if (metric >= 0)
    catalog->uses[metric].series++;
  catalog->metrics_in_use += first;
  catalog->metrics_changed |= first;
  catalog->meanings[meaning].series++;
  catalog->series_count++;
  catalog->listed_count += catalog->meanings[meaning].listed;
  return true;
}

void fst_catalog_give_back(fst_catalog *catalog, size_t meaning) {
  int metric = catalog->meanings[meaning].metric;
  if (metric >= 0 && --catalog->uses[metric].series == 0) {
    catalog->metrics_in_use--;
    catalog->metrics_changed = true;
  }
  catalog->meanings[meaning].series--;
  catalog->series_count--;
  catalog->listed_count -= catalog->meanings[meaning].listed;
}

bool fst_catalog_sweep(fst_catalog *catalog, fst_time time) {
  size_t before = fst_names_count(catalog->names);
  for (size_t number = 0; number < fst_names_end(catalog->names); number++) {
    const char *name = fst_names_get(catalog->names, number);
    const fst_meaning *meaning = &catalog->meanings[number];
    if (!name || name[0] == TWIN || meaning->series ||
        meaning->newest >= time ||
        (meaning->twin >= 0 && catalog->meanings[meaning->twin].series))
      continue;
    if (meaning->twin >= 0)
      remove_meaning(catalog, meaning->twin);
    remove_meaning(catalog, number);
  }
  return fst_names_count(catalog->names) < before;
}

int fst_catalog_compare(const fst_catalog *catalog, size_t left, size_t right) {
  const fst_meaning *a = &catalog->meanings[left];
  const fst_meaning *b = &catalog->meanings[right];
  if (a->metric != b->metric && a->metric >= 0 && b->metric >= 0)
    return strcmp(fst_names_get(catalog->metrics, a->metric),
                  fst_names_get(catalog->metrics, b->metric));
  if (a->part != b->part)
    return FST_COMPARE(a->part, b->part);
  return strcmp(fst_names_get(catalog->names, left),
                fst_names_get(catalog->names, right));
}

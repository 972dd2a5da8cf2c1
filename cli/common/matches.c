#include "cli/common/matches.h"

#include "cli/common/concerns.h"
#include "core/base/array.h"

/* Of one template's SLOs; the others only if something is wrong with them. */
enum { INSTANCES_SHOWN = 3 };

typedef struct {
  const fst_fleet_config *fleet;
  const cli_inventory *inventory;
  fst_json *json;
} listing;

typedef struct {
  const char *name;
  const fst_patterns *patterns;
  const fst_names *names;
  bool metrics;
} slo_option;

static bool takes(const fst_slo_config *slo, const slo_option *option,
                  size_t pattern, const char *name) {
  return fst_pattern_matches(&option->patterns->items[pattern], name) &&
         (!option->metrics ||
          fst_slo_config_selects(slo, option->patterns, name));
}

/* `out` may be NULL, to only count. */
static size_t list_pattern(const listing *out, const fst_slo_config *slo,
                           const slo_option *option, size_t pattern) {
  fst_nearest nearest = {.wanted = option->patterns->items[pattern].text};
  fst_json *json = out ? out->json : NULL;
  cli_name_list found = {0};
  if (json) {
    fst_json_object(json, NULL);
    fst_json_string(json, "option", option->name);
    fst_json_string(json, "pattern", nearest.wanted);
    fst_json_array(json, "names");
  }
  for (size_t i = 0; i < fst_names_end(option->names); i++) {
    const char *name = fst_names_get(option->names, i);
    if (!takes(slo, option, pattern, name))
      continue;
    cli_name_list_add(&found, name);
    if (json)
      fst_json_string(json, NULL, name);
  }
  if (json) {
    fst_json_end_array(json);
    fst_json_end_object(json);
  }
  if (!out || json)
    return found.count;
  for (size_t i = 0; !found.count && i < fst_names_end(option->names); i++)
    fst_nearest_offer(&nearest, fst_names_get(option->names, i));
  fst_nearest_append(&nearest, found.text, sizeof found.text);
  printf("    %s \"%s\"%s%s\n", option->name, nearest.wanted,
         found.count ? ": " : " matches nothing",
         cli_name_list_end(&found, found.count));
  return found.count;
}

/* Returns how many patterns match nothing. */
static int list_slo(const listing *out, const fst_slo_config *slo, bool show) {
  const cli_inventory *known = out->inventory;
  const slo_option options[] = {{"Metric", &slo->metrics, known->metrics, true},
                                {"Bad", &slo->bad, known->metrics, true},
                                {"Good", &slo->good, known->metrics, true},
                                {"Total", &slo->total, known->metrics, true},
                                {"Host", &slo->hosts, known->hosts, false},
                                {"Role", &slo->roles, known->roles, false}};
  if (show && out->json) {
    fst_json_object(out->json, NULL);
    fst_json_string(out->json, "fleet", out->fleet->name);
    fst_json_string(out->json, "slo", slo->name);
    fst_json_array(out->json, "patterns");
  } else if (show) {
    printf("  SLO %s\n", slo->name);
  }
  int unmatched = 0;
  for (size_t i = 0; i < FST_COUNT(options); i++)
    for (size_t j = 0; options[i].names && j < options[i].patterns->count; j++)
      unmatched += !list_pattern(show ? out : NULL, slo, &options[i], j);
  if (show && out->json) {
    fst_json_end_array(out->json);
    fst_json_end_object(out->json);
  }
  return unmatched;
}

static int list_instances(const listing *out, const fst_slo_config *template,
                          const fst_names *groups, fst_error *error) {
  int unmatched = 0;
  cli_name_list others = {0};
  for (size_t i = 0; i < fst_names_end(groups); i++) {
    fst_slo_config *slo;
    int status = fst_slo_config_instantiate(template, fst_names_get(groups, i),
                                            &slo, error);
    if (status < 0)
      return status;
    if (out->json || i < INSTANCES_SHOWN || list_slo(out, slo, false))
      unmatched += list_slo(out, slo, true);
    else
      cli_name_list_add(&others, slo->name);
    fst_slo_config_free_instance(slo);
  }
  if (others.count)
    printf("  %s also makes %s\n", template->name,
           cli_name_list_end(&others, others.count));
  return unmatched;
}

static int list_template(const listing *out, const fst_slo_config *template,
                         fst_error *error) {
  const fst_names *metrics = out->inventory->metrics;
  fst_names *groups = fst_names_new();
  int status = groups ? 0 : -ENOMEM;
  for (size_t i = 0; status >= 0 && i < fst_names_end(metrics); i++) {
    char group[FST_LONGEST_BLOCK_NAME + 1];
    if (fst_slo_config_capture(template, fst_names_get(metrics, i), group))
      status = fst_names_add(groups, group);
  }
  if (status < 0)
    status = fst_fail_memory(error);
  else if (fst_names_count(groups))
    status = list_instances(out, template, groups, error);
  else if (!(status = list_slo(out, template, true)))
    status = 1; /* its group is always empty */
  fst_names_free(groups);
  return status;
}

int cli_list_matches(const fst_fleet_config *fleet,
                     const cli_inventory *inventory, fst_json *json,
                     fst_error *error) {
  listing out = {fleet, inventory, json};
  if (!json)
    printf("Fleet %s, with %zu metrics\n", fleet->name,
           fst_names_count(inventory->metrics));
  int unmatched = 0;
  for (size_t i = 0; i < fleet->slo_count; i++) {
    const fst_slo_config *slo = &fleet->slos[i];
    int status = fst_slo_config_is_template(slo)
                     ? list_template(&out, slo, error)
                     : list_slo(&out, slo, true);
    if (status < 0)
      return status;
    unmatched += status;
  }
  return unmatched;
}

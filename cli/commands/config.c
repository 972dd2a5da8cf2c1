#include "cli/common/input.h"
#include "cli/common/matches.h"
#include "cli/common/output.h"
#include "core/base/file.h"
#include "core/config/read.h"
#include "core/config/values.h"
#include "core/runtime/store.h"

#include <string.h>

#define COLLECTD_INTERVAL (10 * FST_SECOND)

static const cli_flag flags[] = {
    {"options", NULL, "list every option instead, with its default", 0},
    {"input", "INPUT", "list what each SLO matches in this input instead", 0},
    {"daemon", NULL, "or in the running daemon", 0},
    {"data-dir", "DIR", "the daemon's DataDir; default: that of FILE", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

/* The settings go to one of the two. */
typedef struct {
  fst_json *json;
  int depth;
} printer;

static void hide(char *secret, const char *end) {
  *secret = '*';
  memmove(secret + 1, end, strlen(end) + 1);
}

/* The output is the kind of thing that gets pasted into a bug report. */
static void hide_secrets(const char *option, char *value) {
  char *colon = strchr(value, ':');
  char *end = strrchr(value, '"');
  if (strcmp(option, "Header") == 0 && colon && end > colon + 1)
    hide(colon + 1, end);
  for (char *at = value; (at = strstr(at, "://"));) {
    at += strlen("://");
    end = memrchr(at, '@', strcspn(at, "\""));
    colon = end ? memchr(at, ':', end - at) : NULL;
    if (colon && end > colon + 1)
      hide(colon + 1, end);
  }
}

static void begin(printer *out, fst_block block, const char *name,
                  const void *settings) {
  char value[2 * FST_PATH_SIZE] = "";
  if (block == FST_BLOCK_PROMETHEUS) {
    fst_text_append(value, sizeof value, "%s", name);
    hide_secrets("", value);
    name = value;
  }
  if (out->json) {
    fst_json_object(out->json, NULL);
    fst_json_string(out->json, "block", fst_block_name(block));
    fst_json_string(out->json, "name", name);
    fst_json_array(out->json, "lines");
  } else {
    printf(name ? "%*s<%s \"%s\">\n" : "%*s<%s%.0s>\n", 2 * out->depth++, "",
           fst_block_name(block), name ? name : "");
  }
  for (const fst_option *row = fst_block_options(block); row->name; row++)
    for (size_t i = 0; fst_option_text(row, settings, i, value, sizeof value);
         i++) {
      hide_secrets(row->name, value);
      if (!out->json) {
        printf("%*s%s %s\n", 2 * out->depth, "", row->name, value);
        continue;
      }
      fst_json_object(out->json, NULL);
      fst_json_string(out->json, "option", row->name);
      fst_json_string(out->json, "value", value);
      fst_json_end_object(out->json);
    }
  if (out->json) {
    fst_json_end_array(out->json);
    fst_json_array(out->json, "blocks");
  }
}

static void end(printer *out, fst_block block) {
  if (out->json) {
    fst_json_end_array(out->json);
    fst_json_end_object(out->json);
  } else {
    printf("%*s</%s>\n", 2 * --out->depth, "", fst_block_name(block));
  }
}

static void print_leaf(printer *out, fst_block block, const char *name,
                       const void *settings) {
  begin(out, block, name, settings);
  end(out, block);
}

static void print_config(printer *out, const fst_config *config) {
  begin(out, FST_BLOCK_PLUGIN, "fleetstate", config);
  for (size_t i = 0; i < config->fleet_count; i++) {
    const fst_fleet_config *fleet = &config->fleets[i];
    begin(out, FST_BLOCK_FLEET, fleet->name, fleet);
    for (size_t j = 0; j < fleet->fold_count; j++)
      print_leaf(out, FST_BLOCK_FOLD, fleet->folds[j].name, &fleet->folds[j]);
    for (size_t j = 0; j < fleet->slo_count; j++)
      print_leaf(out, FST_BLOCK_SLO, fleet->slos[j].name, &fleet->slos[j]);
    for (size_t j = 0; j < fleet->prometheus_count; j++)
      print_leaf(out, FST_BLOCK_PROMETHEUS, fleet->prometheus[j].url,
                 &fleet->prometheus[j]);
    print_leaf(out, FST_BLOCK_FINDINGS, NULL, &fleet->findings);
    print_leaf(out, FST_BLOCK_STATES, NULL, &fleet->states);
    print_leaf(out, FST_BLOCK_TUNING, NULL, &fleet->tuning);
    end(out, FST_BLOCK_FLEET);
  }
  end(out, FST_BLOCK_PLUGIN);
}

static void print_option(fst_json *json, fst_block block,
                         const fst_option *row) {
  if (!json) {
    printf("%-10s %-17s %s", fst_block_name(block), row->name, row->help);
    printf(row->initial ? "; default: %s\n" : "%.0s\n",
           row->initial ? row->initial : "");
    return;
  }
  fst_json_object(json, NULL);
  fst_json_string(json, "block", fst_block_name(block));
  fst_json_string(json, "name", row->name);
  fst_json_string(json, "default", row->initial);
  fst_json_string(json, "choices", row->choices);
  fst_json_string(json, "help", row->help);
  fst_json_end_object(json);
}

static void print_options(fst_json *json) {
  if (json) {
    fst_json_object(json, NULL);
    fst_json_array(json, "options");
  }
  for (fst_block block = 0; block < FST_BLOCK_COUNT; block++)
    for (const fst_option *row = fst_block_options(block); row->name; row++)
      print_option(json, block, row);
  if (json) {
    fst_json_end_array(json);
    fst_json_end_object(json);
  }
}

typedef struct {
  cli_inventory names;
  fst_roles *roles;
  uint64_t layout, role_layout;
} survey;

static int survey_frame(void *context, const fst_frame *frame) {
  survey *seen = context;
  int status = fst_roles_step(seen->roles, frame);
  const fst_role_list *roles = fst_roles_list(seen->roles);
  if (seen->layout == frame->layout && seen->role_layout == roles->layout)
    return status;
  seen->layout = frame->layout;
  seen->role_layout = roles->layout;
  for (size_t i = 0; status >= 0 && i < frame->metric_count; i++)
    status = fst_names_add(seen->names.metrics, frame->metrics[i].name);
  for (size_t i = 0; status >= 0 && i < frame->host_count; i++)
    status = fst_names_add(seen->names.hosts, frame->hosts[i].name);
  for (size_t i = 0; status >= 0 && i < roles->count; i++)
    status = fst_names_add(seen->names.roles, roles->items[i].name);
  return status < 0 ? status : 0;
}

static int survey_input(const cli_args *args, const char *file,
                        const char *fleet, survey *seen, fst_error *error) {
  cli_input *input;
  cli_input_choice choice = {.path = cli_value(args, "input"),
                             .config = file,
                             .fleet = fleet,
                             .bounded = true,
                             .all_slos = true};
  int status = cli_input_open_as(args, &choice, &input, error);
  if (status < 0)
    return status;
  seen->roles = fst_roles_new(cli_input_fleet(input));
  seen->names.hosts = fst_names_new();
  seen->names.roles = fst_names_new();
  status = seen->roles && seen->names.hosts && seen->names.roles
               ? cli_input_frames(input, survey_frame, seen, error)
               : fst_fail_memory(error);
  fst_roles_free(seen->roles);
  cli_input_free(input);
  return status;
}

/* A fleet that the daemon does not have yet is tried on all that it has. */
static int survey_daemon(const cli_args *args, const fst_fleet_config *fleet,
                         fst_names *metrics, fst_error *error) {
  const char *folder = cli_value(args, "data-dir");
  folder = folder ? folder : fleet->whole->data_dir;
  yajl_val tree = NULL;
  int status = fst_store_read_json(folder, FST_STORED_REPORT, &tree, error);
  yajl_val fleets = fst_json_get(tree, "fleets");
  for (int any = 0; any < 2 && !fst_names_count(metrics); any++)
    for (size_t i = 0; i < fst_json_length(fleets); i++) {
      yajl_val known = fst_json_at(fleets, i);
      yajl_val names = fst_json_get(known, "metric_names");
      if (!any && strcmp(fst_json_get_string(known, "name"), fleet->name) != 0)
        continue;
      for (size_t j = 0; status == 0 && j < fst_json_length(names); j++)
        if (fst_names_add(metrics,
                          fst_json_get_string(fst_json_at(names, j), NULL)) < 0)
          status = fst_fail_memory(error);
    }
  yajl_tree_free(tree);
  if (status == 0 && !fst_names_count(metrics))
    return fst_fail(error, -ENODATA, "%s: the daemon has listed no metrics yet",
                    folder);
  return status;
}

/* Returns 1 if a pattern matches nothing. */
static int list_matches(const cli_args *args, const char *file,
                        const fst_config *config, fst_json *json,
                        fst_error *error) {
  const char *wanted = cli_value(args, "fleet");
  if (wanted && !fst_config_find_fleet(config, wanted))
    return fst_fail(error, CLI_USAGE, "--fleet: %s has no \"%s\"", file,
                    wanted);
  if (json) {
    fst_json_object(json, NULL);
    fst_json_array(json, "slos");
  }
  bool unmatched = false;
  for (size_t i = 0; i < config->fleet_count; i++) {
    const fst_fleet_config *fleet = &config->fleets[i];
    if (wanted && strcmp(wanted, fleet->name) != 0)
      continue;
    survey seen = {.names.metrics = fst_names_new()};
    if (!seen.names.metrics)
      return fst_fail_memory(error);
    int status = cli_value(args, "input")
                     ? survey_input(args, file, fleet->name, &seen, error)
                     : survey_daemon(args, fleet, seen.names.metrics, error);
    if (status == 0)
      status = cli_list_matches(fleet, &seen.names, json, error);
    fst_names_free(seen.names.metrics);
    fst_names_free(seen.names.hosts);
    fst_names_free(seen.names.roles);
    if (status < 0)
      return status;
    unmatched |= status > 0;
  }
  if (json) {
    fst_json_end_array(json);
    fst_json_end_object(json);
  }
  return unmatched;
}

static int check_and_print(const cli_args *args, const char *file,
                           fst_json *json, fst_error *error) {
  fst_config *config = fst_config_new();
  if (!config)
    return fst_fail_memory(error);
  int status = fst_config_review(config, file, cli_logger(), error);
  fst_time interval = config->interval;
  if (status == 0)
    status = fst_config_resolve(
        config, interval > 0 ? interval : COLLECTD_INTERVAL, error);
  if (status == 0 && (cli_value(args, "input") || cli_value(args, "daemon") ||
                      cli_value(args, "data-dir")))
    status = list_matches(args, file, config, json, error);
  else if (status == 0)
    print_config(&(printer){json, 0}, config);
  fst_config_free(config);
  return status;
}

static int run(const cli_args *args, fst_error *error) {
  const char *file = cli_operand(args, 0);
  file = file ? file : cli_value(args, "config");
  if (!file == !cli_value(args, "options"))
    return fst_fail(error, CLI_USAGE, "give either FILE or --options");
  if (cli_value(args, "input") && cli_value(args, "daemon"))
    return fst_fail(error, CLI_USAGE, "give either --input or --daemon");
  fst_json *json = cli_value(args, "json") ? fst_json_new(true) : NULL;
  if (!json && cli_value(args, "json"))
    return fst_fail_memory(error);
  int status = 0;
  if (file)
    status = check_and_print(args, file, json, error);
  else
    print_options(json);
  if (status >= 0 && json)
    return cli_print_json(json, error) < 0 ? -EIO : status;
  fst_json_free(json);
  return status;
}

const cli_command cli_config = {
    .name = "config",
    .operands = "FILE",
    .most_operands = 1,
    .summary = "Check a configuration, and print the settings in effect",
    .details = "FILE is a collectd.conf, whose Include lines are followed, or "
               "holds only fleetstate's settings. With --input or --daemon it "
               "exits with 1 if one of an SLO's patterns matches nothing.",
    .example = "config /etc/collectd/collectd.conf",
    .flags = {flags, cli_input_flags, cli_range_flags},
    .run = run};

#include "core/config/config.h"
#include "cli/common/command.h"
#include "cli/common/output.h"
#include "core/base/file.h"
#include "core/config/values.h"

#define COLLECTD_INTERVAL (10 * FST_SECOND)

static const cli_flag flags[] = {
    {"options", NULL, "list every option instead, with its default", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

/* The settings go to one of the two. */
typedef struct {
  fst_json *json;
  int depth;
} printer;

static void begin(printer *out, fst_block block, const char *name,
                  const void *settings) {
  if (out->json) {
    fst_json_object(out->json, NULL);
    fst_json_string(out->json, "block", fst_block_name(block));
    fst_json_string(out->json, "name", name);
    fst_json_array(out->json, "lines");
  } else {
    printf(name ? "%*s<%s \"%s\">\n" : "%*s<%s%.0s>\n", 2 * out->depth++, "",
           fst_block_name(block), name ? name : "");
  }
  char value[2 * FST_PATH_SIZE];
  for (const fst_option *row = fst_block_options(block); row->name; row++)
    for (size_t i = 0; fst_option_text(row, settings, i, value, sizeof value);
         i++) {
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
    print_leaf(out, FST_BLOCK_STATES, NULL, &fleet->states);
    print_leaf(out, FST_BLOCK_TUNING, NULL, &fleet->tuning);
    end(out, FST_BLOCK_FLEET);
  }
  end(out, FST_BLOCK_PLUGIN);
}

static void print_option(fst_json *json, fst_block block,
                         const fst_option *row) {
  if (!json) {
    printf("%-7s %-17s %s", fst_block_name(block), row->name, row->help);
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

static int check_and_print(const char *path, fst_json *json, fst_error *error) {
  fst_config *config = fst_config_new();
  if (!config)
    return fst_fail_memory(error);
  int status = fst_config_read(config, path, error);
  fst_time interval = config->interval;
  if (status == 0)
    status = fst_config_resolve(
        config, interval > 0 ? interval : COLLECTD_INTERVAL, error);
  if (status == 0)
    print_config(&(printer){json, 0}, config);
  fst_config_free(config);
  return status;
}

static int run(const cli_args *args, fst_error *error) {
  const char *path = cli_operand(args, 0);
  if (!path == !cli_value(args, "options"))
    return fst_fail(error, CLI_USAGE, "give either FILE or --options");
  fst_json *json = cli_value(args, "json") ? fst_json_new(true) : NULL;
  if (!json && cli_value(args, "json"))
    return fst_fail_memory(error);
  int status = 0;
  if (path)
    status = check_and_print(path, json, error);
  else
    print_options(json);
  if (status == 0 && json)
    return cli_print_json(json, error);
  fst_json_free(json);
  return status;
}

const cli_command cli_config = {
    .name = "config",
    .operands = "FILE",
    .most_operands = 1,
    .summary = "Check a configuration, and print the settings in effect",
    .details = "FILE is a collectd.conf, whose Include lines are followed, or "
               "holds only fleetstate's settings.",
    .example = "config /etc/collectd/collectd.conf",
    .flags = {flags},
    .run = run};

/* Reads the input twice: once to choose SLOs, and once to backtest them. */
#include "cli/common/candidates.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/eval/backtest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { USUALLY_SUGGESTED = 10, MOST_SUGGESTED = 500, BLOCK_SIZE = 2048 };

static const cli_flag flags[] = {
    {"top", "N", "suggest at most this many (default: 10)", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

typedef struct {
  cli_suggestion *items;
  size_t count;
  fst_backtest **backtests; /* by suggestion; NULL if none was run */
  fst_config *config;
  fst_fleet *engine;
} suggestions;

static void append_line(char *block, const char *option, const char *name) {
  fst_text_append(block, BLOCK_SIZE, "  %s \"", option);
  for (size_t plain; *name; name += plain) {
    bool escaped = strchr("\"\\", *name);
    plain = escaped ? 1 : strcspn(name, "\"\\");
    fst_text_append(block, BLOCK_SIZE, "%s%.*s", escaped ? "\\" : "",
                    (int)plain, name);
  }
  fst_text_append(block, BLOCK_SIZE, "\"\n");
}

static void write_block(const cli_suggestion *slo, char block[BLOCK_SIZE]) {
  *block = '\0';
  fst_text_append(block, BLOCK_SIZE, "<SLO \"%s\">\n", slo->name);
  append_line(block, slo->total ? "Bad" : "Metric", slo->metric);
  if (slo->total)
    append_line(block, "Total", slo->total);
  /* collectd reads a number with an exponent only in quotes. */
  char number[40];
  snprintf(number, sizeof number, "%.10g", slo->total ? slo->target : slo->max);
  const char *quote = strchr(number, 'e') ? "\"" : "";
  fst_text_append(block, BLOCK_SIZE, "  %s %s%s%s\n</SLO>\n",
                  slo->total ? "Target" : "Max", quote, number, quote);
}

static int score_step(void *context, const fst_results *results) {
  const suggestions *all = context;
  int status = 0;
  for (size_t i = 0; i < results->slo_count && status == 0; i++)
    status = fst_backtest_step(all->backtests[i], results->frame,
                               results->slos[i].outlooks,
                               results->slos[i].alarms, results->maintenance);
  return status;
}

static int take_frame(void *context, const fst_frame *frame) {
  suggestions *all = context;
  return fst_fleet_step(all->engine, frame, &(fst_sink){score_step, NULL, all});
}

/* The blocks are read as they are printed, so what is tested can be pasted. */
static int start_engine(suggestions *all, fst_time step, fst_error *error) {
  all->config = fst_config_new();
  all->backtests = FST_ARRAY(fst_backtest *, all->count);
  char *text = FST_ARRAY(char, (all->count + 1) * BLOCK_SIZE);
  int status =
      all->config && all->backtests && text ? 0 : fst_fail_memory(error);
  for (size_t i = 0; status == 0 && i < all->count; i++)
    write_block(&all->items[i], text + strlen(text));
  if (status == 0)
    status = fst_config_parse(all->config, text, error);
  free(text);
  if (status < 0 || (status = fst_config_resolve(all->config, step, error)) < 0)
    return status;
  fst_fleet_config *fleet = all->config->fleets;
  fleet->states.enable = fleet->findings.enable = false;
  for (size_t i = 0; i < all->count; i++)
    if (!(all->backtests[i] = fst_backtest_new(&fleet->slos[i])))
      return fst_fail_memory(error);
  all->engine = fst_fleet_new(fleet, cli_logger());
  return all->engine ? 0 : fst_fail_memory(error);
}

/* With `candidates` it is the first reading. */
static int read_input(const cli_args *args, cli_candidates *candidates,
                      suggestions *all, fst_error *error) {
  cli_input *input;
  int status = cli_input_open_as(
      args, &(cli_input_choice){.bounded = true, .fine_rows = true}, &input,
      error);
  if (status < 0)
    return status;
  if (candidates)
    status = cli_input_frames(input, cli_candidates_take, candidates, error);
  else if ((status = start_engine(all, cli_input_fleet(input)->step, error)) ==
           0)
    status = cli_input_frames(input, take_frame, all, error);
  cli_input_free(input);
  return status;
}

static bool is_pipe(const char *path) {
  struct stat about;
  return strcmp(path, "-") == 0 ||
         (stat(path, &about) == 0 && !S_ISREG(about.st_mode) &&
          !S_ISDIR(about.st_mode));
}

static void print_backtest(fst_backtest *backtest) {
  fst_backtest_score score = fst_backtest_result(backtest);
  printf("# In %s: %zu violation%s, %zu foreseen; %zu page%s, %zu false.\n",
         fst_duration_text(score.until - score.from).text, score.violations,
         score.violations == 1 ? "" : "s", score.warning.caught_early,
         score.warning.pages, score.warning.pages == 1 ? "" : "s",
         score.warning.false_alarms);
}

static void print_text(const suggestions *all) {
  puts("# For <Plugin fleetstate>, or a <Fleet> in it. These limits come from "
       "the past:\n# change them to what your users need.");
  for (size_t i = 0; i < all->count; i++) {
    const cli_suggestion *slo = &all->items[i];
    if (slo->total)
      printf("\n# %.3g%% were bad.\n", 100 * slo->usual);
    else
      printf("\n# Usually %s, and at most %s in 99%% of the steps.\n",
             fst_number_text(slo->usual).text, fst_number_text(slo->high).text);
    if (all->backtests)
      print_backtest(all->backtests[i]);
    char block[BLOCK_SIZE];
    write_block(slo, block);
    fputs(block, stdout);
  }
}

static int print_json(const suggestions *all, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_array(json, "slos");
  for (size_t i = 0; i < all->count; i++) {
    const cli_suggestion *slo = &all->items[i];
    char block[BLOCK_SIZE];
    write_block(slo, block);
    fst_json_object(json, NULL);
    fst_json_string(json, "name", slo->name);
    fst_json_string(json, "metric", slo->total ? NULL : slo->metric);
    fst_json_string(json, "bad", slo->total ? slo->metric : NULL);
    fst_json_string(json, "total", slo->total);
    fst_json_rounded(json, "max", slo->max, 10);
    fst_json_number(json, "target", slo->target);
    fst_json_string(json, "block", block);
    if (all->backtests) {
      fst_backtest_score score = fst_backtest_result(all->backtests[i]);
      fst_json_object(json, "backtest");
      fst_backtest_describe(&score, json);
      fst_json_end_object(json);
    }
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int suggest(const cli_args *args, cli_candidates *candidates,
                   suggestions *all, size_t top, fst_error *error) {
  const char *path = cli_operand(args, 0);
  int status = read_input(args, candidates, all, error);
  if (status < 0)
    return status;
  size_t found = cli_candidates_suggest(candidates, all->items, top);
  all->count = FST_MIN(found, top);
  if (!found)
    return fst_fail(error, -ENOENT,
                    "%s: no metric with 30 steps is named like a response time "
                    "or an error; try one with \"fleetstate replay --slo\"",
                    path);
  fst_logger logger = cli_logger();
  if (found > top)
    fst_log(&logger, FST_LOG_WARNING, "%zu more are left out; --top shows them",
            found - top);
  if (is_pipe(path))
    fst_log(&logger, FST_LOG_WARNING,
            "a pipe cannot be read twice, so there is no backtest");
  else if ((status = read_input(args, NULL, all, error)) < 0)
    return status;
  if (cli_value(args, "json"))
    return print_json(all, error);
  print_text(all);
  return 0;
}

static int run(const cli_args *args, fst_error *error) {
  size_t top = USUALLY_SUGGESTED;
  if (cli_count(args, "top", 1, MOST_SUGGESTED, &top, error) < 0)
    return CLI_USAGE;
  cli_candidates *candidates = cli_candidates_new();
  suggestions all = {.items = FST_ARRAY(cli_suggestion, top)};
  int status = candidates && all.items
                   ? suggest(args, candidates, &all, top, error)
                   : fst_fail_memory(error);
  for (size_t i = 0; all.backtests && i < all.count; i++)
    fst_backtest_free(all.backtests[i]);
  fst_fleet_free(all.engine);
  fst_config_free(all.config);
  free((void *)all.backtests);
  free(all.items);
  cli_candidates_free(candidates);
  return status;
}

const cli_command cli_suggest = {
    .name = "suggest",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print SLO blocks for what looks like response times and errors",
    .details = "Metrics are chosen by their names. Each block has a limit or a "
               "target from the metric's history, and what a backtest gave.",
    .example = "suggest /var/lib/collectd/rrd",
    .flags = {flags, cli_input_flags, cli_range_flags},
    .run = run};

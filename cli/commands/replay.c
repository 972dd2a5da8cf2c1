#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/replay_summary.h"
#include "core/alert/record.h"
#include "core/alert/wording.h"
#include "core/base/array.h"
#include "core/frame/host_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cli_flag flags[] = {
    {"csv", "FILE",
     "write each step's value, probability, warning and time left", 0},
    {"notifications", NULL, "list the notifications, with their causes", 0},
    {"json", NULL, "print the summary as JSON", 0},
    {0}};

typedef struct {
  fst_fleet_config *config;
  char fleet_host[FST_MESSAGE_SIZE];
  fst_host_table slos; /* of replay_slo, by name: a template's come and go */
  FILE *csv;
  bool csv_started;
  bool list_notices;
  fst_json *json;
} replay_run;

static void write_row(const replay_run *run, const char *time, const char *slo,
                      const fst_outlook *outlook, const fst_alarm *alarm) {
  static const char *const verdicts[] = {
      [FST_UNJUDGED] = "", [FST_MET] = "0", [FST_VIOLATED] = "1"};
  fprintf(run->csv, "%s,", time);
  cli_csv_text(run->csv, outlook->host ? outlook->host : run->fleet_host);
  putc(',', run->csv);
  cli_csv_text(run->csv, slo);
  putc(',', run->csv);
  cli_csv_number(run->csv, outlook->value);
  fprintf(run->csv, ",%s,", verdicts[outlook->verdict]);
  cli_csv_number(run->csv, outlook->probability);
  fputs(alarm->condition == FST_OKAY ? ",0," : ",1,", run->csv);
  cli_csv_number(run->csv, round(outlook->eta.expected));
  putc('\n', run->csv);
}

static void write_rows(replay_run *run, const fst_results *results) {
  if (!run->csv_started)
    fputs("time,host,slo,value,violated,probability,warning,eta\n", run->csv);
  run->csv_started = true;
  fst_word time = fst_epoch_text(results->frame->start);
  for (size_t i = 0; i < results->slo_count; i++) {
    const fst_slo_results *slo = &results->slos[i];
    for (size_t j = 0; j < slo->outlooks.count; j++)
      write_row(run, time.text, slo->config->name, &slo->outlooks.items[j],
                &slo->alarms[j]);
  }
}

static void release_slo(void *item) {
  replay_slo *slo = item;
  fst_backtest_free(slo->backtest);
  fst_slo_config_free_instance(slo->instance);
}

/* NULL: out of memory. */
static replay_slo *slo_for(replay_run *run, const fst_slo_config *config) {
  replay_slo *slo = fst_host_table_add(&run->slos, config->name);
  if (!slo || slo->backtest)
    return slo;
  if (config->template &&
      fst_slo_config_instantiate(config->template, config->group,
                                 &slo->instance, &(fst_error){""}) < 0)
    return NULL;
  slo->config = slo->instance ? slo->instance : config;
  slo->limit = NAN;
  slo->backtest = fst_backtest_new(slo->config);
  return slo->backtest ? slo : NULL;
}

static int take_results(void *context, const fst_results *results) {
  replay_run *run = context;
  if (run->csv)
    write_rows(run, results);
  for (size_t i = 0; i < results->slo_count; i++) {
    const fst_slo_results *step = &results->slos[i];
    replay_slo *slo = slo_for(run, step->config);
    if (!slo || fst_backtest_step(slo->backtest, results->frame, step->outlooks,
                                  step->alarms, step->maintenance) < 0)
      return -ENOMEM;
    slo->health = step->health;
    if (step->outlooks.count)
      slo->limit = step->outlooks.items->limit;
    if (step->outlooks.count && step->outlooks.items->basis)
      slo->basis = step->outlooks.items->basis;
  }
  return 0;
}

static int take_notice(void *context, const fst_notice *notice) {
  const replay_run *run = context;
  if (!run->list_notices || notice->kind != FST_NOTICE_SLO)
    return 0;
  if (run->json)
    fst_notice_describe(notice, run->json);
  else
    printf("%s  %-7s  %s\n", fst_time_text(notice->time).text,
           fst_condition_name(notice->condition), notice->message);
  return 0;
}

static int start(replay_run *run, const cli_args *args, fst_error *error) {
  fst_fleet_config *config = run->config;
  if (!config->slo_count)
    return fst_fail(error, CLI_USAGE,
                    "name an SLO, such as --slo latency --max 0.2");
  run->list_notices = cli_value(args, "notifications");
  /* States show only in the notifications. */
  config->states.enable &= run->list_notices;
  fst_text_append(run->fleet_host, sizeof run->fleet_host, "fleet-%s",
                  config->name);
  if (cli_value(args, "json") && !(run->json = fst_json_new(true)))
    return fst_fail_memory(error);
  if (run->json)
    fst_json_object(run->json, NULL);
  if (run->json && run->list_notices)
    fst_json_array(run->json, "notifications");
  const char *csv = cli_value(args, "csv");
  return csv ? cli_output_open(csv, &run->csv, error) : 0;
}

static void print_summaries(const replay_run *run) {
  for (size_t i = 0; i < fst_host_table_end(&run->slos); i++) {
    if (i || run->list_notices)
      putchar('\n');
    replay_print_summary(fst_host_table_item(&run->slos, i));
  }
}

static int print_json(replay_run *run, fst_error *error) {
  fst_json *json = run->json;
  run->json = NULL;
  if (run->list_notices)
    fst_json_end_array(json);
  fst_json_number(json, "step", fst_seconds(run->config->step));
  fst_json_array(json, "slos");
  for (size_t i = 0; i < fst_host_table_end(&run->slos); i++)
    replay_describe(fst_host_table_item(&run->slos, i), json);
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int run_command(const cli_args *args, fst_error *error) {
  const char *csv = cli_value(args, "csv");
  bool only_csv = csv && strcmp(csv, "-") == 0;
  if (only_csv && (cli_value(args, "json") || cli_value(args, "notifications")))
    return fst_fail(error, CLI_USAGE,
                    "--csv - takes the whole output: give it a file, to use it "
                    "with --json or --notifications");
  cli_input *input;
  int status = cli_input_open(args, true, &input, error);
  if (status < 0)
    return status;
  replay_run run = {
      .config = cli_input_fleet(input),
      .slos = {.size = sizeof(replay_slo), .release = release_slo}};
  status = start(&run, args, error);
  if (status == 0)
    status = cli_input_run(input, &(fst_sink){take_results, take_notice, &run},
                           error);
  if (status == 0 && !fst_host_table_end(&run.slos))
    status =
        fst_fail(error, -ENODATA, "no metric of the input matches a template");
  status = cli_output_close(run.csv, csv, status, error);
  if (status == 0 && run.json)
    status = print_json(&run, error);
  else if (status == 0 && !only_csv)
    print_summaries(&run);
  fst_host_table_release(&run.slos);
  fst_json_free(run.json);
  cli_input_free(input);
  return status;
}

const cli_command cli_replay = {
    .name = "replay",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Backtest an SLO's warnings, beside three simple rules",
    .details = "The input goes through the daemon's engine in time order, and "
               "each prediction rests only on the steps before it. With "
               "--config and without --slo, all of the fleet's SLOs are "
               "replayed.",
    .example = "replay /var/lib/collectd/rrd --slo curl-shop/response_time "
               "--max 0.2 --horizon 30m",
    .flags = {cli_slo_flags, flags, cli_input_flags, cli_range_flags},
    .run = run_command};

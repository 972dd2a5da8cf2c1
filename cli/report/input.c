/* The report of a file. Its SLOs go through the engine, as in a replay. Its
 * states are one model of all of it, as `fleetstate states` gives, since the
 * engine's model changes as it goes and knows only its window. */
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/report/report.h"
#include "core/base/array.h"
#include "core/engine/fleet.h"
#include "core/states/build.h"
#include "core/states/describe.h"
#include "core/states/follower.h"
#include "core/states/outliers.h"

#include <stdlib.h>
#include <string.h>

/* A longer input's states get longer steps. */
enum { LEAST_STEPS = 10, MOST_STEPS = 1 << 17 };

typedef struct {
  fst_fleet_config config;
  fst_fleet *engine;
  fst_feature_history *history; /* NULL if states are not enabled */
  fst_outliers oddity;
  report_fleet fleet;
} input_run;

static int take_results(void *context, const fst_results *results) {
  input_run *run = context;
  const fst_frame *frame = results->frame;
  for (size_t i = 0; i < run->fleet.review_count; i++)
    if (report_review_step(run->fleet.reviews[i], frame->start,
                           &results->slos[i], results->maintenance) < 0)
      return -ENOMEM;
  if (!run->history)
    return 0;
  fst_outliers_add(&run->oddity, frame);
  while (run->history->rows >= MOST_STEPS)
    fst_feature_history_coarsen(run->history);
  return fst_feature_history_add(run->history, frame,
                                 fst_results_violated(results));
}

static int take_notice(void *context, const fst_notice *notice) {
  input_run *run = context;
  for (size_t i = 0; notice->diagnosis && i < run->fleet.review_count; i++) {
    if (strcmp(notice->slo, run->config.slos[i].name) != 0)
      continue;
    for (size_t j = 0; j < notice->diagnosis->cause_count; j++) {
      char words[FST_MESSAGE_SIZE] = "";
      fst_cause_append(&notice->diagnosis->causes[j], words, sizeof words);
      report_review_blame(run->fleet.reviews[i], notice->host, notice->time,
                          words);
    }
  }
  return 0;
}

static int take_frame(void *context, const fst_frame *frame) {
  input_run *run = context;
  return fst_fleet_step(run->engine, frame,
                        &(fst_sink){take_results, take_notice, run});
}

static int start(input_run *run) {
  fst_fleet_config *config = &run->config;
  if (config->states.enable &&
      !(run->history = fst_feature_history_new(config->step)))
    return -ENOMEM;
  config->states.enable = false;
  run->engine = fst_fleet_new(config, cli_logger());
  run->fleet.reviews = FST_ARRAY(report_review *, config->slo_count);
  if (!run->engine || !run->fleet.reviews)
    return -ENOMEM;
  for (size_t i = 0; i < config->slo_count; i++) {
    run->fleet.reviews[i] =
        report_review_new(&config->slos[i], config->step, false);
    if (!run->fleet.reviews[run->fleet.review_count++])
      return -ENOMEM;
  }
  return 0;
}

static int describe_model(const input_run *run, fst_json *json) {
  const fst_feature_history *history = run->history;
  fst_build_options options = {.stress = run->config.states.stress,
                               .seed = run->config.seed};
  fst_state_model *model = NULL;
  uint8_t *clusters = FST_ARRAY(uint8_t, history->rows), *slots = NULL;
  if (clusters &&
      fst_state_model_build(history, &options, &model, clusters) == 0)
    slots = fst_follow_history(model, history);
  int status = slots ? 0 : -ENOMEM;
  if (slots) {
    size_t last = history->rows - 1, first = last;
    while (first && slots[first - 1] == slots[last])
      first--;
    fst_json_number(json, "state", model->states[slots[last]].id);
    fst_json_number(json, "since", fst_seconds(history->times[first]));
    fst_state_model_describe(model, &run->config.states.names, json);
    fst_state_model_describe_steps(model, history, slots, json);
  }
  free(slots);
  free(clusters);
  fst_state_model_free(model);
  return status;
}

static int describe_states(const input_run *run, fst_json *json) {
  run->history->open = false;
  bool ready = run->history->rows >= LEAST_STEPS;
  char waiting[100] = "";
  fst_text_append(waiting, sizeof waiting,
                  "a model needs %d steps, and the input has %zu", LEAST_STEPS,
                  run->history->rows);
  fst_json_object(json, "states");
  fst_json_bool(json, "ready", ready);
  fst_json_string(json, "waiting", ready ? NULL : waiting);
  fst_outliers_describe(&run->oddity, json);
  int status = ready ? describe_model(run, json) : 0;
  fst_json_end_object(json);
  return status;
}

/* Gives the run the shape of the daemon's files. */
static int finish(input_run *run, fst_json *page, fst_error *error) {
  fst_json *json = fst_json_new(false);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_object(json, "present");
  fst_fleet_describe(run->engine, json, false);
  fst_json_end_object(json);
  int status = run->history ? describe_states(run, json) : 0;
  fst_json_end_object(json);
  const char *text = status < 0 ? NULL : fst_json_finish(json);
  yajl_val tree;
  status = text ? fst_json_parse(text, &tree, error) : fst_fail_memory(error);
  fst_json_free(json);
  if (status < 0)
    return status;
  run->fleet.present = fst_json_get(tree, "present");
  run->fleet.states = fst_json_get(tree, "states");
  report_fleet_describe(&run->fleet, page);
  yajl_tree_free(tree);
  return 0;
}

int report_from_input(const cli_args *args, fst_json *json, fst_error *error) {
  cli_input *input;
  int status = cli_input_open(args, true, &input, error);
  if (status < 0)
    return status;
  input_run run = {.config = *cli_input_fleet(input)};
  if (cli_value(args, "slo"))
    run.config.slo_count = 1;
  status = start(&run) < 0 ? fst_fail_memory(error)
                           : cli_input_frames(input, take_frame, &run, error);
  if (status == 0)
    status = finish(&run, json, error);
  report_fleet_release(&run.fleet);
  fst_feature_history_free(run.history);
  fst_fleet_free(run.engine);
  cli_input_free(input);
  return status;
}

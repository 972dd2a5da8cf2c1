#include "cli/common/output.h"
#include "cli/common/states_input.h"
#include "cli/common/states_text.h"
#include "core/base/array.h"
#include "core/base/file.h"
#include "core/states/describe.h"
#include "core/states/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MODEL_BYTES = 16 << 20 };

static const cli_flag flags[] = {
    {"model", "FILE", "apply the model in an earlier --json output", 0},
    {"labels", "FILE", "write each step's cluster and state as CSV", 0},
    {"dot", NULL, "print the state machine for Graphviz", 0},
    {"json", NULL, "print the model as JSON", 0},
    {0}};

typedef struct {
  cli_states_input read;
  fst_state_model *model;
  uint8_t *clusters; /* NULL under an earlier model */
  fst_forecast_losses losses;
} states_run;

static int load_model(states_run *task, const char *path, fst_error *error) {
  char *text;
  size_t size;
  int status = fst_file_read(path, MOST_MODEL_BYTES, &text, &size, error);
  if (status < 0)
    return status;
  status = fst_state_model_parse(text, &task->model, error);
  free(text);
  if (status < 0)
    fst_error_prefix(error, "%s is not a model from \"states --json\"", path);
  return status;
}

static int learn_model(states_run *task, fst_error *error) {
  const fst_feature_history *history = task->read.history;
  if (history->rows < FST_LEAST_STATE_STEPS)
    return fst_fail(
        error, -ENODATA,
        "states need at least %d steps of %s, and the input has %zu",
        FST_LEAST_STATE_STEPS, fst_duration_text(history->step).text,
        history->rows);
  task->clusters = FST_ARRAY(uint8_t, history->rows);
  fst_state_model *model;
  if (!task->clusters || fst_state_model_build(history, &task->read.options,
                                               &model, task->clusters) < 0)
    return fst_fail_memory(error);
  task->model = model;
  return 0;
}

/* The tree copes with missing values, but not with having none. */
static int check_fit(const states_run *task, fst_error *error) {
  const fst_state_model *model = task->model;
  const char *lacking = NULL;
  bool any = false;
  for (size_t f = 0; f < model->feature_count; f++) {
    const char *metric = model->features[f].metric;
    if (!fst_state_model_tests(model, f))
      continue;
    if (fst_feature_history_series(task->read.history, metric))
      any = true;
    else
      lacking = metric;
  }
  if (!lacking)
    return 0;
  fst_feature_name name = fst_feature_name_of(lacking);
  fst_error_set(error,
                "the model's rules test \"%s\"%s%s, which the input lacks",
                name.metric, name.role ? " of the role " : "",
                name.role ? name.role : "");
  fst_logger logger = cli_logger();
  if (any)
    fst_log(&logger, FST_LOG_WARNING, "%s", error->message);
  return any ? 0 : -ENOENT;
}

/* How well `model` foresees the next state, in the rows from `first` on. */
static int backtest(states_run *task, const fst_state_model *model,
                    size_t first) {
  fst_matrix all;
  if (fst_state_model_read_all(model, task->read.history, &all) < 0)
    return -ENOMEM;
  task->losses =
      fst_machine_backtest(model, &(fst_matrix){all.rows - first, all.columns,
                                                fst_matrix_row(&all, first)});
  free(all.values);
  return 0;
}

/* The model of all steps has seen them, so one of the first half is judged. */
static int backtest_on_halves(states_run *task) {
  size_t half = task->read.history->rows / 2;
  task->losses = (fst_forecast_losses){NAN, NAN};
  if (half < FST_LEAST_STATE_STEPS)
    return 0;
  fst_feature_history *early =
      fst_feature_history_copy(task->read.history, 0, half);
  uint8_t *clusters = FST_ARRAY(uint8_t, half);
  fst_state_model *model = NULL;
  int status =
      early && clusters
          ? fst_state_model_build(early, &task->read.options, &model, clusters)
          : -ENOMEM;
  if (status == 0)
    status = backtest(task, model, half);
  fst_state_model_free(model);
  fst_feature_history_free(early);
  free(clusters);
  return status;
}

/* An earlier model forecasts by its own counts, which then give way to the
 * input's. */
static int follow_input(states_run *task) {
  fst_matrix rows;
  if (backtest(task, task->model, 0) < 0 ||
      fst_state_model_read_all(task->model, task->read.history, &rows) < 0)
    return -ENOMEM;
  fst_machine_count(task->model, task->read.history, &rows);
  free(rows.values);
  return 0;
}

static int write_labels(const states_run *task, const char *path,
                        fst_error *error) {
  const fst_feature_history *history = task->read.history;
  const fst_state *states = task->model->states;
  uint8_t *slots = fst_follow_history(task->model, history);
  if (!slots)
    return fst_fail_memory(error);
  FILE *file = NULL;
  int status = cli_output_open(path, &file, error);
  if (!status)
    fputs("time,cluster,state\n", file);
  for (size_t row = 0; !status && row < history->rows; row++) {
    fprintf(file, "%s,", fst_epoch_text(history->times[row]).text);
    if (task->clusters)
      fprintf(file, "%u", states[task->clusters[row]].id);
    fprintf(file, ",%u\n", states[slots[row]].id);
  }
  free(slots);
  return cli_output_close(file, path, status, error);
}

static int print_model(const states_run *task, const cli_args *args,
                       fst_error *error) {
  const fst_state_names *names =
      &cli_input_fleet(task->read.input)->states.names;
  if (!cli_value(args, "json")) {
    int status = cli_value(args, "dot")
                     ? cli_states_print_dot(task->model, names)
                     : cli_states_print_text(task->model, names,
                                             task->read.outliers, task->losses);
    return status < 0 ? fst_fail_memory(error) : 0;
  }
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_state_model_describe(task->model, names, json);
  fst_json_object(json, "log_loss");
  fst_json_rounded(json, "forecast", task->losses.forecast, 6);
  fst_json_rounded(json, "stays_the_same", task->losses.stays_the_same, 6);
  fst_json_end_object(json);
  fst_outliers_describe(task->read.outliers, json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int conduct(states_run *task, const cli_args *args, fst_error *error) {
  const char *earlier = cli_value(args, "model");
  const char *labels = cli_value(args, "labels");
  int status = earlier ? load_model(task, earlier, error) : 0;
  if (status < 0)
    return status;
  fst_time step =
      task->model && !cli_value(args, "step") ? task->model->step : 0;
  status = cli_states_read(args, step, &task->read, error);
  if (!status)
    status = task->model ? check_fit(task, error) : learn_model(task, error);
  if (!status && (earlier ? follow_input(task) : backtest_on_halves(task)) < 0)
    status = fst_fail_memory(error);
  if (!status && labels)
    status = write_labels(task, labels, error);
  if (status < 0 || (labels && strcmp(labels, "-") == 0))
    return status;
  return print_model(task, args, error);
}

static int run(const cli_args *args, fst_error *error) {
  if (cli_value(args, "dot") && cli_value(args, "json"))
    return fst_fail(error, CLI_USAGE, "choose one of --dot and --json");
  states_run task = {0};
  int status = conduct(&task, args, error);
  cli_states_release(&task.read);
  fst_state_model_free(task.model);
  free(task.clusters);
  return status;
}

const cli_command cli_states = {
    .name = "states",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Find the fleet's states, each with a rule",
    .details = "Learns one model from all of INPUT, and prints its states and "
               "the transitions\nbetween them.",
    .example = "states /var/lib/collectd/rrd --step 5m --from -14d",
    .flags = {flags, cli_input_flags, cli_range_flags},
    .run = run};

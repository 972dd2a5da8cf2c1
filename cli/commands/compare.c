/* Correa and Cerqueira's Table II and Figure 1, for the user's own SLO. */
#include "cli/common/compare_output.h"
#include "cli/common/input.h"
#include "core/base/array.h"

enum { LEAST_EXAMPLES = 30, DEFAULT_EXAMPLES = 10000, MOST_EXAMPLES = 1000000 };

static const cli_flag flags[] = {
    {"examples", "N", "use at most this many, drawn at random (default: 10000)",
     0},
    {"no-sweeps", NULL, "do not vary the limit and the number of examples", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

/* The paper's, in its order, and then ours. */
static const int classifiers[COMPARE_CLASSIFIERS] = {
    FST_MAJORITY,        FST_CLASSIFIER_NB,    FST_CLASSIFIER_TAN,
    FST_CLASSIFIER_AODE, FST_CLASSIFIER_FBN,   FST_CLASSIFIER_C45,
    FST_CLASSIFIER_SVM,  FST_CLASSIFIER_BOOST, FST_CLASSIFIER_AUTO};

/* Of the steps that meet the limit. */
static const double percentages[] = {50, 60, 70, 80, 90, 99};
static const size_t sizes[COMPARE_POINTS] = {10, 20, 30, 60, 100, 200, 500};

typedef struct {
  fst_example_table examples;
  float limit; /* signed like the examples */
  bool fixed;  /* that is the limit that the engine ran with */
  fst_quantity quantity;
  compare_results results;
} contest;

static fst_trial_task task_of(const contest *c, size_t index, float limit) {
  return (fst_trial_task){&c->examples, limit, c->results.classifiers[index],
                          c->fixed && limit == c->limit};
}

/* A percentile is that of the whole input, as in the paper. */
static int settle_limit(contest *c, const fst_slo_config *slo) {
  bool minimum = c->results.minimum = fst_slo_config_is_minimum(slo);
  double share = slo->percentile / 100;
  c->limit = (minimum ? -1 : 1) * fst_fixed_limit(slo);
  c->fixed = isnan(share) && slo->classifier == FST_CLASSIFIER_AUTO;
  if (!isnan(share) &&
      fst_example_table_quantile(&c->examples, minimum ? 1 - share : share,
                                 &c->limit))
    return -ENOMEM;
  c->results.limit = minimum ? 0 - c->limit : c->limit;
  c->results.violations = fst_example_table_violations(&c->examples, c->limit);
  return 0;
}

static int check_examples(const compare_results *results, fst_error *error) {
  const fst_example_table *examples = results->examples;
  if (!examples->rows && !examples->horizon)
    return fst_fail(error, -ENODATA,
                    "--horizon 0 judges %s from other metrics, but none has a "
                    "value beside it",
                    results->metric);
  if (examples->rows < LEAST_EXAMPLES)
    return fst_fail(error, -ENODATA,
                    "only %zu steps of %s have a known outcome, and %d are "
                    "needed: give more history, or a shorter --step or "
                    "--horizon",
                    examples->rows, results->metric, LEAST_EXAMPLES);
  if (!results->violations || results->violations == examples->rows)
    return fst_fail(error, -ENODATA,
                    "%s of the %zu examples has %s %s %s, so there is nothing "
                    "to learn: choose another limit",
                    results->violations ? "each" : "none", examples->rows,
                    results->metric, results->minimum ? "below" : "above",
                    fst_number_text(results->limit).text);
  return 0;
}

static int fill_tables(contest *c) {
  compare_results *results = &c->results;
  for (size_t i = 0; i < results->count; i++) {
    fst_trial_task task = task_of(c, i, c->limit);
    if (fst_trial_folds(&task, &results->cv[i]) < 0 ||
        fst_trial_forward(&task, &results->forward[i]) < 0)
      return -ENOMEM;
  }
  return 0;
}

/* Leaves out the limits that all examples meet, or none. */
static int sweep_limits(contest *c) {
  compare_sweep *sweep = &c->results.percentiles;
  for (size_t point = 0; point < FST_COUNT(percentages); point++) {
    double met = percentages[point];
    float limit;
    if (fst_example_table_quantile(&c->examples, met / 100, &limit) < 0)
      return -ENOMEM;
    size_t violations = fst_example_table_violations(&c->examples, limit);
    if (!violations || violations == c->examples.rows)
      continue;
    for (size_t i = 0; i < c->results.count; i++) {
      fst_trial_task task = task_of(c, i, limit);
      if (fst_trial_forward(&task, &sweep->scores[i][sweep->count]) < 0)
        return -ENOMEM;
    }
    sweep->settings[sweep->count++] = c->results.minimum ? 100 - met : met;
  }
  return 0;
}

static int sweep_sizes(contest *c) {
  compare_sweep *sweep = &c->results.sizes;
  for (size_t point = 0;
       point < FST_COUNT(sizes) && 2 * sizes[point] <= c->examples.rows;
       point++) {
    for (size_t i = 0; i < c->results.count; i++) {
      fst_trial_task task = task_of(c, i, c->limit);
      if (fst_trial_small(&task, sizes[point], &sweep->scores[i][point]) < 0)
        return -ENOMEM;
    }
    sweep->settings[sweep->count++] = sizes[point];
  }
  return 0;
}

static int hold_contest(contest *c, const fst_slo_config *slo,
                        const cli_args *args, fst_error *error) {
  compare_results *results = &c->results;
  c->quantity = fst_quantity_of(slo);
  results->metric = c->quantity.text;
  results->examples = &c->examples;
  for (size_t i = 0; i < FST_COUNT(classifiers); i++)
    if (!cli_value(args, "classifier") || classifiers[i] == FST_MAJORITY ||
        classifiers[i] == (int)slo->classifier)
      results->classifiers[results->count++] = classifiers[i];
  if (settle_limit(c, slo) < 0)
    return fst_fail_memory(error);
  int status = check_examples(results, error);
  if (status < 0)
    return status;
  if (fill_tables(c) < 0)
    return fst_fail_memory(error);
  if (!cli_value(args, "json"))
    compare_print_tables(results);
  if (!cli_value(args, "no-sweeps") &&
      (sweep_limits(c) < 0 || sweep_sizes(c) < 0))
    return fst_fail_memory(error);
  if (cli_value(args, "json"))
    return compare_print_json(results, error);
  compare_print_sweeps(results);
  return 0;
}

static int take_results(void *examples, const fst_results *results) {
  return fst_example_table_add(examples, &results->slos->health);
}

static int gather(cli_input *input, size_t most, fst_example_table *examples,
                  fst_error *error) {
  fst_fleet_config *fleet = cli_input_fleet(input);
  if (fleet->slo_count != 1)
    return fst_fail(error, CLI_USAGE,
                    "--slo is missing: name the metric or SLO to predict");
  if (fst_slo_config_is_template(fleet->slos))
    return fst_fail(error, CLI_USAGE,
                    "SLO %s is a template: name one metric with --slo",
                    fleet->slos->name);
  fleet->whole_input = true;
  fleet->states.enable = false;
  *examples = (fst_example_table){
      .most = most,
      .horizon = fleet->slos->horizon,
      .training = {.bins = fleet->tuning.bins, .seed = fleet->seed}};
  int status = cli_input_run(
      input, &(fst_sink){.results = take_results, .context = examples}, error);
  return status == 0 && fst_example_table_finish(examples) < 0
             ? fst_fail_memory(error)
             : status;
}

static int run(const cli_args *args, fst_error *error) {
  size_t most = DEFAULT_EXAMPLES;
  cli_input *input;
  int status =
      cli_count(args, "examples", LEAST_EXAMPLES, MOST_EXAMPLES, &most, error);
  if (status < 0 || (status = cli_input_open(args, true, &input, error)) < 0)
    return status;
  const fst_fleet_config *fleet = cli_input_fleet(input);
  contest c = {0};
  status = gather(input, most, &c.examples, error);
  if (status == 0)
    status = hold_contest(&c, fleet->slos, args, error);
  fst_example_table_release(&c.examples);
  cli_input_free(input);
  return status;
}

const cli_command cli_compare = {
    .name = "compare",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Compare the classifiers on an SLO's history",
    .details = "Scores each classifier by cross-validation and forward in "
               "time, and then at other limits and with few examples. "
               "--classifier leaves out the others.",
    .example = "compare /var/lib/collectd/rrd --slo curl-shop/response_time "
               "--max 0.2",
    .flags = {flags, cli_slo_flags, cli_input_flags, cli_range_flags},
    .run = run};

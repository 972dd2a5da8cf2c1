#include "cli/common/compare_output.h"

#include "cli/common/output.h"
#include "core/base/text.h"

#include <math.h>

static fst_word figure(double value, int decimals, const char *unit) {
  fst_word word = {"-"};
  if (!isnan(value))
    snprintf(word.text, sizeof word.text, "%.*f%s", decimals, value, unit);
  return word;
}

static fst_word percent(double share) { return figure(100 * share, 1, "%"); }

static fst_word cpu_time(double seconds) {
  if (seconds < 1e-3)
    return figure(seconds * 1e6, seconds < 1e-5 ? 2 : 0, " us");
  return seconds < 1 ? figure(seconds * 1e3, 1, " ms")
                     : figure(seconds, 2, " s");
}

static void print_table(const compare_results *results, const char *title,
                        const fst_trial_score *scores) {
  static const char line[] = "%-10s %9s %12s %9s %7s %10s %11s\n";
  printf("\n%s\n", title);
  printf(line, "classifier", "detection", "false alarms", "balanced", "Brier",
         "training", "classifying");
  for (size_t kind = 0; kind < results->count; kind++) {
    const fst_trial_score *score = &scores[kind];
    printf(line, fst_trial_name(results->classifiers[kind]),
           percent(score->detection).text, percent(score->false_alarm).text,
           percent(score->balanced_accuracy).text,
           figure(score->brier, 4, "").text,
           cpu_time(score->train_seconds).text,
           cpu_time(score->classify_seconds).text);
  }
}

static void print_sweep(const compare_results *results, const char *title,
                        const compare_sweep *sweep, bool alarms) {
  if (!sweep->count)
    return;
  int width = alarms ? 12 : 8;
  printf("\n%s\n%-10s", title, "classifier");
  for (size_t point = 0; point < sweep->count; point++)
    printf(" %*g", width, sweep->settings[point]);
  for (size_t kind = 0; kind < results->count; kind++) {
    printf("\n%-10s", fst_trial_name(results->classifiers[kind]));
    for (size_t point = 0; point < sweep->count; point++) {
      const fst_trial_score *score = &sweep->scores[kind][point];
      if (alarms)
        printf("   %4s /%4s", figure(100 * score->detection, 0, "%").text,
               figure(100 * score->false_alarm, 0, "%").text);
      else
        printf(" %*s", width, percent(score->balanced_accuracy).text);
    }
  }
  putchar('\n');
}

static void print_heading(const compare_results *results) {
  const fst_example_table *examples = results->examples;
  printf("%zu examples of %zu inputs", examples->rows, examples->columns);
  if (examples->seen > examples->rows)
    printf(", drawn at random from %zu", examples->seen);
  printf("\nIn %s of them, %s is %s %s",
         percent((double)results->violations / examples->rows).text,
         results->metric, results->minimum ? "below" : "above",
         fst_number_text(results->limit).text);
  if (examples->horizon)
    printf(" within %s", fst_duration_text(examples->horizon).text);
  putchar('\n');
}

void compare_print_tables(const compare_results *results) {
  print_heading(results);
  print_table(results,
              "10-fold cross-validation, as in the paper (neighbouring steps "
              "flatter it)",
              results->cv);
  print_table(results, "Forward in time (choose by this)", results->forward);
  fflush(stdout); /* the sweeps take longer */
}

void compare_print_sweeps(const compare_results *results) {
  print_sweep(results,
              "Detection / false alarms by the limit's percentile, forward in "
              "time",
              &results->percentiles, true);
  print_sweep(results,
              "Balanced accuracy by the number of examples, drawn at random",
              &results->sizes, false);
}

static void add_score(fst_json *json, const fst_trial_score *score) {
  fst_json_rounded(json, "detection", score->detection, 6);
  fst_json_rounded(json, "false_alarm", score->false_alarm, 6);
  fst_json_rounded(json, "balanced_accuracy", score->balanced_accuracy, 6);
  fst_json_rounded(json, "brier", score->brier, 6);
  fst_json_rounded(json, "train_seconds", score->train_seconds, 3);
  fst_json_rounded(json, "classify_seconds", score->classify_seconds, 3);
}

static void add_method(fst_json *json, const char *key,
                       const fst_trial_score *score) {
  fst_json_object(json, key);
  add_score(json, score);
  fst_json_end_object(json);
}

static void add_sweep(fst_json *json, const char *key, const char *setting,
                      const compare_sweep *sweep, size_t kind) {
  fst_json_array(json, key);
  for (size_t point = 0; point < sweep->count; point++) {
    fst_json_object(json, NULL);
    fst_json_number(json, setting, sweep->settings[point]);
    add_score(json, &sweep->scores[kind][point]);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

int compare_print_json(const compare_results *results, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_string(json, "metric", results->metric);
  fst_json_rounded(json, results->minimum ? "min" : "max", results->limit, 7);
  fst_json_number(json, "horizon", fst_seconds(results->examples->horizon));
  fst_json_number(json, "examples", results->examples->rows);
  fst_json_number(json, "drawn_from", results->examples->seen);
  fst_json_number(json, "violations", results->violations);
  fst_json_number(json, "inputs", results->examples->columns);
  fst_json_array(json, "classifiers");
  for (size_t kind = 0; kind < results->count; kind++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "name", fst_trial_name(results->classifiers[kind]));
    add_method(json, "cv", &results->cv[kind]);
    add_method(json, "forward", &results->forward[kind]);
    add_sweep(json, "percentiles", "percentile", &results->percentiles, kind);
    add_sweep(json, "sizes", "size", &results->sizes, kind);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

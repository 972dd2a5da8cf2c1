#include "core/states/stability.h"

#include "cli/common/output.h"
#include "cli/common/states_input.h"
#include "core/base/array.h"

#include <math.h>
#include <string.h>

enum { MOST_WINDOWS = 12, DEFAULT_WINDOWS = 4, DEFAULT_LEAST_STEPS = 100 };

static const cli_flag flags[] = {
    {"windows", "D,D...", "the windows to try (default: four that fit twice)",
     0},
    {"json", NULL, "print the curves as JSON", 0},
    {0}};

typedef struct {
  fst_stability studies[MOST_WINDOWS];
  size_t count;
} trial;

static int parse_windows(trial *tried, const char *list, fst_error *error) {
  for (;; list++) {
    size_t length = strcspn(list, ",");
    fst_word word = {""};
    fst_text_append(word.text, sizeof word.text, "%.*s", (int)length, list);
    fst_time window;
    if (!fst_duration_parse(word.text, &window) || window <= 0)
      return fst_fail(error, CLI_USAGE,
                      "--windows: \"%s\" is not a duration such as 12h or 7d",
                      word.text);
    if (tried->count == MOST_WINDOWS)
      return fst_fail(error, CLI_USAGE, "--windows: give at most %d",
                      MOST_WINDOWS);
    tried->studies[tried->count++].window = window;
    list += length;
    if (!*list)
      return 0;
  }
}

static void choose_windows(trial *tried, const fst_feature_history *history) {
  static const fst_time minutes[] = {2,    5,     10,    30,    60,
                                     180,  360,   720,   1440,  2880,
                                     5760, 10080, 20160, 40320, 80640};
  size_t end = FST_COUNT(minutes);
  while (end &&
         2 * minutes[end - 1] * FST_MINUTE > fst_feature_history_span(history))
    end--;
  for (size_t i = end - FST_MIN(end, (size_t)DEFAULT_WINDOWS); i < end; i++)
    if (minutes[i] * FST_MINUTE >= DEFAULT_LEAST_STEPS * history->step ||
        i + 1 == end)
      tried->studies[tried->count++].window = minutes[i] * FST_MINUTE;
}

static int measure(trial *tried, const cli_states_input *read,
                   fst_error *error) {
  size_t models = 0;
  for (size_t i = 0; i < tried->count; i++) {
    fst_stability *study = &tried->studies[i];
    if (fst_stability_measure(read->history, study->window, &read->options,
                              study) < 0)
      return fst_fail_memory(error);
    models += study->models;
  }
  if (models)
    return 0;
  return fst_fail(
      error, -ENODATA,
      "no window fits: one needs %d steps of %s, and the input "
      "spans %s",
      FST_STABILITY_LEAST_STEPS, fst_duration_text(read->history->step).text,
      fst_duration_text(fst_feature_history_span(read->history)).text);
}

static void write_agreement(fst_json *json, fst_agreement agreement) {
  fst_json_rounded(json, "s", agreement.s, 6);
  fst_json_rounded(json, "rand", agreement.rand, 6);
  fst_json_rounded(json, "fowlkes_mallows", agreement.fowlkes_mallows, 6);
}

static void write_study(fst_json *json, const fst_stability *study) {
  fst_json_object(json, NULL);
  fst_json_number(json, "window", fst_seconds(study->window));
  fst_json_number(json, "models", study->models);
  fst_json_rounded(json, "states", study->states, 6);
  fst_json_rounded(json, "accuracy", study->accuracy, 6);
  fst_json_object(json, "plateau");
  write_agreement(json, study->plateau);
  fst_json_end_object(json);
  fst_json_array(json, "curve");
  for (size_t i = 0; i < study->distances; i++) {
    if (isnan(study->curve[i].s))
      continue;
    fst_json_object(json, NULL);
    fst_json_number(json, "distance", fst_seconds(study->stride) * i);
    write_agreement(json, study->curve[i]);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
}

static int print_json(const trial *tried, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_array(json, "windows");
  for (size_t i = 0; i < tried->count; i++)
    write_study(json, &tried->studies[i]);
  fst_json_end_array(json);
  const fst_stability *best =
      fst_stability_recommend(tried->studies, tried->count);
  fst_json_number(json, "recommended", best ? fst_seconds(best->window) : NAN);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static void print_agreement(const char *label, fst_agreement agreement) {
  if (!isnan(agreement.s))
    printf("  %8s  %.2f  %.2f  %.2f\n", label, agreement.s, agreement.rand,
           agreement.fowlkes_mallows);
}

static void print_study(const fst_stability *study) {
  printf("Window %s: ", fst_duration_text(study->window).text);
  if (!study->models) {
    printf("%s\n\n",
           study->distances ? "too few steps" : "longer than the input");
    return;
  }
  printf("%zu model%s, %.1f states, %.1f%% accurate\n", study->models,
         study->models > 1 ? "s" : "", study->states, 100 * study->accuracy);
  puts("  distance  S     Rand  Fowlkes-Mallows");
  for (size_t i = 0; i < study->distances; i++)
    print_agreement(fst_duration_text(study->stride * (fst_time)i).text,
                    study->curve[i]);
  print_agreement("plateau", study->plateau);
  putchar('\n');
}

static void print_text(const trial *tried) {
  for (size_t i = 0; i < tried->count; i++)
    print_study(&tried->studies[i]);
  const fst_stability *best =
      fst_stability_recommend(tried->studies, tried->count);
  if (best)
    printf("Recommended: Window \"%s\"\n",
           fst_duration_text(best->window).text);
  else
    puts("No recommendation: a window must fit into the input twice.");
}

static int run(const cli_args *args, fst_error *error) {
  trial tried = {0};
  const char *list = cli_value(args, "windows");
  int status = list ? parse_windows(&tried, list, error) : 0;
  if (status < 0)
    return status;
  cli_states_input read;
  status = cli_states_read(args, 0, &read, error);
  if (!status && !list)
    choose_windows(&tried, read.history);
  if (!status)
    status = measure(&tried, &read, error);
  cli_states_release(&read);
  if (status < 0)
    return status;
  if (cli_value(args, "json"))
    return print_json(&tried, error);
  print_text(&tried);
  return 0;
}

const cli_command cli_stability = {
    .name = "stability",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Measure how long a state model holds, and recommend a Window",
    .details =
        "Learns models from windows along INPUT, and compares each with "
        "the states found\nat every later distance. 1 is full agreement.",
    .example = "stability /var/lib/collectd/rrd --step 5m --windows 2d,7d",
    .flags = {flags, cli_input_flags, cli_range_flags},
    .run = run};

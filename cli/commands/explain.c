#include "cli/common/input.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/causes/contrast.h"

#include <stdlib.h>
#include <string.h>

/* The default reference ends this many steps early: trouble often begins
 * before it is noticed. */
enum { GUARD_STEPS = 3, LEAST_REFERENCE = 2, UNSET = -1 };

/* Stops the reading once both windows are past. */
#define ENOUGH (-ECANCELED)

static const char *const method_names[] = {[FST_METHOD_AUTO] = "auto",
                                           [FST_METHOD_Z] = "z",
                                           [FST_METHOD_CHI2] = "chi2",
                                           [FST_METHOD_RAG] = "rag"};

static const char *const window_names[] = {
    [FST_REFERENCE] = "reference", [FST_INCIDENT] = "incident"};

static const cli_flag flags[] = {
    {"from", "T", "when the incident began: an epoch, ISO 8601 or -2h", 0},
    {"to", "T", "when it ended (default: at the input's end)", 0},
    {"reference-from", "T", "when a time without trouble began", 0},
    {"reference-to", "T",
     "when that ended (default: 50 steps, ending 3 before the incident)", 0},
    {"method", "M", "auto (default), z, chi2 or rag", 0},
    {"top", "N", "how many causes and hosts to list (default: 10)", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

/* Inclusive. */
typedef struct {
  fst_time from, to;
} span;

typedef struct {
  span wanted[FST_WINDOW_KINDS];
  fst_cause_method method;
  size_t top;
  span read;                    /* the steps that the input had */
  span found[FST_WINDOW_KINDS]; /* those of them in each window */
  fst_contrast *contrast;
  fst_ranking ranking;
} inquiry;

static int read_span(const cli_args *args, const char *from, const char *to,
                     span *times, fst_error *error) {
  *times = (span){UNSET, UNSET};
  if (cli_time(args, from, &times->from, error) < 0 ||
      cli_time(args, to, &times->to, error) < 0)
    return CLI_USAGE;
  if (times->to != UNSET && times->to < times->from)
    return fst_fail(error, CLI_USAGE, "--%s lies before --%s", to, from);
  return 0;
}

static int read_flags(const cli_args *args, inquiry *task, fst_error *error) {
  if (!cli_value(args, "from"))
    return fst_fail(error, CLI_USAGE,
                    "--from is missing: say when the incident began");
  const char *method = cli_value(args, "method");
  while (method && strcmp(method, method_names[task->method]) != 0)
    if (++task->method == FST_COUNT(method_names))
      return fst_fail(error, CLI_USAGE,
                      "--method: \"%s\" is not auto, z, chi2 or rag", method);
  if (read_span(args, "from", "to", &task->wanted[FST_INCIDENT], error) < 0 ||
      read_span(args, "reference-from", "reference-to",
                &task->wanted[FST_REFERENCE], error) < 0)
    return CLI_USAGE;
  return cli_count(args, "top", 1, 100000, &task->top, error);
}

/* Fills in the defaults, and widens the windows to whole steps. */
static void settle_windows(inquiry *task, const fst_fleet_config *fleet) {
  span *incident = &task->wanted[FST_INCIDENT];
  span *reference = &task->wanted[FST_REFERENCE];
  fst_time step = fleet->step;
  fst_time length = (fst_time)(fleet->tuning.reference_samples - 1) * step;
  incident->from = fst_time_floor(incident->from, step);
  if (incident->to == UNSET)
    incident->to = FST_TIME_MAX;
  if (reference->to == UNSET) {
    reference->to = FST_MAX(incident->from - (GUARD_STEPS + 1) * step, 0);
    if (reference->from > reference->to)
      reference->to = reference->from + length;
  }
  if (reference->from == UNSET)
    reference->from = FST_MAX(reference->to - length, 0);
  reference->from = fst_time_floor(reference->from, step);
}

static bool holds(const span *times, fst_time time) {
  return time >= times->from && time <= times->to;
}

static void extend(span *times, fst_time time) {
  *times = (span){times->from == UNSET ? time : times->from, time};
}

static int take_frame(void *context, const fst_frame *frame) {
  inquiry *task = context;
  extend(&task->read, frame->start);
  fst_window_kind window = holds(&task->wanted[FST_INCIDENT], frame->start)
                               ? FST_INCIDENT
                               : FST_REFERENCE;
  if (holds(&task->wanted[window], frame->start)) {
    extend(&task->found[window], frame->start);
    return fst_contrast_add(task->contrast, frame, window);
  }
  /* With an empty window, read on to say what times the input does have. */
  for (size_t i = 0; i < FST_WINDOW_KINDS; i++)
    if (frame->start < task->wanted[i].to || task->found[i].from == UNSET)
      return 0;
  return ENOUGH;
}

static int check_windows(const inquiry *task, fst_error *error) {
  const span *reference = &task->wanted[FST_REFERENCE];
  size_t steps = fst_contrast_steps(task->contrast, FST_REFERENCE);
  if (!fst_contrast_steps(task->contrast, FST_INCIDENT))
    return fst_fail(error, -ENODATA,
                    "no values between --from and --to: the input runs from "
                    "%s to %s",
                    fst_time_text(task->read.from).text,
                    fst_time_text(task->read.to).text);
  if (steps < LEAST_REFERENCE)
    return fst_fail(error, -ENODATA,
                    "the reference, %s to %s, has %s outside the incident: "
                    "choose another with --reference-from and --reference-to",
                    fst_time_text(reference->from).text,
                    fst_time_text(reference->to).text,
                    steps ? "only one step" : "no values");
  return 0;
}

static void write_cause(fst_json *json, const inquiry *task,
                        const fst_ranked *finding) {
  fst_ranked_names names = fst_contrast_names(task->contrast, finding);
  fst_json_object(json, NULL);
  fst_json_string(json, "host", names.host);
  fst_json_string(json, "metric", names.metric);
  fst_json_string(json, "instance", *names.instance ? names.instance : NULL);
  fst_json_rounded(json, "score", finding->verdict.score, 10);
  fst_json_rounded(json, "usual", finding->verdict.usual, 10);
  fst_json_rounded(json, "now", finding->verdict.now, 10);
  fst_json_bool(json, "host_silent", finding->host_silent);
  fst_json_number(json, "alike", finding->alike);
  fst_json_end_object(json);
}

static int print_json(const inquiry *task, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  const fst_ranking *ranking = &task->ranking;
  fst_json_object(json, NULL);
  fst_json_string(json, "method", method_names[task->method]);
  for (size_t i = 0; i < FST_WINDOW_KINDS; i++) {
    fst_json_object(json, window_names[i]);
    fst_json_number(json, "from", fst_seconds(task->found[i].from));
    fst_json_number(json, "to", fst_seconds(task->found[i].to));
    fst_json_number(json, "steps", fst_contrast_steps(task->contrast, i));
    fst_json_end_object(json);
  }
  fst_json_array(json, "causes");
  for (size_t i = 0; i < ranking->cause_count; i++)
    write_cause(json, task, &ranking->causes[i]);
  fst_json_end_array(json);
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < ranking->host_count; i++) {
    const fst_ranked *finding = &ranking->hosts[i];
    fst_json_object(json, NULL);
    fst_json_string(json, "host",
                    fst_contrast_names(task->contrast, finding).host);
    fst_json_rounded(json, "score", finding->verdict.score, 10);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static void print_cause(const inquiry *task, const fst_ranked *finding) {
  fst_ranked_names names = fst_contrast_names(task->contrast, finding);
  fst_cause cause =
      fst_cause_of(finding, names.host, names.metric, names.instance);
  char words[4 * FST_CAUSE_NAME_SIZE] = "";
  fst_cause_append(&cause, words, sizeof words);
  printf("%7s %9s %9s  %s\n", fst_number_text(cause.score).text,
         cause.host_silent ? "-" : fst_number_text(cause.usual).text,
         isnan(cause.now) ? "-" : fst_number_text(cause.now).text, words);
}

static void print_text(const inquiry *task) {
  const fst_ranking *ranking = &task->ranking;
  for (size_t i = 0; i < FST_WINDOW_KINDS; i++) {
    size_t steps = fst_contrast_steps(task->contrast, i);
    printf("%-10s %s to %s, %zu step%s\n", window_names[i],
           fst_time_text(task->found[i].from).text,
           fst_time_text(task->found[i].to).text, steps, steps > 1 ? "s" : "");
  }
  if (!ranking->cause_count) {
    puts(task->method == FST_METHOD_RAG ? "\nNothing began to rise."
                                        : "\nNothing changed.");
    return;
  }
  bool notable = task->method != FST_METHOD_AUTO;
  for (size_t i = 0; i < ranking->cause_count; i++)
    notable |= fst_is_notable(&ranking->causes[i].verdict);
  if (!notable)
    puts("\nNothing stands out from its usual variation. The nearest:");
  printf("\n%7s %9s %9s  %s\n", "score", "usual", "now", "cause");
  for (size_t i = 0; i < ranking->cause_count; i++)
    print_cause(task, &ranking->causes[i]);
  printf("\n%7s  %s\n", "score", "host");
  for (size_t i = 0; i < ranking->host_count; i++)
    printf("%7s  %s\n", fst_number_text(ranking->hosts[i].verdict.score).text,
           fst_contrast_names(task->contrast, &ranking->hosts[i]).host);
}

static int investigate(inquiry *task, cli_input *input, fst_error *error) {
  const fst_fleet_config *fleet = cli_input_fleet(input);
  settle_windows(task, fleet);
  task->contrast = fst_contrast_new(&fleet->tuning);
  task->ranking = (fst_ranking){.capacity = task->top,
                                .causes = FST_ARRAY(fst_ranked, task->top),
                                .hosts = FST_ARRAY(fst_ranked, task->top)};
  if (!task->contrast || !task->ranking.causes || !task->ranking.hosts)
    return fst_fail_memory(error);
  int status = cli_input_frames(input, take_frame, task, error);
  if (status >= 0 || status == ENOUGH)
    status = check_windows(task, error);
  if (status == 0 &&
      fst_contrast_rank(task->contrast, task->method, &task->ranking) < 0)
    return fst_fail_memory(error);
  return status;
}

static int run(const cli_args *args, fst_error *error) {
  inquiry task = {.top = 10,
                  .read.from = UNSET,
                  .found = {{.from = UNSET}, {.from = UNSET}}};
  cli_input *input;
  int status = read_flags(args, &task, error);
  if (status < 0 || (status = cli_input_open(args, false, &input, error)) < 0)
    return status;
  status = investigate(&task, input, error);
  if (status == 0 && cli_value(args, "json"))
    status = print_json(&task, error);
  else if (status == 0)
    print_text(&task);
  free(task.ranking.causes);
  free(task.ranking.hosts);
  fst_contrast_free(task.contrast);
  cli_input_free(input);
  return status;
}

const cli_command cli_explain = {
    .name = "explain",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Rank the metrics and hosts that changed in an incident",
    .details = "Compares the steps from --from to --to with a time without "
               "trouble. Leave the symptom itself out with --exclude.",
    .example = "explain /var/lib/collectd/rrd --from -30m --exclude /latency/",
    .flags = {flags, cli_input_flags},
    .run = run};

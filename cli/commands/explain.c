#include "cli/common/explain_files.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/causes/cause.h"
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

static const fst_window_kind told_windows[] = {FST_REFERENCE, FST_INCIDENT};

static const char *const window_names[] = {
    [FST_REFERENCE] = "reference", [FST_INCIDENT] = "incident"};

static const cli_flag flags[] = {
    {"from", "T", "when the incident began: an epoch, ISO 8601 or -2h", 0},
    {"to", "T", "when it ended (default: at the input's end)", 0},
    {"reference-from", "T", "when a time without trouble began", 0},
    {"reference-to", "T",
     "when that ended (default: 50 steps, ending 3 before the incident)", 0},
    {"slo", "METRIC", "the symptom: a metric, or an SLO of --config", 0},
    {"slo-host", "PATTERN", "where it was measured; may repeat", 0},
    {"calls", "FILE", "who depends on whom: a CSV file of caller,callee", 0},
    {"known", "DIR", "earlier outputs of --json, to recognise the fault", 0},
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
  const fst_slo_config *slo; /* or NULL */
  fst_names *metrics;        /* those seen, while none is the symptom */
  uint64_t layout;           /* of the frame that they were taken from */
  bool symptom_seen, compared;
  cli_matches similar;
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
static void settle_windows(inquiry *task, fst_fleet_config *fleet) {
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
  task->wanted[FST_LEAD_IN] =
      (span){incident->from - FST_LEAD_IN_STEPS * step, incident->from - 1};
  /* A host that dies in the incident must still be known at its end. */
  fleet->forget += FST_MIN(incident->to - incident->from, FST_WEEK);
}

static bool holds(const span *times, fst_time time) {
  return time >= times->from && time <= times->to;
}

static void extend(span *times, fst_time time) {
  *times = (span){times->from == UNSET ? time : times->from, time};
}

static int look_for_symptom(inquiry *task, const fst_frame *frame) {
  for (size_t i = 0; task->layout != frame->layout && i < frame->metric_count;
       i++) {
    task->symptom_seen |=
        fst_slo_config_judges(task->slo, frame->metrics[i].name);
    if (fst_names_add(task->metrics, frame->metrics[i].name) < 0)
      return -ENOMEM;
  }
  task->layout = frame->layout;
  return 0;
}

static int take_frame(void *context, const fst_frame *frame) {
  inquiry *task = context;
  extend(&task->read, frame->start);
  if (task->slo && !task->symptom_seen && look_for_symptom(task, frame) < 0)
    return -ENOMEM;
  fst_window_kind window =
      holds(&task->wanted[FST_INCIDENT], frame->start)    ? FST_INCIDENT
      : holds(&task->wanted[FST_REFERENCE], frame->start) ? FST_REFERENCE
                                                          : FST_LEAD_IN;
  if (holds(&task->wanted[window], frame->start)) {
    extend(&task->found[window], frame->start);
    return fst_contrast_add(task->contrast, frame, window);
  }
  /* With an empty window, read on to say what times the input does have. */
  for (size_t i = 0; i < FST_COUNT(told_windows); i++)
    if (frame->start < task->wanted[told_windows[i]].to ||
        task->found[told_windows[i]].from == UNSET)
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
                        const fst_ranked *ranked) {
  fst_ranked_names names = fst_contrast_names(task->contrast, ranked);
  fst_json_object(json, NULL);
  fst_json_string(json, "host", names.host);
  fst_json_string(json, "metric", names.metric);
  fst_json_string(json, "instance", *names.instance ? names.instance : NULL);
  fst_json_rounded(json, "score", ranked->verdict.score, 10);
  fst_json_rounded(json, "usual", ranked->verdict.usual, 10);
  fst_json_rounded(json, "now", ranked->verdict.now, 10);
  fst_json_bool(json, "host_silent", ranked->host_silent);
  fst_json_number(json, "alike", ranked->alike);
  fst_json_bool(json, "stands_out", ranked->notable);
  fst_json_number(json, "echo_of",
                  ranked->echo_of < 0 ? NAN : (double)ranked->echo_of);
  fst_json_end_object(json);
}

static int print_json(const inquiry *task, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  const fst_ranking *ranking = &task->ranking;
  fst_json_object(json, NULL);
  fst_json_string(json, "method", method_names[task->method]);
  for (size_t told = 0; told < FST_COUNT(told_windows); told++) {
    fst_window_kind i = told_windows[told];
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
    const fst_ranked *ranked = &ranking->hosts[i];
    fst_json_object(json, NULL);
    fst_json_string(json, "host",
                    fst_contrast_names(task->contrast, ranked).host);
    fst_json_rounded(json, "score", ranked->verdict.score, 10);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_array(json, "similar");
  for (size_t i = 0; i < task->similar.count; i++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "name", task->similar.items[i].name);
    fst_json_rounded(json, "similarity", task->similar.items[i].similarity, 4);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_signature_describe(&ranking->signature, json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static void print_cause(const inquiry *task, const fst_ranked *ranked) {
  fst_ranked_names names = fst_contrast_names(task->contrast, ranked);
  fst_cause cause =
      fst_cause_of(ranked, names.host, names.metric, names.instance);
  char words[FST_CAUSE_TEXT_SIZE] = "";
  if (cause.echo &&
      task->ranking.causes[cause.echo_of].metric == ranked->metric)
    cause.alike = 0;
  fst_cause_append(&cause, words, sizeof words);
  printf("%7s %9s %9s  %s%s\n", fst_number_text(cause.score).text,
         cause.host_silent ? "-" : fst_number_text(cause.usual).text,
         isnan(cause.now) ? "-" : fst_number_text(cause.now).text,
         cause.echo ? "  - " : "", words);
}

/* Whether an earlier echo's "and more hosts" stands for this one. */
static bool is_counted(const fst_ranked *cause, const fst_ranked *echo) {
  for (const fst_ranked *other = cause + 1; other < echo; other++)
    if (other->echo_of == echo->echo_of && other->metric == echo->metric &&
        other->metric != cause->metric)
      return true;
  return false;
}

/* Each echo under its cause. Noise is listed only if there is nothing else. */
static void print_lists(const inquiry *task) {
  const fst_ranking *ranking = &task->ranking;
  const fst_ranked *end = ranking->causes + ranking->cause_count;
  bool any = false;
  for (const fst_ranked *cause = ranking->causes; cause < end; cause++)
    any |= cause->notable;
  if (!any)
    puts("\nNothing stands out from its usual variation. The nearest:");
  printf("\n%7s %9s %9s  %s\n", "score", "usual", "now", "cause");
  for (const fst_ranked *cause = ranking->causes; cause < end; cause++) {
    if (cause->echo_of >= 0 || cause->notable != any)
      continue;
    print_cause(task, cause);
    for (const fst_ranked *echo = cause + 1; echo < end; echo++)
      if (echo->echo_of == cause - ranking->causes && !is_counted(cause, echo))
        print_cause(task, echo);
  }
  printf("\n%7s  %s\n", "score", "host");
  for (size_t i = 0; i < ranking->host_count; i++)
    if (!any || !i ||
        (ranking->hosts[i].notable &&
         ranking->hosts[i].verdict.score >= FST_NOTABLE_SCORE))
      printf("%7s  %s\n", fst_number_text(ranking->hosts[i].verdict.score).text,
             fst_contrast_names(task->contrast, &ranking->hosts[i]).host);
}

static void print_text(const inquiry *task) {
  for (size_t told = 0; told < FST_COUNT(told_windows); told++) {
    fst_window_kind i = told_windows[told];
    size_t steps = fst_contrast_steps(task->contrast, i);
    printf("%-10s %s to %s, %zu step%s\n", window_names[i],
           fst_time_text(task->found[i].from).text,
           fst_time_text(task->found[i].to).text, steps, steps > 1 ? "s" : "");
  }
  if (task->ranking.cause_count)
    print_lists(task);
  else
    puts(task->method == FST_METHOD_RAG ? "\nNothing began to rise."
                                        : "\nNothing changed.");
  if (task->compared)
    puts(task->similar.count ? "\nsimilarity  known incident"
                             : "\nIt is like none of the known incidents.");
  for (size_t i = 0; i < task->similar.count; i++)
    printf("%10.2f  %s\n", task->similar.items[i].similarity,
           task->similar.items[i].name);
}

static int investigate(inquiry *task, const cli_args *args, cli_input *input,
                       fst_error *error) {
  fst_fleet_config *fleet = cli_input_fleet(input);
  const char *calls = cli_value(args, "calls");
  int status = calls ? cli_read_calls(calls, &fleet->calls, error) : 0;
  if (status < 0)
    return status;
  settle_windows(task, fleet);
  task->slo = cli_value(args, "slo") ? fleet->slos : NULL;
  task->metrics = fst_names_new();
  task->contrast = fst_contrast_new(fleet, task->slo);
  task->ranking = (fst_ranking){.capacity = task->top,
                                .causes = FST_ARRAY(fst_ranked, task->top),
                                .hosts = FST_ARRAY(fst_ranked, task->top)};
  if (!task->metrics || !task->contrast || !task->ranking.causes ||
      !task->ranking.hosts)
    return fst_fail_memory(error);
  status = cli_input_frames(input, take_frame, task, error);
  if ((status < 0 && status != ENOUGH) ||
      (status = check_windows(task, error)) < 0)
    return status;
  if (task->slo && !task->symptom_seen)
    return cli_input_lacks(
        input, task->slo->metric ? task->slo->metric : task->slo->name,
        task->metrics, error);
  if (fst_contrast_rank(task->contrast, task->method, &task->ranking) < 0)
    return fst_fail_memory(error);
  if (fleet->calls.count && !task->ranking.hosts_in_calls &&
      task->method == FST_METHOD_AUTO)
    fputs("fleetstate: the calls name no host or role of the input, so they "
          "were not used\n",
          stderr);
  const char *known = cli_value(args, "known");
  task->compared = known;
  return known ? cli_find_known(known, &task->ranking.signature, &task->similar,
                                error)
               : 0;
}

static int run(const cli_args *args, fst_error *error) {
  inquiry task = {.top = 10,
                  .read.from = UNSET,
                  .found = {{.from = UNSET}, {.from = UNSET}, {.from = UNSET}}};
  cli_input *input;
  int status = read_flags(args, &task, error);
  if (status < 0 || (status = cli_input_open(args, false, &input, error)) < 0)
    return status;
  status = investigate(&task, args, input, error);
  if (status == 0 && cli_value(args, "json"))
    status = print_json(&task, error);
  else if (status == 0)
    print_text(&task);
  free(task.ranking.causes);
  free(task.ranking.hosts);
  free(task.similar.items);
  fst_names_free(task.metrics);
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
               "trouble. Name the symptom with --slo.",
    .example =
        "explain /var/lib/collectd/rrd --from -30m --slo ping/ping-gateway",
    .flags = {flags, cli_input_flags},
    .run = run};

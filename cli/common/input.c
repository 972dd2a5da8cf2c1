#include "cli/common/input.h"

#include "cli/common/output.h"
#include "cli/common/progress.h"
#include "core/base/timestamp.h"
#include "core/frame/framer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* An SLO is learned only from RRD rows near its step. And a year of coarse rows
 * is not spread over the finest step unless a flag asks for that. */
enum { SLO_ROW_STEPS = 2, MOST_INFERRED_STEPS = 100000 };

const cli_flag cli_input_flags[] = {
    {"config", "FILE", "take the settings from this configuration", 0},
    {"fleet", "NAME", "which of its fleets to use", 0},
    {"step", "D", "the length of a step (default: inferred)", 0},
    {"host", "PATTERN", "only these hosts: a name or /regex/; may repeat", 0},
    {"exclude", "PATTERN", "metrics to leave out; may repeat", 0},
    {"seed", "N", "the seed of all random choices", 0},
    {"separator", "C", "CSV: a character, tab or space", 0},
    {"decimal", "MARK", "CSV: point or comma", 0},
    {"date-order", "ORDER", "CSV: dmy, mdy or ymd", 0},
    {"time-unit", "UNIT", "CSV: s, ms, us, ns or excel", 0},
    {"local-time", NULL, "CSV: dates without a zone are in $TZ, not UTC", 0},
    {"year", "N", "CSV: the first row's year, if dates have none", 0},
    {"time-column", "NAME", "CSV: the column of times", 0},
    {"host-column", "NAME", "CSV: the column of hosts, or none", 0},
    {"instance-column", "NAME",
     "CSV: tells a host's rows apart, or none; may repeat", 0},
    {"metric-column", "NAME", "CSV: the column that names a row's metric", 0},
    {"value-column", "NAME", "CSV: the only column of values", 0},
    {"counters", "FORM", "csv tree: raw or rates", 0},
    {"types-db", "FILE", "csv tree: types beside collectd's stock ones", 0},
    {"rrdcached", "ADDRESS", "RRD tree: flush this daemon first", 0},
    {"for", "D", "ganglia://HOST:PORT: poll this long, not just once", 0},
    {"query", "NAME=PROMQL", "Prometheus: a metric to read; may repeat", 0},
    {"host-label", "LABEL", "Prometheus: what names a host (default: instance)",
     0},
    {0}};

const cli_flag cli_range_flags[] = {
    {"from", "T", "skip what is older: an epoch, ISO 8601 or -2h", 0},
    {"to", "T", "skip what is newer", 0},
    {0}};

struct cli_input {
  const char *path;
  cli_settings settings;
  const char **queries;
  size_t query_capacity;
  fst_source *source;
  fst_fleet *engine;
  const fst_sink *sink;
  fst_names *metrics; /* all that a frame has held */
  uint64_t layout;
  cli_input_choice choice;
  bool ranged; /* by --from or --to */
  cli_progress progress;
};

int cli_time(const cli_args *args, const char *flag, fst_time *moment,
             fst_error *error) {
  const char *text = cli_value(args, flag);
  if (!text || fst_time_parse(text, moment))
    return 0;
  fst_time ago = 0;
  if (strcmp(text, "now") != 0 &&
      (*text != '-' || !fst_duration_parse(text + 1, &ago)))
    return fst_fail(error, CLI_USAGE,
                    "--%s: \"%s\" is not a time such as 1767225600, "
                    "2026-01-01T12:00 or -2h",
                    flag, text);
  fst_time then = time(NULL) * FST_SECOND - ago;
  *moment = FST_MAX(then, 0);
  return 0;
}

/* The place of a flag's value among `words`, from 1; 0 if it was not given. */
static int choose_word(const cli_args *args, const char *flag,
                       const char *words, fst_error *error) {
  const char *value = cli_value(args, flag);
  if (!value)
    return 0;
  const char *word = words;
  for (int place = 1; *word; place++) {
    size_t length = strcspn(word, ",");
    if (strlen(value) == length && strncasecmp(value, word, length) == 0)
      return place;
    word += length + strspn(word + length, ", ");
  }
  return fst_fail(error, CLI_USAGE, "--%s: \"%s\" is not one of %s", flag,
                  value, words);
}

static int choose_separator(const cli_args *args, fst_error *error) {
  const char *value = cli_value(args, "separator");
  if (!value)
    return 0;
  if (strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0)
    return '\t';
  if (strcmp(value, "space") == 0)
    return ' ';
  if (strlen(value) == 1 && strchr(",;:|^~!&*/\\\t ", *value))
    return *value;
  return fst_fail(error, CLI_USAGE,
                  "--separator: \"%s\" is not tab, space or one character such "
                  "as ; or |",
                  value);
}

static int read_csv_flags(const cli_args *args, fst_csv_options *options,
                          fst_error *error) {
  int separator = choose_separator(args, error);
  int decimal = choose_word(args, "decimal", "point, comma", error);
  int order = choose_word(args, "date-order", "dmy, mdy, ymd", error);
  int unit = choose_word(args, "time-unit", "s, ms, us, ns, excel", error);
  size_t year = 0;
  if (separator < 0 || decimal < 0 || order < 0 || unit < 0 ||
      cli_count(args, "year", 1970, 2200, &year, error) < 0)
    return CLI_USAGE;
  *options =
      (fst_csv_options){.separator = (char)separator,
                        .decimal = "\0.,"[decimal],
                        .date_order = order,
                        .time_unit = unit,
                        .local_time = cli_value(args, "local-time"),
                        .time_column = cli_value(args, "time-column"),
                        .host_column = cli_value(args, "host-column"),
                        .metric_column = cli_value(args, "metric-column"),
                        .value_column = cli_value(args, "value-column"),
                        .year = (int)year};
  size_t most = FST_COUNT(options->instance_columns);
  for (size_t i = 0; i < most; i++)
    options->instance_columns[i] = cli_value_at(args, "instance-column", i);
  if (cli_value_at(args, "instance-column", most))
    return fst_fail(error, CLI_USAGE, "--instance-column: at most %zu", most);
  return 0;
}

static int read_range(const cli_args *args, fst_source_options *options,
                      fst_error *error) {
  fst_time to = FST_TIME_MAX;
  if (cli_time(args, "from", &options->from, error) < 0 ||
      cli_time(args, "to", &to, error) < 0)
    return CLI_USAGE;
  if (options->from > to)
    return fst_fail(error, CLI_USAGE, "--from (%s) is after --to (%s)",
                    fst_time_text(options->from).text, fst_time_text(to).text);
  options->to = FST_MAX(to, 1);
  return 0;
}

/* A server has no start, so a command that reads all around its window gets
 * the day before it. */
static int read_surroundings(const cli_args *args, fst_source_options *options,
                             fst_error *error) {
  fst_time from = 0, reference_from = FST_TIME_MAX, to = FST_TIME_MAX,
           reference_to = 0;
  if (cli_time(args, "from", &from, error) < 0 ||
      cli_time(args, "to", &to, error) < 0 ||
      cli_time(args, "reference-from", &reference_from, error) < 0 ||
      cli_time(args, "reference-to", &reference_to, error) < 0)
    return CLI_USAGE;
  options->from = FST_MAX(FST_MIN(from - FST_DAY, reference_from), 0);
  options->to = FST_MAX(to, reference_to);
  return 0;
}

static int read_ganglia_flags(const cli_input *input, const cli_args *args,
                              fst_ganglia_options *options, fst_error *error) {
  options->period = fst_fleet_config_poll_interval(input->settings.fleet);
  options->clusters = &input->settings.fleet->clusters;
  if (cli_value(args, "for") &&
      strstr(input->path, "ganglia://") != input->path)
    return fst_fail(error, CLI_USAGE,
                    "--for needs an INPUT such as ganglia://head1:8649");
  return cli_duration(args, "for", &options->span, error);
}

static int read_prometheus_flags(cli_input *input, const cli_args *args,
                                 fst_prometheus_options *options) {
  size_t count = 0;
  for (const char *query; (query = cli_value_at(args, "query", count));) {
    if (FST_RESERVE(input->queries, input->query_capacity, count + 1) < 0)
      return -ENOMEM;
    input->queries[count++] = query;
  }
  *options = (fst_prometheus_options){input->queries, count,
                                      cli_value(args, "host-label")};
  return 0;
}

static void choose_rows(const fst_fleet_config *fleet, bool fine,
                        fst_source_options *options) {
  bool only_members = !fleet->merge.count;
  for (size_t i = 0; i < fleet->slo_count; i++)
    only_members &= !fleet->slos[i].hosts.count;
  options->hosts = only_members ? &fleet->hosts : NULL;
  bool learns = fine || (fleet->slo_count && fleet->slos->max != INFINITY);
  if (learns && fleet->step > 0)
    options->coarsest = SLO_ROW_STEPS * fleet->step;
  else if (learns)
    options->coarsest_intervals = SLO_ROW_STEPS;
  else if (fleet->step <= 0 && !options->from)
    options->last_intervals = MOST_INFERRED_STEPS;
}

static int open_source(cli_input *input, const cli_args *args,
                       fst_error *error) {
  bool bounded = input->choice.bounded;
  fst_source_options options = {.rrdcached = cli_value(args, "rrdcached"),
                                .types_db = cli_value(args, "types-db"),
                                .counters =
                                    input->settings.fleet->history_counters,
                                .fleet = input->settings.fleet,
                                .step = FST_MAX(input->settings.fleet->step, 0),
                                .logger = cli_logger(),
                                .progress = cli_progress_show,
                                .progress_context = &input->progress};
  if (read_csv_flags(args, &options.csv, error) < 0 ||
      read_ganglia_flags(input, args, &options.ganglia, error) < 0 ||
      (bounded && read_range(args, &options, error) < 0) ||
      (!bounded && strstr(input->path, "://") &&
       read_surroundings(args, &options, error) < 0))
    return CLI_USAGE;
  if (read_prometheus_flags(input, args, &options.prometheus) < 0)
    return fst_fail_memory(error);
  input->ranged = bounded && (cli_value(args, "from") || cli_value(args, "to"));
  choose_rows(input->settings.fleet, input->choice.fine_rows, &options);
  int status = fst_source_open(input->path, &options, &input->source, error);
  if (status == 0)
    status = fst_config_resolve(input->settings.config,
                                fst_source_interval(input->source), error);
  if (status == 0 && fst_source_cut(input->source))
    fst_log(&options.logger, FST_LOG_WARNING,
            "the RRD rows before %s are too coarse for a step of %s; a longer "
            "--step reads further back",
            fst_time_text(fst_source_cut(input->source)).text,
            fst_duration_text(input->settings.fleet->step).text);
  return status;
}

int cli_input_open(const cli_args *args, bool bounded, cli_input **input,
                   fst_error *error) {
  return cli_input_open_as(args, &(cli_input_choice){.bounded = bounded}, input,
                           error);
}

int cli_input_open_as(const cli_args *args, const cli_input_choice *choice,
                      cli_input **input, fst_error *error) {
  cli_input *opened = calloc(1, sizeof *opened);
  if (!opened)
    return fst_fail_memory(error);
  opened->choice = *choice;
  opened->path = choice->path ? choice->path : cli_operand(args, 0);
  opened->metrics = fst_names_new();
  int status = opened->metrics
                   ? cli_settings_read(&opened->settings, args, choice, error)
                   : fst_fail_memory(error);
  if (status == 0)
    status = open_source(opened, args, error);
  if (status < 0)
    cli_input_free(opened);
  else
    *input = opened;
  return status;
}

void cli_input_free(cli_input *input) {
  if (!input)
    return;
  cli_progress_erase(&input->progress);
  fst_fleet_free(input->engine);
  fst_source_free(input->source);
  free(input->queries);
  cli_settings_release(&input->settings);
  fst_names_free(input->metrics);
  free(input);
}

fst_source *cli_input_source(cli_input *input) { return input->source; }

fst_fleet_config *cli_input_fleet(cli_input *input) {
  return input->settings.fleet;
}

static int note_metrics(cli_input *input, const fst_frame *frame) {
  for (size_t i = 0; frame->layout != input->layout && i < frame->metric_count;
       i++)
    if (fst_names_add(input->metrics, frame->metrics[i].name) < 0)
      return -ENOMEM;
  input->layout = frame->layout;
  return 0;
}

int cli_input_empty(const cli_input *input, fst_error *error) {
  const fst_fleet_config *fleet = input->settings.fleet;
  bool filtered = fleet->hosts.count || fleet->exclude.count;
  return fst_fail(error, -ENODATA, "%s: no values%s%s", input->path,
                  filtered ? " of the chosen hosts and metrics" : "",
                  input->ranged ? " between --from and --to" : "");
}

int cli_input_lacks(const cli_input *input, const char *wanted,
                    const fst_names *metrics, fst_error *error) {
  fst_nearest nearest = {.wanted = wanted};
  for (size_t i = 0; i < fst_names_end(metrics); i++)
    fst_nearest_offer(&nearest, fst_names_get(metrics, i));
  fst_error_set(error, "%s has no metric \"%s\"", input->path, wanted);
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return -ENOENT;
}

static int check_metrics(const cli_input *input, fst_error *error) {
  if (!fst_names_count(input->metrics))
    return cli_input_empty(input, error);
  const fst_slo_config *slo = input->settings.fleet->slos;
  if (!input->settings.fleet->slo_count || input->choice.all_slos)
    return 0;
  const fst_patterns *parts[] = {&slo->metrics, &slo->bad, &slo->good,
                                 &slo->total};
  for (size_t i = 0; i < FST_COUNT(parts); i++) {
    bool found = !parts[i]->count;
    for (size_t j = 0; !found && j < fst_names_end(input->metrics); j++)
      found = fst_slo_config_selects(slo, parts[i],
                                     fst_names_get(input->metrics, j));
    if (!found && !strstr(parts[i]->items[0].text, "$1"))
      return cli_input_lacks(input, parts[i]->items[0].text, input->metrics,
                             error);
  }
  return 0;
}

/* A daemon goes on past a limit, but a command's answer would be wrong. */
static int check_limits(const cli_input *input, const fst_drops *drops,
                        fst_error *error) {
  const fst_fleet_config *fleet = input->settings.fleet;
  if (drops->count[FST_DROP_OVERLOAD])
    return -ENOMEM;
  if (!drops->count[FST_DROP_LIMIT])
    return 0;
  return fst_fail(error, -EFBIG,
                  "%s: more than %zu hosts, %zu metrics or %zu series at one "
                  "time; choose some with --host or --exclude",
                  input->path, fleet->max_hosts, fleet->max_metrics,
                  fleet->max_series);
}

static void report_drops(const cli_input *input, const fst_drops *drops) {
  fst_logger logger = cli_logger();
  for (fst_drop_reason reason = 0; reason < FST_DROP_COUNT; reason++)
    if (drops->count[reason] &&
        !(reason == FST_DROP_DUPLICATE && fst_source_repeats(input->source)))
      fst_log(&logger, FST_LOG_WARNING, "values dropped as %s: %" PRIu64 "%s",
              fst_drop_name(reason), drops->count[reason],
              reason == FST_DROP_DUPLICATE
                  ? " (their time, host and metric came before)"
                  : "");
}

static int visit_frames(cli_input *input, fst_framer *framer,
                        int (*visit)(void *context, const fst_frame *frame),
                        void *context, fst_error *error) {
  for (;;) {
    const fst_frame *frame;
    int due = fst_framer_next(framer, &frame);
    int status = check_limits(input, fst_framer_drops(framer), error);
    if (status < 0 || due <= 0)
      return status < 0 ? status : due;
    if ((status = note_metrics(input, frame)) < 0 ||
        (status = visit(context, frame)) < 0)
      return status;
  }
}

int cli_input_frames(cli_input *input,
                     int (*visit)(void *context, const fst_frame *frame),
                     void *context, fst_error *error) {
  fst_framer *framer = fst_framer_new(input->settings.fleet, cli_logger());
  if (!framer)
    return fst_fail_memory(error);
  int status = 0;
  for (int more = 1; more && status == 0;) {
    const fst_batch *batch;
    status = more = fst_source_read(input->source, &batch, error);
    if (more > 0)
      fst_framer_lend(framer, batch);
    else
      fst_framer_flush(framer);
    if (status >= 0)
      status = visit_frames(input, framer, visit, context, error);
  }
  cli_progress_erase(&input->progress);
  if (status == 0) {
    fst_framer_check_patterns(framer);
    report_drops(input, fst_framer_drops(framer));
  }
  fst_framer_free(framer);
  if (status == -ENOMEM)
    return fst_fail_memory(error);
  return status < 0 ? status : check_metrics(input, error);
}

static int step_engine(void *context, const fst_frame *frame) {
  cli_input *input = context;
  return fst_fleet_step(input->engine, frame, input->sink);
}

int cli_input_run(cli_input *input, const fst_sink *sink, fst_error *error) {
  input->sink = sink;
  input->engine = fst_fleet_new(input->settings.fleet, cli_logger());
  return input->engine ? cli_input_frames(input, step_engine, input, error)
                       : fst_fail_memory(error);
}

fst_fleet *cli_input_engine(cli_input *input) { return input->engine; }

/* `incidents` and `incident`. */
#include "cli/common/daemon.h"
#include "cli/common/incident_text.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/incidents/journal.h"
#include "core/runtime/requests.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LISTED_BY_DEFAULT = 50 };

/* Before its first incident, an earlier release's DataDir has no journal. */
static int open_journal(const cli_args *args, fst_journal **journal,
                        fst_error *error) {
  int status =
      fst_journal_open(cli_data_dir(args), FST_JOURNAL_READ, journal, error);
  if (status != -ENOENT && (status < 0 || !cli_value(args, "fleet")))
    return status;
  cli_daemon daemon; /* says what is wrong with --data-dir or --fleet */
  int found = cli_daemon_read(args, FST_STORED_STATUS, &daemon, error);
  cli_daemon_release(&daemon);
  return found < 0 || status == 0
             ? found
             : fst_journal_open(NULL, FST_JOURNAL_CREATE, journal, error);
}

/* The answer to `query`, or without one incident `id`. Free it in any case. */
static int read_journal(const cli_args *args, const fst_journal_query *query,
                        int64_t id, fst_json **json, fst_error *error) {
  if (!(*json = fst_json_new(true)))
    return fst_fail_memory(error);
  fst_journal *journal = NULL;
  int status = open_journal(args, &journal, error);
  fst_json_object(*json, NULL);
  if (status >= 0)
    status = query ? fst_journal_list(journal, query, *json, error)
                   : fst_journal_get(journal, id, *json, error);
  fst_json_end_object(*json);
  fst_journal_close(journal);
  return status < 0 || fst_json_finish(*json) ? status : fst_fail_memory(error);
}

static const cli_flag list_flags[] = {
    {"from", "T",
     "only those still going on then or later: epoch, ISO 8601 or -2d", 0},
    {"to", "T", "only those that had begun by then", 0},
    {"slo", "NAME", "only those of this SLO", 0},
    {"host", "HOST", "only those that this host suffered or may have caused",
     0},
    {"top", "N", "only the latest N (default: 50; with --json, all)", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

static void print_list(yajl_val incidents, const fst_journal_query *query) {
  size_t count = fst_json_length(incidents);
  bool several_fleets = false;
  for (size_t i = 1; i < count; i++)
    several_fleets |=
        strcmp(fst_json_get_string(fst_json_at(incidents, i), "fleet"),
               fst_json_get_string(fst_json_at(incidents, 0), "fleet")) != 0;
  if (count)
    cli_print_incident_list(incidents, several_fleets);
  else
    puts(query->slo || query->host || query->words || query->from || query->to
             ? "No incident matches."
             : "The journal has no incidents.");
  if (count == query->most)
    printf("These are the latest %zu; --top shows more.\n", count);
}

static int run_list(const cli_args *args, fst_error *error) {
  bool as_json = cli_value(args, "json");
  fst_journal_query query = {.fleet = cli_value(args, "fleet"),
                             .slo = cli_value(args, "slo"),
                             .host = cli_value(args, "host"),
                             .words = cli_operand(args, 0),
                             .most = as_json ? 0 : LISTED_BY_DEFAULT};
  if (cli_time(args, "from", &query.from, error) < 0 ||
      cli_time(args, "to", &query.to, error) < 0 ||
      cli_count(args, "top", 1, 1000000, &query.most, error) < 0)
    return CLI_USAGE;
  if (cli_value(args, "to") && (query.to = FST_MAX(query.to, 1)) < query.from)
    return fst_fail(error, CLI_USAGE, "--to lies before --from");
  fst_json *json;
  yajl_val tree = NULL;
  int status = read_journal(args, &query, 0, &json, error);
  if (status >= 0 && as_json)
    return cli_print_json(json, error);
  if (status >= 0 &&
      (status = fst_json_parse(fst_json_finish(json), &tree, error)) >= 0)
    print_list(fst_json_get(tree, "incidents"), &query);
  yajl_tree_free(tree);
  fst_json_free(json);
  return status;
}

const cli_command cli_incidents = {
    .name = "incidents",
    .operands = "[TEXT]",
    .most_operands = 1,
    .summary = "List and search the daemon's past incidents",
    .details = "The latest come first. TEXT is sought in their labels, "
               "messages and causes.",
    .example = "incidents --from -7d backup",
    .flags = {cli_daemon_flags, list_flags},
    .run = run_list};

static const cli_flag show_flags[] = {
    {"review", NULL, "print a Markdown page to start a post-mortem from", 0},
    {"label", "TEXT", "name it, for later alerts to quote; \"\" unnames it", 0},
    {"false", "REASON", "take it out of the error budget and the training", 0},
    {"true", NULL, "undo --false", 0},
    {"json", NULL, "print JSON", 0},
    {0}};

/* One for each SLO that alerted, or else one for the fleet. `path` gets the
 * last. */
static int leave_requests(const char *folder, fst_request request,
                          yajl_val slos, char path[FST_PATH_SIZE],
                          fst_error *error) {
  size_t count = fst_json_length(slos);
  if (request.kind == FST_REQUEST_LABEL || !count || count == FST_INCIDENT_SLOS)
    return fst_request_leave(folder, &request, path, error);
  int status = 0;
  for (size_t i = 0; i < count && status >= 0; i++) {
    request.slo = fst_json_get_string(fst_json_at(slos, i), "name");
    request.host = fst_json_get_string(fst_json_at(slos, i), "host");
    usleep(2000); /* a request is named after its millisecond */
    status = fst_request_leave(folder, &request, path, error);
  }
  return status;
}

/* The request is what counts. Writing the journal too, where that is allowed,
 * shows the note at once, even if the daemon is not running. */
static int leave_note(const char *folder, yajl_val incident, fst_note_kind kind,
                      const char *text, fst_error *error) {
  fst_request request = {
      .kind = kind == FST_NOTE_LABEL ? FST_REQUEST_LABEL : FST_REQUEST_FALSE,
      .fleet = fst_json_get_string(incident, "fleet"),
      .incident = llround(fst_json_get_number(incident, "id")),
      .time = fst_json_get_time(incident, "trouble_from"),
      .until = fst_json_get_time(incident, "trouble_to"),
      .text = text};
  char path[FST_PATH_SIZE];
  int status = leave_requests(folder, request, fst_json_get(incident, "slos"),
                              path, error);
  if (status < 0)
    return status;
  fst_journal *journal = NULL;
  fst_error ignored;
  bool shown =
      fst_journal_open(folder, FST_JOURNAL_EDIT, &journal, &ignored) == 0 &&
      fst_journal_note(journal, request.incident, kind, text, &ignored) == 0;
  fst_journal_close(journal);
  bool running = fst_store_is_locked(folder);
  /* A second request in the same millisecond would replace the first. */
  for (int tries = 0; tries < (running ? 100 : 1) && access(path, F_OK) == 0;
       tries++)
    usleep(50000);
  static const char *const outcomes[][2] = {
      [FST_NOTE_LABEL] = {"has no label now", "is labelled"},
      [FST_NOTE_FALSE] = {"counts again",
                          "is marked as false, and no longer counts"}};
  printf("Incident %lld %s%s\n", (long long)request.incident,
         outcomes[kind][*text != '\0'],
         access(path, F_OK) < 0 || (shown && kind == FST_NOTE_LABEL) ? ""
         : running
             ? "; the daemon has not taken this up yet"
             : "; the daemon is not running, and takes this up when it starts");
  return 0;
}

static int check_flags(const cli_args *args, fst_error *error) {
  static const char *const notes[] = {"label", "false"};
  bool changes = cli_value(args, "true");
  for (size_t i = 0; i < FST_COUNT(notes); i++) {
    const char *text = cli_value(args, notes[i]);
    char clean[FST_LABEL_SIZE] = "";
    fst_text_append(clean, sizeof clean, "%s", text ? text : "");
    fst_text_clean(clean);
    if (text && strcmp(clean, text) != 0)
      return fst_fail(error, CLI_USAGE,
                      "--%s takes one line of UTF-8, of at most %d bytes",
                      notes[i], FST_LABEL_SIZE - 1);
    changes |= text != NULL;
  }
  if (cli_value(args, "false") && !*cli_value(args, "false"))
    return fst_fail(error, CLI_USAGE,
                    "--false needs a reason; --true takes one back");
  if (cli_value(args, "false") && cli_value(args, "true"))
    return fst_fail(error, CLI_USAGE, "give --false or --true, not both");
  if (changes + !!cli_value(args, "review") + !!cli_value(args, "json") > 1)
    return fst_fail(error, CLI_USAGE,
                    "give only one of --review, --json and a change");
  return 0;
}

static int act(const cli_args *args, yajl_val incident, fst_error *error) {
  const char *label = cli_value(args, "label");
  const char *reason = cli_value(args, "true") ? "" : cli_value(args, "false");
  int status = label ? leave_note(cli_data_dir(args), incident, FST_NOTE_LABEL,
                                  label, error)
                     : 0;
  if (reason && status == 0)
    status =
        leave_note(cli_data_dir(args), incident, FST_NOTE_FALSE, reason, error);
  if (cli_value(args, "review"))
    cli_print_incident_review(incident);
  else if (!label && !reason)
    cli_print_incident(incident);
  return status;
}

static int run_show(const cli_args *args, fst_error *error) {
  char *end;
  long long id = strtoll(cli_operand(args, 0), &end, 10);
  if (*end || id < 1 || id > FST_LAST_INCIDENT)
    return fst_fail(
        error, CLI_USAGE,
        "\"%s\" is not an incident's number; `fleetstate incidents` lists them",
        cli_operand(args, 0));
  if (check_flags(args, error) < 0)
    return CLI_USAGE;
  fst_json *json;
  yajl_val tree = NULL;
  int status = read_journal(args, NULL, id, &json, error);
  if (status >= 0 && cli_value(args, "json"))
    return cli_print_json(json, error);
  if (status >= 0 &&
      (status = fst_json_parse(fst_json_finish(json), &tree, error)) >= 0)
    status = act(args, tree, error);
  yajl_tree_free(tree);
  fst_json_free(json);
  return status;
}

const cli_command cli_incident = {
    .name = "incident",
    .operands = "ID",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Show one incident, name it, or mark it as false",
    .example = "incident 42 --label \"nightly backup overran\"",
    .flags = {cli_daemon_flags, show_flags},
    .run = run_show};

#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/putval.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* collectd writes each reply by itself, and stops reading while it cannot. A
 * burst of commands must therefore fit into the socket's buffer. */
enum { BURST_BYTES = 32768, PATIENCE_SECONDS = 120 };

static const cli_flag flags[] = {
    {"socket", "PATH", "collectd's unixsock; - prints the commands instead", 0},
    {"describe", NULL, "send nothing; print the step, span and counts", 0},
    {"json", NULL, "print the summary as JSON, with the metrics' names", 0},
    {"print-metric", "NAME", "print the metric that a column becomes", 0},
    {0}};

typedef struct {
  int socket;
  char burst[BURST_BYTES];
  size_t length;
} connection;

typedef struct {
  uint64_t commands;
  fst_time first, last;
  fst_names *hosts, *metrics;
} summary;

static int connect_to(const char *path, connection *daemon, fst_error *error) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address.sun_path)
    return fst_fail(error, -ENAMETOOLONG,
                    "--socket: a socket's path has at most %zu bytes",
                    sizeof address.sun_path - 1);
  memcpy(address.sun_path, path, strlen(path));
  daemon->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (daemon->socket < 0 ||
      connect(daemon->socket, (struct sockaddr *)&address, sizeof address) < 0)
    return fst_fail(error, -EIO,
                    "cannot connect to %s: %s; is collectd running with the "
                    "unixsock plugin?",
                    path, strerror(errno));
  struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
  setsockopt(daemon->socket, SOL_SOCKET, SO_RCVTIMEO, &patience,
             sizeof patience);
  setsockopt(daemon->socket, SOL_SOCKET, SO_SNDTIMEO, &patience,
             sizeof patience);
  return 0;
}

static int lost(ssize_t result, fst_error *error) {
  return fst_fail(error, -EIO, "lost collectd: %s",
                  result == 0       ? "it closed the socket"
                  : errno == EAGAIN ? "it does not answer"
                                    : strerror(errno));
}

/* Reads one reply for each command of the burst. */
static int check_replies(const connection *daemon, fst_error *error) {
  const char *command = daemon->burst;
  const char *end = command + daemon->length;
  char replies[BURST_BYTES];
  size_t held = 0;
  while (command < end) {
    ssize_t count = read(daemon->socket, replies + held, sizeof replies - held);
    if (count <= 0)
      return lost(count, error);
    held += count;
    char *reply = replies;
    char *newline;
    while (command < end &&
           (newline = memchr(reply, '\n', replies + held - reply))) {
      int length = (int)((char *)rawmemchr(command, '\n') - command);
      *newline = '\0';
      if (strncmp(reply, "0 ", 2) != 0) {
        fst_text_clean(reply);
        return fst_fail(error, -EPROTO, "collectd answered \"%s\" to %.*s",
                        reply, length, command);
      }
      command += length + 1;
      reply = newline + 1;
    }
    held -= reply - replies;
    memmove(replies, reply, held);
  }
  return 0;
}

static int send_burst(connection *daemon, fst_error *error) {
  for (size_t sent = 0; sent < daemon->length;) {
    ssize_t count = send(daemon->socket, daemon->burst + sent,
                         daemon->length - sent, MSG_NOSIGNAL);
    if (count <= 0)
      return lost(count, error);
    sent += count;
  }
  int status = check_replies(daemon, error);
  daemon->length = 0;
  return status;
}

static int send_command(connection *daemon, const cli_putval_command *command,
                        fst_error *error) {
  if (command->time == 0)
    return fst_fail(error, -EINVAL,
                    "collectd takes time 0 for now; skip it with --from 1");
  if (daemon->length + command->length > sizeof daemon->burst) {
    int status = send_burst(daemon, error);
    if (status < 0)
      return status;
  }
  memcpy(daemon->burst + daemon->length, command->line, command->length);
  daemon->length += command->length;
  return 0;
}

static int count_command(summary *fed, const cli_putval_command *command,
                         fst_error *error) {
  if (!fed->commands++)
    fed->first = command->time;
  fed->last = command->time;
  if (fst_names_add(fed->hosts, command->host) < 0 ||
      fst_names_add(fed->metrics, command->metric) < 0)
    return fst_fail_memory(error);
  return 0;
}

/* `path` is NULL if the commands are only to be counted. */
static int feed(cli_putval *putval, const char *path, summary *fed,
                fst_error *error) {
  bool prints = path && strcmp(path, "-") == 0;
  bool sends = path && !prints;
  connection daemon = {.socket = -1};
  int status = sends ? connect_to(path, &daemon, error) : 0;
  cli_putval_command command;
  while (status == 0 && !ferror(stdout) &&
         (status = cli_putval_next(putval, &command, error)) > 0) {
    status = count_command(fed, &command, error);
    if (prints)
      fputs(command.line, stdout);
    if (sends && status == 0)
      status = send_command(&daemon, &command, error);
  }
  if (sends && status == 0)
    status = send_burst(&daemon, error);
  if (daemon.socket >= 0)
    close(daemon.socket);
  return status;
}

static int print_json(const summary *fed, fst_time step, fst_error *error) {
  fst_json *json = fst_json_new(true);
  if (!json)
    return fst_fail_memory(error);
  fst_json_object(json, NULL);
  fst_json_number(json, "step", fst_seconds(step));
  fst_json_number(json, "first", fst_seconds(fed->first));
  fst_json_number(json, "last", fst_seconds(fed->last));
  fst_json_number(json, "hosts", fst_names_count(fed->hosts));
  fst_json_number(json, "values", fed->commands);
  fst_json_array(json, "metrics");
  for (size_t i = 0; i < fst_names_end(fed->metrics); i++)
    fst_json_string(json, NULL, fst_names_get(fed->metrics, i));
  fst_json_end_array(json);
  fst_json_end_object(json);
  return cli_print_json(json, error);
}

static int print_summary(const cli_args *args, const summary *fed,
                         fst_time step, fst_error *error) {
  if (cli_value(args, "json"))
    return print_json(fed, step, error);
  if (cli_value(args, "describe"))
    printf("step %s\nfirst %s\nlast %s\nhosts %zu\nmetrics %zu\nvalues %" PRIu64
           "\n",
           fst_epoch_text(step).text, fst_epoch_text(fed->first).text,
           fst_epoch_text(fed->last).text, fst_names_count(fed->hosts),
           fst_names_count(fed->metrics), fed->commands);
  else
    printf("Sent %" PRIu64 " values of %zu host%s, from %s to %s.\n",
           fed->commands, fst_names_count(fed->hosts),
           fst_names_count(fed->hosts) == 1 ? "" : "s",
           fst_time_text(fed->first).text, fst_time_text(fed->last).text);
  return 0;
}

static int print_metric(cli_input *input, const char *name, fst_error *error) {
  const fst_batch *batch;
  int status = fst_source_read(cli_input_source(input), &batch, error);
  if (status <= 0)
    return status < 0 ? status : cli_input_empty(input, error);
  int series = fst_names_find(batch->series, name);
  bool identifier = batch->types[FST_MAX(series, 0)].identifier;
  if (series >= 0 || (identifier && strchr(name, '/'))) {
    puts(cli_putval_metric(name, identifier).text);
    return 0;
  }
  return cli_input_lacks(input, name, batch->series, error);
}

static int feed_input(cli_input *input, const cli_args *args,
                      fst_error *error) {
  const char *path = cli_value(args, "socket");
  const fst_fleet_config *fleet = cli_input_fleet(input);
  cli_putval *putval = cli_putval_new(cli_input_source(input), fleet);
  summary fed = {.hosts = fst_names_new(), .metrics = fst_names_new()};
  int status = putval && fed.hosts && fed.metrics
                   ? feed(putval, path, &fed, error)
                   : fst_fail_memory(error);
  if (status == 0 && !fed.commands)
    status = cli_input_empty(input, error);
  if (status == 0 && (!path || strcmp(path, "-") != 0))
    status = print_summary(args, &fed, fleet->step, error);
  cli_putval_free(putval);
  fst_names_free(fed.hosts);
  fst_names_free(fed.metrics);
  return status;
}

static int run(const cli_args *args, fst_error *error) {
  const char *column = cli_value(args, "print-metric");
  if (!!column + !!cli_value(args, "socket") + !!cli_value(args, "describe") !=
      1)
    return fst_fail(error, CLI_USAGE,
                    "give one of --socket, --describe and --print-metric");
  cli_input *input;
  int status = cli_input_open(args, true, &input, error);
  if (status < 0)
    return status;
  status = column ? print_metric(input, column, error)
                  : feed_input(input, args, error);
  cli_input_free(input);
  return status;
}

const cli_command cli_feed = {
    .name = "feed",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Send recorded values to a running collectd",
    .details = "Values keep their own times and go in time order. A column "
               "NAME becomes the metric csv/gauge-NAME.",
    .example = "feed history.csv --socket /run/collectd-unixsock",
    .flags = {flags, cli_input_flags, cli_range_flags},
    .run = run};

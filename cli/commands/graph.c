/* fleetstate graph: pictures of what the daemon published into RRD files. */
#include "cli/common/daemon.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/graph/index.h"
#include "cli/graph/scene.h"
#include "core/base/array.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  DEFAULT_SECONDS = 7 * 86400,
  STALE_SECONDS = 900,
  /* 1981. librrd draws from 1980 on, and a first column may start early. */
  EARLIEST = 4018 * 86400
};

static const cli_flag flags[] = {
    {"output", "DIR", "the folder to write to", 'o'},
    {"from", "T",
     "an epoch, ISO 8601 or -2h (default: up to 7 days before the end)", 0},
    {"to", "T", "the end (default: the latest value)", 0},
    {"format", "F", "png (default) or svg", 0},
    {"width", "N", "of the plots, in pixels (default: 900)", 0},
    {"metric", "PATTERN", "only these metrics: a name or /regex/; may repeat",
     0},
    {"host", "PATTERN",
     "the hosts of an SLO with host scope (default: the worst five)", 0},
    {0}};

typedef struct {
  graph_scene scene;
  graph_name *hosts; /* fleet-NAME of each fleet */
  size_t count;
  cli_daemon daemon;
  char warning[128];
} graphing;

static int read_patterns(const cli_args *args, const char *flag,
                         fst_patterns *patterns, fst_error *error) {
  const char *text;
  for (size_t i = 0; (text = cli_value_at(args, flag, i)); i++)
    if (fst_patterns_add(patterns, text, error) < 0)
      return CLI_USAGE;
  return 0;
}

static int read_flags(const cli_args *args, graph_scene *scene,
                      fst_error *error) {
  scene->folder = cli_value(args, "output");
  if (!scene->folder || !*scene->folder || strcmp(scene->folder, "-") == 0)
    return fst_fail(error, CLI_USAGE, "name a folder for the graphs with -o");
  const char *format = cli_value(args, "format");
  if (format && strcasecmp(format, "svg") == 0)
    scene->extension = "svg";
  else if (format && strcasecmp(format, "png") != 0)
    return fst_fail(error, CLI_USAGE, "--format: \"%s\" is not png or svg",
                    format);
  int status =
      cli_count(args, "width", 600, GRAPH_MOST_PIXELS, &scene->width, error);
  if (status == 0)
    status = read_patterns(args, "metric", &scene->metrics, error);
  return status < 0 ? status
                    : read_patterns(args, "host", &scene->hosts, error);
}

/* Only names come from the daemon, so it may be absent unless it was named. */
static int read_status(const cli_args *args, graphing *task, fst_error *error) {
  fst_error fault;
  int status = cli_daemon_read(args, FST_STORED_STATUS, &task->daemon, &fault);
  if (status == 0 || !cli_value(args, "data-dir"))
    return 0;
  *error = fault;
  return status;
}

static int find_fleets(graphing *task, const char *wanted, fst_error *error) {
  graph_scene *scene = &task->scene;
  DIR *folder = opendir(scene->tree);
  if (!folder)
    return fst_file_refuse("read", scene->tree, -errno, error);
  closedir(folder);
  glob_t found = graph_find(scene, NULL, "fleetstate*/*.rrd");
  task->hosts = FST_ARRAY(graph_name, found.gl_pathc);
  graph_name previous = {""};
  char others[256] = "";
  for (size_t i = 0; task->hosts && i < found.gl_pathc; i++) {
    graph_name host = graph_path_part(found.gl_pathv[i], 2, "");
    if (strncmp(host.text, "fleet-", 6) != 0 ||
        strcmp(host.text, previous.text) == 0)
      continue;
    previous = host;
    if (!wanted || strcmp(host.text + 6, wanted) == 0)
      task->hosts[task->count++] = host;
    else
      fst_text_append(others, sizeof others, " %s", host.text + 6);
  }
  globfree(&found);
  if (!task->hosts)
    return fst_fail_memory(error);
  if (!task->count && *others)
    return fst_fail(error, -ENOENT, "%s has no fleet \"%s\", only:%s",
                    scene->tree, wanted, others);
  if (!task->count)
    return fst_fail(error, -ENOENT,
                    "%s has no fleet-NAME/fleetstate*/*.rrd; give the DataDir "
                    "of the rrdtool plugin of a collectd that runs fleetstate",
                    scene->tree);
  return 0;
}

/* Files of which one is written at each step, whatever else is filtered. */
static glob_t find_clocks(graph_scene *scene, const char *host) {
  glob_t files = graph_find(scene, host, "fleetstate/fleet_hosts.rrd");
  if (files.gl_pathc)
    return files;
  globfree(&files);
  return graph_find(scene, host, "fleetstate*/*.rrd");
}

static int64_t latest_value(graphing *task) {
  int64_t latest = 0;
  for (size_t f = 0; f < task->count; f++) {
    glob_t files = find_clocks(&task->scene, task->hosts[f].text);
    for (size_t i = 0; i < files.gl_pathc; i++) {
      graph_flush(&task->scene, files.gl_pathv[i]);
      int64_t end = graph_file_end(files.gl_pathv[i]);
      latest = FST_MAX(latest, end);
    }
    globfree(&files);
  }
  return latest;
}

static int64_t first_value(graphing *task, int64_t to) {
  graph_span span = graph_span_make(to - DEFAULT_SECONDS, to, 1);
  int64_t first = to;
  for (size_t f = 0; f < task->count; f++) {
    glob_t files = find_clocks(&task->scene, task->hosts[f].text);
    for (size_t i = 0; i < files.gl_pathc; i++) {
      graph_series series;
      fst_error reported_later;
      if (graph_series_read(&series, &span, files.gl_pathv[i], NULL,
                            &reported_later) == 0 &&
          series.first_time)
        first = FST_MIN(first, series.first_time);
    }
    globfree(&files);
  }
  return first < to ? first : span.from;
}

static int settle_span(const cli_args *args, graphing *task, int64_t latest,
                       fst_error *error) {
  fst_time from = -1;
  fst_time to = latest * FST_SECOND;
  int status = cli_time(args, "from", &from, error);
  if (status < 0 || (status = cli_time(args, "to", &to, error)) < 0)
    return status;
  bool open_end = !cli_value(args, "to");
  int64_t end = to / FST_SECOND;
  if (end <= EARLIEST)
    return fst_fail(error, -ERANGE, "librrd cannot draw times before 1981");
  int64_t start =
      from < 0 ? first_value(task, end) : FST_MAX(from / FST_SECOND, EARLIEST);
  if (start >= end && open_end)
    return fst_fail(error, -ENODATA, "the latest value is of %s, before --from",
                    graph_time_text(latest).text);
  if (start >= end)
    return fst_fail(error, CLI_USAGE, "--from must be before --to");
  task->scene.span = graph_span_make(start, end, task->scene.width);
  if (open_end && time(NULL) - latest > STALE_SECONDS)
    snprintf(task->warning, sizeof task->warning,
             "the graphs end with the latest value, which is %s old",
             graph_seconds_text(time(NULL) - latest).text);
  return 0;
}

static void draw_fleet(graphing *task, const char *host) {
  graph_scene *scene = &task->scene;
  scene->host = host;
  scene->fleet = host + strlen("fleet-");
  scene->status = graph_member(fst_json_get(task->daemon.tree, "fleets"),
                               "name", scene->fleet);
  graph_index_heading(scene->index, scene->fleet, "states and SLOs");
  graph_states(scene);
  graph_slos(scene);
  graph_index_heading(scene->index, scene->fleet, "metrics");
  graph_metrics(scene);
  graph_index_heading(scene->index, scene->fleet, "health");
  graph_health(scene);
}

static int draw_all(graphing *task, int64_t latest, fst_error *error) {
  graph_scene *scene = &task->scene;
  char *page;
  size_t size;
  if (!(scene->index = open_memstream(&page, &size)))
    return fst_fail_memory(error);
  graph_index_begin(scene->index, task->warning);
  for (size_t i = 0; i < task->count; i++)
    draw_fleet(task, task->hosts[i].text);
  int status = fclose(scene->index) ? fst_fail_memory(error) : scene->failure;
  if (status == 0 && !scene->pictures)
    status = fst_fail(
        error, -ENODATA,
        "there are no values from %s to %s; the last update was at %s",
        graph_time_text(scene->span.from).text,
        graph_time_text(scene->span.to).text, graph_time_text(latest).text);
  if (status == -ENODATA && latest > scene->span.from &&
      latest <= scene->span.to)
    fst_text_append(
        error->message, sizeof error->message,
        "; collectd may still hold them in its cache (see collectdctl flush)");
  char path[FST_PATH_SIZE] = "";
  fst_text_append(path, sizeof path, "%s/index.html", scene->folder);
  if (status == 0)
    status = fst_file_replace(path, page, size, FST_FILE_QUICK, error);
  free(page);
  if (status < 0)
    return status;
  puts(path);
  if (*task->warning)
    fst_log(&scene->logger, FST_LOG_WARNING, "%s", task->warning);
  if (scene->metrics.count && !scene->metric_matched)
    fst_log(&scene->logger, FST_LOG_WARNING,
            "--metric matches no published metric");
  if (scene->hosts.count && !scene->host_matched)
    fst_log(&scene->logger, FST_LOG_WARNING,
            "--host matches no host of an SLO with Scope \"host\"");
  if (scene->unreadable)
    return fst_fail(error, -EIO, "the graphs lack what could not be read");
  return 0;
}

static int graph(const cli_args *args, graphing *task, fst_error *error) {
  int status = read_flags(args, &task->scene, error);
  if (status < 0 || (status = read_status(args, task, error)) < 0 ||
      (status = find_fleets(task, cli_value(args, "fleet"), error)) < 0)
    return status;
  int64_t latest = latest_value(task);
  if (!latest)
    return fst_fail(error, -EIO,
                    "none of fleetstate's files in %s can be read as RRD",
                    task->scene.tree);
  status = settle_span(args, task, latest, error);
  return status < 0 ? status : draw_all(task, latest, error);
}

/* Out of the environment, or librrd would ask it for the canvas's columns. */
static int take_rrdcached(graph_scene *scene, fst_error *error) {
  const char *address = getenv("RRDCACHED_ADDRESS");
  if (address && *address && !(scene->rrdcached = strdup(address)))
    return fst_fail_memory(error);
  unsetenv("RRDCACHED_ADDRESS");
  return 0;
}

static int run(const cli_args *args, fst_error *error) {
  /* UTC, like the other commands and the times in notifications. */
  setenv("TZ", "UTC", 0);
  tzset();
  graphing task = {.scene = {.tree = cli_operand(args, 0),
                             .extension = "png",
                             .width = 900,
                             .error = error,
                             .logger = cli_logger()}};
  int status = take_rrdcached(&task.scene, error);
  if (status == 0)
    status = graph(args, &task, error);
  free(task.scene.rrdcached);
  fst_patterns_release(&task.scene.hosts);
  fst_patterns_release(&task.scene.metrics);
  cli_daemon_release(&task.daemon);
  free(task.hosts);
  return status;
}

const cli_command cli_graph = {
    .name = "graph",
    .operands = "RRD_TREE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Draw the states, SLOs, metrics and health from RRD files",
    .details = "RRD_TREE is the DataDir of collectd's rrdtool plugin. Prints "
               "the files that it wrote; the last, index.html, shows them all. "
               "Names of states come from --data-dir. The time axis is in UTC "
               "unless TZ is set.",
    .example = "graph /var/lib/collectd/rrd -o graphs --from -6h",
    .flags = {flags, cli_daemon_flags},
    .run = run};

/* Whether the answers can be trusted: hosts, dropped values and the models. */
#include "cli/graph/scene.h"

#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Okabe and Ito's, which no state has. A second round is dashed. */
static const char *const colours[] = {GRAPH_INK, "#0072b2", "#d55e00",
                                      "#009e73", "#cc79a7"};

/* A line for each file fleetstate-health/PREFIX*SUFFIX.rrd. */
typedef struct {
  const char *file, *title, *label, *unit;
  const char *prefix, *suffix;
  double factor;
  double least_top;
} chart;

static const chart charts[] = {
    {"drops", "Dropped values", "per minute", "", "derive-dropped_", "", 60, 1},
    {"age", "Age of the models", "hours", "h", "duration-", "_age", 1.0 / 3600,
     0},
    {"training", "Training time", "seconds", "s", "duration-", "_training", 1,
     0},
    {"accuracy", "Steps that the states' rules get right", "accuracy", "%",
     "percent-", "_accuracy", 1, 100},
    {"brier", "Error of the recent risks (0 is perfect)", "Brier score", "",
     "gauge-", "_brier", 1, 0}};

static bool read_line(graph_scene *scene, const chart *kind, const char *path,
                      graph_series *series) {
  bool any = graph_read(scene, series, NULL, "%s/fleetstate-health/%s",
                        scene->host, graph_path_part(path, 0, "").text);
  for (size_t i = 0; i < scene->span.count; i++)
    series->most.at[i] *= kind->factor;
  series->lowest *= kind->factor;
  series->highest *= kind->factor;
  series->last *= kind->factor;
  return any;
}

static graph_name line_name(const chart *kind, const char *path) {
  graph_name name = graph_path_part(path, 0, kind->prefix);
  name.text[strlen(name.text) - strlen(kind->suffix)] = '\0';
  if (strncmp(name.text, "slo_", 4) == 0)
    memcpy(name.text, (char[]){'S', 'L', 'O', ' '}, 4);
  return name;
}

static void draw_lines(graph_scene *scene, const chart *kind,
                       const glob_t *files) {
  graph_series series;
  double highest = NAN;
  bool *readable = FST_ARRAY(bool, files->gl_pathc);
  if (!readable)
    scene->failure = fst_fail_memory(scene->error);
  for (size_t i = 0; readable && i < files->gl_pathc; i++) {
    readable[i] = read_line(scene, kind, files->gl_pathv[i], &series);
    highest = fmax(highest, series.highest);
  }
  if (!isnan(highest)) {
    graph_canvas canvas;
    graph_begin(scene, &canvas,
                (graph_layout){.title = kind->title,
                               .height = 100,
                               .axis = graph_axis_around(
                                   0, fmax(highest, kind->least_top), 0),
                               .label = kind->label,
                               .unit = kind->unit});
    for (size_t i = 0; i < files->gl_pathc; i++) {
      if (!readable[i] || !read_line(scene, kind, files->gl_pathv[i], &series))
        continue;
      const char *colour = colours[i % FST_COUNT(colours)];
      graph_canvas_line(&canvas, &series.most, colour, i >= FST_COUNT(colours));
      graph_key_range(&canvas, colour, line_name(kind, files->gl_pathv[i]).text,
                      &series, kind->unit);
    }
    graph_finish(scene, &canvas, "health-%s", kind->file);
  }
  free(readable);
}

static void draw_hosts(graph_scene *scene) {
  graph_series reporting, silent;
  if (!graph_read(scene, &reporting, "reporting", "%s/fleetstate/fleet_hosts",
                  scene->host))
    return;
  graph_read(scene, &silent, "silent", "%s/fleetstate/fleet_hosts",
             scene->host);
  graph_values all;
  double highest = 4;
  for (size_t i = 0; i < scene->span.count; i++) {
    all.at[i] = reporting.least.at[i] + silent.most.at[i];
    highest = fmax(highest, all.at[i]);
  }
  graph_canvas canvas;
  graph_begin(scene, &canvas,
              (graph_layout){.title = "Hosts",
                             .height = 100,
                             .axis = {0, ceil(highest / 4), 4},
                             .label = "hosts"});
  graph_canvas_band(&canvas, NULL, &reporting.least, GRAPH_BLUE "55");
  graph_canvas_band(&canvas, &reporting.least, &all, GRAPH_INK);
  graph_key_range(&canvas, GRAPH_BLUE "55", "reporting", &reporting, "");
  graph_key_range(&canvas, GRAPH_INK, "silent", &silent, "");
  graph_finish(scene, &canvas, "health-hosts");
}

void graph_health(graph_scene *scene) {
  draw_hosts(scene);
  for (size_t i = 0; i < FST_COUNT(charts); i++) {
    char pattern[128];
    snprintf(pattern, sizeof pattern, "fleetstate-health/%s*%s.rrd",
             charts[i].prefix, charts[i].suffix);
    glob_t files = graph_find(scene, scene->host, pattern);
    draw_lines(scene, &charts[i], &files);
    globfree(&files);
  }
}

/* A picture for each metric: the fleet's mean, and how far the hosts differ. */
#include "cli/graph/scene.h"

#include "core/base/identifier.h"

#include <math.h>

#define DEVIATION_FILL GRAPH_BLUE "40"
#define FILE_NAME "%s/fleetstate/fleet_metric-%s"

static void draw(graph_scene *scene, const char *encoded, const char *metric) {
  graph_series mean, deviation, hosts;
  if (!graph_read(scene, &mean, "mean", FILE_NAME, scene->host, encoded))
    return;
  graph_read(scene, &deviation, "deviation", FILE_NAME, scene->host, encoded);
  graph_read(scene, &hosts, "hosts", FILE_NAME, scene->host, encoded);
  /* What is never negative gets no band below zero. */
  double floor = mean.lowest >= 0 ? 0 : -INFINITY;
  double lowest = fmin(mean.lowest, 0);
  double highest = mean.highest;
  graph_values low, high;
  for (size_t i = 0; i < scene->span.count; i++) {
    high.at[i] = mean.mean.at[i] + deviation.mean.at[i];
    low.at[i] = mean.mean.at[i] - deviation.mean.at[i];
    low.at[i] = low.at[i] < floor ? floor : low.at[i];
    lowest = fmin(lowest, low.at[i]);
    highest = fmax(highest, high.at[i]);
  }
  graph_canvas canvas;
  graph_begin(scene, &canvas,
              (graph_layout){.title = metric,
                             .height = 130,
                             .axis = graph_axis_around(lowest, highest, 0),
                             .label = "per host"});
  graph_canvas_band(&canvas, &low, &high, DEVIATION_FILL);
  graph_canvas_band(&canvas, &mean.least, &mean.most, GRAPH_RANGE_FILL);
  graph_canvas_line(&canvas, &mean.mean, GRAPH_INK, false);
  char name[64] = "mean of ";
  if (round(hosts.lowest) < round(hosts.highest))
    fst_text_append(name, sizeof name, "%.0f to %.0f hosts (latest %.0f)",
                    hosts.lowest, hosts.highest, hosts.last);
  else
    fst_text_append(name, sizeof name, "%.0f host%s", hosts.last,
                    hosts.last < 1.5 ? "" : "s");
  graph_key_range(&canvas, GRAPH_INK, name, &mean, "");
  graph_key_extremes(&canvas, &mean);
  if (deviation.highest > 0)
    graph_key_range(&canvas, DEVIATION_FILL, "± deviation between hosts",
                    &deviation, "");
  graph_finish(scene, &canvas, "metric-%s", encoded);
}

void graph_metrics(graph_scene *scene) {
  glob_t files =
      graph_find(scene, scene->host, "fleetstate/fleet_metric-*.rrd");
  for (size_t i = 0; i < files.gl_pathc; i++) {
    graph_name encoded = graph_path_part(files.gl_pathv[i], 0, "fleet_metric-");
    char metric[FST_IDENTIFIER_SIZE];
    fst_identifier_decode(encoded.text, metric);
    if (!fst_patterns_select(&scene->metrics, metric))
      continue;
    scene->metric_matched = true;
    draw(scene, encoded.text, metric);
  }
  globfree(&files);
}

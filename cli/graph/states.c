/* The state timeline. An average of state numbers means nothing, so each column
 * is divided among the states by the time that they had in it. */
#include "cli/graph/scene.h"

#include "cli/common/palette.h"
#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  unsigned number;
  graph_values seconds;
  double total;
  int64_t last_time; /* if the last value says that the fleet is in it */
} state_time;

typedef struct {
  state_time *states; /* those that occur, by number */
  size_t count, capacity;
  graph_values seconds;
  double total;
  int64_t last_time;
} timeline;

static int compare_states(const void *left, const void *right) {
  return FST_COMPARE(((const state_time *)left)->number,
                     ((const state_time *)right)->number);
}

static void add_state(graph_scene *scene, timeline *line, const char *digits) {
  graph_series series;
  if (!*digits || digits[strspn(digits, "0123456789")] ||
      !graph_read(scene, &series, "value", "%s/fleetstate-states/bool-state_%s",
                  scene->host, digits))
    return;
  line->last_time = FST_MAX(line->last_time, series.last_time);
  if (series.integral <= 0)
    return;
  if (FST_RESERVE(line->states, line->capacity, line->count + 1) < 0) {
    scene->failure = fst_fail_memory(scene->error);
    return;
  }
  state_time *state = &line->states[line->count++];
  state->number = strtoul(digits, NULL, 10);
  state->total = series.integral;
  state->last_time = series.last > 0.5 ? series.last_time : 0;
  line->total += state->total;
  for (size_t i = 0; i < scene->span.count; i++) {
    state->seconds.at[i] = fmax(series.mean.at[i], 0) * series.seconds.at[i];
    line->seconds.at[i] += state->seconds.at[i];
  }
}

/* "3 high cpu", or "state 3" if the daemon's model does not have it. */
static graph_name name_of(const graph_scene *scene, unsigned number) {
  graph_name name = {"0 like no known state"};
  if (number == 0)
    return name;
  yajl_val states =
      fst_json_get(fst_json_get(scene->status, "states"), "states");
  snprintf(name.text, sizeof name.text,
           fst_json_length(states) ? "%u (of an earlier model)" : "state %u",
           number);
  for (size_t i = 0; i < fst_json_length(states); i++)
    if (fst_json_get_number(fst_json_at(states, i), "id") == number)
      snprintf(name.text, sizeof name.text, "%u %s", number,
               fst_json_get_string(fst_json_at(states, i), "name"));
  return name;
}

static void draw(graph_scene *scene, const timeline *line) {
  char title[512] = "";
  fst_text_append(title, sizeof title, "States of fleet %s", scene->fleet);
  size_t widest = 0;
  for (size_t s = 0; s < line->count; s++)
    widest =
        FST_MAX(widest, strlen(name_of(scene, line->states[s].number).text));
  graph_canvas canvas;
  graph_begin(scene, &canvas,
              (graph_layout){.title = title,
                             .height = 90,
                             .axis = {0, 50, 2},
                             .label = "of the time",
                             .unit = "%",
                             .name_letters = widest});
  graph_values low = {{0}};
  for (size_t s = 0; s < line->count; s++) {
    const state_time *state = &line->states[s];
    graph_values high = low;
    /* Coarse rows can add up to more than the whole when a state is new. */
    for (size_t i = 0; i < scene->span.count; i++)
      high.at[i] +=
          100 * state->seconds.at[i] /
          fmax(line->seconds.at[i], graph_span_seconds(&scene->span, i));
    cli_colour colour = cli_state_colour(state->number);
    graph_canvas_band(&canvas, &low, &high, colour.text);
    graph_canvas_key(&canvas, colour.text, name_of(scene, state->number).text,
                     "%4s %7s%s",
                     graph_share_text(state->total / line->total).text,
                     graph_seconds_text(state->total).text,
                     state->last_time == line->last_time ? "  ◀ latest" : "");
    low = high;
  }
  double blank = (double)(scene->span.to - scene->span.from) - line->total;
  if (blank > 0.01 * line->total && blank > 2.0 * (double)scene->grain.coarsest)
    graph_canvas_key(&canvas, "#ffffff", "no model yet, or no data", "%12s",
                     graph_seconds_text(blank).text);
  graph_finish(scene, &canvas, "states");
}

void graph_states(graph_scene *scene) {
  glob_t files =
      graph_find(scene, scene->host, "fleetstate-states/bool-state_*.rrd");
  timeline line = {0};
  for (size_t i = 0; i < files.gl_pathc; i++)
    add_state(scene, &line,
              graph_path_part(files.gl_pathv[i], 0, "bool-state_").text);
  globfree(&files);
  if (line.count) {
    qsort(line.states, line.count, sizeof *line.states, compare_states);
    draw(scene, &line);
  }
  free(line.states);
}

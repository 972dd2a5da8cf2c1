/* One picture, drawn by librrd from columns that are already computed. All
 * pictures have the same left margin, so their time axes line up.
 *
 * Colours are "#rrggbb" or "#rrggbbaa". Text may be anything. The first failure
 * sticks, and graph_canvas_write reports it. */
#pragma once

#include "cli/graph/series.h"

/* From `low`, a grid line every `step`. */
typedef struct {
  double low, step;
  unsigned steps;
} graph_axis;

/* Round numbers around a range, in `steps` steps; with 0, in four or five. */
graph_axis graph_axis_around(double low, double high, unsigned steps);

static inline double graph_axis_top(graph_axis axis) {
  return axis.low + axis.step * axis.steps;
}

typedef struct {
  const graph_span *span;
  size_t width, height; /* of the plot, in pixels */
  const char *title;
  graph_axis axis;
  const char *label, *unit; /* beside the axis, and after its numbers */
  double headroom;          /* above the axis, as a part of its length */
  size_t name_letters;      /* the widest name in the legend, if over 40 */
  /* A second axis, with as many steps, if it has a label. */
  graph_axis right;
  const char *right_label, *right_unit;
} graph_layout;

typedef struct {
  graph_layout layout;
  char words[4096]; /* the title and the legend, as text */
  double scale;
  char **arguments;
  size_t argument_count, argument_capacity;
  graph_values *plots;
  size_t plot_count, plot_capacity;
  bool failed;
} graph_canvas;

void graph_canvas_begin(graph_canvas *canvas, const graph_layout *layout);
void graph_canvas_release(graph_canvas *canvas);

/* Values of the right axis, as heights on the left one. */
graph_values graph_canvas_on_right(const graph_canvas *canvas,
                                   const graph_values *values);

/* The values, cut at the top of the axis. */
graph_values graph_canvas_within(const graph_canvas *canvas,
                                 const graph_values *values);

/* Later ones cover earlier ones. A NULL bound is the plot's edge. */
void graph_canvas_band(graph_canvas *canvas, const graph_values *low,
                       const graph_values *high, const char *colour);

/* What exceeds the axis runs along its top. */
void graph_canvas_line(graph_canvas *canvas, const graph_values *values,
                       const char *colour, bool dashed);

/* A row of the legend: a colour, or NULL; what it is; and its figures. */
void graph_canvas_key(graph_canvas *canvas, const char *colour,
                      const char *name, const char *format, ...) FST_PRINTF(4);

/* As SVG if the path ends in ".svg", else as PNG. */
int graph_canvas_write(graph_canvas *canvas, const char *path,
                       fst_error *error);

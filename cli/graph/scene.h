/* What the pictures of one fleet are drawn from, and where they go. */
#pragma once

#include "cli/graph/canvas.h"
#include "core/base/duration.h"
#include "core/base/file.h"
#include "core/base/log.h"
#include "core/base/pattern.h"
#include "core/codec/json.h"

#include <glob.h>
#include <stdio.h>

#define GRAPH_INK "#222222"
#define GRAPH_BLUE "#0066bb"
#define GRAPH_RANGE_FILL "#00000038"

typedef struct {
  const char *tree, *folder;
  const char *extension; /* "png" or "svg" */
  size_t width;
  graph_span span;
  fst_patterns hosts, metrics;
  bool host_matched, metric_matched;
  const char *host;  /* fleet-NAME */
  const char *fleet; /* NAME */
  yajl_val status;   /* the fleet in status.json, or NULL */
  FILE *index;       /* the page that shows all pictures */
  size_t pictures, unreadable;
  char *rrdcached; /* its address, or NULL */
  bool unflushed;
  graph_grain grain; /* the coarsest of the picture being drawn */
  int failure;       /* the first failure to write; nothing is drawn after it */
  fst_error *error;
  fst_logger logger;
} graph_scene;

/* The paths that match TREE/`host`/`pattern`, sorted. Only `pattern` has
 * wildcards; a NULL `host` is any. The caller calls globfree. */
glob_t graph_find(graph_scene *scene, const char *host, const char *pattern);

/* A file's or folder's name. */
typedef struct {
  char text[256];
} graph_name;

/* Part `depth` of a path, counted from its end, without `prefix` and ".rrd". */
graph_name graph_path_part(const char *path, unsigned depth,
                           const char *prefix);

/* Asks rrdcached to write the file out. */
void graph_flush(graph_scene *scene, const char *path);

/* Reads a source of the file TREE/`format`.rrd. Returns whether anything is
 * known. A missing file is no fault; a damaged one is reported and counted. */
bool graph_read(graph_scene *scene, graph_series *series, const char *source,
                const char *format, ...) FST_PRINTF(4);

/* Fills in the layout's span and width. */
void graph_begin(graph_scene *scene, graph_canvas *canvas, graph_layout layout);

/* Writes the picture as FOLDER/FLEET/`format`.EXTENSION, and lists it. */
void graph_finish(graph_scene *scene, graph_canvas *canvas, const char *format,
                  ...) FST_PRINTF(3);

/* A row of the legend with the series' latest value and its range. */
void graph_key_range(graph_canvas *canvas, const char *colour, const char *name,
                     const graph_series *series, const char *unit);

/* A row for the band from `least` to `most`, if that has any width. */
void graph_key_extremes(graph_canvas *canvas, const graph_series *series);

/* The element of a JSON array whose `key` is `name`, or NULL. */
yajl_val graph_member(yajl_val array, const char *key, const char *name);

/* In the zone of the time axis. */
fst_word graph_time_text(int64_t time);
fst_word graph_clock_text(int64_t time); /* "Sun 02:15" */

/* "3h20m" */
fst_word graph_seconds_text(double seconds);

/* "38%", or "<1%" for what would round to nothing. */
fst_word graph_share_text(double share);

/* The pictures of the scene's fleet. */
void graph_states(graph_scene *scene);
void graph_slos(graph_scene *scene);
void graph_metrics(graph_scene *scene);
void graph_health(graph_scene *scene);

#include "cli/graph/scene.h"

#include "cli/graph/index.h"
#include "core/base/array.h"

#include <math.h>
#include <rrd.h>
#include <rrd_client.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void append_literal(char *pattern, size_t size, const char *text) {
  for (; *text; text++) {
    size_t length = strlen(pattern);
    snprintf(pattern + length, size - length, "%s%c",
             strchr("\\*?[", *text) ? "\\" : "", *text);
  }
}

glob_t graph_find(graph_scene *scene, const char *host, const char *pattern) {
  char whole[2 * FST_PATH_SIZE] = "";
  append_literal(whole, sizeof whole, scene->tree);
  fst_text_append(whole, sizeof whole, host ? "/" : "/*");
  append_literal(whole, sizeof whole, host ? host : "");
  fst_text_append(whole, sizeof whole, "/%s", pattern);
  glob_t found = {0};
  if (glob(whole, 0, NULL, &found) == GLOB_NOSPACE)
    scene->failure = fst_fail_memory(scene->error);
  return found;
}

graph_name graph_path_part(const char *path, unsigned depth,
                           const char *prefix) {
  const char *end = path + strlen(path);
  const char *start = strrchr(path, '/');
  if (depth == 0 && strcmp(end - strlen(".rrd"), ".rrd") == 0)
    end -= strlen(".rrd");
  for (; depth; depth--) {
    end = start;
    start = memrchr(path, '/', end - path);
  }
  start += 1 + strlen(prefix);
  graph_name name;
  snprintf(name.text, sizeof name.text, "%.*s", (int)(end - start), start);
  return name;
}

/* Over the network, a name must be relative to the daemon's folder. */
void graph_flush(graph_scene *scene, const char *path) {
  rrd_clear_error();
  if (!scene->rrdcached || scene->unflushed)
    return;
  if (rrdc_connect(scene->rrdcached) == 0 &&
      (rrdc_flush(path) == 0 ||
       rrdc_flush(path + strlen(scene->tree) + 1) == 0))
    return;
  scene->unflushed = true;
  fst_log(&scene->logger, FST_LOG_WARNING,
          "rrdcached did not flush, so the latest values may be missing: %s",
          rrd_get_error());
}

bool graph_read(graph_scene *scene, graph_series *series, const char *source,
                const char *format, ...) {
  char name[FST_PATH_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(name, sizeof name, format, arguments);
  va_end(arguments);
  char path[FST_PATH_SIZE] = "";
  fst_text_append(path, sizeof path, "%s/%s.rrd", scene->tree, name);
  graph_series_clear(series, &scene->span);
  if (scene->failure || (access(path, F_OK) != 0 && errno == ENOENT))
    return false;
  graph_flush(scene, path);
  fst_error error;
  if (graph_series_read(series, &scene->span, path, source, &error) < 0) {
    fst_log(&scene->logger, FST_LOG_WARNING, "cannot read %s: %s", path,
            error.message);
    scene->unreadable++;
    graph_series_clear(series, &scene->span);
  }
  if (series->grain.coarsest > scene->grain.coarsest)
    scene->grain = series->grain;
  return series->known_seconds > 0;
}

fst_word graph_time_text(int64_t time) {
  fst_word word = {""};
  struct tm parts;
  if (localtime_r(&(time_t){time}, &parts))
    strftime(word.text, sizeof word.text, "%a %Y-%m-%d %H:%M %Z", &parts);
  return word;
}

fst_word graph_clock_text(int64_t time) {
  fst_word word = graph_time_text(time);
  fst_word clock;
  snprintf(clock.text, sizeof clock.text, "%.4s%.5s", word.text,
           word.text + strlen("Sun 2026-03-01 "));
  return clock;
}

fst_word graph_seconds_text(double seconds) {
  return fst_duration_text(llround(seconds) * FST_SECOND);
}

fst_word graph_share_text(double share) {
  fst_word word = {"<1%"};
  if (share == 0 || share >= 0.005)
    snprintf(word.text, sizeof word.text, "%.0f%%", 100 * share);
  return word;
}

yajl_val graph_member(yajl_val array, const char *key, const char *name) {
  for (size_t i = 0; i < fst_json_length(array); i++)
    if (strcmp(fst_json_get_string(fst_json_at(array, i), key), name) == 0)
      return fst_json_at(array, i);
  return NULL;
}

void graph_key_range(graph_canvas *canvas, const char *colour, const char *name,
                     const graph_series *series, const char *unit) {
  const graph_span *span = canvas->layout.span;
  fst_word last = fst_number_text(series->last);
  if (isnan(series->last))
    graph_canvas_key(canvas, colour, name, "not known");
  else if (series->last_time < span->to - 3 * series->grain.finest)
    graph_canvas_key(canvas, colour, name, "%s%s on %s, from %s to %s%s",
                     last.text, unit, graph_clock_text(series->last_time).text,
                     fst_number_text(series->lowest).text,
                     fst_number_text(series->highest).text, unit);
  else if (series->lowest == series->highest)
    graph_canvas_key(canvas, colour, name, "%s%s throughout", last.text, unit);
  else
    graph_canvas_key(canvas, colour, name, "latest %s%s, from %s to %s%s",
                     last.text, unit, fst_number_text(series->lowest).text,
                     fst_number_text(series->highest).text, unit);
}

void graph_key_extremes(graph_canvas *canvas, const graph_series *series) {
  double thin = canvas->layout.axis.step / 10;
  for (size_t i = 0; i < canvas->layout.span->count; i++)
    if (series->most.at[i] - series->least.at[i] > thin) {
      graph_canvas_key(canvas, GRAPH_RANGE_FILL, "its extremes within a step",
                       " ");
      return;
    }
}

void graph_begin(graph_scene *scene, graph_canvas *canvas,
                 graph_layout layout) {
  layout.span = &scene->span;
  layout.width = scene->width;
  graph_canvas_begin(canvas, &layout);
}

static void key_time(const graph_scene *scene, graph_canvas *canvas) {
  const graph_grain *grain = &scene->grain;
  graph_canvas_key(canvas, NULL, NULL, "%s to %s, in steps of %s",
                   graph_time_text(scene->span.from).text,
                   graph_time_text(scene->span.to).text,
                   graph_seconds_text(grain->finest).text);
  if (grain->coarse_until)
    graph_canvas_key(canvas, NULL, NULL,
                     "Before %s, RRD has only coarser steps, of up to %s",
                     graph_time_text(grain->coarse_until).text,
                     graph_seconds_text(grain->coarsest).text);
}

void graph_finish(graph_scene *scene, graph_canvas *canvas, const char *format,
                  ...) {
  key_time(scene, canvas);
  scene->grain = (graph_grain){0};
  char name[FST_PATH_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(name, sizeof name, format, arguments);
  va_end(arguments);
  char path[FST_PATH_SIZE] = "";
  fst_text_append(path, sizeof path, "%s/%s", scene->folder, scene->host);
  if (!scene->failure)
    scene->failure = fst_file_make_folder(path, scene->error);
  fst_text_append(path, sizeof path, "/%s.%s", name, scene->extension);
  if (!scene->failure)
    scene->failure = graph_canvas_write(canvas, path, scene->error);
  graph_canvas_release(canvas);
  if (scene->failure)
    return;
  scene->pictures++;
  puts(path);
  graph_index_picture(scene->index, path + strlen(scene->folder) + 1,
                      canvas->words);
}

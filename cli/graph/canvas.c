#include "cli/graph/canvas.h"

#include "core/base/array.h"
#include "core/base/duration.h"
#include "core/base/file.h"

#include <math.h>
#include <rrd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Text is cut to what librrd's legend holds and what the picture shows. */
enum {
  MOST_MARKUP = 170,
  PIXELS_PER_LETTER = 8,
  NAME_LETTERS = 40,
  FIGURE_LETTERS = 40
};

typedef struct {
  char text[MOST_MARKUP + 16];
} markup;

/* librrd(3) documents this and the library exports it, but rrd.h omits it. */
int rrd_fetch_cb_register(int (*fetch)(const char *name, unsigned function,
                                       time_t *start, time_t *end,
                                       unsigned long *step,
                                       unsigned long *width, char ***sources,
                                       rrd_value_t **values));

/* That callback takes no context. */
static const graph_canvas *being_drawn;

graph_axis graph_axis_around(double low, double high, unsigned steps) {
  static const double round_steps[] = {1, 2, 2.5, 5};
  if (!isfinite(high - low))
    low = high = 0;
  /* Less than this would need more digits than a label has. */
  double least = 0.01 * fmax(fabs(low), fabs(high));
  double range = fmax(high - low, least > 1e-100 ? least : 1);
  double decade = pow(10, floor(log10(range / 5)));
  for (size_t i = 0;; i++) {
    size_t power = i / FST_COUNT(round_steps);
    double step =
        round_steps[i % FST_COUNT(round_steps)] * decade * pow(10, power);
    double bottom = floor(low / step) * step;
    double needed = ceil((low + range - bottom) / step - 1e-9);
    if (needed <= (steps ? steps : 5))
      return (graph_axis){bottom, step, steps ? steps : fmax(needed, 4)};
  }
}

/* Pango's character references also hide what librrd would take for syntax. */
static markup marked_up(const char *text, size_t most_letters,
                        size_t least_letters) {
  char clean[4 * MOST_MARKUP] = "";
  fst_text_append(clean, sizeof clean, "%s", text);
  fst_text_clean(clean);
  markup out = {""};
  size_t length = 0;
  size_t letters = 0;
  for (const char *at = clean; *at; at++) {
    bool starts_letter = (*at & 0xc0) != 0x80;
    if (starts_letter && (letters++ == most_letters || length >= MOST_MARKUP)) {
      length += sprintf(out.text + length, "…");
      break;
    }
    if (strchr("\\:=&<>%", *at))
      length += sprintf(out.text + length, "&#%d;", *at);
    else
      out.text[length++] = *at;
  }
  for (; letters < least_letters && length < MOST_MARKUP; letters++)
    out.text[length++] = ' ';
  return out;
}

static void add(graph_canvas *canvas, const char *format, ...) FST_PRINTF(2);

static void add(graph_canvas *canvas, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text;
  if (FST_RESERVE(canvas->arguments, canvas->argument_capacity,
                  canvas->argument_count + 2) < 0 ||
      vasprintf(&text, format, arguments) < 0)
    canvas->failed = true;
  else
    canvas->arguments[canvas->argument_count++] = text;
  va_end(arguments);
}

/* librrd's own choice has weeks by number, and hours without their day. */
static const char *time_grid(const graph_layout *layout) {
  static const struct {
    int64_t seconds;
    const char *grid;
  } grids[] = {{10, "SECOND:10:SECOND:10:SECOND:10:0:%H:%M:%S"},
               {60, "MINUTE:1:MINUTE:1:MINUTE:1:0:%H:%M"},
               {120, "MINUTE:1:MINUTE:2:MINUTE:2:0:%H:%M"},
               {300, "MINUTE:1:MINUTE:5:MINUTE:5:0:%H:%M"},
               {900, "MINUTE:5:MINUTE:15:MINUTE:15:0:%H:%M"},
               {1800, "MINUTE:10:MINUTE:30:MINUTE:30:0:%H:%M"},
               {3600, "MINUTE:30:HOUR:1:HOUR:1:0:%H:%M"},
               {10800, "HOUR:1:HOUR:3:HOUR:3:0:%a %H:%M"},
               {21600, "HOUR:3:DAY:1:HOUR:6:0:%a %H:%M"},
               {43200, "HOUR:6:DAY:1:HOUR:12:0:%a %H:%M"},
               {86400, "HOUR:12:DAY:1:DAY:1:86400:%a %d"},
               {259200, "DAY:1:WEEK:1:DAY:3:0:%b %d"},
               {604800, "WEEK:1:WEEK:1:WEEK:1:0:%b %d"},
               {2678400, "MONTH:1:MONTH:1:MONTH:1:2592000:%b %Y"},
               {7948800, "MONTH:1:YEAR:1:MONTH:3:0:%b %Y"},
               {31622400, "YEAR:1:YEAR:1:YEAR:1:31536000:%Y"},
               {INT64_MAX, "YEAR:10:YEAR:10:YEAR:10:0:%Y"}};
  enum { LABEL_PIXELS = 70 };
  int64_t least = (layout->span->to - layout->span->from) * LABEL_PIXELS /
                  (int64_t)layout->width;
  size_t i = 0;
  while (grids[i].seconds < least)
    i++;
  return grids[i].grid;
}

typedef struct {
  double scale;
  const char *prefix;
} magnitude;

static magnitude magnitude_of(graph_axis axis) {
  static const magnitude all[] = {{1e-9, "n"}, {1e-6, "µ"}, {1, ""},
                                  {1e3, "k"},  {1e6, "M"},  {1e9, "G"},
                                  {1e12, "T"}, {1e15, "P"}};
  double size = fmax(fabs(axis.low), fabs(graph_axis_top(axis)));
  size_t i = FST_COUNT(all) - 1;
  while (i && size < (all[i].scale == 1 ? 1e-3 : 2 * all[i].scale))
    i--;
  return all[i];
}

static const char *unit_in_format(const char *unit) {
  if (!unit)
    return "";
  return strcmp(unit, "%") == 0 ? "%%" : unit;
}

static void add_axes(graph_canvas *canvas) {
  const graph_layout *layout = &canvas->layout;
  magnitude left = magnitude_of(layout->axis);
  canvas->scale = left.scale;
  double low = layout->axis.low / left.scale;
  double step = layout->axis.step / left.scale;
  add(canvas, "--lower-limit=%.17g", low);
  add(canvas, "--upper-limit=%.17g",
      low + step * layout->axis.steps * (1 + layout->headroom));
  add(canvas, "--y-grid=%.17g:1", step);
  add(canvas, "--left-axis-format=%%.5lg%s%s", left.prefix,
      unit_in_format(layout->unit));
  add(canvas, "--vertical-label=%s", marked_up(layout->label, 40, 0).text);
  add(canvas, "--x-grid=%s", time_grid(layout));
  if (!layout->right_label) {
    add(canvas, "--right-axis=1:0");
    add(canvas, "--right-axis-format=%%.5lg%s%s", left.prefix,
        unit_in_format(layout->unit));
    add(canvas, "--right-axis-label= ");
    return;
  }
  magnitude right = magnitude_of(layout->right);
  double slope = layout->right.step / right.scale / step;
  add(canvas, "--right-axis=%.17g:%.17g", slope,
      layout->right.low / right.scale - slope * low);
  add(canvas, "--right-axis-format=%%.%dlf%s%s",
      fmod(layout->right.step / right.scale, 1) ? 2 : 0, right.prefix,
      unit_in_format(layout->right_unit));
  add(canvas, "--right-axis-label=%s",
      marked_up(layout->right_label, 40, 0).text);
}

void graph_canvas_begin(graph_canvas *canvas, const graph_layout *layout) {
  static const char *const fixed[] = {"graph",
                                      "-",
                                      "--rigid",
                                      "--pango-markup",
                                      "--disable-rrdtool-tag",
                                      "--border=0",
                                      "--units-exponent=0",
                                      "--units-length=7",
                                      "--grid-dash=1:0",
                                      "--color=BACK#ffffff",
                                      "--color=GRID#00000012",
                                      "--color=MGRID#00000024",
                                      "--color=AXIS#666666",
                                      "--color=ARROW#ffffff00",
                                      "--color=FRAME#666666",
                                      "--color=FONT#222222",
                                      "--font=TITLE:12:DejaVu Sans Bold",
                                      "--font=AXIS:8.5:DejaVu Sans",
                                      "--font=UNIT:9:DejaVu Sans",
                                      "--font=LEGEND:9:DejaVu Sans Mono"};
  *canvas = (graph_canvas){.layout = *layout};
  fst_text_append(canvas->words, sizeof canvas->words, "%s", layout->title);
  for (size_t i = 0; i < FST_COUNT(fixed); i++)
    add(canvas, "%s", fixed[i]);
  add(canvas, "--start=%lld", (long long)layout->span->start);
  add(canvas, "--end=%lld", (long long)layout->span->to);
  add(canvas, "--width=%zu", layout->width);
  add(canvas, "--height=%zu", layout->height);
  add(canvas, "--title=%s",
      marked_up(layout->title, layout->width / 10, 0).text);
  add_axes(canvas);
}

graph_values graph_canvas_on_right(const graph_canvas *canvas,
                                   const graph_values *values) {
  const graph_layout *layout = &canvas->layout;
  graph_values heights = {{0}};
  for (size_t i = 0; i < layout->span->count; i++)
    heights.at[i] = layout->axis.low + (values->at[i] - layout->right.low) /
                                           layout->right.step *
                                           layout->axis.step;
  return heights;
}

graph_values graph_canvas_within(const graph_canvas *canvas,
                                 const graph_values *values) {
  double top = graph_axis_top(canvas->layout.axis);
  graph_values kept = {{0}};
  for (size_t i = 0; i < canvas->layout.span->count; i++)
    kept.at[i] = values->at[i] > top ? top : values->at[i];
  return kept;
}

/* Returns the number of the variable that holds the values, kept within the
 * plot. Without values, it runs along the `edge`: -INFINITY or INFINITY. */
static size_t define(graph_canvas *canvas, const graph_values *values,
                     double edge) {
  size_t number = canvas->plot_count;
  if (FST_RESERVE(canvas->plots, canvas->plot_capacity, number + 1) < 0) {
    canvas->failed = true;
    return 0;
  }
  const graph_layout *layout = &canvas->layout;
  double low = layout->axis.low;
  double high =
      low + (graph_axis_top(layout->axis) - low) * (1 + layout->headroom);
  for (size_t i = 0; i < layout->span->count; i++) {
    double value = values ? values->at[i] : edge;
    canvas->plots[number].at[i] =
        isnan(value) ? NAN : fmin(fmax(value, low), high) / canvas->scale;
  }
  add(canvas, "DEF:v%zu=cb//%zu:value:AVERAGE", number, number);
  return canvas->plot_count++;
}

void graph_canvas_band(graph_canvas *canvas, const graph_values *low,
                       const graph_values *high, const char *colour) {
  size_t base = define(canvas, low, -INFINITY);
  size_t top = define(canvas, high, INFINITY);
  /* Not by a CDEF, which needs columns that are aligned to the epoch. */
  for (size_t i = 0; !canvas->failed && i < canvas->layout.span->count; i++)
    canvas->plots[top].at[i] -= canvas->plots[base].at[i];
  add(canvas, "LINE0:v%zu", base);
  add(canvas, "AREA:v%zu%s::STACK", top, colour);
}

void graph_canvas_line(graph_canvas *canvas, const graph_values *values,
                       const char *colour, bool dashed) {
  graph_values kept = graph_canvas_within(canvas, values);
  add(canvas, "LINE1.3:v%zu%s%s", define(canvas, &kept, NAN), colour,
      dashed ? "::dashes=6,4" : "");
  /* A value between two gaps would be a line too short to see. */
  size_t count = canvas->layout.span->count;
  graph_values lone = {{0}};
  bool any = false;
  for (size_t i = 0; i < count; i++) {
    bool is_lone = !isnan(kept.at[i]) && (i < 2 || isnan(kept.at[i - 2])) &&
                   (i + 2 >= count || isnan(kept.at[i + 2]));
    lone.at[i] = is_lone ? kept.at[i] : NAN;
    any |= is_lone;
  }
  if (any)
    add(canvas, "LINE3.5:v%zu%s", define(canvas, &lone, NAN), colour);
}

void graph_canvas_key(graph_canvas *canvas, const char *colour,
                      const char *name, const char *format, ...) {
  char figures[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(figures, sizeof figures, format, arguments);
  va_end(arguments);
  fst_text_append(canvas->words, sizeof canvas->words, "; %s %s",
                  colour ? name : "", figures);
  size_t room = canvas->layout.width / PIXELS_PER_LETTER + 8;
  if (colour) {
    size_t letters = canvas->layout.name_letters;
    letters = FST_MIN(FST_MAX(letters, NAME_LETTERS), room - FIGURE_LETTERS);
    graph_values nothing;
    for (size_t i = 0; i < FST_COUNT(nothing.at); i++)
      nothing.at[i] = NAN;
    add(canvas, "AREA:v%zu%s: %s", define(canvas, &nothing, NAN), colour,
        marked_up(name, letters, letters + 1).text);
    room -= letters;
  }
  add(canvas, "COMMENT: %s\\l", marked_up(figures, room, 0).text);
}

static int fetch_plot(const char *name, unsigned function, time_t *start,
                      time_t *end, unsigned long *step, unsigned long *width,
                      char ***sources, rrd_value_t **values) {
  (void)function;
  const graph_span *span = being_drawn->layout.span;
  size_t number = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
  /* One more at the end, which librrd may look at. */
  double *copy = FST_ARRAY(double, span->count + 1);
  char **names = FST_ARRAY(char *, 1);
  if (!copy || !names || !(names[0] = strdup("value"))) {
    free(copy);
    free((void *)names);
    rrd_set_error((char[]){"out of memory"});
    return -1;
  }
  memcpy(copy, being_drawn->plots[number].at, span->count * sizeof *copy);
  copy[span->count] = NAN;
  *start = span->start;
  *end = span->start + (int64_t)(span->count + 1) * span->column;
  *step = span->column;
  *width = 1;
  *sources = names;
  *values = copy;
  return 0;
}

static int draw(graph_canvas *canvas, const char *path, fst_error *error) {
  being_drawn = canvas;
  rrd_fetch_cb_register(fetch_plot);
  rrd_clear_error();
  rrd_info_t *all = rrd_graph_v((int)canvas->argument_count, canvas->arguments);
  being_drawn = NULL;
  const rrd_info_t *image = all;
  while (image && image->type != RD_I_BLO)
    image = image->next;
  int status =
      image ? fst_file_replace(path, image->value.u_blo.ptr,
                               image->value.u_blo.size, FST_FILE_QUICK, error)
            : fst_fail(error, -EIO, "librrd cannot draw %s: %s", path,
                       rrd_get_error());
  rrd_info_free(all);
  return status;
}

int graph_canvas_write(graph_canvas *canvas, const char *path,
                       fst_error *error) {
  const char *dot = strrchr(path, '.');
  add(canvas, "--imgformat=%s",
      dot && strcmp(dot, ".svg") == 0 ? "SVG" : "PNG");
  return canvas->failed ? fst_fail_memory(error) : draw(canvas, path, error);
}

void graph_canvas_release(graph_canvas *canvas) {
  for (size_t i = 0; i < canvas->argument_count; i++)
    free(canvas->arguments[i]);
  free((void *)canvas->arguments);
  free(canvas->plots);
}

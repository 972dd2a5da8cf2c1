/* An SLO's pictures: risk and alarms over its metric, and its budget. */
#include "cli/graph/scene.h"

#include "cli/common/daemon.h"
#include "cli/common/palette.h"
#include "core/alert/alarm.h"
#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RISK_COLOUR "#4499e0"
#define BUDGET_FILL GRAPH_BLUE "55"
#define LEARNING_COLOUR "#dddddd"
#define FORECAST_FILL "#8855cc40"
#define STRIP 0.05 /* of the axis */

enum { HOSTS_SHOWN = 5 };

/* An SLO as judged for the fleet, or for one host. */
typedef struct {
  const char *slo, *host;
  yajl_val status; /* of the SLO */
  yajl_val
      present; /* of this subject, if the daemon's last step ends the graph */
  char title[512]; /* "checkout" or "checkout on web1" */
  char file[512];
} subject;

typedef struct {
  graph_series value, limit, risk, warning, violated, ready;
  graph_series worst_low, worst_high;
} outcome;

static bool read_value(graph_scene *scene, const subject *about,
                       const char *name, graph_series *series) {
  return graph_read(scene, series, NULL, "%s/fleetstate-slo_%s/%s", about->host,
                    about->slo, name);
}

static subject subject_of(const graph_scene *scene, const char *slo,
                          const char *host) {
  subject about = {.slo = slo, .host = host ? host : scene->host};
  about.status = graph_member(fst_json_get(scene->status, "slos"), "name", slo);
  double lag =
      fst_json_get_number(scene->status, "time") - (double)scene->span.to;
  if (fabs(lag) <= fst_json_get_number(scene->status, "step"))
    about.present =
        host ? graph_member(fst_json_get(about.status, "hosts"), "host", host)
             : about.status;
  fst_text_append(about.title, sizeof about.title, "%s%s%s", slo,
                  host ? " on " : "", host ? host : "");
  fst_text_append(about.file, sizeof about.file, "%s%s%s", slo, host ? "@" : "",
                  host ? host : "");
  return about;
}

/* A spike must not flatten the limit against the floor: it leaves the plot. */
static graph_axis value_axis(const outcome *seen) {
  double low = fmin(0, fmin(seen->value.lowest, seen->limit.lowest));
  double high = fmax(seen->value.highest, seen->worst_high.last);
  double usual = seen->value.integral / seen->value.known_seconds;
  double limit =
      fmax(seen->limit.last, seen->limit.integral / seen->limit.known_seconds);
  if (limit > 0)
    high = fmin(high, fmax(5 * limit, 2 * usual));
  high = fmax(high, limit + 0.1 * fabs(limit));
  return graph_axis_around(low, high, 0);
}

/* Above the plot, wherever `marks` is above 0. */
static void draw_strip(graph_canvas *canvas, const graph_values *marks,
                       const char *colour, unsigned lane) {
  const graph_layout *layout = &canvas->layout;
  double top = graph_axis_top(layout->axis);
  double strip = STRIP * (top - layout->axis.low);
  graph_values low, high;
  size_t count = layout->span->count;
  /* A mark of one pixel is easily missed. */
  bool widen = count > layout->width / 2;
  for (size_t i = 0; i < count; i++) {
    bool marked = marks->at[i] > 0 ||
                  (widen && ((i && marks->at[i - 1] > 0) ||
                             (i + 1 < count && marks->at[i + 1] > 0)));
    low.at[i] = top + strip * (lane + 0.2);
    high.at[i] = low.at[i] + (marked ? 0.8 * strip : 0);
  }
  graph_canvas_band(canvas, &low, &high, colour);
}

/* A strip marks any occurrence in its column. A tint needs half the time, or a
 * long range would look like one long incident. */
static void draw_alarms(graph_canvas *canvas, const outcome *seen) {
  double top = graph_axis_top(canvas->layout.axis);
  graph_values learning = {{0}};
  graph_values warned, violated;
  for (size_t i = 0; i < canvas->layout.span->count; i++) {
    bool mostly_violated = seen->violated.mean.at[i] >= 0.5;
    learning.at[i] = seen->ready.mean.at[i] < 0.5;
    violated.at[i] = mostly_violated ? top : NAN;
    warned.at[i] =
        seen->warning.mean.at[i] >= 0.5 && !mostly_violated ? top : NAN;
  }
  graph_canvas_band(canvas, NULL, &warned, CLI_WARNING_COLOUR "50");
  graph_canvas_band(canvas, NULL, &violated, CLI_VIOLATION_COLOUR "38");
  draw_strip(canvas, &learning, LEARNING_COLOUR, 0);
  draw_strip(canvas, &seen->warning.most, CLI_WARNING_COLOUR, 0);
  draw_strip(canvas, &seen->violated.most, CLI_VIOLATION_COLOUR, 1);
}

static void draw_risk(graph_canvas *canvas, const graph_series *risk) {
  graph_values heights = graph_canvas_on_right(canvas, &risk->most);
  graph_canvas_line(canvas, &heights, RISK_COLOUR, false);
}

static void key_flag(graph_canvas *canvas, const graph_series *flag,
                     const char *colour, const char *name) {
  if (flag->integral > 0)
    graph_canvas_key(
        canvas, colour, name, "for %s, %s of the time judged",
        graph_seconds_text(flag->integral).text,
        graph_share_text(flag->integral / flag->known_seconds).text);
  else
    graph_canvas_key(canvas, colour, name,
                     flag->known_seconds ? "never" : "not known");
}

/* A model is never certain, whatever rounding makes of it. */
static fst_word risk_text(double percent) {
  return isnan(percent) ? (fst_word){"not known"}
                        : graph_share_text(fmin(fmax(percent, 0.1), 99) / 100);
}

static void key_risk(graph_canvas *canvas, const subject *about,
                     const graph_series *risk, const char *whose) {
  double horizon = fst_json_get_number(about->status, "horizon");
  char name[128] = "";
  fst_text_append(name, sizeof name, "%srisk of a violation", whose);
  if (horizon > 0)
    fst_text_append(name, sizeof name, " within %s",
                    graph_seconds_text(horizon).text);
  if (isnan(risk->highest))
    graph_canvas_key(canvas, RISK_COLOUR, name, "not known");
  else
    graph_canvas_key(canvas, RISK_COLOUR, name, "latest %s, highest %s",
                     risk_text(risk->last).text, risk_text(risk->highest).text);
  const char *basis = fst_json_get_string(about->present, "basis");
  for (fst_basis each = FST_BASIS_GUESS; each <= FST_BASIS_VIOLATIONS; each++)
    if (strcmp(basis, fst_basis_name(each)) == 0)
      graph_canvas_key(canvas, NULL, NULL, "The latest risk rests on %s",
                       fst_basis_text(each));
}

static bool is_latest(const graph_series *series, const graph_span *span) {
  return series->last_time &&
         series->last_time >= span->to - 2 * series->grain.finest;
}

/* RRD does not tell a warning from a failure whose last step was good or had no
 * value. Without the daemon's word, an alert with a miss in it counts as one.
 */
static fst_condition latest_condition(const graph_scene *scene,
                                      const subject *about,
                                      const graph_series *warning,
                                      const graph_series *violated) {
  if (about->present)
    return cli_json_condition(about->present);
  if (!(warning->last >= 0.5) || !is_latest(warning, &scene->span))
    return FST_OKAY;
  for (size_t i = scene->span.count; i-- > 0 && warning->least.at[i] != 0;)
    if (violated->most.at[i] > 0)
      return FST_FAILURE;
  return FST_WARNING;
}

static void append_latest(char *title, size_t size, const graph_scene *scene,
                          const subject *about, const outcome *seen) {
  fst_condition condition =
      latest_condition(scene, about, &seen->warning, &seen->violated);
  const graph_series *violated = &seen->violated;
  const char *words = violated->last >= 0.5 ? "past its limit" : "met";
  if (condition != FST_OKAY)
    words = condition == FST_FAILURE ? "MISSED" : "WARNING";
  if (condition != FST_OKAY || is_latest(violated, &scene->span))
    fst_text_append(title, size, ": %s as of %s", words,
                    graph_clock_text(scene->span.to).text);
  else if (violated->last_time)
    fst_text_append(title, size, ": not judged since %s",
                    graph_clock_text(violated->last_time).text);
  else
    fst_text_append(title, size, ": not judged");
}

static double latest_value(graph_scene *scene, const subject *about,
                           const char *name) {
  graph_series series;
  read_value(scene, about, name, &series);
  return is_latest(&series, &scene->span) ? series.last : NAN;
}

static void key_forecast(graph_scene *scene, graph_canvas *canvas,
                         const subject *about, const outcome *seen) {
  if (!seen->worst_high.known_seconds)
    return;
  const char *name = "forecast of its worst value ahead";
  if (is_latest(&seen->worst_high, &scene->span))
    graph_canvas_key(canvas, FORECAST_FILL, name,
                     "latest %s to %s, 8 times in 10",
                     fst_number_text(seen->worst_low.last).text,
                     fst_number_text(seen->worst_high.last).text);
  else
    graph_canvas_key(canvas, FORECAST_FILL, name, "none at the end");
  double eta = latest_value(scene, about, "duration-eta");
  double low = latest_value(scene, about, "duration-eta_low");
  double high = latest_value(scene, about, "duration-eta_high");
  char range[100] = "";
  if (low >= 0)
    fst_text_append(range, sizeof range, " (%s %s%s)",
                    graph_seconds_text(low).text, high >= 0 ? "to " : "or more",
                    high >= 0 ? graph_seconds_text(high).text : "");
  if (eta > 0)
    graph_canvas_key(canvas, NULL, NULL, "It passes the limit in about %s%s",
                     graph_seconds_text(eta).text, range);
}

static void draw_outcome(graph_scene *scene, const subject *about) {
  outcome seen;
  bool any = read_value(scene, about, "gauge-value", &seen.value);
  any |= read_value(scene, about, "percent-risk", &seen.risk);
  any |= read_value(scene, about, "bool-warning", &seen.warning);
  read_value(scene, about, "gauge-limit", &seen.limit);
  read_value(scene, about, "bool-violated", &seen.violated);
  read_value(scene, about, "bool-ready", &seen.ready);
  read_value(scene, about, "gauge-worst_low", &seen.worst_low);
  read_value(scene, about, "gauge-worst_high", &seen.worst_high);
  if (!any)
    return;
  char title[600] = "";
  fst_text_append(title, sizeof title, "SLO %s", about->title);
  append_latest(title, sizeof title, scene, about, &seen);
  const char *metric = fst_json_get_string(about->status, "metric");
  metric = *metric ? metric : "the SLO's metric";
  graph_axis axis = value_axis(&seen);
  graph_canvas canvas;
  graph_begin(scene, &canvas,
              (graph_layout){.title = title,
                             .height = 240,
                             .axis = axis,
                             .label = metric,
                             .headroom = 2.4 * STRIP,
                             .right = {0, 100.0 / axis.steps, axis.steps},
                             .right_label = "risk (blue)",
                             .right_unit = "%"});
  draw_alarms(&canvas, &seen);
  graph_values low = graph_canvas_within(&canvas, &seen.worst_low.mean);
  graph_values high = graph_canvas_within(&canvas, &seen.worst_high.mean);
  graph_canvas_band(&canvas, &low, &high, FORECAST_FILL);
  draw_risk(&canvas, &seen.risk);
  graph_values least = graph_canvas_within(&canvas, &seen.value.least);
  graph_values most = graph_canvas_within(&canvas, &seen.value.most);
  graph_canvas_band(&canvas, &least, &most, GRAPH_RANGE_FILL);
  graph_canvas_line(&canvas, &seen.limit.mean, CLI_VIOLATION_COLOUR, true);
  graph_canvas_line(&canvas, &seen.value.mean, GRAPH_INK, false);

  graph_key_range(&canvas, GRAPH_INK, metric, &seen.value, "");
  graph_key_extremes(&canvas, &seen.value);
  graph_key_range(&canvas, CLI_VIOLATION_COLOUR, "its limit (dashed)",
                  &seen.limit, "");
  key_forecast(scene, &canvas, about, &seen);
  key_risk(&canvas, about, &seen.risk, "");
  key_flag(&canvas, &seen.warning, CLI_WARNING_COLOUR,
           "warning or failure (lower strip)");
  key_flag(&canvas, &seen.violated, CLI_VIOLATION_COLOUR,
           "violation (upper strip)");
  if (seen.ready.lowest < 0.5)
    graph_canvas_key(
        &canvas, LEARNING_COLOUR, "still learning: no early warning", "for %s",
        graph_seconds_text(seen.ready.known_seconds - seen.ready.integral)
            .text);
  graph_finish(scene, &canvas, "slo-%s", about->file);
}

static void draw_budget(graph_scene *scene, const subject *about) {
  graph_series left, burn;
  if (!read_value(scene, about, "gauge-budget_left", &left))
    return;
  read_value(scene, about, "gauge-burn_rate", &burn);
  char title[600] = "";
  fst_text_append(title, sizeof title, "Error budget of %s: %.0f%% %s",
                  about->title, fabs(left.last),
                  left.last < 0 ? "overspent" : "left");
  graph_axis axis = graph_axis_around(fmin(left.lowest, 0), 100, 0);
  graph_canvas canvas;
  graph_begin(scene, &canvas,
              (graph_layout){.title = title,
                             .height = 130,
                             .axis = axis,
                             .label = "budget left",
                             .unit = "%",
                             .right = graph_axis_around(
                                 0, fmax(burn.highest, axis.steps), axis.steps),
                             .right_label = "burn rate",
                             .right_unit = "×"});
  graph_values zero = {{0}};
  graph_values credit, debt;
  for (size_t i = 0; i < scene->span.count; i++) {
    credit.at[i] = fmax(left.mean.at[i], 0);
    debt.at[i] = fmin(left.mean.at[i], 0);
  }
  graph_canvas_band(&canvas, &zero, &credit, BUDGET_FILL);
  graph_canvas_band(&canvas, &debt, &zero, CLI_VIOLATION_COLOUR "80");
  graph_values rate = graph_canvas_on_right(&canvas, &burn.most);
  graph_canvas_line(&canvas, &rate, GRAPH_INK, false);
  graph_canvas_key(&canvas, BUDGET_FILL, "budget left",
                   "latest %.0f%%, lowest %.0f%%", left.last, left.lowest);
  if (left.lowest < 0)
    graph_canvas_key(&canvas, CLI_VIOLATION_COLOUR "80", "overspent", " ");
  graph_canvas_key(&canvas, GRAPH_INK, "burn rate (1× lasts just the period)",
                   "latest %.1f×, highest %.1f×", burn.last, burn.highest);
  graph_finish(scene, &canvas, "budget-%s", about->file);
}

static void draw_subject(graph_scene *scene, const char *slo,
                         const char *host) {
  subject about = subject_of(scene, slo, host);
  draw_outcome(scene, &about);
  draw_budget(scene, &about);
}

typedef struct {
  graph_name name;
  fst_condition condition; /* at the end */
  double missed_seconds, alarm_seconds, risk;
} ranked_host;

static int compare_hosts(const void *left, const void *right) {
  const ranked_host *a = left;
  const ranked_host *b = right;
  if (a->condition != b->condition)
    return FST_COMPARE(b->condition, a->condition);
  if (a->missed_seconds != b->missed_seconds)
    return FST_COMPARE(b->missed_seconds, a->missed_seconds);
  if (a->alarm_seconds != b->alarm_seconds)
    return FST_COMPARE(b->alarm_seconds, a->alarm_seconds);
  return a->risk != b->risk ? FST_COMPARE(b->risk, a->risk)
                            : strcmp(a->name.text, b->name.text);
}

/* All hosts of an SLO with Scope "host" together. */
typedef struct {
  graph_values warned, violating; /* how many, at any time in a column */
  graph_series risk;              /* the highest */
  ranked_host *hosts;
  size_t count, having[FST_FAILURE + 1]; /* each condition */
} crowd;

static void add_host(graph_scene *scene, crowd *all, const char *slo,
                     graph_name host) {
  subject about = subject_of(scene, slo, host.text);
  graph_series warning, violated, risk;
  if (!read_value(scene, &about, "bool-warning", &warning))
    return;
  read_value(scene, &about, "bool-violated", &violated);
  read_value(scene, &about, "percent-risk", &risk);
  for (size_t i = 0; i < scene->span.count; i++) {
    all->warned.at[i] += warning.most.at[i] > 0;
    all->violating.at[i] += violated.most.at[i] > 0;
    all->risk.most.at[i] = fmax(all->risk.most.at[i], risk.most.at[i]);
  }
  all->risk.highest = fmax(all->risk.highest, risk.highest);
  /* A host that has left has no say in the latest figures. */
  if (is_latest(&risk, &scene->span))
    all->risk.last = fmax(all->risk.last, risk.last);
  fst_condition condition =
      latest_condition(scene, &about, &warning, &violated);
  all->having[condition]++;
  all->hosts[all->count++] =
      (ranked_host){host, condition, violated.integral, warning.integral,
                    fmax(risk.highest, 0)};
}

static void draw_crowd(graph_scene *scene, const crowd *all, const char *slo) {
  double most_warned = 0;
  double most_violating = 0;
  for (size_t i = 0; i < scene->span.count; i++) {
    most_warned = fmax(most_warned, all->warned.at[i]);
    most_violating = fmax(most_violating, all->violating.at[i]);
  }
  subject about = subject_of(scene, slo, NULL);
  char title[600] = "";
  size_t missed = all->having[FST_FAILURE], warned = all->having[FST_WARNING];
  fst_text_append(title, sizeof title, "SLO %s: ", slo);
  if (missed)
    fst_text_append(title, sizeof title,
                    "MISSED on %zu of %zu hosts, %zu more in warning", missed,
                    all->count, warned);
  else
    fst_text_append(title, sizeof title, "%zu of %zu hosts in warning", warned,
                    all->count);
  fst_text_append(title, sizeof title, " as of %s",
                  graph_clock_text(scene->span.to).text);
  graph_canvas canvas;
  double most = fmax(1, fmax(most_warned, most_violating));
  graph_begin(scene, &canvas,
              (graph_layout){.title = title,
                             .height = 180,
                             .axis = {0, ceil(most / 4), 4},
                             .label = "hosts",
                             .right = {0, 25, 4},
                             .right_label = "risk (blue)",
                             .right_unit = "%"});
  graph_canvas_band(&canvas, NULL, &all->warned, CLI_WARNING_COLOUR "a0");
  graph_canvas_band(&canvas, NULL, &all->violating, CLI_VIOLATION_COLOUR);
  draw_risk(&canvas, &all->risk);
  key_risk(&canvas, &about, &all->risk, "worst ");
  graph_canvas_key(&canvas, CLI_WARNING_COLOUR, "hosts in warning",
                   "at most %.0f within a step", most_warned);
  graph_canvas_key(&canvas, CLI_VIOLATION_COLOUR, "hosts in violation",
                   "at most %.0f within a step", most_violating);
  graph_finish(scene, &canvas, "slo-%s", slo);
}

static void draw_hosts(graph_scene *scene, const char *slo,
                       const glob_t *files) {
  crowd all = {.hosts = FST_ARRAY(ranked_host, files->gl_pathc)};
  if (!all.hosts) {
    scene->failure = fst_fail_memory(scene->error);
    return;
  }
  graph_series_clear(&all.risk, &scene->span);
  for (size_t i = 0; i < files->gl_pathc; i++) {
    const char *path = files->gl_pathv[i];
    graph_name host = graph_path_part(path, 2, "");
    if (strcmp(graph_path_part(path, 1, "fleetstate-slo_").text, slo) == 0 &&
        strcmp(host.text, scene->host) != 0)
      add_host(scene, &all, slo, host);
  }
  if (all.count)
    draw_crowd(scene, &all, slo);
  else
    draw_subject(scene, slo, NULL);
  qsort(all.hosts, all.count, sizeof *all.hosts, compare_hosts);
  /* The one that missed longest is drawn, even if it is well at the end. */
  size_t longest = 0;
  for (size_t i = 0; i < all.count; i++)
    longest = all.hosts[i].missed_seconds > all.hosts[longest].missed_seconds
                  ? i
                  : longest;
  for (size_t i = 0; i < all.count; i++) {
    const char *host = all.hosts[i].name.text;
    if (scene->hosts.count ? !fst_patterns_match(&scene->hosts, host)
                           : i >= HOSTS_SHOWN && i != longest)
      continue;
    scene->host_matched = true;
    draw_subject(scene, slo, host);
  }
  free(all.hosts);
}

void graph_slos(graph_scene *scene) {
  glob_t slos = graph_find(scene, scene->host, "fleetstate-slo_*");
  glob_t hosts = graph_find(scene, NULL, "fleetstate-slo_*/bool-warning.rrd");
  for (size_t i = 0; i < slos.gl_pathc; i++)
    draw_hosts(scene,
               graph_path_part(slos.gl_pathv[i], 0, "fleetstate-slo_").text,
               &hosts);
  globfree(&slos);
  globfree(&hosts);
}

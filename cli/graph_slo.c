/* An SLO's pictures: risk and alarms over its metric, and its budget. */
#include "cli/graph_scene.h"

#include "cli/palette.h"
#include "core/base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RISK_FILL GRAPH_BLUE "55"
#define STRIP 0.05 /* of the axis */

enum { HOSTS_SHOWN = 5 };

/* An SLO as judged for the fleet, or for one host. */
typedef struct {
  const char *slo, *host;
  yajl_val status;
  char title[512]; /* "checkout" or "checkout on web1" */
  char file[512];
} subject;

typedef struct {
  graph_series value, limit, risk, warning, violated;
} outcome;

static bool read_value(graph_scene *scene, const subject *about,
                       const char *name, graph_series *series) {
  return graph_read(scene, series, "value", "%s/fleetstate-slo_%s/%s",
                    about->host, about->slo, name);
}

static subject subject_of(const graph_scene *scene, const char *slo,
                          const char *host) {
  subject about = {.slo = slo, .host = host ? host : scene->host};
  about.status = graph_named(fst_json_get(scene->status, "slos"), slo);
  fst_text_append(about.title, sizeof about.title, "%s%s%s", slo,
                  host ? " on " : "", host ? host : "");
  fst_text_append(about.file, sizeof about.file, "%s%s%s", slo, host ? "@" : "",
                  host ? host : "");
  return about;
}

/* A spike must not flatten the limit against the floor: it leaves the plot. */
static graph_axis value_axis(const outcome *seen) {
  double low = fmin(0, fmin(seen->value.lowest, seen->limit.lowest));
  double high = seen->value.highest;
  double usual = seen->value.integral / seen->value.known_seconds;
  if (seen->limit.highest > 0)
    high = fmax(fmin(high, fmax(3 * seen->limit.highest, 2 * usual)),
                1.1 * seen->limit.highest);
  return graph_axis_around(low, high, 0);
}

/* A tint over the plot, and a strip above it for those who cannot tell tints
 * apart. The strip marks any occurrence; the tint, at least half the time. */
static void draw_flag(graph_canvas *canvas, const graph_series *flag,
                      const char *colour, unsigned lane) {
  const graph_layout *layout = &canvas->layout;
  double top = graph_axis_top(layout->axis);
  double strip = STRIP * (top - layout->axis.low);
  graph_values low, high, tint;
  for (size_t i = 0; i < layout->span->count; i++) {
    low.at[i] = top + strip * (lane + 0.2);
    high.at[i] = low.at[i] + (flag->most.at[i] > 0 ? 0.8 * strip : 0);
    tint.at[i] = flag->mean.at[i] >= 0.5 ? top : layout->axis.low;
  }
  char pale[16];
  snprintf(pale, sizeof pale, "%s48", colour);
  graph_canvas_band(canvas, NULL, &tint, pale);
  graph_canvas_band(canvas, &low, &high, colour);
}

static void key_flag(graph_canvas *canvas, const graph_series *flag,
                     const char *colour, const char *name) {
  if (flag->integral > 0)
    graph_canvas_key(
        canvas, colour, name, "for %s, %s of the time",
        graph_seconds_text(flag->integral).text,
        graph_share_text(flag->integral / flag->known_seconds).text);
  else
    graph_canvas_key(canvas, colour, name,
                     flag->known_seconds ? "never" : "not known");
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
    graph_canvas_key(canvas, RISK_FILL, name, "not known: still learning");
  else
    graph_canvas_key(canvas, RISK_FILL, name, "latest %.0f%%, highest %.0f%%",
                     risk->last, risk->highest);
}

static const char *latest_words(const outcome *seen) {
  int64_t end = FST_MAX(seen->warning.last_time, seen->violated.last_time);
  if (seen->violated.last_time == end && seen->violated.last >= 0.5)
    return "ends in violation";
  if (seen->warning.last_time == end && seen->warning.last >= 0.5)
    return "ends in warning";
  return end ? "ends okay" : "is not judged";
}

static void draw_outcome(graph_scene *scene, const subject *about) {
  outcome seen;
  bool any = read_value(scene, about, "gauge-value", &seen.value);
  any |= read_value(scene, about, "percent-risk", &seen.risk);
  any |= read_value(scene, about, "bool-warning", &seen.warning);
  read_value(scene, about, "gauge-limit", &seen.limit);
  read_value(scene, about, "bool-violated", &seen.violated);
  if (!any)
    return;
  char title[600] = "";
  fst_text_append(title, sizeof title, "SLO %s %s", about->title,
                  latest_words(&seen));
  const char *metric = fst_json_get_string(about->status, "metric");
  metric = *metric ? metric : "the SLO's metric";
  graph_axis axis = value_axis(&seen);
  graph_canvas canvas;
  graph_begin(scene, &canvas,
              (graph_layout){.title = title,
                             .height = 240,
                             .axis = axis,
                             .label = metric,
                             .headroom = 2 * STRIP,
                             .right = {0, 100.0 / axis.steps, axis.steps},
                             .right_label = "risk",
                             .right_unit = "%"});
  draw_flag(&canvas, &seen.warning, CLI_WARNING_COLOUR, 0);
  draw_flag(&canvas, &seen.violated, CLI_VIOLATION_COLOUR, 1);
  graph_values risk = graph_canvas_on_right(&canvas, &seen.risk.most);
  graph_canvas_band(&canvas, NULL, &risk, RISK_FILL);
  graph_canvas_band(&canvas, &seen.value.least, &seen.value.most,
                    GRAPH_RANGE_FILL);
  graph_canvas_line(&canvas, &seen.limit.mean, CLI_VIOLATION_COLOUR, true);
  graph_canvas_line(&canvas, &seen.value.mean, GRAPH_INK, false);

  graph_key_range(&canvas, GRAPH_INK, metric, &seen.value, "");
  graph_key_range(&canvas, CLI_VIOLATION_COLOUR, "its limit (dashed)",
                  &seen.limit, "");
  key_risk(&canvas, about, &seen.risk, "");
  key_flag(&canvas, &seen.warning, CLI_WARNING_COLOUR, "warning (lower strip)");
  key_flag(&canvas, &seen.violated, CLI_VIOLATION_COLOUR,
           "violation (upper strip)");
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
  graph_canvas_band(&canvas, &zero, &credit, RISK_FILL);
  graph_canvas_band(&canvas, &debt, &zero, CLI_VIOLATION_COLOUR "80");
  graph_values rate = graph_canvas_on_right(&canvas, &burn.most);
  graph_canvas_line(&canvas, &rate, GRAPH_INK, false);
  graph_canvas_key(&canvas, RISK_FILL, "budget left",
                   "latest %.0f%%, lowest %.0f%%", left.last, left.lowest);
  if (left.lowest < 0)
    graph_canvas_key(&canvas, CLI_VIOLATION_COLOUR "80", "overspent", " ");
  graph_canvas_key(&canvas, GRAPH_INK, "burn rate (1× lasts just the period)",
                   "latest %s×, highest %s×", fst_number_text(burn.last).text,
                   fst_number_text(burn.highest).text);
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
  bool alarmed; /* at the end */
  double alarm_seconds, risk;
} ranked_host;

static int compare_hosts(const void *left, const void *right) {
  const ranked_host *a = left;
  const ranked_host *b = right;
  if (a->alarmed != b->alarmed)
    return a->alarmed ? -1 : 1;
  if (a->alarm_seconds != b->alarm_seconds)
    return FST_COMPARE(b->alarm_seconds, a->alarm_seconds);
  return a->risk != b->risk ? FST_COMPARE(b->risk, a->risk)
                            : strcmp(a->name.text, b->name.text);
}

/* All hosts of an SLO with Scope "host" together. */
typedef struct {
  graph_values warned, violating; /* how many, on average */
  graph_series risk;              /* the highest */
  ranked_host *hosts;
  size_t count, alarmed;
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
    all->warned.at[i] += fmax(warning.mean.at[i], 0);
    all->violating.at[i] += fmax(violated.mean.at[i], 0);
    all->risk.most.at[i] = fmax(all->risk.most.at[i], risk.most.at[i]);
  }
  all->risk.highest = fmax(all->risk.highest, risk.highest);
  /* A host that has left has no say in the latest figures. */
  int64_t recent = scene->span.to - 2 * warning.row;
  if (risk.last_time >= recent)
    all->risk.last = fmax(all->risk.last, risk.last);
  bool alarmed = warning.last >= 0.5 && warning.last_time >= recent;
  all->alarmed += alarmed;
  all->hosts[all->count++] =
      (ranked_host){host, alarmed, warning.integral, fmax(risk.highest, 0)};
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
  fst_text_append(title, sizeof title,
                  "SLO %s ends with %zu of %zu hosts in warning", slo,
                  all->alarmed, all->count);
  graph_canvas canvas;
  double most = fmax(1, fmax(most_warned, most_violating));
  graph_begin(scene, &canvas,
              (graph_layout){.title = title,
                             .height = 180,
                             .axis = {0, ceil(most / 4), 4},
                             .label = "hosts",
                             .right = {0, 25, 4},
                             .right_label = "risk",
                             .right_unit = "%"});
  graph_values risk = graph_canvas_on_right(&canvas, &all->risk.most);
  graph_canvas_band(&canvas, NULL, &risk, RISK_FILL);
  graph_canvas_band(&canvas, NULL, &all->warned, CLI_WARNING_COLOUR);
  graph_canvas_line(&canvas, &all->violating, CLI_VIOLATION_COLOUR, false);
  key_risk(&canvas, &about, &all->risk, "worst ");
  graph_canvas_key(&canvas, CLI_WARNING_COLOUR, "hosts in warning",
                   "at most %.0f", ceil(most_warned));
  graph_canvas_key(&canvas, CLI_VIOLATION_COLOUR, "hosts in violation (line)",
                   "at most %.0f", ceil(most_violating));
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
  for (size_t i = 0; i < all.count; i++)
    if (scene->hosts.count
            ? fst_patterns_match(&scene->hosts, all.hosts[i].name.text)
            : i < HOSTS_SHOWN)
      draw_subject(scene, slo, all.hosts[i].name.text);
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

#include "cli/common/states_text.h"

#include "cli/common/palette.h"
#include "core/base/duration.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double percent(yajl_val object, const char *key) {
  return 100 * fst_json_get_number(object, key);
}

static fst_time time_of(yajl_val object, const char *key) {
  double seconds = fst_json_get_number(object, key);
  return seconds > 0 ? llround(fmin(seconds * FST_SECOND, FST_TIME_MAX)) : 0;
}

static bool leaves_state(yajl_val transition, double id) {
  return fst_json_get_number(transition, "from") == id &&
         fst_json_get_number(transition, "to") != id;
}

static void print_rule(const char *rule) {
  const char *lead = "when";
  for (const char *end; (end = strstr(rule, " or (")); rule = end + 4) {
    printf("  %4s %.*s\n", lead, (int)(end - rule), rule);
    lead = "or";
  }
  printf("  %4s %s\n", lead, rule);
}

static void print_state(yajl_val state, yajl_val transitions) {
  double id = fst_json_get_number(state, "id");
  double visits = fst_json_get_number(state, "visits");
  printf("\nState %.0f: %s\n  %.1f%% of the time", id,
         fst_json_get_string(state, "name"), percent(state, "probability"));
  if (visits > 0)
    printf(", in %.0f visit%s %s", visits, visits > 1 ? "s of about" : " of",
           fst_duration_text(time_of(state, "dwell") / FST_SECOND * FST_SECOND)
               .text);
  putchar('\n');
  if (id > 0)
    print_rule(fst_json_get_string(state, "rule"));
  for (size_t i = 0; i < fst_json_length(transitions); i++) {
    yajl_val transition = fst_json_at(transitions, i);
    if (leaves_state(transition, id))
      printf("  to %.0f, %.2g%% a step: %s\n",
             fst_json_get_number(transition, "to"),
             percent(transition, "probability"),
             fst_json_get_string(transition, "condition"));
  }
}

static void print_features(yajl_val model) {
  enum { MOST_LISTED = 12 };
  yajl_val features = fst_json_get(model, "features");
  size_t kept = 0, dropped = 0;
  fputs("Features:", stdout);
  for (size_t f = 0; f < fst_json_length(features); f++) {
    yajl_val feature = fst_json_at(features, f);
    if (fst_json_get_number(feature, "weight") > 0 && kept++ < MOST_LISTED)
      printf("%s %s", kept > 1 ? "," : "",
             fst_json_get_string(feature, "name"));
  }
  if (kept > MOST_LISTED)
    printf(" and %zu more", kept - MOST_LISTED);
  fputs(kept ? "" : " none is more than noise", stdout);
  yajl_val reasons = fst_json_get(model, "dropped");
  for (size_t i = 0; i < reasons->u.object.len; i++) {
    double count = fst_json_get_number(reasons->u.object.values[i], NULL);
    if (count > 0)
      printf("%s %.0f %s", dropped++ ? "," : "; dropped", count,
             reasons->u.object.keys[i]);
  }
  putchar('\n');
}

static void print_odd_hosts(yajl_val hosts) {
  if (fst_json_length(hosts))
    puts("\nLeast like the rest, at the end:");
  for (size_t i = 0; i < fst_json_length(hosts); i++) {
    yajl_val odd = fst_json_at(hosts, i);
    printf("  %s: %s is %s, and %s on the others\n",
           fst_json_get_string(odd, "host"), fst_json_get_string(odd, "metric"),
           fst_number_text(fst_json_get_number(odd, "value")).text,
           fst_number_text(fst_json_get_number(odd, "others")).text);
  }
}

void cli_states_print_text(yajl_val model) {
  yajl_val states = fst_json_get(model, "states");
  yajl_val unknown = fst_json_get(model, "unknown");
  yajl_val transitions = fst_json_get(model, "transitions");
  size_t count = fst_json_length(states);
  printf("%zu state%s in %.0f steps of %s, from %s to %s\n", count,
         count > 1 ? "s" : "", fst_json_get_number(model, "steps"),
         fst_duration_text(time_of(model, "step")).text,
         fst_time_text(time_of(model, "from")).text,
         fst_time_text(time_of(model, "to")).text);
  for (size_t i = 0; i < count; i++)
    print_state(fst_json_at(states, i), transitions);
  if (percent(unknown, "probability") > 0)
    print_state(unknown, transitions);
  print_odd_hosts(fst_json_get(model, "odd_hosts"));
  printf("\nMethod: %s\n", fst_json_get_string(model, "method"));
  print_features(model);
  if (count == 1)
    return;
  printf("Tree: %.0f leaves, %.1f%% accurate; %.0f%% of the steps were noise; "
         "stress %.2g\n",
         fst_json_get_number(model, "leaves"), percent(model, "accuracy"),
         percent(model, "noise"), fst_json_get_number(model, "stress"));
  yajl_val losses = fst_json_get(model, "log_loss");
  printf("Next state: log loss %.3f, against %.3f for \"stays the same\"\n",
         fst_json_get_number(losses, "forecast"),
         fst_json_get_number(losses, "stays_the_same"));
}

static void print_dot_text(const char *text) {
  for (; *text; text++)
    if (*text == '&')
      fputs("&amp;", stdout);
    else
      printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
}

static void print_dot_state(yajl_val state) {
  double id = fst_json_get_number(state, "id");
  printf("  s%.0f [label=\"%.0f: ", id, id);
  print_dot_text(fst_json_get_string(state, "name"));
  printf("\\n%.1f%% of the time\", tooltip=\"", percent(state, "probability"));
  print_dot_text(fst_json_get_string(state, "rule"));
  printf("\", fillcolor=\"%s\", fontcolor=\"%s\"];\n",
         cli_state_colour(id).text, cli_state_ink(id).text);
}

void cli_states_print_dot(yajl_val model) {
  yajl_val states = fst_json_get(model, "states");
  yajl_val transitions = fst_json_get(model, "transitions");
  puts("digraph states {\n  node [shape=box, style=\"rounded,filled\"];");
  for (size_t i = 0; i < fst_json_length(states); i++)
    print_dot_state(fst_json_at(states, i));
  if (percent(fst_json_get(model, "unknown"), "probability") > 0)
    print_dot_state(fst_json_get(model, "unknown"));
  for (size_t i = 0; i < fst_json_length(transitions); i++) {
    yajl_val transition = fst_json_at(transitions, i);
    double from = fst_json_get_number(transition, "from");
    printf("  s%.0f -> s%.0f [label=\"%.3g%%", from,
           fst_json_get_number(transition, "to"),
           percent(transition, "probability"));
    if (leaves_state(transition, from)) {
      fputs("\\n", stdout);
      print_dot_text(fst_json_get_string(transition, "condition"));
    }
    puts("\"];");
  }
  puts("}");
}

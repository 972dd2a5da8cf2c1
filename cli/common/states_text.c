#include "cli/common/states_text.h"

#include "cli/common/palette.h"
#include "core/states/describe.h"
#include "core/states/rules.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_rule(char *text) {
  const char *lead = "when", *rule = text;
  if (!text)
    return -ENOMEM;
  for (const char *end; (end = strstr(rule, " or (")); rule = end + 4) {
    printf("  %4s %.*s\n", lead, (int)(end - rule), rule);
    lead = "or";
  }
  printf("  %4s %s\n", lead, rule);
  free(text);
  return 0;
}

static int print_state(const fst_state_model *model,
                       const fst_state_names *names, size_t slot) {
  const fst_machine *machine = &model->machine;
  double visits = machine->visits[slot];
  printf("\nState %u: %s\n  %.1f%% of the time", model->states[slot].id,
         fst_state_model_name(model, slot, names),
         100 * fst_machine_share(machine, slot));
  if (visits > 0)
    printf(", in %.0f visit%s %s", visits, visits > 1 ? "s of about" : " of",
           fst_duration_text((fst_time)(machine->steps[slot] *
                                        fst_seconds(model->step) / visits) *
                             FST_SECOND)
               .text);
  putchar('\n');
  if (slot && print_rule(fst_rule_text(model, slot)) < 0)
    return -ENOMEM;
  for (size_t to = 0; to <= model->state_count; to++) {
    if (to == slot || !fst_machine_moves(machine, slot, to))
      continue;
    char *condition = fst_condition_text(model, slot, to);
    if (!condition)
      return -ENOMEM;
    printf("  to %u, %.2g%% a step: %s\n", model->states[to].id,
           100 * fst_machine_chance(machine, slot, to), condition);
    free(condition);
  }
  return 0;
}

static void print_features(const fst_state_model *model) {
  enum { MOST_LISTED = 12 };
  size_t kept = 0, dropped = 0;
  fputs("Features:", stdout);
  for (size_t f = 0; f < model->feature_count; f++) {
    if (!(model->features[f].weight > 0) || kept++ >= MOST_LISTED)
      continue;
    char *name = fst_feature_text(&model->features[f]);
    printf("%s %s", kept > 1 ? "," : "", name ? name : "?");
    free(name);
  }
  if (kept > MOST_LISTED)
    printf(" and %zu more", kept - MOST_LISTED);
  fputs(kept ? "" : " none is more than noise", stdout);
  for (fst_dropped reason = 0; reason < FST_DROPPED_COUNT; reason++)
    if (model->dropped[reason])
      printf("%s %zu %s", dropped++ ? "," : "; dropped", model->dropped[reason],
             fst_dropped_name(reason));
  putchar('\n');
}

static void print_outliers(const fst_outliers *outliers) {
  if (fst_outliers_notable(outliers))
    puts("\nLeast like the rest, at the end:");
  for (size_t i = 0; i < fst_outliers_notable(outliers); i++) {
    const fst_odd_host *odd = &outliers->hosts[i];
    printf("  %s: %s is %s, and %s on the others\n", odd->host, odd->metric,
           fst_number_text(odd->value).text, fst_number_text(odd->others).text);
  }
}

/* The states, and then state 0 if it occurred. */
static size_t shown_count(const fst_state_model *model) {
  return model->state_count + (model->machine.steps[0] > 0);
}

int cli_states_print_text(const fst_state_model *model,
                          const fst_state_names *names,
                          const fst_outliers *outliers,
                          fst_forecast_losses losses) {
  size_t count = model->state_count;
  printf("%zu state%s in %.0f steps of %s, from %s to %s\n", count,
         count > 1 ? "s" : "", fst_machine_steps(&model->machine),
         fst_duration_text(model->step).text, fst_time_text(model->from).text,
         fst_time_text(model->to).text);
  for (size_t i = 1; i <= shown_count(model); i++)
    if (print_state(model, names, i % (count + 1)) < 0)
      return -ENOMEM;
  print_outliers(outliers);
  printf("\nMethod: %s\n", fst_grouping_text(&model->grouping));
  print_features(model);
  if (count == 1)
    return 0;
  printf("Tree: %zu leaves, %.1f%% accurate without the %.0f%% of the steps "
         "that were noise; stress %.2g\n",
         fst_tree_leaves(model->tree), 100 * model->accuracy,
         100 * model->grouping.noise, model->map_errors[model->minimised]);
  if (!isnan(losses.forecast))
    printf("Next state, on steps not learned from: log loss %.3f, against %.3f "
           "for \"stays the same\"\n",
           losses.forecast, losses.stays_the_same);
  return 0;
}

static void print_dot_text(const char *text) {
  for (; *text; text++)
    if (*text == '&')
      fputs("&amp;", stdout);
    else
      printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
}

static int print_dot_and_free(char *text) {
  if (!text)
    return -ENOMEM;
  print_dot_text(text);
  free(text);
  return 0;
}

static int print_dot_state(const fst_state_model *model,
                           const fst_state_names *names, size_t slot) {
  unsigned id = model->states[slot].id;
  printf("  s%u [label=\"%u: ", id, id);
  print_dot_text(fst_state_model_name(model, slot, names));
  printf("\\n%.1f%% of the time\", tooltip=\"",
         100 * fst_machine_share(&model->machine, slot));
  int status = slot ? print_dot_and_free(fst_rule_text(model, slot)) : 0;
  printf("\", fillcolor=\"%s\", fontcolor=\"%s\"];\n",
         cli_state_colour(id).text, cli_state_ink(id).text);
  return status;
}

static int print_dot_transition(const fst_state_model *model, size_t from,
                                size_t to) {
  printf("  s%u -> s%u [label=\"%.3g%%%s", model->states[from].id,
         model->states[to].id,
         100 * fst_machine_chance(&model->machine, from, to),
         from != to ? "\\n" : "");
  int status =
      from != to ? print_dot_and_free(fst_condition_text(model, from, to)) : 0;
  puts("\"];");
  return status;
}

int cli_states_print_dot(const fst_state_model *model,
                         const fst_state_names *names) {
  size_t slots = model->state_count + 1;
  int status = 0;
  puts("digraph states {\n  node [shape=box, style=\"rounded,filled\"];");
  for (size_t i = 1; i <= shown_count(model) && status == 0; i++)
    status = print_dot_state(model, names, i % slots);
  for (size_t from = 0; from < slots; from++)
    for (size_t to = 0; to < slots && status == 0; to++)
      if (fst_machine_moves(&model->machine, from, to) > 0)
        status = print_dot_transition(model, from, to);
  puts("}");
  return status;
}

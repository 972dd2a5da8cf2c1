#include "cli/common/replay_summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static fst_word lead_text(double seconds) {
  fst_word word = {""};
  if (isnan(seconds) || seconds == 0)
    fst_text_append(word.text, sizeof word.text, "%s",
                    isnan(seconds) ? "-" : "on time");
  else
    fst_text_append(word.text, sizeof word.text, "%s %s",
                    fst_duration_text(llround(fabs(seconds) * FST_SECOND)).text,
                    seconds > 0 ? "early" : "late");
  return word;
}

static void print_objective(const replay_slo *slo) {
  const fst_slo_config *config = slo->config;
  fst_quantity quantity = fst_quantity_of(config);
  if (strcmp(config->name, quantity.text) != 0)
    printf("%s: ", config->name);
  printf("%s at %s %s", quantity.text,
         fst_slo_config_is_minimum(config) ? "least" : "most",
         isnan(slo->limit) ? "?" : fst_number_text(slo->limit).text);
  if (!isnan(config->percentile))
    printf(" (percentile %g, at the end)", config->percentile);
  if (config->scope == FST_SCOPE_HOST)
    fputs(" on each host", stdout);
  if (config->horizon)
    printf(", looking %s ahead\n", fst_duration_text(config->horizon).text);
  else
    puts(", estimated from the other metrics");
}

static void print_history(const replay_slo *slo,
                          const fst_backtest_score *score) {
  printf("%s to %s: ", fst_time_text(score->from).text,
         fst_time_text(score->until).text);
  printf("%zu violation%s, in %zu of %zu steps\n", score->violations,
         plural(score->violations), score->violating_steps, score->steps);
  if (score->ready >= 0)
    printf("Predictions began after %s.\n",
           fst_duration_text(score->ready - score->from).text);
  else if (!slo->health.ready)
    printf("Nothing was predicted: it still needs %s.\n", slo->health.waiting);
  if (slo->basis)
    printf("At the end they rested on %s.\n", fst_basis_text(slo->basis));
  if (!isnan(score->budget_left))
    printf("Error budget left at the end: %.1f%%%s.\n", score->budget_left,
           slo->config->scope == FST_SCOPE_HOST ? " on the worst host" : "");
}

static void print_pagers(const fst_backtest_score *all) {
  static const char *const names[FST_PAGERS] = {
      "fleetstate", "plain threshold", "lower threshold", "straight line"};
  printf("%-16s %6s %6s %6s %10s %11s %7s %6s  %s\n", "", "pages", "real",
         "false", "false/day", "false time", "caught", "early", "median lead");
  for (size_t i = 0; i < FST_PAGERS; i++) {
    const fst_pager_score *score = &all->pagers[i];
    printf("%-16s %6zu %6zu %6zu %10s %10.1f%% %7zu %6zu  %s\n", names[i],
           score->pages, score->real, score->false_alarms,
           fst_number_text(score->false_alarms_a_day).text,
           isnan(score->false_time) ? 0 : 100 * score->false_time,
           score->caught, score->caught_early, lead_text(score->lead).text);
  }
}

void replay_print_summary(const replay_slo *slo) {
  fst_backtest_score score = fst_backtest_result(slo->backtest);
  const fst_pager_score *ours = &score.warning;
  print_objective(slo);
  print_history(slo, &score);
  printf("\nWould have paged %zu time%s", ours->pages, plural(ours->pages));
  if (ours->pages)
    printf(", %zu real", ours->real);
  if (score.violations)
    printf(", and caught %zu of %zu violation%s, %zu early", ours->caught,
           score.violations, plural(score.violations), ours->caught_early);
  puts(".\n");
  print_pagers(&score);
}

void replay_describe(const replay_slo *slo, fst_json *json) {
  fst_backtest_score score = fst_backtest_result(slo->backtest);
  fst_json_object(json, NULL);
  fst_json_string(json, "name", slo->config->name);
  fst_json_string(json, "metric", slo->config->metric);
  fst_json_number(json, "limit", slo->limit);
  fst_json_number(json, "horizon", fst_seconds(slo->config->horizon));
  fst_json_number(json, "hits", slo->config->hits);
  fst_json_string(json, "basis", fst_basis_name(slo->basis));
  fst_json_string(json, "waiting_for",
                  slo->health.ready ? NULL : slo->health.waiting);
  fst_backtest_describe(&score, json);
  fst_json_end_object(json);
}

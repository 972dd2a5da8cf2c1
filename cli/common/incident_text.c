#include "cli/common/incident_text.h"

#include "core/base/array.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CHART_WIDTH = 40, LINE_SIZE = 1024 };

#define TEXT(value, key) fst_json_get_string(value, key)
#define NUMBER(value, key) fst_json_get_number(value, key)
#define EACH(item, value, key)                                                 \
  for (size_t i_ = 0; ((item) = fst_json_at(fst_json_get(value, key), i_));    \
       i_++)

typedef struct {
  char text[LINE_SIZE];
} line;

#define ADD(words, ...) fst_text_append((words).text, LINE_SIZE, __VA_ARGS__)

static fst_word time_of(yajl_val value, const char *key) {
  return fst_time_text(fst_json_get_time(value, key));
}

static fst_word length_of(yajl_val incident) {
  fst_time to = fst_json_get_time(incident, "to");
  return to ? fst_duration_text(to - fst_json_get_time(incident, "from"))
            : (fst_word){"open"};
}

/* "nightly backup (false: load test)", or "". */
static line name_of(yajl_val incident) {
  line words = {""};
  const char *label = TEXT(incident, "label"),
             *reason = TEXT(incident, "false");
  ADD(words, "%s", label);
  if (*reason)
    ADD(words, "%sfalse: %s", *label ? "; " : "", reason);
  return words;
}

/* Bars from the least value to the greatest, each the furthest from the first
 * among the values that it stands for. */
static line chart_of(yajl_val owner) {
  static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  yajl_val values = fst_json_get(fst_json_get(owner, "series"), "values");
  size_t count = fst_json_length(values), width = FST_MIN(count, CHART_WIDTH);
  double columns[CHART_WIDTH], least = NAN, most = NAN;
  double first = NUMBER(fst_json_at(values, 0), NULL);
  for (size_t i = 0; i < width; i++) {
    columns[i] = NAN;
    for (size_t j = i * count / width; j < (i + 1) * count / width; j++) {
      double value = NUMBER(fst_json_at(values, j), NULL);
      if (isnan(columns[i]) || fabs(value - first) > fabs(columns[i] - first))
        columns[i] = value;
    }
    least = fmin(least, columns[i]);
    most = fmax(most, columns[i]);
  }
  line words = {""};
  for (size_t i = 0; i < width; i++)
    ADD(words, "%s",
        !isfinite(columns[i])
            ? " "
            : bars[most > least
                       ? lround(7 *
                                fmin((columns[i] - least) / (most - least), 1))
                       : 0]);
  if (!isnan(least))
    ADD(words, "  %s to %s, from %.8s", fst_number_text(least).text,
        fst_number_text(most).text,
        time_of(fst_json_get(owner, "series"), "from").text +
            sizeof "2026-01-01");
  return words;
}

static line cost_of(yajl_val slo) {
  line words = {""};
  fst_time missed = fst_json_get_time(slo, "missed");
  double spent = NUMBER(slo, "budget_spent");
  ADD(words, "%s %s%s", TEXT(slo, "name"),
      missed ? "was missed for " : "was at risk, but met",
      missed ? fst_duration_text(missed).text : "");
  if (spent > 0)
    ADD(words, ", which spent %s%% of its error budget",
        fst_number_text(spent).text);
  return words;
}

static line match_of(yajl_val match) {
  line words = {""}, name = name_of(match);
  ADD(words, "incident %.0f, %s, similarity %.2f%s%s", NUMBER(match, "id"),
      time_of(match, "from").text, NUMBER(match, "similarity"),
      *name.text ? ": " : "", name.text);
  return words;
}

static const char *heading_of(yajl_val event) {
  return strcmp(TEXT(event, "kind"), "alert") ? TEXT(event, "kind")
                                              : TEXT(event, "condition");
}

static bool is_echo(yajl_val cause) { return !isnan(NUMBER(cause, "echo_of")); }

/* Gives `print` each cause, followed by its echoes. */
static void each_cause(yajl_val incident, void (*print)(yajl_val cause)) {
  yajl_val causes = fst_json_get(incident, "causes");
  for (size_t i = 0; i < fst_json_length(causes); i++)
    for (size_t j = i;
         j < fst_json_length(causes) && !is_echo(fst_json_at(causes, i)); j++)
      if (j == i || NUMBER(fst_json_at(causes, j), "echo_of") == (double)i)
        print(fst_json_at(causes, j));
}

void cli_print_incident_list(yajl_val incidents, bool with_fleet) {
  printf("%5s  %-23s  %-7s  %-7s  %s\n", "id", "began", "lasted", "worst",
         "what");
  yajl_val incident;
  EACH(incident, incidents, NULL) {
    line what = {""}, name = name_of(incident);
    const char *cause =
        TEXT(fst_json_at(fst_json_get(incident, "causes"), 0), "text");
    if (with_fleet)
      ADD(what, "%s: ", TEXT(incident, "fleet"));
    if (*cause)
      ADD(what, "%s: %s", TEXT(incident, "slo"), cause);
    else
      ADD(what, "%s", TEXT(incident, "title"));
    yajl_val match = fst_json_at(fst_json_get(incident, "similar"), 0);
    if (*name.text)
      ADD(what, " [%s]", name.text);
    else if (match)
      ADD(what, " (like %.0f)", NUMBER(match, "id"));
    printf("%5.0f  %-23s  %-7s  %-7s  %s\n", NUMBER(incident, "id"),
           time_of(incident, "from").text, length_of(incident).text,
           TEXT(incident, "condition"), what.text);
  }
}

static line span_of(yajl_val incident) {
  line words = {""};
  ADD(words, "%s", time_of(incident, "from").text);
  if (fst_json_get_time(incident, "to"))
    ADD(words, " to %s (%s)", time_of(incident, "to").text,
        length_of(incident).text);
  else
    ADD(words, ", and still open");
  if (fst_json_get_bool(incident, "from_history"))
    ADD(words, "; found in History, so nobody was told");
  return words;
}

static void print_cause(yajl_val cause) {
  const char *indent = is_echo(cause) ? "    - " : "  ";
  printf("%s%s\n%*s%s\n", indent, TEXT(cause, "text"), (int)strlen(indent), "",
         chart_of(cause).text);
}

void cli_print_incident(yajl_val incident) {
  line name = name_of(incident);
  printf("Incident %.0f of fleet %s%s%s\n%s\n\n%s\n", NUMBER(incident, "id"),
         TEXT(incident, "fleet"), *name.text ? ": " : "", name.text,
         span_of(incident).text, TEXT(incident, "title"));
  if (*chart_of(incident).text)
    printf("  %s\n", chart_of(incident).text);
  yajl_val item;
  EACH(item, incident, "slos")
  printf("  %s\n", cost_of(item).text);
  bool has_causes = fst_json_length(fst_json_get(incident, "causes"));
  if (has_causes)
    puts("\nLikely causes");
  each_cause(incident, print_cause);
  if (fst_json_length(fst_json_get(incident, "similar")))
    puts("\nIt is like");
  else if (has_causes)
    puts("\nIt is like none before.");
  EACH(item, incident, "similar")
  printf("  %s\n", match_of(item).text);
  puts("\nTimeline");
  EACH(item, incident, "timeline")
  printf("  %s  %-7s  %s\n", time_of(item, "time").text, heading_of(item),
         TEXT(item, "text"));
  if (NUMBER(incident, "events_left_out") > 0)
    printf("  and %.0f more in between\n", NUMBER(incident, "events_left_out"));
}

/* Users' text stays text. */
static void print_markdown(const char *before, const char *text,
                           const char *after) {
  fputs(before, stdout);
  for (const char *at = text; *at; at++) {
    bool starts_list = at == text + strspn(text, "0123456789") &&
                       strchr("-+.)", *at) && (at[1] == ' ' || !at[1]);
    if (strchr("\\`*_[]<>|#&~!$", *at) || starts_list)
      putchar('\\');
    putchar(*at);
  }
  fputs(after, stdout);
}

static void review_cause(yajl_val cause) {
  print_markdown(is_echo(cause) ? "  - likely an effect: " : "- ",
                 TEXT(cause, "text"), "");
  printf(*chart_of(cause).text ? ": `%s`\n" : "%s\n", chart_of(cause).text);
}

void cli_print_incident_review(yajl_val incident) {
  printf("# Incident %.0f", NUMBER(incident, "id"));
  print_markdown(": ",
                 TEXT(incident, *TEXT(incident, "label") ? "label" : "title"),
                 "\n\n");
  print_markdown("Fleet ", TEXT(incident, "fleet"), ", ");
  printf("%s.\n", span_of(incident).text);
  if (*TEXT(incident, "false"))
    print_markdown("\nMarked as false: ", TEXT(incident, "false"), "\n");
  puts("\n## Impact\n");
  print_markdown("- ", TEXT(incident, "title"), "");
  printf(*chart_of(incident).text ? ": `%s`\n" : "%s\n",
         chart_of(incident).text);
  yajl_val item;
  EACH(item, incident, "slos")
  print_markdown("- ", cost_of(item).text, "\n");
  puts("\n## Likely causes\n");
  bool has_causes = fst_json_length(fst_json_get(incident, "causes"));
  if (has_causes)
    puts("These changed most, and first. That is evidence, not proof.\n");
  else
    puts(NUMBER(incident, "trouble_from") > 0
             ? "No series stood out."
             : "Causes are sought only when an SLO alerts.");
  each_cause(incident, review_cause);
  puts("\n## Timeline\n\n| Time | What | Details |\n|---|---|---|");
  EACH(item, incident, "timeline") {
    printf("| %s | %s", time_of(item, "time").text, heading_of(item));
    print_markdown(" | ", TEXT(item, "text"), " |\n");
  }
  if (NUMBER(incident, "events_left_out") > 0)
    printf("\n%.0f more events in between are left out.\n",
           NUMBER(incident, "events_left_out"));
  puts("\n## Has it happened before?\n");
  if (!fst_json_length(fst_json_get(incident, "similar")))
    puts(has_causes ? "The journal has nothing like it."
                    : "Without a cause, it cannot be compared with others.");
  EACH(item, incident, "similar")
  print_markdown("- ", match_of(item).text, "\n");
  puts("\n## Root cause\n\n_What happened, and why?_\n\n## Response\n\n_What "
       "helped, and what took too long?_\n\n## Actions\n\n- [ ] _What will "
       "keep it from happening again, and who does it?_");
}

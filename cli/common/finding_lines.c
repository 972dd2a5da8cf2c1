#include "cli/common/finding_lines.h"

#include "core/base/array.h"
#include "core/findings/finding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_ON_A_LINE = 3, NAMED = 3, WIDEST_COLUMN = 28 };

typedef struct {
  yajl_val json;
  bool closed;
  size_t kind;
  double group, id, eta;
} row;

static row row_of(yajl_val json) {
  return (row){.json = json,
               .kind = fst_finding_type_find(fst_json_get_string(json, "kind")),
               .closed = fst_json_get_time(json, "to") != 0,
               .group = fmax(fst_json_get_number(json, "group"), 0),
               .id = fmax(fst_json_get_number(json, "id"), 0),
               .eta = fmin(fst_json_get_number(json, "eta"), INFINITY)};
}

static bool share_line(const row *a, const row *b) {
  return a->closed == b->closed && a->group == b->group;
}

static int by_group(const void *left, const void *right) {
  const row *a = left, *b = right;
  if (a->closed != b->closed)
    return FST_COMPARE(a->closed, b->closed);
  if (a->group != b->group)
    return FST_COMPARE(a->group, b->group);
  return a->eta != b->eta ? FST_COMPARE(a->eta, b->eta)
                          : FST_COMPARE(a->id, b->id);
}

static int by_urgency(const void *left, const void *right) {
  row a = row_of(((const cli_finding_line *)left)->finding);
  row b = row_of(((const cli_finding_line *)right)->finding);
  if (a.closed != b.closed)
    return FST_COMPARE(a.closed, b.closed);
  if (!a.closed && a.kind != b.kind)
    return FST_COMPARE(a.kind, b.kind);
  if (!a.closed && a.eta != b.eta)
    return FST_COMPARE(a.eta, b.eta);
  return FST_COMPARE(b.id, a.id);
}

static void append_times(const row *first, cli_finding_line *line) {
  enum { DATE = sizeof "2026-03-01" };
  fst_word since = fst_time_text(fst_json_get_time(
      first->json, first->kind == FST_FINDING_FILLING ? "from" : "since"));
  fst_word until = fst_time_text(fst_json_get_time(first->json, "until"));
  bool one_day = strncmp(since.text, until.text, DATE) == 0;
  fst_text_append(line->text, sizeof line->text,
                  "%.16s to %.*s UTC: ", since.text, one_day ? 5 : 16,
                  until.text + (one_day ? DATE : 0));
}

static cli_finding_line line_of(const row *rows, size_t count) {
  cli_finding_line line = {.finding = rows->json, .host_count = count};
  size_t named = count > NAMED ? NAMED - 1 : count;
  for (size_t i = 0; i < named; i++)
    fst_text_append(line.hosts, sizeof line.hosts, "%s%.*s", i ? ", " : "",
                    count > 1 ? 48 : 150,
                    fst_json_get_string(rows[i].json, "host"));
  if (count > named)
    fst_text_append(line.hosts, sizeof line.hosts, " and %zu more",
                    count - named);
  if (rows->closed || rows->kind == FST_FINDING_UNUSUAL)
    append_times(rows, &line);
  fst_text_append(line.text, sizeof line.text, "%s",
                  fst_json_get_string(rows->json, "text"));
  fst_text_clean(line.hosts);
  fst_text_clean(line.text);
  return line;
}

int cli_finding_lines_make(yajl_val findings, cli_finding_lines *lines) {
  size_t count = fst_json_length(findings);
  row *rows = FST_ARRAY(row, count);
  *lines = (cli_finding_lines){rows ? FST_ARRAY(cli_finding_line, count) : NULL,
                               0, 0};
  if (!lines->items) {
    free(rows);
    return -ENOMEM;
  }
  for (size_t i = 0; i < count; i++)
    rows[i] = row_of(fst_json_at(findings, i));
  qsort(rows, count, sizeof *rows, by_group);
  for (size_t first = 0, end; first < count; first = end) {
    for (end = first + 1; end < count && share_line(&rows[first], &rows[end]);)
      end++;
    if (end - first < FEWEST_ON_A_LINE)
      end = first + 1;
    lines->items[lines->count++] = line_of(&rows[first], end - first);
    lines->open += !rows[first].closed;
  }
  free(rows);
  qsort(lines->items, lines->count, sizeof *lines->items, by_urgency);
  return 0;
}

void cli_finding_lines_print(const cli_finding_line *lines, size_t count,
                             const char *indent) {
  size_t width = 0;
  for (size_t i = 0; i < count; i++)
    if (strlen(lines[i].hosts) <= WIDEST_COLUMN)
      width = FST_MAX(width, strlen(lines[i].hosts));
  for (size_t i = 0; i < count; i++)
    printf("%s%-*s  %s\n", indent, (int)width, lines[i].hosts, lines[i].text);
}

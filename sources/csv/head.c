#include "sources/csv/head.h"

#include "core/base/array.h"
#include "core/base/names.h"
#include "core/base/timestamp.h"

#include <stdlib.h>
#include <string.h>

/* Between the header and the data there may be units, types or dashes. */
enum { MOST_SUBHEADERS = 2, HEAD_BYTES = 2 * FST_LONGEST_ROW };

/* In 1973. A smaller number is a time only if its column's name says so. */
#define PLAUSIBLE_EPOCH (100000000 * FST_SECOND)

void fst_head_cut(fst_head *head, size_t count) {
  while (head->count > count) {
    free(head->rows[--head->count].text);
    free(head->rows[head->count].cells);
  }
}

static int keep_row(fst_head *head, fst_row row, fst_error *error) {
  size_t width = 1;
  for (const char *at = row.rest; *at; at++)
    width += *at == row.separator;
  if (width > FST_MOST_COLUMNS)
    return fst_fail(error, -EFBIG,
                    "line %zu has %zu columns, and the limit is %d; use the "
                    "long form time,host,metric,value",
                    row.line, width, FST_MOST_COLUMNS);
  __auto_type kept = &head->rows[head->count++];
  kept->line = row.line;
  kept->width = 0;
  kept->text = row.rest = strdup(row.rest);
  kept->cells = FST_ARRAY(const char *, width);
  if (!kept->text || !kept->cells)
    return fst_fail_memory(error);
  for (size_t i = 0; i < width; i++)
    if (*(kept->cells[i] = fst_row_take(&row)))
      kept->width = i + 1;
  return 0;
}

int fst_head_read(fst_head *head, fst_rows *rows, char separator, size_t line,
                  fst_error *error) {
  fst_head_cut(head, 0);
  int status = fst_rows_start(rows, separator, error);
  fst_row row;
  for (size_t bytes = 0; status == 0 && head->count < FST_HEAD_ROWS &&
                         bytes < HEAD_BYTES &&
                         (status = fst_rows_next(rows, &row, error)) > 0;) {
    bytes += row.line < line ? 0 : strlen(row.rest);
    status = row.line < line ? 0 : keep_row(head, row, error);
  }
  return status;
}

static bool is_punctuation(char c) { return c && strchr(" _-.@#", c); }

/* What follows `name` at the start of `cell`, or NULL. */
static const char *after_name(const char *cell, const char *name) {
  for (;; cell++, name++) {
    while (is_punctuation(*name))
      name++;
    if (!*name)
      return cell;
    while (is_punctuation(*cell))
      cell++;
    if (!*cell || (*cell | 32) != (*name | 32))
      return NULL;
  }
}

bool fst_head_is_named(const char *cell, const char *name) {
  const char *rest = after_name(cell, name);
  while (rest && is_punctuation(*rest))
    rest++;
  return rest && !*rest;
}

bool fst_head_names_time(const char *cell) {
  static const char *const names[] = {"time",     "timestamp", "date",
                                      "datetime", "epoch",     "ts",
                                      "t",        "unixtime",  "clock"};
  static const char *const endings[] = {"", "s", "ms", "us", "ns", "utc"};
  for (size_t i = 0; i < FST_COUNT(names); i++) {
    const char *rest = after_name(cell, names[i]);
    for (size_t j = 0; rest && j < FST_COUNT(endings); j++)
      if (fst_head_is_named(rest, endings[j]) ||
          strspn(rest + (*rest == ' '), "(["))
        return true;
  }
  return false;
}

typedef enum { NO_TIME, COULD_BE_TIME, LOOKS_LIKE_TIME } likeness;

static likeness time_likeness(const char *cell) {
  fst_time time;
  fst_date date;
  if (fst_epoch_parse(cell, 0, &time) && time >= PLAUSIBLE_EPOCH)
    return LOOKS_LIKE_TIME;
  if (fst_date_parse(cell, FST_ORDER_UNKNOWN, &date) ||
      fst_date_parse(cell, FST_YEAR_FIRST, &date) || fst_date_lacks_year(cell))
    return LOOKS_LIKE_TIME;
  return fst_epoch_parse(cell, 0, &time) ? COULD_BE_TIME : NO_TIME;
}

bool fst_head_looks_like_time(const char *cell) {
  return time_likeness(cell) == LOOKS_LIKE_TIME;
}

bool fst_is_header(const char *const *cells, size_t count, size_t column,
                   const char *heading) {
  if (count < 2)
    return false;
  if (column < count && *heading && strcmp(cells[column], heading) == 0)
    return true;
  /* Cut at its spaces, a comment may well have "time" as a cell. */
  if (strcmp(*cells, "#") == 0)
    return false;
  bool named = false;
  for (size_t i = 0; i < count && !time_likeness(cells[i]); i++) {
    named |= (*heading && strcmp(cells[i], heading) == 0) ||
             (fst_head_names_time(cells[i]) && **cells != '#');
    if (i + 1 == count)
      return named;
  }
  return false;
}

uint32_t fst_header_hash(const char *const *cells, size_t count) {
  uint32_t hash = 0;
  for (size_t i = 0; i < count; i++)
    if (*cells[i])
      hash = 31 * hash + fst_hash(cells[i], strlen(cells[i]));
  return hash;
}

static bool holds_any_number(const fst_head *head, size_t row) {
  fst_time time;
  for (size_t i = 0; i < head->rows[row].width; i++)
    if (fst_epoch_parse(fst_head_cell(head, row, i), 0, &time))
      return true;
  return false;
}

/* The row that names `column` as the time, shortly before `row`; or -1. */
static int named_header(const fst_head *head, size_t row, size_t column,
                        const char *time_name) {
  for (size_t above = 1; above <= FST_MIN(row, MOST_SUBHEADERS + 1); above++) {
    const char *cell = fst_head_cell(head, row - above, column);
    if (head->rows[row - above].width >= 2 &&
        (time_name ? fst_head_is_named(cell, time_name)
                   : fst_head_names_time(cell)))
      return (int)(row - above);
    if (holds_any_number(head, row - above))
      break;
  }
  return -1;
}

/* The row before `row`, if it could be a header by its shape; or -1. */
static int unnamed_header(const fst_head *head, size_t row, size_t column) {
  bool fits = head->rows[row - 1].width + 1 >= head->rows[row].width &&
              !time_likeness(fst_head_cell(head, row - 1, column)) &&
              (row + 1 == head->count ||
               time_likeness(fst_head_cell(head, row + 1, column)));
  for (size_t i = 0; fits && i < head->rows[row - 1].width; i++)
    fits = !fst_head_looks_like_time(fst_head_cell(head, row - 1, i));
  return fits ? (int)row - 1 : -1;
}

static bool find_start(const fst_head *head, const char *time_name, bool named,
                       likeness least, fst_head_start *start) {
  for (size_t row = 1; row < head->count; row++)
    for (size_t column = 0; column < head->rows[row].width; column++) {
      if (time_likeness(fst_head_cell(head, row, column)) < least)
        continue;
      int header = named ? named_header(head, row, column, time_name)
                         : unnamed_header(head, row, column);
      if (header >= 0 && head->rows[header].width > FST_MAX(column, 1)) {
        *start = (fst_head_start){header, row, column};
        return true;
      }
      /* A wide table has its time near the left, unless it is named. */
      if (!named && column >= 8)
        break;
    }
  return false;
}

bool fst_head_find_start(const fst_head *head, const char *time_name,
                         fst_head_start *start) {
  fst_head_start sure;
  if (!find_start(head, time_name, true, COULD_BE_TIME, start))
    return !time_name && find_start(head, NULL, false, LOOKS_LIKE_TIME, start);
  /* Beside a "timestamp", a "time" of small numbers is a metric. */
  if (find_start(head, time_name, true, LOOKS_LIKE_TIME, &sure) &&
      sure.header == start->header)
    start->time_column = sure.time_column;
  return true;
}

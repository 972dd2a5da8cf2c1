#include "sources/csv/layout.h"

#include "sources/csv/head.h"
#include "sources/io/number.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The layout in the making. */
typedef struct {
  fst_layout *layout;
  const fst_csv_options *options;
  size_t line;
  fst_head head;
  fst_head_start start;
} finder;

void fst_layout_release(fst_layout *layout) {
  for (size_t i = 0; i < layout->column_count; i++) {
    free(layout->columns[i].name);
    free(layout->columns[i].example);
  }
  free(layout->columns);
}

static int explain_no_table(const finder *find, fst_error *error) {
  const fst_head *head = &find->head;
  fst_time time;
  if (!head->count)
    return fst_fail(error, -ENODATA, "the file is empty");
  if (fst_time_parse(fst_head_cell(head, 0, 0), &time))
    return fst_fail(error, -EINVAL,
                    "line %zu holds values; put a header such as "
                    "time,host,cpu above it",
                    head->rows[0].line);
  if (head->count == 1)
    return fst_fail(error, -ENODATA, "no rows follow the header");
  size_t row = 0;
  while (row + 2 < head->count && head->rows[row].width < 2)
    row++;
  const char *name = find->options->time_column;
  return fst_fail(
      error, -ENODATA,
      "found no column %s%s%swith times such as 1767225600 or 2026-01-01 "
      "12:00 (line %zu starts with \"%.40s\"); see --time-column and "
      "--separator",
      name ? "\"" : "", name ? name : "", name ? "\" " : "",
      head->rows[row + 1].line, fst_head_cell(head, row + 1, 0));
}

static int find_table(finder *find, fst_rows *rows, fst_error *error) {
  const char given[] = {find->options->separator, '\0'};
  /* The comma is late because the others' files hold commas too. */
  const char *candidates = *given ? given : "\t;|, ";
  char likeliest = ',';
  size_t widest = 1;
  for (; *candidates; candidates++) {
    int status =
        fst_head_read(&find->head, rows, *candidates, find->line, error);
    if (status == -ENOMEM)
      return status;
    find->layout->separator = *candidates;
    if (fst_head_find_start(&find->head, find->options->time_column,
                            &find->start))
      return status;
    size_t width = find->head.count ? find->head.rows[0].width : 0;
    if (*given || (width > widest && *candidates != ' ')) {
      widest = width;
      likeliest = *candidates;
    }
  }
  int status = fst_head_read(&find->head, rows, likeliest, find->line, error);
  return status < 0 ? status : explain_no_table(find, error);
}

/* The rows of the next table say nothing of this one's columns. */
static int end_head(finder *find, fst_error *error) {
  fst_head *head = &find->head;
  __auto_type header = &head->rows[find->start.header];
  if (find->line && header->line != find->line)
    return fst_fail(error, -ENODATA, "no rows follow the header");
  find->layout->header_hash = fst_header_hash(header->cells, header->width);
  size_t column = find->start.time_column;
  for (size_t i = find->start.first_data; i < head->count; i++) {
    __auto_type row = &head->rows[i];
    if (fst_is_header(row->cells, row->width, column, header->cells[column]) &&
        fst_header_hash(row->cells, row->width) != find->layout->header_hash)
      fst_head_cut(head, i);
  }
  return 0;
}

static bool is_clock(const finder *find, size_t column) {
  size_t row = find->start.first_data;
  const char *day = fst_head_cell(&find->head, row, find->start.time_column);
  const char *clock = fst_head_cell(&find->head, row, column);
  char joined[128];
  snprintf(joined, sizeof joined, "%.60s %.60s", day, clock);
  fst_date date;
  return !strchr(day, ':') && strchr(clock, ':') &&
         (fst_date_parse(joined, FST_ORDER_UNKNOWN, &date) ||
          fst_date_lacks_year(joined));
}

/* A column that the header passes over, or SIZE_MAX. Spaces may cut a time from
 * its date, and R does not head its row names. */
static size_t find_unheaded(finder *find) {
  const fst_head *head = &find->head;
  fst_head_start start = find->start;
  if (head->rows[start.first_data].width != head->rows[start.header].width + 1)
    return SIZE_MAX;
  if (is_clock(find, start.time_column + 1))
    return start.time_column + 1;
  for (size_t i = start.time_column; i <= start.time_column + 1; i++)
    if (fst_head_names_time(fst_head_cell(head, start.header, i - 1)) &&
        fst_head_looks_like_time(fst_head_cell(head, start.first_data, i))) {
      find->start.time_column = i;
      return 0;
    }
  return SIZE_MAX;
}

static int copy_header(finder *find, fst_error *error) {
  fst_layout *layout = find->layout;
  size_t unheaded = find_unheaded(find);
  size_t width =
      find->head.rows[find->start.header].width + (unheaded != SIZE_MAX);
  layout->first_line = find->head.rows[find->start.first_data].line;
  layout->columns = FST_ARRAY(fst_csv_column, width);
  if (!layout->columns)
    return fst_fail_memory(error);
  layout->column_count = layout->value_count = width;
  for (size_t i = 0; i < width; i++) {
    const char *name =
        fst_head_cell(&find->head, find->start.header, i - (i > unheaded));
    /* The second is pandas' row number, after it was saved twice. */
    bool unnamed = i == unheaded || strcmp(name, "Unnamed: 0") == 0;
    layout->columns[i].name = strdup(unnamed ? "" : name);
    layout->columns[i].example =
        strndup(fst_head_cell(&find->head, find->start.first_data, i), 40);
    if (!layout->columns[i].name || !layout->columns[i].example)
      return fst_fail_memory(error);
  }
  for (size_t role = 0; role < FST_COLUMN_ROLES; role++)
    layout->column_of[role] = -1;
  return 0;
}

void fst_layout_assign(fst_layout *layout, int column,
                       fst_csv_column_role role) {
  if (column < 0)
    return;
  layout->value_count += (role == FST_COLUMN_VALUE) -
                         (layout->columns[column].role == FST_COLUMN_VALUE);
  layout->columns[column].role = role;
  if ((size_t)column < (size_t)layout->column_of[role])
    layout->column_of[role] = column;
}

static bool is_free(const fst_layout *layout, size_t column) {
  return layout->columns[column].role == FST_COLUMN_VALUE;
}

/* Whether the head has more text than numbers in the column. */
static bool holds_text(const finder *find, size_t column) {
  int balance = 0;
  for (size_t row = find->start.first_data; row < find->head.count; row++) {
    const char *cell = fst_head_cell(&find->head, row, column);
    double value;
    fst_cell_kind kind = fst_cell_parse(cell, '.', &value);
    if (kind == FST_CELL_TEXT)
      kind = fst_cell_parse(cell, ',', &value);
    balance += (kind == FST_CELL_TEXT) - 4 * (kind == FST_CELL_NUMBER);
  }
  return balance > 0;
}

/* The free column with the earliest of `names`, or -1. */
static int find_named(const finder *find, const char *const *names,
                      bool only_text) {
  const fst_layout *layout = find->layout;
  for (; *names; names++)
    for (size_t i = 0; i < layout->column_count; i++)
      if (is_free(layout, i) &&
          fst_head_is_named(layout->columns[i].name, *names) &&
          (!only_text || holds_text(find, i)))
        return (int)i;
  return -1;
}

/* Leaves `*column` alone if `name` is NULL. */
static int find_chosen(const finder *find, const char *name, int *column,
                       fst_error *error) {
  const char *const names[] = {name, NULL};
  if (!name || (*column = find_named(find, names, false)) >= 0)
    return 0;
  fst_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < find->layout->column_count; i++)
    if (is_free(find->layout, i))
      fst_nearest_offer(&nearest, find->layout->columns[i].name);
  fst_error_set(error, "there is no column \"%s\"", name);
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return -ENOENT;
}

static int find_clock(const finder *find) {
  for (size_t i = 0; i < find->layout->column_count; i++)
    if (is_clock(find, i))
      return (int)i;
  return -1;
}

/* Beside a column of dates, a "time" of small numbers may be a duration. */
static int check_time_column(const finder *find, fst_error *error) {
  const fst_layout *layout = find->layout;
  size_t row = find->start.first_data;
  const char *cell = fst_head_cell(&find->head, row, find->start.time_column);
  if (find->options->time_column || fst_head_looks_like_time(cell))
    return 0;
  for (size_t i = 0; i < layout->column_count; i++)
    if (fst_head_looks_like_time(fst_head_cell(&find->head, row, i)) &&
        holds_text(find, i))
      return fst_fail(error, -EINVAL,
                      "line %zu: the time may be \"%s\" or \"%s\"; say which "
                      "with --time-column",
                      layout->first_line,
                      layout->columns[find->start.time_column].name,
                      layout->columns[i].name);
  return 0;
}

static int find_long_form(finder *find, fst_error *error) {
  static const char *const metric_names[] = {
      "metric name", "field",       "variable", "series", "kpi", "kpi name",
      "counter",     "measurement", "item",     "key",    NULL};
  static const char *const vague_names[] = {"name", NULL};
  static const char *const value_names[] = {"value", "val", "metric value",
                                            NULL};
  fst_layout *layout = find->layout;
  int metric = find_named(find, (const char *const[]){"metric", NULL}, false);
  if (metric < 0)
    metric = find_named(find, metric_names, true);
  int value = layout->bare_value = find_named(find, value_names, false);
  if (metric < 0 && layout->column_of[FST_COLUMN_HOST] >= 0)
    metric = find_named(find, vague_names, true);
  int status = find_chosen(find, find->options->metric_column, &metric, error);
  if (status == 0)
    status = find_chosen(find, find->options->value_column, &value, error);
  if (status < 0)
    return status;
  if (value < 0 && find->options->metric_column)
    return fst_fail(error, -EINVAL, "name the values with --value-column");
  if (value < 0 || value == metric ||
      (metric < 0 && !find->options->value_column))
    return 0;
  fst_layout_assign(layout, metric, FST_COLUMN_METRIC);
  fst_layout_assign(layout, value, FST_COLUMN_VALUE);
  return 0;
}

static int find_host(finder *find, fst_error *error) {
  static const char *const names[] = {"host", "hostname", "host id", NULL};
  /* Columns of these names may also count something. */
  static const char *const text_names[] = {
      "server",      "server name", "node",       "node name", "instance",
      "instance id", "machine",     "machine id", "computer",  "vm",
      "pod",         "pod name",    "container",  NULL};
  int host = find_named(find, names, false);
  if (host < 0)
    host = find_named(find, text_names, true);
  int status = find_chosen(find, find->options->host_column, &host, error);
  if (status == 0)
    fst_layout_assign(find->layout, host, FST_COLUMN_HOST);
  return status;
}

static int find_instances(finder *find, fst_error *error) {
  const char *const *names = find->options->instance_columns;
  for (size_t i = 0; i < FST_COUNT(find->options->instance_columns) && names[i];
       i++) {
    int column = -1;
    if (strcmp(names[i], "none") != 0 &&
        find_chosen(find, names[i], &column, error) < 0)
      return -ENOENT;
    fst_layout_assign(find->layout, column, FST_COLUMN_INSTANCE);
  }
  return 0;
}

static fst_csv_content content_of(const finder *find, size_t column) {
  if (holds_text(find, column))
    return FST_HOLDS_TEXT;
  double least = INFINITY;
  double most = -INFINITY;
  for (size_t row = find->start.first_data; row < find->head.count; row++) {
    const char *cell = fst_head_cell(&find->head, row, column);
    double value;
    if (!fst_number_scan(cell, '.', &value))
      continue;
    if (cell[strspn(cell, "-0123456789")])
      return FST_HOLDS_NUMBERS;
    least = fmin(least, value);
    most = fmax(most, value);
  }
  /* A plain "id" may be vmstat's idle time. */
  const char *name = find->layout->columns[column].name;
  if (fnmatch(
          "@(?*id|?(*[ "
          "_])@(index|item|port|sensor|device|shard|partition|channel|slot))",
          name, FNM_CASEFOLD | FNM_EXTMATCH) == 0 &&
      fnmatch("*valid", name, FNM_CASEFOLD) != 0)
    return FST_HOLDS_IDS;
  bool indexes = (fabs(least) <= 1 && most < FST_HEAD_ROWS) ||
                 fst_head_is_named(name, "id");
  return indexes && column + 1 < find->layout->column_count ? FST_HOLDS_INDEXES
                                                            : FST_HOLDS_NUMBERS;
}

/* How many of `unit` make a second or a byte; 0 if it is none. */
static double per_base_unit(const char *unit, size_t length) {
  char one[16];
  double value;
  snprintf(one, sizeof one, "1 %.*s", (int)FST_MIN(length, 12), unit);
  return fst_cell_has_unit(one) &&
                 fst_cell_parse(one, '.', &value) == FST_CELL_NUMBER
             ? 1 / value
             : 0;
}

/* The unit of the column's plain numbers, if its name or their company tells.
 */
static void find_unit(finder *find, size_t index) {
  fst_csv_column *column = &find->layout->columns[index];
  const char *named = strpbrk(column->name, "([");
  if (named && strncmp(named + 1, "min", 3) == 0) /* or a minimum */
    named = NULL;
  if (!named && fnmatch("*[ _]ms", column->name, 0) == 0)
    named = strchr(column->name, '\0') - strlen("_ms");
  column->scale =
      named ? per_base_unit(named + 1, strcspn(named + 1, ")]")) : 0;
  if (column->scale)
    return;
  bool plain = false;
  double finest = 1;
  for (size_t row = find->start.first_data; row < find->head.count; row++) {
    const char *cell = fst_head_cell(&find->head, row, index);
    const char *unit = cell + strspn(cell, "-0123456789., ");
    plain |= !*unit && strpbrk(cell, "123456789");
    if (*unit && unit > cell)
      finest = fmax(finest, per_base_unit(unit, strlen(unit)));
  }
  column->scale_guessed = plain && finest > 1;
  column->in_seconds = !plain && finest > 1;
  column->scale = plain ? finest : 1;
}

static void sort_out_rest(finder *find) {
  fst_layout *layout = find->layout;
  int only_value = layout->column_of[FST_COLUMN_VALUE];
  for (int i = 0; i < (int)layout->column_count; i++) {
    fst_csv_column *column = &layout->columns[i];
    if (is_free(layout, i))
      find_unit(find, i);
    if (!is_free(layout, i) || i == only_value)
      continue;
    column->content = content_of(find, i);
    /* pandas and R put row numbers first, without a name. */
    if (!*column->name && column->content != FST_HOLDS_TEXT)
      column->content = FST_HOLDS_NUMBERS;
    if (only_value >= 0 || !*column->name || column->content == FST_HOLDS_TEXT)
      fst_layout_assign(layout, i, FST_COLUMN_IGNORED);
  }
}

static int assign_roles(finder *find, fst_error *error) {
  fst_layout *layout = find->layout;
  fst_layout_assign(layout, (int)find->start.time_column, FST_COLUMN_TIME);
  fst_layout_assign(layout, find_clock(find), FST_COLUMN_CLOCK);
  const char *host = find->options->host_column;
  int status = find_instances(find, error);
  if (status == 0 && !(host && strcmp(host, "none") == 0))
    status = find_host(find, error);
  if (status == 0 && (status = find_long_form(find, error)) == 0)
    sort_out_rest(find);
  return status;
}

int fst_layout_find(fst_layout *layout, const fst_csv_options *options,
                    fst_rows *rows, size_t line, fst_error *error) {
  finder find = {.layout = layout, .options = options, .line = line};
  int status = find_table(&find, rows, error);
  if (status == 0)
    status = end_head(&find, error);
  if (status == 0)
    status = copy_header(&find, error);
  if (status == 0)
    status = check_time_column(&find, error);
  if (status == 0)
    status = assign_roles(&find, error);
  fst_head_cut(&find.head, 0);
  return status;
}

static int make_distinct(fst_names *seen, char **name, size_t column,
                         fst_flaws *repeated) {
  while (fst_names_find(seen, *name) >= 0) {
    char *longer;
    if (asprintf(&longer, "%s (column %zu)", *name, column + 1) < 0)
      return -ENOMEM;
    free(*name);
    *name = longer;
    fst_flaws_note(repeated, "\"%s\"", longer);
  }
  return fst_names_add(seen, *name);
}

int fst_layout_finish(fst_layout *layout, const fst_source *source,
                      fst_error *error) {
  fst_flaws left_out = {0};
  fst_flaws repeated = {0};
  fst_flaws guessed = {0}, seconds = {0};
  fst_names *seen = fst_names_new();
  int status = seen ? 0 : -ENOMEM;
  for (size_t i = 0; status >= 0 && i < layout->column_count; i++) {
    fst_csv_column *column = &layout->columns[i];
    if (column->role == FST_COLUMN_VALUE)
      status = make_distinct(seen, &column->name, i, &repeated);
    if (column->role == FST_COLUMN_VALUE && column->scale_guessed)
      fst_flaws_note(&guessed, "\"%s\"", column->name);
    if (column->role == FST_COLUMN_VALUE && column->in_seconds)
      fst_flaws_note(&seconds, "\"%s\"", column->name);
    if (column->role == FST_COLUMN_IGNORED && (*column->name || i > 0))
      fst_flaws_note(&left_out, "\"%s\" in column %zu, with \"%s\"",
                     column->name, i + 1, column->example);
  }
  fst_names_free(seen);
  if (status < 0)
    return fst_fail_memory(error);
  if (!layout->value_count)
    return fst_fail(error, -ENODATA, "no column holds numbers%s%s",
                    left_out.count ? "; see " : "", left_out.first);
  fst_flaws_report(&left_out, source, "not read as a metric");
  fst_flaws_report(
      &guessed, source,
      "only some numbers have a unit, so all are read in the finest");
  fst_flaws_report(&seconds, source,
                   "read in seconds, also where a cell has a finer unit");
  fst_flaws_report(&repeated, source, "a repeated name is read as");
  return 0;
}

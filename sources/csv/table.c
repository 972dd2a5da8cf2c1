#include "sources/csv/table.h"

#include "sources/csv/layout.h"
#include "sources/csv/times.h"
#include "sources/io/number.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS = 1000000, MOST_METRICS = 100000, ROWS_A_TICK = 256 };

struct fst_csv_table {
  fst_source *source;
  fst_rows *rows;
  fst_layout layout;
  fst_times times;
  char decimal;         /* 0 until a number has shown it */
  fst_flaws doubtful;   /* numbers such as 1,234 until then */
  fst_flaws skipped;    /* rows */
  fst_flaws unreadable; /* cells */
  size_t rows_read;
  int last_host;
  const char *next_host; /* the name after it, or NULL */
};

/* The cells of one row that are not values, by role. */
typedef struct {
  const char *of[FST_COLUMN_ROLES];
  bool is_short; /* it had fewer cells than the header */
} labels;

static const labels no_labels = {.of = {"", "", "", "", "", ""}};

/* Windows programs save in their code page. Numbers are the same in all of
 * them, so only names need mending. */
static int mend_encoding(const char *text, char *name) {
  memcpy(name, text, strlen(text) + 1);
  fst_text_clean(name);
  if (strcmp(name, text) == 0)
    return 0;
  iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
  if ((intptr_t)converter == -1)
    return errno == ENOMEM ? -ENOMEM : 0;
  char converted[FST_NAME_SIZE];
  char *from = (char *)text;
  char *to = converted;
  size_t left = strlen(text) + 1;
  size_t room = sizeof converted;
  if (iconv(converter, &from, &left, &to, &room) == 0) {
    fst_text_clean(converted);
    memcpy(name, converted, to - converted);
  }
  iconv_close(converter);
  return 0;
}

/* The number of a host or a metric. */
static int intern(fst_csv_table *table, fst_csv_column_role role,
                  const char *text, size_t line, fst_error *error) {
  fst_batch *batch = table->source->batch;
  bool is_host = role == FST_COLUMN_HOST;
  int number = fst_names_find(is_host ? batch->hosts : batch->series, text);
  if (number >= 0)
    return number;
  if (strlen(text) >= FST_NAME_SIZE)
    return fst_fail(error, -EFBIG,
                    "line %zu: the name \"%.40s...\" is longer than %d bytes",
                    line, text, FST_NAME_SIZE - 1);
  char name[FST_NAME_SIZE];
  number = mend_encoding(text, name);
  if (number == 0)
    number = is_host ? fst_batch_host(batch, name)
                     : fst_batch_series(batch, name, &FST_PLAIN_GAUGE);
  if (number >= (is_host ? MOST_HOSTS : MOST_METRICS))
    return fst_fail(error, -EFBIG,
                    "line %zu: more than %d %s; is \"%s\" really one?", line,
                    number, is_host ? "hosts" : "metrics", name);
  return number < 0 ? fst_fail_memory(error) : number;
}

/* Value column i becomes series i, so a repeated name needs a suffix. */
static int name_series(fst_csv_table *table, fst_error *error) {
  const fst_layout *layout = &table->layout;
  fst_flaws repeated = {0};
  int next = 0;
  for (size_t i = 0; i < layout->column_count; i++) {
    if (layout->columns[i].role != FST_COLUMN_VALUE)
      continue;
    char name[FST_NAME_SIZE + 1];
    snprintf(name, sizeof name, "%s", layout->columns[i].name);
    int number;
    while ((number = intern(table, FST_COLUMN_METRIC, name,
                            layout->first_line - 1, error)) != next) {
      if (number < 0)
        return number;
      size_t length = strlen(name);
      snprintf(name + length, sizeof name - length, " (column %zu)", i + 1);
      fst_flaws_note(&repeated, "\"%s\"", name);
    }
    next++;
  }
  fst_flaws_report(&repeated, table->source, "a repeated name is read as");
  return 0;
}

int fst_csv_table_start(fst_csv_table *table, fst_error *error) {
  table->skipped.count = table->unreadable.count = 0;
  fst_times_rewind(&table->times);
  return fst_rows_start(table->rows, table->layout.separator, error);
}

void fst_csv_table_report(fst_csv_table *table) {
  fst_flaws_report(&table->skipped, table->source, "skipped");
  fst_flaws_report(&table->unreadable, table->source,
                   "not a number, and taken as unknown");
}

static int next_row(fst_csv_table *table, const char *task, fst_row *row,
                    fst_error *error) {
  int status = 0;
  if (table->rows_read++ % ROWS_A_TICK == 0)
    status = fst_source_tick(table->source, task,
                             fst_stream_progress(table->source->stream), error);
  while (status >= 0 && (status = fst_rows_next(table->rows, row, error)) > 0)
    if (row->line >= table->layout.first_line)
      break;
  return status;
}

/* Returns 1 with the row's time, or 0 if it is not a row of data. */
static int time_of(fst_csv_table *table, const fst_row *row,
                   const labels *found, fst_time *time, fst_error *error) {
  const fst_layout *layout = &table->layout;
  const char *text = found->of[FST_COLUMN_TIME];
  fst_time before = table->times.last;
  bool cut = found->is_short && !row->ended;
  int status =
      cut ? 0
          : fst_times_read(&table->times, text, found->of[FST_COLUMN_CLOCK],
                           row->line, time, error);
  if (!row->ended &&
      layout->columns[layout->column_count - 1].role == FST_COLUMN_TIME)
    cut |= status == 0 || (status > 0 && *time < before / 2);
  if (cut) {
    fst_flaws_note(&table->skipped, "line %zu, which is cut short", row->line);
    return 0;
  }
  if (status != 0 || *text == '#')
    return status;
  /* Totals and footers start with a word; a broken time with a digit. */
  if (*text >= '0' && *text <= '9' && !found->is_short)
    return fst_fail(error, -EINVAL,
                    "line %zu: \"%.60s\" is not a time from 1970 on, such as "
                    "1767225600 or 2026-01-01 12:00%s",
                    row->line, text,
                    table->times.order ? "; see --date-order" : "");
  fst_flaws_note(&table->skipped, "line %zu, as \"%.60s\" is not a time",
                 row->line, text);
  return 0;
}

static void weigh_decimal(fst_csv_table *table, const char *cell, size_t line) {
  double with_point;
  double with_comma;
  if (!strpbrk(cell, ".,"))
    return;
  bool point = fst_cell_parse(cell, '.', &with_point) == FST_CELL_NUMBER;
  bool comma = fst_cell_parse(cell, ',', &with_comma) == FST_CELL_NUMBER;
  /* Decimal commas go with semicolons; elsewhere 1.234 is taken as it looks. */
  bool trusted = table->layout.separator != ';' && !strchr(cell, ',');
  if (point != comma)
    table->decimal = point ? '.' : ',';
  else if (point && !trusted)
    fst_flaws_note(&table->doubtful, "line %zu: \"%s\"", line, cell);
}

/* Files that were joined repeat their header, which had better be the same. */
static int check_header(const fst_csv_table *table, fst_row row, size_t column,
                        fst_error *error) {
  const fst_layout *layout = &table->layout;
  for (; column < layout->column_count; column++)
    if (strcmp(fst_row_take(&row), layout->columns[column].name) != 0)
      break;
  if (column == layout->column_count && fst_row_is_blank(&row))
    return 0;
  return fst_fail(error, -EINVAL,
                  "line %zu starts a table with other columns; save it as a "
                  "file of its own",
                  row.line);
}

static bool is_header(const fst_csv_table *table, size_t column,
                      const char *cell) {
  const fst_csv_column *heading = &table->layout.columns[column];
  return heading->role == FST_COLUMN_TIME && *cell && *cell == *heading->name &&
         strcmp(cell, heading->name) == 0;
}

/* Takes only the cells that are still of interest. Returns as time_of. */
static int survey_row(fst_csv_table *table, fst_row *row, fst_time *time,
                      fst_error *error) {
  const fst_layout *layout = &table->layout;
  size_t needed = 1 + FST_MAX(layout->column_of[FST_COLUMN_TIME],
                              layout->column_of[FST_COLUMN_CLOCK]);
  labels found = no_labels;
  bool thorough = !table->decimal || !row->ended;
  size_t i = 0;
  for (; i < (thorough ? layout->column_count : needed) && row->rest; i++) {
    fst_csv_column_role role = layout->columns[i].role;
    found.of[role] = fst_row_take(row);
    if (is_header(table, i, found.of[role]))
      return check_header(table, *row, i + 1, error);
    if (role == FST_COLUMN_VALUE && !table->decimal)
      weigh_decimal(table, found.of[role], row->line);
  }
  /* Where the cells were not counted, the reading will judge. */
  found.is_short = i < layout->column_count;
  return time_of(table, row, &found, time, error);
}

static int survey(fst_csv_table *table, fst_csv_table_shape *shape,
                  fst_error *error) {
  *shape = (fst_csv_table_shape){
      .value_count = table->layout.value_count,
      .is_long = table->layout.column_of[FST_COLUMN_METRIC] >= 0,
      .sorted = true};
  int status = fst_csv_table_start(table, error);
  fst_row row;
  while (status >= 0 &&
         (status = next_row(table, "checking", &row, error)) > 0) {
    fst_time time = 0;
    if ((status = survey_row(table, &row, &time, error)) <= 0)
      continue;
    shape->sorted &= time >= shape->newest;
    shape->newest = FST_MAX(shape->newest, time);
    /* Most rows start with the time of the one before, and hold no news. */
    if (table->decimal && table->layout.column_of[FST_COLUMN_TIME] == 0)
      fst_rows_skip(table->rows, table->times.last_text);
  }
  return status < 0 ? status : fst_times_check(&table->times, error);
}

static int prepare(fst_csv_table *table, fst_csv_table_shape *shape,
                   fst_error *error) {
  const fst_csv_options *options = &table->source->options.csv;
  fst_layout *layout = &table->layout;
  int status = fst_layout_find(layout, table->source, table->rows, error);
  if (status == 0 && layout->column_of[FST_COLUMN_METRIC] < 0)
    status = name_series(table, error);
  if (status < 0)
    return status;
  table->decimal = options->decimal;
  table->times = fst_times_start(
      options, layout->columns[layout->column_of[FST_COLUMN_TIME]].name);
  status = survey(table, shape, error);
  if (status == -EAGAIN)
    status = survey(table, shape, error);
  if (status < 0 || table->decimal)
    return status;
  table->decimal = '.';
  if (!table->doubtful.count)
    return 0;
  return fst_fail(error, -EINVAL,
                  "%s may hold thousands or a fraction; name the decimal mark "
                  "with --decimal point or --decimal comma",
                  table->doubtful.first);
}

int fst_csv_table_open(fst_source *source, fst_csv_table **table,
                       fst_csv_table_shape *shape, fst_error *error) {
  fst_csv_table *opened = calloc(1, sizeof *opened);
  if (!opened)
    return fst_fail_memory(error);
  opened->source = source;
  opened->rows = fst_rows_new(source->stream);
  int status =
      opened->rows ? prepare(opened, shape, error) : fst_fail_memory(error);
  if (status < 0)
    fst_csv_table_free(opened);
  else
    *table = opened;
  return status;
}

void fst_csv_table_free(fst_csv_table *table) {
  if (!table)
    return;
  fst_layout_release(&table->layout);
  fst_rows_free(table->rows);
  free(table);
}

/* Returns the cell's text if that is no number, and otherwise NULL. */
static const char *take_value(const fst_csv_table *table, fst_row *row,
                              double *value) {
  /* An unquoted cell cannot hold the separator. */
  char decimal = table->decimal == row->separator ? '\n' : table->decimal;
  const char *end = fst_number_scan(row->rest, decimal, value);
  if (!end) {
    end = row->rest;
    *value = NAN;
  }
  if (*end == row->separator || !*end) {
    row->rest = *end ? row->rest + (end - row->rest) + 1 : NULL;
    return NULL;
  }
  const char *cell = fst_row_take(row);
  return fst_cell_parse(cell, table->decimal, value) == FST_CELL_TEXT ? cell
                                                                      : NULL;
}

/* Times tend to repeat, and hosts to take turns. */
static const char *take_label(const fst_csv_table *table, fst_row *row,
                              fst_csv_column_role role) {
  const char *likely = NULL;
  if (role == FST_COLUMN_HOST)
    likely = table->next_host;
  if (role == FST_COLUMN_TIME)
    likely = table->times.last_text;
  return likely && fst_row_take_if(row, likely) ? likely : fst_row_take(row);
}

static int name_record(fst_csv_table *table, const labels *found, size_t line,
                       fst_csv_record *record, fst_error *error) {
  const int *column_of = table->layout.column_of;
  bool is_long = column_of[FST_COLUMN_METRIC] >= 0;
  const char *host =
      column_of[FST_COLUMN_HOST] >= 0 ? found->of[FST_COLUMN_HOST] : "host";
  const char *metric = found->of[FST_COLUMN_METRIC];
  if (!*host || (is_long && !*metric)) {
    fst_flaws_note(&table->skipped, "line %zu, which names no %s", line,
                   *host ? "metric" : "host");
    return 0;
  }
  int number = host == table->next_host
                   ? table->last_host + 1
                   : intern(table, FST_COLUMN_HOST, host, line, error);
  table->next_host = fst_names_get(table->source->batch->hosts, number + 1);
  record->host = table->last_host = number;
  if (number >= 0)
    number =
        is_long ? intern(table, FST_COLUMN_METRIC, metric, line, error) : 0;
  record->series = number;
  return number < 0 ? number : 1;
}

/* If both marks occur, 1,234 may have been misread. */
static int check_decimal(const fst_csv_table *table, const char *text,
                         size_t line, fst_error *error) {
  double value;
  char other = table->decimal == '.' ? ',' : '.';
  if (table->source->options.csv.decimal ||
      fst_cell_parse(text, other, &value) != FST_CELL_NUMBER)
    return 0;
  return fst_fail(error, -EINVAL,
                  "line %zu: \"%.40s\" has another decimal mark than earlier "
                  "numbers; name the right one with --decimal point or "
                  "--decimal comma",
                  line, text);
}

/* Returns 1, or 0 if it is not a row of data. */
static int read_row(fst_csv_table *table, fst_row *row, fst_csv_record *record,
                    fst_error *error) {
  const fst_layout *layout = &table->layout;
  labels found = no_labels;
  double *value = record->values;
  const char *text = NULL;
  size_t text_count = 0;
  size_t i = 0;
  for (; i < layout->column_count && row->rest; i++) {
    fst_csv_column_role role = layout->columns[i].role;
    if (role != FST_COLUMN_VALUE) {
      found.of[role] = take_label(table, row, role);
      if (is_header(table, i, found.of[role]))
        return 0;
      continue;
    }
    const char *cell = take_value(table, row, value++);
    if (cell && text_count++ == 0)
      text = cell;
  }
  found.is_short = i < layout->column_count;
  while (value < record->values + layout->value_count)
    *value++ = NAN;
  int status = time_of(table, row, &found, &record->time, error);
  if (status <= 0)
    return status;
  if (row->rest && !fst_row_is_blank(row))
    return fst_fail(
        error, -EINVAL,
        "line %zu has more cells than the header's %zu; a cell that "
        "holds the separator needs quotes",
        row->line, layout->column_count);
  if (text && (status = check_decimal(table, text, row->line, error)) < 0)
    return status;
  for (; text_count; text_count--)
    fst_flaws_note(&table->unreadable, "\"%.40s\" on line %zu", text,
                   row->line);
  return name_record(table, &found, row->line, record, error);
}

int fst_csv_table_next(fst_csv_table *table, fst_csv_record *record,
                       fst_error *error) {
  fst_row row;
  int status;
  while ((status = next_row(table, "reading", &row, error)) > 0)
    if ((status = read_row(table, &row, record, error)) != 0)
      break;
  return status;
}

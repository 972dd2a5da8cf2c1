#include "sources/csv/table.h"

#include "sources/csv/head.h"
#include "sources/csv/instances.h"
#include "sources/csv/naming.h"
#include "sources/csv/times.h"
#include "sources/io/number.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_A_TICK = 256 };

typedef struct {
  size_t first, end;
} line_range;

struct fst_csv_table {
  fst_source *source;
  fst_rows *rows;
  fst_layout layout;
  fst_csv_table_shape shape;
  fst_csv_naming naming;
  fst_times times;
  char decimal;         /* 0 until a number has shown it */
  fst_flaws doubtful;   /* numbers such as 1,234 until then */
  fst_flaws skipped;    /* rows */
  fst_flaws unreadable; /* cells */
  line_range *foreign;  /* headers and other tables, in order */
  size_t foreign_count, foreign_capacity, foreign_passed;
  uint32_t other_headers[FST_MOST_TABLES];
  size_t rows_read;
  int last_host;
  const char *next_host; /* the name after it, or NULL */
  size_t
      time_length; /* of the last time's text, if a cell could be that; or 0 */
  size_t taken;    /* of the present row's cells */
  const char *cells[FST_MOST_COLUMNS];
};

int fst_csv_table_start(fst_csv_table *table, fst_error *error) {
  table->skipped.count = table->unreadable.count = table->foreign_passed = 0;
  table->time_length = 0;
  fst_times_rewind(&table->times);
  return fst_rows_start(table->rows, table->layout.separator, error);
}

void fst_csv_table_report(fst_csv_table *table) {
  fst_flaws_report(&table->skipped, table->source, "skipped");
  fst_flaws_report(&table->unreadable, table->source,
                   "not a number, and taken as unknown");
}

/* "" if the table has no such column, or the row ended before it. */
static const char *cell_of(const fst_csv_table *table,
                           fst_csv_column_role role) {
  size_t column = table->layout.column_of[role];
  return column < table->taken ? table->cells[column] : "";
}

static inline int next_row(fst_csv_table *table, const char *task, fst_row *row,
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
static int time_of(fst_csv_table *table, const fst_row *row, fst_time *time,
                   fst_error *error) {
  const fst_layout *layout = &table->layout;
  const char *text = cell_of(table, FST_COLUMN_TIME);
  /* Where the survey has not counted the cells, the reading will judge. */
  bool is_short = table->taken < layout->column_count;
  fst_time before = table->times.last;
  bool cut = is_short && !row->ended;
  int status = cut ? 0
                   : fst_times_read(&table->times, text,
                                    cell_of(table, FST_COLUMN_CLOCK), row->line,
                                    time, error);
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
  if (*text >= '0' && *text <= '9' && !is_short)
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

static void take_cells(fst_csv_table *table, fst_row *row, size_t until) {
  while (table->taken < until && row->rest)
    table->cells[table->taken++] = fst_row_take(row);
}

static void fill_cells(fst_csv_table *table) {
  for (size_t i = table->taken; i < table->layout.column_count; i++)
    table->cells[i] = "";
}

static bool is_foreign(const fst_csv_table *table) {
  return table->foreign_count &&
         table->foreign[table->foreign_count - 1].end == SIZE_MAX;
}

/* Returns 1 if the row is a header: ours again, as in files that were joined,
 * or one that starts another table. */
static int survey_header(fst_csv_table *table, fst_row *row, fst_error *error) {
  const fst_layout *layout = &table->layout;
  size_t column = layout->column_of[FST_COLUMN_TIME];
  take_cells(table, row, FST_MOST_COLUMNS);
  if (!fst_is_header(table->cells, table->taken, column,
                     layout->columns[column].name))
    return 0;
  if (!is_foreign(table)) {
    if (FST_RESERVE(table->foreign, table->foreign_capacity,
                    table->foreign_count + 1) < 0)
      return fst_fail_memory(error);
    table->foreign[table->foreign_count++] = (line_range){row->line, SIZE_MAX};
  }
  uint32_t header = fst_header_hash(table->cells, table->taken);
  if (header == layout->header_hash) {
    table->foreign[table->foreign_count - 1].end = row->line + 1;
    return 1;
  }
  fst_csv_table_shape *shape = &table->shape;
  for (size_t i = 0; i < shape->other_count; i++)
    if (table->other_headers[i] == header)
      return 1;
  if (shape->other_count + 1 == FST_MOST_TABLES)
    return fst_fail(error, -EFBIG, "line %zu: more than %d kinds of table",
                    row->line, FST_MOST_TABLES);
  table->other_headers[shape->other_count] = header;
  shape->other_lines[shape->other_count++] = row->line;
  return 1;
}

/* Takes only the cells that are still of interest. */
static int survey_row(fst_csv_table *table, fst_row *row,
                      fst_row_sample *sample, fst_error *error) {
  const fst_layout *layout = &table->layout;
  table->taken = 0;
  if (is_foreign(table))
    return survey_header(table, row, error);
  size_t needed = 1 + FST_MAX(layout->column_of[FST_COLUMN_TIME],
                              layout->column_of[FST_COLUMN_CLOCK]);
  take_cells(table, row,
             table->decimal && row->ended ? needed : layout->column_count);
  fst_time time = 0;
  int status = time_of(table, row, &time, error);
  if (status <= 0) {
    int found = survey_header(table, row, error);
    return found ? found : status;
  }
  table->shape.sorted &= time >= table->shape.newest;
  table->shape.newest = FST_MAX(table->shape.newest, time);
  for (size_t i = 0; !table->decimal && i < table->taken; i++)
    if (layout->columns[i].role == FST_COLUMN_VALUE)
      weigh_decimal(table, table->cells[i], row->line);
  if (fst_row_sample_wants(sample, time)) {
    take_cells(table, row, layout->column_count);
    fill_cells(table);
    fst_row_sample_add(sample, time, row->line, table->cells);
  } else if (table->decimal && layout->column_of[FST_COLUMN_TIME] == 0) {
    /* Most rows start with the time of the one before, and hold no news. */
    fst_rows_skip(table->rows, table->times.last_text);
  }
  return 0;
}

static int survey(fst_csv_table *table, fst_error *error) {
  table->shape = (fst_csv_table_shape){.sorted = true};
  table->foreign_count = 0;
  fst_row_sample *sample = fst_row_sample_new(&table->layout);
  int status =
      sample ? fst_csv_table_start(table, error) : fst_fail_memory(error);
  fst_row row;
  while (status >= 0 && (status = next_row(table, "checking", &row, error)) > 0)
    status = survey_row(table, &row, sample, error);
  if (status == 0)
    status = fst_times_check(&table->times, error);
  if (status == 0)
    status = fst_instances_find(sample, &table->layout, table->source, error);
  fst_row_sample_free(sample);
  return status;
}

static int prepare(fst_csv_table *table, size_t line, fst_error *error) {
  const fst_csv_options *options = &table->source->options.csv;
  fst_layout *layout = &table->layout;
  int status = fst_layout_find(layout, options, table->rows, line, error);
  if (status < 0)
    return status;
  table->decimal = options->decimal;
  fst_times_start(&table->times, options,
                  layout->columns[layout->column_of[FST_COLUMN_TIME]].name);
  if ((status = survey(table, error)) == -EAGAIN)
    status = survey(table, error);
  if (status < 0 ||
      (status = fst_layout_finish(layout, table->source, error)) < 0)
    return status;
  table->shape.separator = layout->separator;
  table->shape.value_count = layout->value_count;
  table->shape.has_keys = layout->column_of[FST_COLUMN_METRIC] >= 0 ||
                          layout->column_of[FST_COLUMN_INSTANCE] >= 0;
  if (!table->decimal && table->doubtful.count)
    return fst_fail(
        error, -EINVAL,
        "%s may hold thousands or a fraction; name the decimal mark "
        "with --decimal point or --decimal comma",
        table->doubtful.first);
  if (!table->decimal)
    table->decimal = '.';
  return table->shape.has_keys ? 0
                               : fst_csv_key(&table->naming, table->cells,
                                             layout->first_line - 1, error);
}

int fst_csv_table_open(fst_source *source, fst_rows *rows, size_t line,
                       fst_csv_table **table, fst_error *error) {
  fst_csv_table *opened = calloc(1, sizeof *opened);
  if (!opened)
    return fst_fail_memory(error);
  opened->source = opened->naming.source = source;
  opened->naming.layout = &opened->layout;
  opened->rows = rows;
  int status = prepare(opened, line, error);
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
  fst_csv_naming_release(&table->naming);
  free(table->foreign);
  free(table);
}

const fst_csv_table_shape *fst_csv_table_shape_of(const fst_csv_table *table) {
  return &table->shape;
}

const uint32_t *fst_csv_table_series(const fst_csv_table *table, size_t key) {
  return table->naming.series + key * table->layout.value_count;
}

/* Returns the cell's text if that is no number, and otherwise NULL. */
static const char *take_value(const fst_csv_table *table, fst_row *row,
                              char decimal, double scale, double *value) {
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
  if (fst_cell_parse(cell, table->decimal, value) == FST_CELL_TEXT)
    return cell;
  *value *= fst_cell_has_unit(cell) ? scale : 1;
  return NULL;
}

/* Times tend to repeat, and hosts to take turns. */
static const char *take_label(const fst_csv_table *table, fst_row *row,
                              fst_csv_column_role role) {
  const char *time = table->times.last_text;
  const char *host = table->next_host;
  if (role == FST_COLUMN_TIME &&
      fst_row_take_bytes(row, time, table->time_length))
    return time;
  if (role == FST_COLUMN_HOST && host && fst_row_take_if(row, host))
    return host;
  return fst_row_take(row);
}

/* time_of, but quick if take_label has found the time of the row before. */
static int take_time(fst_csv_table *table, const fst_row *row, fst_time *time,
                     fst_error *error) {
  const char *last = table->times.last_text;
  *time = table->times.last;
  if (cell_of(table, FST_COLUMN_TIME) == last && row->ended &&
      table->layout.column_of[FST_COLUMN_CLOCK] < 0)
    return 1;
  int status = time_of(table, row, time, error);
  table->time_length = strchr(last, table->layout.separator) ? 0 : strlen(last);
  return status;
}

static int name_record(fst_csv_table *table, size_t line,
                       fst_csv_record *record, fst_error *error) {
  const int *column_of = table->layout.column_of;
  const char *host = column_of[FST_COLUMN_HOST] >= 0
                         ? cell_of(table, FST_COLUMN_HOST)
                         : "host";
  if (!*host || (column_of[FST_COLUMN_METRIC] >= 0 &&
                 !*cell_of(table, FST_COLUMN_METRIC))) {
    fst_flaws_note(&table->skipped, "line %zu, which names no %s", line,
                   *host ? "metric" : "host");
    return 0;
  }
  int number = host == table->next_host
                   ? table->last_host + 1
                   : fst_csv_host(&table->naming, host, line, error);
  if (number < 0)
    return number;
  table->next_host = fst_names_get(table->source->batch->hosts, number + 1);
  record->host = table->last_host = number;
  record->key = 0;
  if (!table->shape.has_keys)
    return 1;
  fill_cells(table);
  record->key = number = fst_csv_key(&table->naming, table->cells, line, error);
  return number < 0 ? number : 1;
}

/* Fails if a cell that was not read is a number all the same. If both decimal
 * marks occur, 1,234 may have been misread. */
static int check_text(const fst_csv_table *table, const char *text, size_t line,
                      fst_error *error) {
  double value;
  const char *unit = fst_number_scan(text, table->decimal, &value);
  if (unit && strcmp(unit + (*unit == ' '), "m") == 0)
    return fst_fail(error, -EINVAL,
                    "line %zu: \"%.40s\" may be minutes or thousandths; save "
                    "the numbers without units",
                    line, text);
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

/* Takes cells for as long as they are short numbers in columns of values, and
 * says how many they were. */
static inline size_t take_short_values(fst_row *row, char decimal,
                                       const fst_csv_column *column,
                                       const fst_csv_column *end,
                                       double *values) {
  char separator = row->separator;
  char *rest = row->rest;
  size_t count = 0;
  while (column + count < end && column[count].role == FST_COLUMN_VALUE) {
    double value;
    size_t length = fst_number_scan_short(rest, decimal, &value);
    if (!length || (rest[length] != separator && rest[length]))
      break;
    values[count++] = value;
    if (!rest[length]) {
      rest = NULL;
      break;
    }
    rest += length + 1;
  }
  row->rest = rest;
  return count;
}

/* Returns 1, or 0 if it is not a row of data. */
static int read_row(fst_csv_table *table, fst_row *row, fst_csv_record *record,
                    fst_error *error) {
  const fst_layout *layout = &table->layout;
  /* An unquoted cell cannot hold the separator. */
  char decimal = table->decimal == row->separator ? '\n' : table->decimal;
  double *value = record->values;
  const char *text = NULL;
  size_t text_count = 0;
  size_t i = 0;
  for (; i < layout->column_count && row->rest; i++) {
    if (layout->columns[i].role == FST_COLUMN_VALUE) {
      size_t count =
          take_short_values(row, decimal, layout->columns + i,
                            layout->columns + layout->column_count, value);
      value += count;
      if ((i += count) == layout->column_count || !row->rest)
        break;
    }
    fst_csv_column_role role = layout->columns[i].role;
    if (role != FST_COLUMN_VALUE) {
      table->cells[i] = take_label(table, row, role);
      continue;
    }
    const char *cell =
        take_value(table, row, decimal, layout->columns[i].scale, value++);
    if (cell && text_count++ == 0)
      text = cell;
  }
  table->taken = i;
  while (value < record->values + layout->value_count)
    *value++ = NAN;
  int status = take_time(table, row, &record->time, error);
  if (status <= 0)
    return status;
  if (row->rest && !fst_row_is_blank(row))
    return fst_fail(
        error, -EINVAL,
        "line %zu has more cells than the header's %zu; a cell that "
        "holds the separator needs quotes",
        row->line, layout->column_count);
  if (text && (status = check_text(table, text, row->line, error)) < 0)
    return status;
  for (; text_count; text_count--)
    fst_flaws_note(&table->unreadable, "\"%.40s\" on line %zu", text,
                   row->line);
  return name_record(table, row->line, record, error);
}

static bool is_ours(fst_csv_table *table, size_t line) {
  for (; table->foreign_passed < table->foreign_count; table->foreign_passed++)
    if (line < table->foreign[table->foreign_passed].end)
      return line < table->foreign[table->foreign_passed].first;
  return true;
}

int fst_csv_table_next(fst_csv_table *table, fst_csv_record *record,
                       fst_error *error) {
  fst_row row;
  int status;
  while ((status = next_row(table, "reading", &row, error)) > 0)
    if (is_ours(table, row.line) &&
        (status = read_row(table, &row, record, error)) != 0)
      break;
  return status;
}

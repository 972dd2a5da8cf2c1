/* A CSV file as a source: its records in time order, each with an interval. */
#include "sources/csv/table.h"
#include "sources/io/pace.h"
#include "sources/io/pairs.h"
#include "sources/io/sorter.h"

#include <stdlib.h>

enum { SORT_MEMORY = 16 << 20, MOST_SERIES = 10000000 };
enum { MOST_AT_BATCH_END = 1 << 15 };

/* The interval is judged from the earliest gaps alone, so that it stays the
 * same when a file grows. */
enum { LEAST_GAPS = 256, GAPS_A_SERIES = 8, MOST_GAPS = 1 << 16 };

/* The rows of one host and key. */
typedef struct {
  fst_pace pace;
  uint64_t digest; /* of the last one's values */
} row_series;

typedef struct {
  fst_rows *rows;
  fst_csv_table *tables[FST_MOST_TABLES];
  size_t widths[FST_MOST_TABLES]; /* values in each one's records */
  size_t table_count;
  fst_sorter *sorter;     /* NULL if the file is one table, in order */
  fst_csv_record *record; /* from the sorter, its key also holds the table */
  fst_names *pairs;       /* NULL if the host alone tells the series */
  row_series *series;
  size_t series_capacity;
  size_t passed;  /* records since the start */
  size_t total;   /* in the sorter */
  fst_time now;   /* of the last record */
  size_t at_once; /* values of that time */
  bool differed, ended;
} csv_file;

enum { KEY_BITS = 24 };

static void close_file(void *reader) {
  csv_file *file = reader;
  for (size_t i = 0; i < file->table_count; i++)
    fst_csv_table_free(file->tables[i]);
  fst_rows_free(file->rows);
  fst_sorter_free(file->sorter);
  fst_names_free(file->pairs);
  free(file->record);
  free(file->series);
  free(file);
}

static int start(csv_file *file, fst_error *error) {
  file->passed = 0;
  return file->sorter ? fst_sorter_start(file->sorter, error)
                      : fst_csv_table_start(file->tables[0], error);
}

static int next(const fst_source *source, csv_file *file, fst_error *error) {
  if (!file->sorter)
    return fst_csv_table_next(file->tables[0], file->record, error);
  int status = 0;
  if (file->passed++ % 256 == 0)
    status = fst_source_tick(source, "sorting",
                             (double)file->passed / (file->total + 1.0), error);
  return status < 0 ? status
                    : fst_sorter_next(file->sorter, file->record, error);
}

static int sort_table(csv_file *file, size_t index, fst_error *error) {
  fst_csv_table *table = file->tables[index];
  int status = fst_csv_table_start(table, error);
  while (status == 0 &&
         (status = fst_csv_table_next(table, file->record, error)) > 0) {
    file->record->key |= index << KEY_BITS;
    status = fst_sorter_add(file->sorter, file->record, error);
    file->total++;
  }
  return status;
}

static inline int find_series(csv_file *file, row_series **series,
                              fst_error *error) {
  const fst_csv_record *record = file->record;
  int number = file->pairs
                   ? fst_pair_number(file->pairs, record->host, record->key)
                   : (int)record->host;
  if (number >= MOST_SERIES)
    return fst_fail(error, -EFBIG, "more than %d series", MOST_SERIES);
  if (number < 0 ||
      FST_RESERVE(file->series, file->series_capacity, number + 1) < 0)
    return fst_fail_memory(error);
  *series = &file->series[number];
  return 0;
}

/* Returns the gap before the record. Once rows of one time have differed, they
 * are known to be events, such as requests, and not copies. */
static inline fst_time note_record(fst_source *source, csv_file *file,
                                   row_series *series) {
  const fst_csv_record *record = file->record;
  uint64_t digest = 0;
  for (size_t i = 0; i < file->widths[record->key >> KEY_BITS]; i++)
    digest =
        (digest << 7 | digest >> 57) + (fst_value){record->values[i]}.counter;
  if (series->pace.after_last == record->time + 1 && digest != series->digest &&
      !file->differed) {
    source->repeats = file->differed = true;
    fst_log(&source->options.logger, FST_LOG_WARNING,
            "%s: rows of one host and metric differ at %s, so each row counts "
            "towards its step's mean; --instance-column keeps them apart",
            source->name, fst_time_text(record->time).text);
  }
  series->digest = digest;
  return fst_pace_note(&series->pace, record->time);
}

static int infer_interval(fst_source *source, csv_file *file,
                          fst_error *error) {
  double *gaps = FST_ARRAY(double, MOST_GAPS);
  int status = gaps ? start(file, error) : fst_fail_memory(error);
  size_t count = 0;
  size_t series = 0;
  while (status == 0 && count < MOST_GAPS &&
         (count < LEAST_GAPS || count < GAPS_A_SERIES * series) &&
         (status = next(source, file, error)) > 0) {
    row_series *found;
    if ((status = find_series(file, &found, error)) < 0)
      break;
    series += !found->pace.after_last;
    gaps[count] = note_record(source, file, found);
    count += gaps[count] > 0;
  }
  source->interval = fst_usual_interval(gaps, count);
  free(gaps);
  for (size_t i = 0; i < file->series_capacity; i++)
    file->series[i].pace.after_last = 0;
  return status;
}

static int add_record(fst_source *source, csv_file *file, fst_error *error) {
  const fst_csv_record *record = file->record;
  fst_batch *batch = source->batch;
  row_series *found;
  int status = find_series(file, &found, error);
  if (status < 0)
    return status;
  note_record(source, file, found);
  if (record->time < source->options.from)
    return 0;
  size_t table = record->key >> KEY_BITS;
  size_t count = file->widths[table];
  file->at_once = count + (record->time == file->now ? file->at_once : 0);
  file->now = record->time;
  if (file->at_once > MOST_SERIES)
    return fst_fail(error, -EFBIG, "more than %d values have the time %s",
                    MOST_SERIES, fst_time_text(file->now).text);
  if (FST_RESERVE(batch->samples, batch->capacity, batch->count + count) < 0)
    return fst_fail_memory(error);
  uint32_t interval = fst_pace_interval(&found->pace, source->interval);
  const uint32_t *series =
      fst_csv_table_series(file->tables[table], record->key % (1U << KEY_BITS));
  fst_sample *samples = batch->samples + batch->count;
  fst_time time = record->time;
  uint32_t host = record->host;
  for (size_t i = 0; i < count; i++)
    samples[i] = (fst_sample){time, .value.gauge = record->values[i], host,
                              series[i], interval};
  batch->count += count;
  return 0;
}

/* The samples of a batch's last time must wait in queues, which is slower. So
 * it goes on a little, to end with the first row of a time. */
static bool is_full(const fst_source *source, const csv_file *file) {
  return fst_source_is_full(source) &&
         (file->at_once <= file->widths[file->record->key >> KEY_BITS] ||
          file->at_once > MOST_AT_BATCH_END);
}

static int read_file(fst_source *source, fst_error *error) {
  csv_file *file = source->reader;
  while (!file->ended && !is_full(source, file)) {
    int status = next(source, file, error);
    if (status > 0 && file->record->time <= source->options.to)
      status = add_record(source, file, error);
    else
      file->ended = true;
    if (status < 0)
      return status;
  }
  for (size_t i = 0; file->ended && i < file->table_count; i++)
    fst_csv_table_report(file->tables[i]);
  return 0;
}

static int open_tables(fst_source *source, csv_file *file, fst_error *error) {
  int status = fst_csv_table_open(source, file->rows, 0, file->tables, error);
  if (status < 0)
    return status;
  const fst_csv_table_shape *first =
      fst_csv_table_shape_of(file->tables[file->table_count++]);
  source->options.csv.separator = first->separator;
  fst_flaws left_out = {0};
  for (size_t i = 0; i < first->other_count; i++) {
    status = fst_csv_table_open(source, file->rows, first->other_lines[i],
                                &file->tables[file->table_count], error);
    if (status == -ENODATA || status == -ENOENT)
      fst_flaws_note(&left_out, "line %zu (%s)", first->other_lines[i],
                     error->message);
    else if (status < 0)
      return status;
    file->table_count += status == 0;
  }
  fst_flaws_report(&left_out, source, "skipped the table that starts here");
  return 0;
}

int fst_csv_open(fst_source *source, fst_error *error) {
  csv_file *file = source->reader = calloc(1, sizeof *file);
  source->read = read_file;
  source->close = close_file;
  if (!file || !(file->rows = fst_rows_new(source->stream)))
    return fst_fail_memory(error);
  int status = open_tables(source, file, error);
  if (status < 0)
    return status;
  bool several = file->table_count > 1;
  source->repeats = several; /* they may share a column */
  fst_csv_table_shape all = *fst_csv_table_shape_of(file->tables[0]);
  for (size_t i = 0; i < file->table_count; i++) {
    const fst_csv_table_shape *shape = fst_csv_table_shape_of(file->tables[i]);
    file->widths[i] = shape->value_count;
    all.value_count = FST_MAX(all.value_count, shape->value_count);
    all.newest = FST_MAX(all.newest, shape->newest);
  }
  fst_source_ends_at(source, all.newest);
  size_t size = sizeof(fst_csv_record) + all.value_count * sizeof(double);
  if (!(file->record = calloc(1, size)) ||
      ((several || all.has_keys) && !(file->pairs = fst_names_new())) ||
      ((several || !all.sorted) &&
       !(file->sorter = fst_sorter_new(size, SORT_MEMORY))))
    return fst_fail_memory(error);
  for (size_t i = 0; file->sorter && status == 0 && i < file->table_count; i++)
    status = sort_table(file, i, error);
  if (status == 0)
    status = infer_interval(source, file, error);
  return status < 0 ? status : start(file, error);
}

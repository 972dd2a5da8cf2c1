/* A CSV file as a source: its records in time order, each with an interval. */
#include "sources/csv/table.h"
#include "sources/io/pace.h"
#include "sources/io/pairs.h"
#include "sources/io/sorter.h"

#include <stdlib.h>

enum { SORT_MEMORY = 16 << 20, MOST_SERIES = 10000000 };

/* The interval is judged from the earliest gaps alone, so that it stays the
 * same when a file grows. */
enum { LEAST_GAPS = 256, GAPS_A_SERIES = 8, MOST_GAPS = 1 << 16 };

typedef struct {
  fst_csv_table *table;
  fst_csv_table_shape shape;
  fst_sorter *sorter; /* NULL if the file is in order */
  fst_csv_record *record;
  fst_names *pairs; /* in the long form, each series has its own pace */
  fst_pace *paces;
  size_t pace_capacity;
  size_t passed;  /* records since the start */
  size_t total;   /* in the sorter */
  fst_time now;   /* of the last record */
  size_t at_once; /* values of that time */
  bool ended;
} csv_file;

static void close_file(void *reader) {
  csv_file *file = reader;
  fst_csv_table_free(file->table);
  fst_sorter_free(file->sorter);
  fst_names_free(file->pairs);
  free(file->record);
  free(file->paces);
  free(file);
}

static int start(csv_file *file, fst_error *error) {
  file->passed = 0;
  return file->sorter ? fst_sorter_start(file->sorter, error)
                      : fst_csv_table_start(file->table, error);
}

static int next(const fst_source *source, csv_file *file, fst_error *error) {
  if (!file->sorter)
    return fst_csv_table_next(file->table, file->record, error);
  int status = 0;
  if (file->passed++ % 256 == 0)
    status = fst_source_tick(source, "sorting",
                             (double)file->passed / (file->total + 1.0), error);
  return status < 0 ? status
                    : fst_sorter_next(file->sorter, file->record, error);
}

static int sort_file(csv_file *file, size_t record_size, fst_error *error) {
  file->sorter = fst_sorter_new(record_size, SORT_MEMORY);
  if (!file->sorter)
    return fst_fail_memory(error);
  int status = fst_csv_table_start(file->table, error);
  while (status == 0 &&
         (status = fst_csv_table_next(file->table, file->record, error)) > 0) {
    status = fst_sorter_add(file->sorter, file->record, error);
    file->total++;
  }
  return status;
}

static int find_pace(csv_file *file, fst_pace **pace, fst_error *error) {
  const fst_csv_record *record = file->record;
  int number = file->shape.is_long
                   ? fst_pair_number(file->pairs, record->host, record->series)
                   : (int)record->host;
  if (number >= MOST_SERIES)
    return fst_fail(error, -EFBIG, "more than %d series", MOST_SERIES);
  if (number < 0 ||
      FST_RESERVE(file->paces, file->pace_capacity, number + 1) < 0)
    return fst_fail_memory(error);
  *pace = &file->paces[number];
  return 0;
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
    fst_pace *pace;
    if ((status = find_pace(file, &pace, error)) < 0)
      break;
    series += !pace->after_last;
    gaps[count] = fst_pace_note(pace, file->record->time);
    count += gaps[count] > 0;
  }
  source->interval = fst_usual_interval(gaps, count);
  free(gaps);
  for (size_t i = 0; i < file->pace_capacity; i++)
    file->paces[i].after_last = 0;
  return status;
}

static int add_record(fst_source *source, csv_file *file, fst_error *error) {
  const fst_csv_record *record = file->record;
  fst_batch *batch = source->batch;
  fst_pace *pace;
  int status = find_pace(file, &pace, error);
  if (status < 0)
    return status;
  fst_pace_note(pace, record->time);
  if (record->time < source->options.from)
    return 0;
  size_t count = file->shape.value_count;
  file->at_once = count + (record->time == file->now ? file->at_once : 0);
  file->now = record->time;
  if (file->at_once > MOST_SERIES)
    return fst_fail(error, -EFBIG, "more than %d values have the time %s",
                    MOST_SERIES, fst_time_text(file->now).text);
  if (FST_RESERVE(batch->samples, batch->capacity, batch->count + count) < 0)
    return fst_fail_memory(error);
  uint32_t interval = fst_pace_interval(pace, source->interval);
  fst_sample *samples = batch->samples + batch->count;
  for (size_t i = 0; i < count; i++)
    samples[i] = (fst_sample){record->time, .value.gauge = record->values[i],
                              record->host, record->series + i, interval};
  batch->count += count;
  return 0;
}

static int read_file(fst_source *source, fst_error *error) {
  csv_file *file = source->reader;
  while (!file->ended && !fst_source_is_full(source)) {
    int status = next(source, file, error);
    if (status > 0 && file->record->time <= source->options.to)
      status = add_record(source, file, error);
    else
      file->ended = true;
    if (status < 0)
      return status;
  }
  if (file->ended)
    fst_csv_table_report(file->table);
  return 0;
}

int fst_csv_open(fst_source *source, fst_error *error) {
  csv_file *file = source->reader = calloc(1, sizeof *file);
  source->read = read_file;
  source->close = close_file;
  if (!file)
    return fst_fail_memory(error);
  int status = fst_csv_table_open(source, &file->table, &file->shape, error);
  if (status < 0)
    return status;
  fst_source_ends_at(source, file->shape.newest);
  size_t size =
      sizeof(fst_csv_record) + file->shape.value_count * sizeof(double);
  file->record = calloc(1, size);
  file->pairs = fst_names_new();
  if (!file->record || !file->pairs)
    return fst_fail_memory(error);
  if (!file->shape.sorted)
    status = sort_file(file, size, error);
  if (status == 0)
    status = infer_interval(source, file, error);
  return status < 0 ? status : start(file, error);
}

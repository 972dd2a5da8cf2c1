/* The files of one name that collectd's csv plugin wrote.
 *
 * The plugin prints gauges and rates with a point, and raw counters without.
 * So each cell says what it is, also where StoreRates was changed one day. */
#include "core/ingest/rate.h"
#include "sources/io/number.h"
#include "sources/io/pace.h"
#include "sources/tree/day_lines.h"
#include "sources/tree/types_db.h"

#include <stdlib.h>
#include <string.h>

enum { HEAD_BYTES = 8192, GAPS_JUDGED = 16 };

/* Write threads may swap a burst of lines, but not by more than this. */
enum { LOOK_AHEAD = 16 };

typedef struct {
  fst_source *source;
  fst_flaws *flaws;
  fst_types_db types;
  fst_day_block block;
} csv_tree;

typedef struct {
  fst_series_type type;
  bool has_raw; /* the last cell was a raw counter */
  fst_value raw;
  double rate;
} column;

typedef struct {
  fst_day_place place;
  fst_time last;
  size_t line_bytes; /* in the last block, on average */
  column columns[];
} csv_cursor;

static void close_tree(void *shared) {
  csv_tree *tree = shared;
  fst_types_db_release(&tree->types);
  free(tree->block.lines);
  free(tree);
}

static int open_tree(fst_source *source, fst_flaws *flaws, void **shared,
                     fst_error *error) {
  csv_tree *tree = *shared = calloc(1, sizeof *tree);
  if (!tree)
    return fst_fail_memory(error);
  tree->source = source;
  tree->flaws = flaws;
  return fst_types_db_read(&tree->types, source->options.types_db, error);
}

static bool is_header(const fst_day_line *line) {
  return strncmp(line->text, "epoch,", strlen("epoch,")) == 0;
}

/* `cell` ends at a comma or with the line. */
static bool is_whole(const char *cell) {
  size_t sign = *cell == '-';
  size_t digits = strspn(cell + sign, "0123456789");
  return digits && (cell[sign + digits] == ',' || !cell[sign + digits]);
}

/* NULL if the line has no such cell. */
static const char *cell_of(const fst_day_line *line, size_t index) {
  const char *comma = line->values;
  while (comma && index-- > 0)
    comma = strchr(comma + 1, ',');
  return comma ? comma + 1 : NULL;
}

/* Other programs write such trees too, and print any whole number without a
 * point. So a counter must also behave as one. */
static fst_series_type judge_column(const csv_tree *tree, size_t index,
                                    const fst_series_type *listed) {
  size_t wholes = 0;
  size_t rises = 0;
  size_t falls = 0;
  double before = NAN;
  for (size_t i = 0; i < tree->block.count; i++) {
    const char *cell = cell_of(&tree->block.lines[i], index);
    double value;
    if (!cell || !is_whole(cell) || !fst_number_scan(cell, '.', &value))
      continue;
    wholes++;
    rises += value > before;
    falls += value < before;
    before = value;
  }
  if (listed && listed->kind != FST_DERIVE)
    return *listed;
  bool wanders = falls >= 3 && 2 * falls > rises &&
                 tree->source->options.counters != FST_COUNTERS_RAW;
  if (wanders || (!listed && !wholes))
    return FST_PLAIN_GAUGE;
  return listed ? *listed : (fst_series_type){FST_DERIVE, 0, NAN, true};
}

/* The block starts with the header. */
static int name_value(csv_tree *tree, fst_value_files *files,
                      fst_error *error) {
  fst_path_parts parts = fst_value_files_parts(files);
  char *names = tree->block.lines[0].text + strlen("epoch,");
  size_t width = 1;
  for (const char *at = names; *at; at++)
    width += *at == ',';
  if (width > FST_MOST_SOURCES) {
    fst_flaws_note(tree->flaws, "%s (too many columns)", tree->block.path);
    return 0;
  }
  csv_cursor *cursor = files->cursor =
      calloc(1, sizeof *cursor + width * sizeof(column));
  if (!cursor)
    return fst_fail_memory(error);
  cursor->last = -1;
  cursor->line_bytes = 24 * (1 + width);
  int status = fst_value_files_name_host(files, tree->source, parts.grandparent,
                                         width, error);
  for (size_t i = 0; status == 0 && i < width; i++) {
    const char *name = strsep(&names, ",");
    const fst_series_type *listed =
        fst_types_db_find(&tree->types, parts.file, name);
    cursor->columns[i].type = judge_column(tree, i, listed);
    fst_kind kind = (listed ? listed : &cursor->columns[i].type)->kind;
    status = fst_value_files_name_series(files, tree->source, i, name,
                                         kind != FST_GAUGE, error);
  }
  return status < 0 ? status : 1;
}

/* Keeps an earlier estimate unless there are enough gaps for a new one. */
static void judge_interval(fst_value_files *files, const fst_day_line *lines,
                           size_t line_count) {
  double gaps[GAPS_JUDGED];
  size_t count = 0;
  for (size_t i = 1; i < line_count && count < GAPS_JUDGED; i++)
    if (lines[i - 1].values && lines[i].time > lines[i - 1].time)
      gaps[count++] = lines[i].time - lines[i - 1].time;
  if (count > (files->interval ? GAPS_JUDGED / 2 : 0))
    files->interval = fst_usual_interval(gaps, count);
}

/* Write threads may have swapped them, but they are nearly in order. */
static void sort_lines(fst_day_line *lines, size_t count) {
  for (size_t i = 1; i < count; i++) {
    fst_day_line line = lines[i];
    size_t at = i;
    for (; at > 0 && lines[at - 1].time > line.time; at--)
      lines[at] = lines[at - 1];
    lines[at] = line;
  }
}

static int find_newest(csv_tree *tree, fst_value_files *files) {
  fst_day_block *block = &tree->block;
  fst_flaws noted_later = {0};
  for (size_t day = files->day_count; day-- > 0 && !files->newest;) {
    size_t size = files->days[day].packed ? FST_DAY_BLOCK : HEAD_BYTES;
    fst_day_place place = {day, -1};
    do {
      if (fst_day_block_read(block, files, place, size, &noted_later) < 0)
        return -ENOMEM;
      for (size_t i = 0; i < block->count; i++)
        files->newest = FST_MAX(files->newest, block->lines[i].time);
      place.offset = block->end;
    } while (!block->last);
  }
  return 0;
}

static int describe(void *shared, fst_value_files *files, fst_error *error) {
  csv_tree *tree = shared;
  fst_day_block *block = &tree->block;
  if (!fst_value_files_wanted(tree->source,
                              fst_value_files_parts(files).grandparent))
    return 0;
  if (find_newest(tree, files) < 0)
    return fst_fail_memory(error);
  fst_flaws unread = {0};
  for (size_t day = 0; day < files->day_count; day++) {
    if (fst_day_block_read(block, files, (fst_day_place){day, 0}, HEAD_BYTES,
                           &unread) < 0)
      return fst_fail_memory(error);
    if (!block->count || !is_header(block->lines))
      continue;
    sort_lines(block->lines + 1, block->count - 1);
    judge_interval(files, block->lines, block->count);
    return name_value(tree, files, error);
  }
  fst_flaws_note(&unread, "%s (it does not start with \"epoch,\")",
                 block->path);
  fst_flaws_note(tree->flaws, "%s", unread.first);
  return 0;
}

/* How many lines can be taken without leaving an earlier one behind. */
static size_t lines_to_take(const fst_day_block *block, size_t room) {
  size_t most = FST_MIN(block->count, room);
  if (!block->last && block->count > 2 * LOOK_AHEAD)
    most = FST_MIN(most, block->count - LOOK_AHEAD);
  size_t cut = most;
  fst_time earliest = INT64_MAX;      /* from line i on */
  fst_time earliest_left = INT64_MAX; /* from the cut on */
  for (size_t i = FST_MIN(block->count, most + LOOK_AHEAD);
       i-- > 0 && i + 2 * LOOK_AHEAD >= cut;) {
    const fst_day_line *line = &block->lines[i];
    if (line->values)
      earliest = FST_MIN(earliest, line->time);
    if (i < cut && line->time > earliest_left)
      cut = i;
    if (i >= cut)
      earliest_left = earliest;
  }
  return cut ? cut : most;
}

/* Returns whether the line has a number, or nan, in each of `width` cells. */
static bool parse_values(const fst_day_line *line, size_t width,
                         const char **cells, double *values) {
  const char *at = line->values;
  for (size_t i = 0; i < width; i++) {
    if (!at || *at++ != ',')
      return false;
    cells[i] = at;
    if ((at = fst_number_scan(at, '.', &values[i])))
      continue;
    values[i] = NAN;
    at = cells[i] + strspn(cells[i], "-nNaAifU");
  }
  return at && !*at;
}

static double to_rate(column *counter, const char *cell, double value,
                      fst_time elapsed, fst_time interval) {
  fst_value raw = {.derive = 0};
  /* A double cannot hold the last digits of a large counter. */
  if (is_whole(cell))
    raw.counter = strtoull(cell, NULL, 10);
  else if (fabs(value) < (double)INT64_MAX)
    raw.derive = llround(value);
  else
    return NAN;
  bool follows =
      counter->has_raw &&
      (!interval || elapsed <= FST_LONGEST_RATE_INTERVALS * interval);
  fst_counter_change change = {counter->raw, raw, fst_seconds(elapsed),
                               counter->rate};
  counter->raw = raw;
  return follows ? fst_rate(&counter->type, &change) : NAN;
}

static void take_line(csv_tree *tree, fst_value_files *files,
                      const fst_day_line *line) {
  const fst_source_options *options = &tree->source->options;
  csv_cursor *cursor = files->cursor;
  const char *cells[FST_MOST_SOURCES];
  double *row = fst_value_files_row(files, files->count);
  bool sound = parse_values(line, files->width, cells, row + 1);
  if (sound ? line->time < cursor->last : *line->text && !is_header(line))
    fst_flaws_note(tree->flaws, "\"%.40s\" in %s (%s)", line->text,
                   tree->block.path, sound ? "time went back" : "damaged");
  if (!sound || line->time <= cursor->last)
    return;
  for (size_t i = 0; i < files->width; i++) {
    column *counter = &cursor->columns[i];
    bool is_raw = counter->type.kind != FST_GAUGE && !isnan(row[1 + i]) &&
                  (options->counters ? options->counters == FST_COUNTERS_RAW
                                     : is_whole(cells[i]));
    if (is_raw)
      row[1 + i] = to_rate(counter, cells[i], row[1 + i],
                           line->time - cursor->last, files->interval);
    /* The plugin prints such values, but collectd and RRD call them unknown. */
    if (row[1 + i] < counter->type.min || row[1 + i] > counter->type.max)
      row[1 + i] = NAN;
    counter->has_raw = is_raw;
    counter->rate = row[1 + i];
  }
  row[0] = cursor->last = line->time;
  files->count += line->time >= options->from && line->time <= options->to;
}

/* A file is named by the local date on which it was written. */
static bool ends_before(fst_day_file day, fst_time time) {
  char text[16] = "";
  fst_text_append(text, sizeof text, "%u", day.date);
  fst_date date;
  return fst_date_parse(text, FST_YEAR_FIRST, &date) &&
         date.time + FST_DAY + 13 * FST_HOUR < time;
}

static int fill(void *shared, fst_value_files *files, fst_error *error) {
  csv_tree *tree = shared;
  const fst_source_options *options = &tree->source->options;
  csv_cursor *cursor = files->cursor;
  fst_day_block *block = &tree->block;
  fst_day_place *place = &cursor->place;
  while (!files->count && place->day < files->day_count &&
         cursor->last < options->to && files->newest >= options->from) {
    if (!place->offset && place->day + 1 < files->day_count &&
        ends_before(files->days[place->day], options->from)) {
      place->day++;
      continue;
    }
    size_t size = (files->room + LOOK_AHEAD) * cursor->line_bytes;
    if (fst_day_block_read(block, files, *place, size, tree->flaws) < 0)
      return fst_fail_memory(error);
    if (block->count)
      cursor->line_bytes = (block->end - place->offset) / block->count + 1;
    size_t count = lines_to_take(block, files->room);
    place->offset =
        count < block->count ? block->lines[count].offset : block->end;
    if (block->last && count == block->count)
      *place = (fst_day_place){place->day + 1, 0};
    sort_lines(block->lines, count);
    judge_interval(files, block->lines, count);
    for (size_t i = 0; i < count; i++)
      take_line(tree, files, &block->lines[i]);
  }
  return 0;
}

const fst_tree_format fst_csv_tree_format = {
    .open = open_tree, .close = close_tree, .describe = describe, .fill = fill};

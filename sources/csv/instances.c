#include "sources/csv/instances.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_ROWS = 4096, MOST_CANDIDATES = 24 };

/* Cells are kept as their hashes. */
typedef struct {
  fst_time time;
  size_t line;
  uint32_t host, metric, content;
  uint32_t cells[MOST_CANDIDATES];
} sampled_row;

/* A row as a sample of a series. */
typedef struct {
  uint64_t series;
  fst_time time;
  uint32_t content;
  size_t line;
} point;

struct fst_row_sample {
  const fst_layout *layout;
  size_t candidates[MOST_CANDIDATES], candidate_count; /* columns */
  fst_time latest;                                     /* that is wanted */
  size_t count;
  sampled_row rows[2 * KEPT_ROWS];
  point points[2 * KEPT_ROWS];
};

/* How the rows fall into series if a set of candidates names them. */
typedef struct {
  uint32_t set; /* a bit for each */
  size_t rows, series;
  size_t clashes, clash_line; /* rows with the time of another in the series */
  size_t gap_pairs, uneven;   /* successive gaps, and those that differ */
  size_t repeats;             /* rows that are the same as another */
  double span;                /* the time that the series cover, summed */
} split;

static const fst_csv_column *candidate(const fst_row_sample *sample, size_t i) {
  return &sample->layout->columns[sample->candidates[i]];
}

fst_row_sample *fst_row_sample_new(const fst_layout *layout) {
  fst_row_sample *sample = calloc(1, sizeof *sample);
  if (!sample)
    return NULL;
  sample->layout = layout;
  /* The likeliest first, and of one kind the later and more specific. */
  for (fst_csv_content kind = FST_HOLDS_TEXT; kind > FST_HOLDS_NUMBERS; kind--)
    for (size_t i = layout->column_count; i-- > 0;)
      if (layout->columns[i].content == kind &&
          sample->candidate_count < MOST_CANDIDATES)
        sample->candidates[sample->candidate_count++] = i;
  bool needed =
      sample->candidate_count || layout->column_of[FST_COLUMN_HOST] < 0;
  sample->latest = needed ? FST_TIME_MAX : -1;
  return sample;
}

void fst_row_sample_free(fst_row_sample *sample) { free(sample); }

bool fst_row_sample_wants(const fst_row_sample *sample, fst_time time) {
  return time <= sample->latest;
}

static int compare_rows(const void *left, const void *right) {
  const sampled_row *a = left;
  const sampled_row *b = right;
  return a->time != b->time   ? FST_COMPARE(a->time, b->time)
         : a->host != b->host ? FST_COMPARE(a->host, b->host)
                              : FST_COMPARE(a->line, b->line);
}

static uint64_t mix(uint64_t hash, uint32_t more) {
  return (hash + more + 1) * UINT64_C(0x9e3779b97f4a7c15) ^ hash >> 29;
}

static uint32_t hash_of(const char *const *cells, ptrdiff_t column) {
  return column < 0 ? 0 : fst_hash(cells[column], strlen(cells[column]));
}

void fst_row_sample_add(fst_row_sample *sample, fst_time time, size_t line,
                        const char *const *cells) {
  const fst_layout *layout = sample->layout;
  sampled_row *row = &sample->rows[sample->count++];
  *row = (sampled_row){
      .time = time,
      .line = line,
      .host = hash_of(cells, layout->column_of[FST_COLUMN_HOST]),
      .metric = hash_of(cells, layout->column_of[FST_COLUMN_METRIC])};
  for (size_t i = 0; i < layout->column_count; i++)
    if (*layout->columns[i].name)
      row->content = mix(row->content, hash_of(cells, i));
  for (size_t i = 0; i < sample->candidate_count; i++)
    row->cells[i] = hash_of(cells, sample->candidates[i]);
  if (sample->count < FST_COUNT(sample->rows))
    return;
  qsort(sample->rows, sample->count, sizeof *row, compare_rows);
  sample->count = KEPT_ROWS;
  sample->latest = sample->rows[KEPT_ROWS - 1].time;
}

static int compare_points(const void *left, const void *right) {
  const point *a = left;
  const point *b = right;
  return a->series != b->series ? FST_COMPARE(a->series, b->series)
         : a->time != b->time   ? FST_COMPARE(a->time, b->time)
                                : FST_COMPARE(a->content, b->content);
}

static split split_by(fst_row_sample *sample, uint32_t set) {
  point *points = sample->points;
  for (size_t i = 0; i < sample->count; i++) {
    const sampled_row *row = &sample->rows[i];
    points[i] = (point){mix(mix(0, row->host), row->metric), row->time,
                        row->content, row->line};
    for (size_t j = 0; set >> j; j++)
      if (set >> j & 1)
        points[i].series = mix(points[i].series, row->cells[j]);
  }
  qsort(points, sample->count, sizeof *points, compare_points);
  split found = {.set = set, .clash_line = SIZE_MAX};
  fst_time before = -1;
  for (const point *at = points; at < points + sample->count; at++) {
    bool follows = at > points && at->series == at[-1].series;
    fst_time gap = follows ? at->time - at[-1].time : -1;
    if (gap == 0 && at->content == at[-1].content) {
      found.repeats++;
      continue;
    }
    found.rows++;
    found.series += !follows;
    found.clashes += gap == 0;
    found.span += follows ? (double)gap : 0;
    if (gap == 0)
      found.clash_line =
          FST_MIN(found.clash_line, FST_MAX(at->line, at[-1].line));
    if (follows && before >= 0) {
      found.gap_pairs++;
      found.uneven += 5 * llabs(gap - before) >= gap;
    }
    before = gap;
  }
  return found;
}

/* A few clashes may come from one host's jitter. */
static bool are_many(size_t clashes, split of) { return 4 * clashes > of.rows; }

/* A request's number or a message differs in each row. A name comes again. */
static bool recurs(const fst_row_sample *sample, split found) {
  size_t first = 0;
  while (first < found.rows && sample->rows[first].time == sample->rows[0].time)
    first++;
  return 2 * found.series <= found.rows + first;
}

static bool is_regular(split found) {
  return 5 * found.uneven <= found.gap_pairs;
}

/* Series that are sampled in turn, at times of their own. A status, by
 * contrast, stays for a while, and its rows are no more regular than all. */
static bool takes_turns(const fst_row_sample *sample, size_t index,
                        split without, split with) {
  size_t changes = 0;
  for (size_t i = 1; i < sample->count; i++)
    changes += sample->rows[i].cells[index] != sample->rows[i - 1].cells[index];
  fst_csv_content content = candidate(sample, index)->content;
  bool steadier =
      with.uneven * without.gap_pairs < without.uneven * with.gap_pairs;
  return with.series > without.series && 4 * changes >= sample->count &&
         is_regular(with) && (steadier || content == FST_HOLDS_IDS);
}

static bool is_spare(const fst_row_sample *sample, uint32_t set) {
  size_t values = 0;
  for (size_t i = 0; set >> i; i++)
    values += set >> i & 1 && candidate(sample, i)->role == FST_COLUMN_VALUE;
  return values < sample->layout->value_count;
}

/* Adds the column that leaves the fewest clashes, for as long as that helps. */
static split choose_columns(fst_row_sample *sample, split base) {
  split best = base;
  for (uint32_t set = ~base.set; best.clashes && best.set != set;) {
    set = best.set;
    for (size_t i = 0; i < sample->candidate_count; i++) {
      /* In a log of requests, rows repeat, and a small number is a result. */
      if (candidate(sample, i)->content == FST_HOLDS_INDEXES &&
          are_many(base.repeats, base))
        continue;
      split next = split_by(sample, set | 1U << i);
      if (next.clashes < best.clashes && recurs(sample, next) &&
          is_spare(sample, next.set))
        best = next;
    }
  }
  /* Otherwise the rows are single events, which a column only sorts. */
  if (10 * best.clashes <= base.clashes &&
      (are_many(base.clashes, base) || (base.clashes > 1 && is_regular(best))))
    return best;
  for (size_t i = 0; i < sample->candidate_count; i++) {
    /* Small numbers may also count the minutes, or flag something. */
    if (candidate(sample, i)->content == FST_HOLDS_INDEXES &&
        2 * base.uneven <= base.gap_pairs)
      break;
    split next = split_by(sample, base.set | 1U << i);
    if (recurs(sample, next) && is_spare(sample, next.set) &&
        takes_turns(sample, i, base, next))
      return next;
  }
  return base;
}

/* The one column of text that tells many rows apart; -1 unless there is one. */
static int guess_host(fst_row_sample *sample, split base) {
  int host = -1;
  for (size_t i = 0; i < sample->candidate_count; i++) {
    if (candidate(sample, i)->content != FST_HOLDS_TEXT ||
        !are_many(base.clashes - split_by(sample, 1U << i).clashes, base))
      continue;
    if (host >= 0)
      return -1;
    host = (int)i;
  }
  return host;
}

/* In "itemid,clock,value" only the number says what a value is. */
static bool find_metric_ids(fst_row_sample *sample, fst_layout *layout,
                            split base) {
  if (layout->bare_value < 0 || layout->column_of[FST_COLUMN_METRIC] >= 0)
    return false;
  for (size_t i = 0; i < sample->candidate_count; i++) {
    if (candidate(sample, i)->content != FST_HOLDS_IDS)
      continue;
    split next = split_by(sample, 1U << i);
    /* The number of a deploy follows the last one; items run side by side. */
    bool overlap = next.span > base.span || next.clashes < base.clashes;
    if (!overlap || next.clashes * 10 > next.rows || !recurs(sample, next))
      continue;
    for (int j = 0; j < (int)layout->column_count; j++)
      if (layout->columns[j].role == FST_COLUMN_VALUE &&
          j != layout->bare_value)
        fst_layout_assign(layout, j, FST_COLUMN_IGNORED);
    fst_layout_assign(layout, (int)sample->candidates[i], FST_COLUMN_METRIC);
    return true;
  }
  return false;
}

int fst_instances_find(fst_row_sample *sample, fst_layout *layout,
                       const fst_source *source, fst_error *error) {
  const fst_csv_options *options = &source->options.csv;
  if (options->instance_columns[0])
    return 0;
  qsort(sample->rows, sample->count, sizeof *sample->rows, compare_rows);
  split base = split_by(sample, 0);
  bool hostless =
      layout->column_of[FST_COLUMN_HOST] < 0 && !options->host_column;
  int host = hostless && base.clashes ? guess_host(sample, base) : -1;
  if (host >= 0) {
    fst_layout_assign(layout, (int)sample->candidates[host], FST_COLUMN_HOST);
    base = split_by(sample, 1U << host);
    hostless = false;
  } else if (find_metric_ids(sample, layout, base)) {
    char name[100] = "";
    fst_text_append(name, sizeof name, "%s",
                    layout->columns[layout->column_of[FST_COLUMN_METRIC]].name);
    fst_text_clean(name);
    fst_log(&source->options.logger, FST_LOG_WARNING,
            "%s: the numbers in \"%s\" name the metrics; --metric-column "
            "chooses another column",
            source->name, name);
    return 0;
  }
  uint32_t set = choose_columns(sample, base).set & ~base.set;
  char names[200] = "";
  bool has_text = false;
  for (size_t i = 0; set >> i; i++) {
    if (!(set >> i & 1))
      continue;
    has_text |= candidate(sample, i)->content == FST_HOLDS_TEXT;
    fst_text_append(names, sizeof names, "%s\"%s\"", *names ? " and " : "",
                    candidate(sample, i)->name);
    fst_layout_assign(layout, (int)sample->candidates[i], FST_COLUMN_INSTANCE);
  }
  /* A number could as well stand for a host. */
  if (hostless && !has_text && are_many(base.clashes, base))
    return fst_fail(error, -EINVAL,
                    "line %zu has the time of an earlier line; name the column "
                    "that tells them apart with --host-column or "
                    "--instance-column, or give --host-column none",
                    base.clash_line);
  fst_text_clean(names);
  if (set)
    fst_log(&source->options.logger, FST_LOG_WARNING,
            "%s: rows are told apart by %s, so metrics are named "
            "METRIC[INSTANCE]; see --instance-column%s",
            source->name, names, hostless ? " and --host-column" : "");
  return 0;
}

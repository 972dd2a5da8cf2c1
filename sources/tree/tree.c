/* A folder of RRD or csv files as a source: merges its strands by time. */
#include "core/base/stats.h"
#include "core/runtime/thread.h"
#include "sources/io/heap.h"
#include "sources/tree/listing.h"

#include <stdlib.h>

/* The strands share this memory. The more each has, the fewer times its file is
 * opened. */
enum { ROW_MEMORY = 64 << 20, FEWEST_ROWS = 32, MOST_ROWS = 1024 };

enum { STRANDS_PROBED = 16 };

typedef struct {
  fst_listing listing;
  void *shared;
  fst_flaws flaws;
  double *rows;
  fst_heap_key *heap; /* the strands that have rows left */
  size_t heap_count;
  fst_time first, last; /* for the progress */
} tree;

static void close_tree(void *reader) {
  tree *files = reader;
  if (files->shared)
    files->listing.format->close(files->shared);
  fst_listing_release(&files->listing);
  free(files->rows);
  free(files->heap);
  free(files);
}

static int explain_no_strands(const fst_source *source, const tree *files,
                              fst_error *error) {
  const fst_patterns *patterns = source->options.hosts;
  if (files->flaws.count || !patterns || !patterns->count)
    return fst_fail(error, -ENODATA, "no file can be read%s%s",
                    files->flaws.count ? ": " : "", files->flaws.first);
  const fst_names *hosts = source->batch->hosts;
  fst_nearest nearest = {.wanted = patterns->items[0].text};
  for (size_t i = 0; i < fst_names_end(hosts); i++)
    fst_nearest_offer(&nearest, fst_names_get(hosts, i));
  fst_error_set(error, "\"%s\" matches no host", nearest.wanted);
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return -ENODATA;
}

static int describe_strands(fst_source *source, tree *files, fst_error *error) {
  fst_listing *listing = &files->listing;
  size_t kept = 0;
  for (size_t i = 0; i < listing->count; i++) {
    fst_value_files *strand = &listing->strands[i];
    int status =
        fst_source_tick(source, "checking", (double)i / listing->count, error);
    if (status == 0)
      status = listing->format->describe(files->shared, strand, error);
    if (status < 0)
      return status;
    if (status == 0) {
      fst_value_files_release(strand);
    } else if (kept++ != i) {
      listing->strands[kept - 1] = *strand;
      *strand = (fst_value_files){0};
    }
  }
  listing->count = kept;
  return kept ? 0 : explain_no_strands(source, files, error);
}

/* One host's wrong clock must not decide where the history ends. */
static fst_time newest_of(const fst_listing *listing) {
  fst_time tomorrow = fst_wall_time() + FST_DAY;
  fst_time newest = 0;
  fst_time believable = 0;
  for (size_t i = 0; i < listing->count; i++) {
    fst_time end = listing->strands[i].newest;
    newest = FST_MAX(newest, end);
    if (end < tomorrow)
      believable = FST_MAX(believable, end);
  }
  return believable ? believable : newest;
}

/* The one that a `share` of the values above zero do not exceed, or 0. */
static fst_time rank_positive(double *values, size_t count, double share) {
  fst_sort(values, count);
  size_t first = 0;
  while (first < count && values[first] <= 0)
    first++;
  return first < count ? values[first + (size_t)((count - first - 1) * share)]
                       : 0;
}

static bool predates(const tree *files, fst_time time) {
  const fst_listing *listing = &files->listing;
  size_t stride = listing->count / STRANDS_PROBED + 1;
  for (size_t i = 0; i < listing->count; i += stride)
    if (listing->format->predates(files->shared, &listing->strands[i], time))
      return true;
  return false;
}

/* Starts where most archives are fine enough. Those of a host that is long gone
 * are fine at times when nobody else's are, and would pass for the fleet. */
static void leave_out_coarse(fst_source *source, tree *files, double *scratch) {
  fst_source_options *options = &source->options;
  const fst_listing *listing = &files->listing;
  if (!options->coarsest)
    options->coarsest = options->coarsest_intervals * source->interval;
  for (size_t i = 0; i < listing->count; i++) {
    listing->format->plan(files->shared, &listing->strands[i]);
    scratch[i] = listing->strands[i].reach;
  }
  fst_time start = 0;
  if (options->coarsest)
    start = files->last - rank_positive(scratch, listing->count, 0.5);
  if (options->last_intervals)
    start = FST_MAX(start, FST_MIN(files->last, options->to) -
                               options->last_intervals * source->interval);
  if (start <= options->from)
    return;
  options->from = start;
  source->cut = predates(files, start) ? start : 0;
}

static int choose_span(fst_source *source, tree *files, fst_error *error) {
  const fst_listing *listing = &files->listing;
  double *scratch = FST_ARRAY(double, listing->count);
  if (!scratch)
    return fst_fail_memory(error);
  files->last = newest_of(listing);
  fst_source_ends_at(source, files->last);
  for (size_t i = 0; i < listing->count; i++)
    if (listing->strands[i].newest >= source->options.from)
      scratch[i] = listing->strands[i].interval;
  fst_time interval = rank_positive(scratch, listing->count, 0.25);
  source->interval = interval ? interval : FST_MINUTE;
  if (listing->format->plan)
    leave_out_coarse(source, files, scratch);
  free(scratch);
  files->last = FST_MIN(files->last, source->options.to);
  return 0;
}

static int refill(const fst_source *source, tree *files,
                  fst_value_files *strand, fst_error *error) {
  strand->next = strand->count = 0;
  /* All strands tend to run dry at once, which takes a while. */
  return fst_cancelled(source->options.cancel)
             ? fst_source_tick(source, "reading", 0, error)
             : files->listing.format->fill(files->shared, strand, error);
}

/* Strands mostly take turns, so their rows are interleaved: otherwise each read
 * would come from another page, which takes longer than all else. */
static int share_out_rows(tree *files) {
  const fst_listing *listing = &files->listing;
  size_t cells = 1;
  for (size_t i = 0; i < listing->count; i++)
    cells += 1 + listing->strands[i].width;
  size_t room = ROW_MEMORY / sizeof(double) / cells;
  room = FST_MIN(FST_MAX(room, FEWEST_ROWS), MOST_ROWS);
  double *rows = files->rows = FST_ARRAY(double, (room * cells));
  if (!rows)
    return -ENOMEM;
  for (size_t i = 0; i < listing->count; i++) {
    fst_value_files *strand = &listing->strands[i];
    strand->room = room;
    strand->rows = rows;
    strand->stride = cells;
    rows += 1 + strand->width;
  }
  return 0;
}

static int start_strands(fst_source *source, tree *files, fst_error *error) {
  const fst_listing *listing = &files->listing;
  files->heap = FST_ARRAY(fst_heap_key, listing->count);
  if (!files->heap || share_out_rows(files) < 0)
    return fst_fail_memory(error);
  for (size_t i = 0; i < listing->count; i++) {
    fst_value_files *strand = &listing->strands[i];
    int status =
        fst_source_tick(source, "opening", (double)i / listing->count, error);
    if (status < 0 || (status = refill(source, files, strand, error)) < 0)
      return status;
    if (strand->count)
      files->heap[files->heap_count++] = (fst_heap_key){strand->rows[0], i};
  }
  qsort(files->heap, files->heap_count, sizeof *files->heap, fst_heap_compare);
  files->first = files->heap[0].time;
  return 0;
}

static void add_row(fst_source *source, fst_value_files *strand) {
  fst_batch *batch = source->batch;
  const double *row = fst_value_files_row(strand, strand->next++);
  fst_time interval = strand->interval ? strand->interval : source->interval;
  interval = FST_MIN(interval, UINT32_MAX);
  for (size_t i = 0; i < strand->width; i++)
    batch->samples[batch->count++] =
        (fst_sample){row[0], .value.gauge = row[1 + i], strand->host,
                     strand->series[i], interval};
}

static int read_tree(fst_source *source, fst_error *error) {
  tree *files = source->reader;
  fst_batch *batch = source->batch;
  fst_heap_key *top = files->heap;
  double share = (top->time - files->first) /
                 (FST_MAX(files->last, top->time) - files->first + 1.0);
  int status = fst_source_tick(source, "reading", share, error);
  while (status == 0 && files->heap_count && !fst_source_is_full(source)) {
    if (FST_RESERVE(batch->samples, batch->capacity,
                    batch->count + FST_MOST_SOURCES) < 0)
      return fst_fail_memory(error);
    fst_value_files *strand = &files->listing.strands[top->index];
    add_row(source, strand);
    if (strand->next == strand->count)
      status = refill(source, files, strand, error);
    if (strand->count)
      top->time = *fst_value_files_row(strand, strand->next);
    else
      *top = files->heap[--files->heap_count];
    fst_heap_sift(files->heap, files->heap_count);
  }
  if (!files->heap_count)
    fst_flaws_report(&files->flaws, source, "skipped");
  return status;
}

int fst_tree_open(fst_source *source, fst_error *error) {
  tree *files = source->reader = calloc(1, sizeof *files);
  source->read = read_tree;
  source->close = close_tree;
  if (!files)
    return fst_fail_memory(error);
  int status = fst_listing_make(&files->listing, source, &files->flaws, error);
  if (status == 0)
    status = files->listing.format->open(source, &files->flaws, &files->shared,
                                         error);
  if (status == 0)
    status = describe_strands(source, files, error);
  if (status == 0)
    status = choose_span(source, files, error);
  return status < 0 ? status : start_strands(source, files, error);
}

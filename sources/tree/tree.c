/* A folder of RRD or csv files as a source: merges its values by time. */
#include "core/base/stats.h"
#include "core/runtime/thread.h"
#include "sources/io/heap.h"
#include "sources/tree/listing.h"

#include <stdlib.h>

/* The values share this memory. The more each has, the fewer times its file is
 * opened. */
enum { ROW_MEMORY = 64 << 20, FEWEST_ROWS = 32, MOST_ROWS = 1024 };

enum { VALUES_PROBED = 16 };

typedef struct {
  fst_listing listing;
  void *shared;
  fst_flaws flaws;
  double *rows;
  /* The values that have rows left. Most are due at the same time as many
   * others, so a key stands for a list of them. */
  fst_heap_key *heap;
  size_t heap_count;
  fst_heap_key latest;  /* the end of the list that was last added to */
  fst_time first, last; /* for the progress */
} tree_reader;

static void close_tree(void *reader) {
  tree_reader *tree = reader;
  if (tree->shared)
    tree->listing.format->close(tree->shared);
  fst_listing_release(&tree->listing);
  free(tree->rows);
  free(tree->heap);
  free(tree);
}

static int explain_no_values(const fst_source *source, const tree_reader *tree,
                             fst_error *error) {
  const fst_patterns *patterns = source->options.hosts;
  if (tree->flaws.count || !patterns || !patterns->count)
    return fst_fail(error, -ENODATA, "no file can be read%s%s",
                    tree->flaws.count ? ": " : "", tree->flaws.first);
  const fst_names *hosts = source->batch->hosts;
  fst_nearest nearest = {.wanted = patterns->items[0].text};
  for (size_t i = 0; i < fst_names_end(hosts); i++)
    fst_nearest_offer(&nearest, fst_names_get(hosts, i));
  fst_error_set(error, "\"%s\" matches no host", nearest.wanted);
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return -ENODATA;
}

static int describe_values(fst_source *source, tree_reader *tree,
                           fst_error *error) {
  fst_listing *listing = &tree->listing;
  size_t kept = 0;
  for (size_t i = 0; i < listing->count; i++) {
    fst_value_files *files = &listing->values[i];
    int status =
        fst_source_tick(source, "checking", (double)i / listing->count, error);
    if (status == 0)
      status = listing->format->describe(tree->shared, files, error);
    if (status < 0)
      return status;
    if (status == 0) {
      fst_value_files_release(files);
    } else if (kept++ != i) {
      listing->values[kept - 1] = *files;
      *files = (fst_value_files){0};
    }
  }
  listing->count = kept;
  return kept ? 0 : explain_no_values(source, tree, error);
}

/* One host's wrong clock must not decide where the history ends. */
static fst_time newest_of(const fst_listing *listing) {
  fst_time tomorrow = fst_wall_time() + FST_DAY;
  fst_time newest = 0;
  fst_time believable = 0;
  for (size_t i = 0; i < listing->count; i++) {
    fst_time end = listing->values[i].newest;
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

static bool predates(const tree_reader *tree, fst_time time) {
  const fst_listing *listing = &tree->listing;
  size_t stride = listing->count / VALUES_PROBED + 1;
  for (size_t i = 0; i < listing->count; i += stride)
    if (listing->format->predates(tree->shared, &listing->values[i], time))
      return true;
  return false;
}

/* Starts where most archives are fine enough. Those of a host that is long gone
 * are fine at times when nobody else's are, and would pass for the fleet. */
static void leave_out_coarse(fst_source *source, tree_reader *tree,
                             double *scratch) {
  fst_source_options *options = &source->options;
  const fst_listing *listing = &tree->listing;
  if (!options->coarsest)
    options->coarsest = options->coarsest_intervals * source->interval;
  for (size_t i = 0; i < listing->count; i++) {
    listing->format->plan(tree->shared, &listing->values[i]);
    scratch[i] = listing->values[i].reach;
  }
  fst_time start = 0;
  if (options->coarsest)
    start = tree->last - rank_positive(scratch, listing->count, 0.5);
  if (options->last_intervals)
    start = FST_MAX(start, FST_MIN(tree->last, options->to) -
                               options->last_intervals * source->interval);
  if (start <= options->from)
    return;
  options->from = start;
  source->cut = predates(tree, start) ? start : 0;
}

static int choose_span(fst_source *source, tree_reader *tree,
                       fst_error *error) {
  const fst_listing *listing = &tree->listing;
  double *scratch = FST_ARRAY(double, listing->count);
  if (!scratch)
    return fst_fail_memory(error);
  tree->last = newest_of(listing);
  fst_source_ends_at(source, tree->last);
  for (size_t i = 0; i < listing->count; i++)
    if (listing->values[i].newest >= source->options.from)
      scratch[i] = listing->values[i].interval;
  fst_time interval = rank_positive(scratch, listing->count, 0.25);
  source->interval = interval ? interval : FST_MINUTE;
  if (listing->format->plan)
    leave_out_coarse(source, tree, scratch);
  free(scratch);
  tree->last = FST_MIN(tree->last, source->options.to);
  return 0;
}

static int refill(const fst_source *source, tree_reader *tree,
                  fst_value_files *files, fst_error *error) {
  files->next = files->count = 0;
  /* All values tend to run dry at once, which takes a while. */
  return fst_cancelled(source->options.cancel)
             ? fst_source_tick(source, "reading", 0, error)
             : tree->listing.format->fill(tree->shared, files, error);
}

/* Values mostly take turns, so their rows are interleaved: otherwise each read
 * would come from another page, which takes longer than all else. */
static int share_out_rows(tree_reader *tree) {
  const fst_listing *listing = &tree->listing;
  size_t cells = 1;
  for (size_t i = 0; i < listing->count; i++)
    cells += 1 + listing->values[i].width;
  size_t room = ROW_MEMORY / sizeof(double) / cells;
  room = FST_MIN(FST_MAX(room, FEWEST_ROWS), MOST_ROWS);
  double *rows = tree->rows = FST_ARRAY(double, (room * cells));
  if (!rows)
    return -ENOMEM;
  for (size_t i = 0; i < listing->count; i++) {
    fst_value_files *files = &listing->values[i];
    files->room = room;
    files->rows = rows;
    files->stride = cells;
    rows += 1 + files->width;
  }
  return 0;
}

static void schedule(tree_reader *tree, size_t index) {
  fst_value_files *values = tree->listing.values;
  fst_value_files *files = &values[index];
  files->follower = 0;
  if (!files->count)
    return;
  fst_heap_key key = {*fst_value_files_row(files, files->next), index};
  if (key.time == tree->latest.time)
    values[tree->latest.index].follower = index + 1;
  else
    fst_heap_push(tree->heap, tree->heap_count++, key);
  tree->latest = key;
}

static int start_values(fst_source *source, tree_reader *tree,
                        fst_error *error) {
  const fst_listing *listing = &tree->listing;
  tree->heap = FST_ARRAY(fst_heap_key, listing->count);
  if (!tree->heap || share_out_rows(tree) < 0)
    return fst_fail_memory(error);
  tree->latest.time = -1;
  for (size_t i = 0; i < listing->count; i++) {
    fst_value_files *files = &listing->values[i];
    int status =
        fst_source_tick(source, "opening", (double)i / listing->count, error);
    if (status < 0 || (status = refill(source, tree, files, error)) < 0)
      return status;
    schedule(tree, i);
  }
  tree->first = tree->heap[0].time;
  return 0;
}

static void add_row(fst_source *source, fst_value_files *files) {
  fst_batch *batch = source->batch;
  const double *row = fst_value_files_row(files, files->next++);
  fst_time interval = files->interval ? files->interval : source->interval;
  interval = FST_MIN(interval, UINT32_MAX);
  for (size_t i = 0; i < files->width; i++)
    batch->samples[batch->count++] =
        (fst_sample){row[0], .value.gauge = row[1 + i], files->host,
                     files->series[i], interval};
}

static int read_tree(fst_source *source, fst_error *error) {
  tree_reader *tree = source->reader;
  fst_batch *batch = source->batch;
  fst_heap_key *top = tree->heap;
  double share = (top->time - tree->first) /
                 (FST_MAX(tree->last, top->time) - tree->first + 1.0);
  int status = fst_source_tick(source, "reading", share, error);
  while (status == 0 && tree->heap_count && !fst_source_is_full(source)) {
    if (FST_RESERVE(batch->samples, batch->capacity,
                    batch->count + FST_MOST_SOURCES) < 0)
      return fst_fail_memory(error);
    size_t index = top->index;
    fst_value_files *files = &tree->listing.values[index];
    add_row(source, files);
    if (files->follower) {
      top->index = files->follower - 1;
    } else {
      *top = tree->heap[--tree->heap_count];
      fst_heap_sift(tree->heap, tree->heap_count);
    }
    if (files->next == files->count)
      status = refill(source, tree, files, error);
    schedule(tree, index);
  }
  if (!tree->heap_count)
    fst_flaws_report(&tree->flaws, source, "skipped");
  return status;
}

int fst_tree_open(fst_source *source, fst_error *error) {
  tree_reader *tree = source->reader = calloc(1, sizeof *tree);
  source->read = read_tree;
  source->close = close_tree;
  if (!tree)
    return fst_fail_memory(error);
  int status = fst_listing_make(&tree->listing, source, &tree->flaws, error);
  if (status == 0)
    status =
        tree->listing.format->open(source, &tree->flaws, &tree->shared, error);
  if (status == 0)
    status = describe_values(source, tree, error);
  if (status == 0)
    status = choose_span(source, tree, error);
  return status < 0 ? status : start_values(source, tree, error);
}

/* The RRD files of collectd or gmetad. Each stretch of time comes from the best
 * archive that holds it. Times here are in seconds. */
#include "sources/ganglia/dump.h"
#include "sources/tree/rrd.h"
#include "sources/tree/rrdcached.h"
#include "sources/tree/types_db.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FETCHED = 1 << 16 }; /* values */

typedef struct {
  fst_source *source;
  fst_flaws *flaws;
  fst_rrdcached *cache;
  fst_types_db types;
  size_t familiar, unfamiliar; /* files, by their names and sources */
  fst_rrd header;
  double fetched[MOST_FETCHED];
} rrd_tree;

typedef struct {
  int64_t step;
  int64_t position; /* all up to here has been read */
  bool known;       /* the last row had a value */
  size_t count, usable;
  fst_rrd_archive archives[]; /* those of averages, best first */
} rrd_cursor;

static void close_tree(void *shared) {
  rrd_tree *tree = shared;
  fst_rrdcached_free(tree->cache);
  fst_types_db_release(&tree->types);
  free(tree);
}

static int open_tree(fst_source *source, fst_flaws *flaws, void **shared,
                     fst_error *error) {
  rrd_tree *tree = *shared = calloc(1, sizeof *tree);
  if (!tree || !(tree->cache = fst_rrdcached_new(source)))
    return fst_fail_memory(error);
  tree->source = source;
  tree->flaws = flaws;
  return fst_types_db_read(&tree->types, source->options.types_db, error);
}

/* The longest rows that are fine enough come first, then ever longer ones. */
static int compare_archives(const void *left, const void *right, void *enough) {
  const fst_rrd_archive *a = left;
  const fst_rrd_archive *b = right;
  if (a->row == b->row)
    return FST_COMPARE(a->start, b->start);
  bool both_fine = FST_MAX(a->row, b->row) <= *(const int64_t *)enough;
  return both_fine ? FST_COMPARE(b->row, a->row) : FST_COMPARE(a->row, b->row);
}

static size_t count_averages(const fst_rrd *header) {
  size_t count = 0;
  for (size_t i = 0; i < header->archive_count; i++)
    count += header->archives[i].function == FST_RRD_AVERAGE;
  return count;
}

static int make_cursor(const rrd_tree *tree, fst_value_files *files,
                       fst_error *error) {
  const fst_rrd *found = &tree->header;
  rrd_cursor *cursor = files->cursor = calloc(
      1, sizeof *cursor + count_averages(found) * sizeof *cursor->archives);
  if (!cursor)
    return fst_fail_memory(error);
  cursor->step = found->step;
  for (size_t i = 0; i < found->archive_count; i++)
    if (found->archives[i].function == FST_RRD_AVERAGE)
      cursor->archives[cursor->count++] = found->archives[i];
  const fst_source_options *options = &tree->source->options;
  int64_t enough = options->fine_enough / FST_SECOND;
  if (options->coarsest)
    enough = FST_MIN(enough, options->coarsest / FST_SECOND);
  qsort_r(cursor->archives, cursor->count, sizeof *cursor->archives,
          compare_archives, &enough);
  files->newest = found->last_update * FST_SECOND;
  for (size_t i = cursor->count; i-- > 0;)
    if (cursor->archives[i].start * FST_SECOND < options->to)
      files->interval = cursor->archives[i].row * FST_SECOND;
  return 1;
}

static bool is_collectds(const rrd_tree *tree, const char *type) {
  const char *source = tree->header.sources[0].name;
  return fst_names_count(tree->types.names)
             ? fst_types_db_find(&tree->types, type, source) != NULL
             : strcmp(source, "value") == 0;
}

/* Returns as `describe`. */
static int name_value(rrd_tree *tree, fst_value_files *files,
                      fst_error *error) {
  const fst_rrd *found = &tree->header;
  fst_path_parts parts = fst_value_files_parts(files);
  bool is_ganglia =
      found->width == 1 && strcmp(found->sources[0].name, "sum") == 0;
  const char *host = is_ganglia ? parts.parent : parts.grandparent;
  ++*(is_ganglia || is_collectds(tree, parts.file) ? &tree->familiar
                                                   : &tree->unfamiliar);
  if ((is_ganglia && fst_ganglia_is_ours(parts.file)) ||
      !fst_value_files_wanted(tree->source, host))
    return 0;
  int status =
      fst_value_files_name_host(files, tree->source, host, found->width, error);
  for (size_t i = 0; status == 0 && i < found->width; i++)
    status = fst_value_files_name_series(
        files, tree->source, i, is_ganglia ? NULL : found->sources[i].name,
        !found->sources[i].is_gauge && !is_ganglia, error);
  return status < 0 ? status : make_cursor(tree, files, error);
}

static int describe(void *shared, fst_value_files *files, fst_error *error) {
  rrd_tree *tree = shared;
  const fst_patterns *hosts = tree->source->options.hosts;
  fst_path_parts parts = fst_value_files_parts(files);
  bool may_be_wanted = !hosts || fst_patterns_select(hosts, parts.parent) ||
                       fst_patterns_select(hosts, parts.grandparent);
  /* Only the header tells which folder is the host, for a message's sake. */
  if (!may_be_wanted && tree->source->origin_capacity)
    return 0;
  if (may_be_wanted)
    fst_rrdcached_flush(tree->cache, files);
  int status = fst_rrd_read_header(files->path, &tree->header, error);
  if (status == 0 && !count_averages(&tree->header))
    status = fst_fail(error, -ENODATA, "it has no AVERAGE archive");
  if (status == 0)
    return name_value(tree, files, error);
  fst_flaws_note(tree->flaws, "%s (%s)", files->path, error->message);
  return status == -ENOMEM ? status : 0;
}

static void end_describing(rrd_tree *tree) {
  const fst_source *source = tree->source;
  fst_rrdcached_free(tree->cache);
  tree->cache = NULL;
  if (tree->unfamiliar > tree->familiar &&
      fst_names_count(source->batch->hosts) == 1)
    fst_log(&source->options.logger, FST_LOG_WARNING,
            "%s: the layout is not collectd's (HOST/PLUGIN/TYPE.rrd) or "
            "gmetad's, so all files are read as metrics of one host, \"%s\"; "
            "link them into HOST/GROUP/NAME.rrd to tell hosts apart",
            source->name, fst_names_get(source->batch->hosts, 0));
}

/* A row of one step is no average, however long the step is. */
static bool is_usable(const rrd_tree *tree, const rrd_cursor *cursor,
                      int64_t row) {
  fst_time coarsest = tree->source->options.coarsest;
  return !coarsest || row * FST_SECOND <= coarsest || row == cursor->step;
}

static void plan(void *shared, fst_value_files *files) {
  rrd_tree *tree = shared;
  rrd_cursor *cursor = files->cursor;
  if (tree->cache)
    end_describing(tree);
  while (cursor->usable < cursor->count &&
         is_usable(tree, cursor, cursor->archives[cursor->usable].row)) {
    fst_time start = cursor->archives[cursor->usable++].start * FST_SECOND;
    files->reach = FST_MAX(files->reach, files->newest - start);
  }
}

/* Reads the rows from the one that holds the time after `from`. Returns where
 * they end: at `until` or, if they are many, sooner. -1 for a failure. */
static int64_t fetch(rrd_tree *tree, const fst_value_files *files,
                     fst_rrd_archive *archive, int64_t from, int64_t until) {
  from = fst_time_floor(from, archive->row);
  int64_t count = (until - from - 1) / archive->row + 1;
  count = FST_MIN(count, MOST_FETCHED / archive->width);
  fst_error error;
  if (fst_rrd_read_rows(files->path, archive, from, count, tree->fetched,
                        &error) == 0)
    return FST_MIN(from + count * archive->row, until);
  fst_flaws_note(tree->flaws, "%s (%s)", files->path, error.message);
  return -1;
}

static bool any_known(const double *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i]))
      return true;
  return false;
}

static bool predates(void *shared, const fst_value_files *files,
                     fst_time time) {
  rrd_tree *tree = shared;
  rrd_cursor *cursor = files->cursor;
  for (size_t i = 0; i < cursor->count; i++) {
    fst_rrd_archive *old = &cursor->archives[i];
    int64_t end = fst_time_floor(time / FST_SECOND, old->row) - old->row;
    end = FST_MIN(end, old->end);
    int64_t start =
        FST_MAX(old->start, end - MOST_FETCHED / old->width * old->row);
    if (start < end && fetch(tree, files, old, start, end) >= 0 &&
        any_known(tree->fetched, (end - start) / old->row * old->width))
      return true;
  }
  return false;
}

/* The best archive at the cursor's position, or NULL. Lowers `*until` to where
 * that changes. */
static fst_rrd_archive *choose_archive(rrd_cursor *cursor, int64_t *until) {
  for (size_t i = 0; i < cursor->usable; i++) {
    fst_rrd_archive *candidate = &cursor->archives[i];
    if (candidate->start > cursor->position) {
      *until = FST_MIN(*until, candidate->start);
    } else if (candidate->end > cursor->position) {
      *until = FST_MIN(*until, candidate->end);
      return candidate;
    }
  }
  return NULL;
}

/* RRD gives a sample to the step before it, so a row's first sample was taken
 * one step after its start. Of a run of unknown rows, one says it all. */
static void keep_rows(fst_value_files *files, const double *values,
                      int64_t length, int64_t until) {
  rrd_cursor *cursor = files->cursor;
  size_t width = files->width;
  int64_t position = cursor->position;
  files->interval = length * FST_SECOND;
  for (int64_t end = fst_time_floor(position, length) + length;
       position < until && files->count < files->room;
       end += length, values += width) {
    bool known = any_known(values, width);
    if (known || cursor->known) {
      double *row = fst_value_files_row(files, files->count++);
      row[0] = (position + cursor->step) * FST_SECOND;
      row[1] = values[0];
      for (size_t i = 1; i < width; i++)
        row[1 + i] = values[i];
    }
    cursor->known = known;
    position = FST_MIN(end, until);
  }
  cursor->position = position;
}

static int fill(void *shared, fst_value_files *files, fst_error *error) {
  (void)error;
  rrd_tree *tree = shared;
  rrd_cursor *cursor = files->cursor;
  const fst_source_options *options = &tree->source->options;
  fst_time step = cursor->step * FST_SECOND;
  int64_t first = fst_time_floor(FST_MAX(options->from - 1, 0), step);
  int64_t last = fst_time_floor(FST_MIN(options->to, files->newest), step);
  cursor->position = FST_MAX(cursor->position, first / FST_SECOND);
  /* Ever larger fetches cross the time before the host existed. */
  for (int64_t wanted = files->room;
       !files->count && cursor->position < last / FST_SECOND;
       wanted = FST_MIN(4 * wanted, MOST_FETCHED)) {
    int64_t until = last / FST_SECOND;
    fst_rrd_archive *best = choose_archive(cursor, &until);
    if (!best) {
      cursor->position = until;
      continue;
    }
    until = FST_MIN(until, fst_time_floor(cursor->position, best->row) +
                               wanted * best->row);
    if ((until = fetch(tree, files, best, cursor->position, until)) < 0)
      break;
    /* Otherwise an update has overwritten them, and another archive is next. */
    if (best->start <= cursor->position)
      keep_rows(files, tree->fetched, best->row, until);
  }
  return 0;
}

const fst_tree_format fst_rrd_format = {open_tree, close_tree, describe,
                                        plan,      predates,   fill};

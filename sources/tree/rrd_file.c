/* One RRD file of collectd or gmetad as a strand. Each stretch of time comes
 * from the best archive that holds it. Times here are in seconds. */
#include "sources/ganglia/dump.h"
#include "sources/tree/rrd_library.h"
#include "sources/tree/value_files.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARCHIVES = 12, MOST_FETCHED = 1 << 16 };

#define LATEST (FST_TIME_MAX / FST_SECOND)

typedef struct {
  fst_source *source;
  fst_flaws *flaws;
  fst_rrd_library librrd;
  bool cached;         /* librrd is connected to rrdcached */
  bool own_connection; /* and not by collectd */
  fst_flaws unflushed;
  char *root;
} rrd_tree;

/* Its rows cover (start, end]. */
typedef struct {
  int64_t row, start, end;
} archive;

typedef struct {
  int64_t step;
  int64_t position; /* all up to here has been read */
  bool known;       /* the last row had a value */
  size_t count, usable;
  archive archives[]; /* best first */
} rrd_cursor;

/* What rrd_info says. The strings are its own. */
typedef struct {
  uint64_t step, last_update;
  size_t width;
  struct {
    const char *key; /* ds[NAME].type */
    const char *type;
  } sources[FST_MOST_SOURCES];
  size_t count;
  struct {
    uint64_t rows, steps;
  } averages[MOST_ARCHIVES];
} header;

static void close_tree(void *shared) {
  rrd_tree *tree = shared;
  if (tree->own_connection)
    tree->librrd.rrdc_disconnect();
  free(tree->root);
  free(tree);
}

/* librrd has one connection for the process. If collectd's rrdcached plugin has
 * made it, that is the daemon to flush, and we must not point it elsewhere. */
static int connect_cache(rrd_tree *tree, fst_error *error) {
  const char *address = tree->source->options.rrdcached;
  address = address ? address : getenv(ENV_RRDCACHED_ADDRESS);
  tree->root = realpath(tree->source->path, NULL);
  if (!tree->root)
    return fst_fail(error, -errno, "%s", strerror(errno));
  tree->cached = tree->librrd.rrdc_is_any_connected();
  if (tree->cached || !address || !*address)
    return 0;
  tree->cached = tree->own_connection = tree->librrd.rrdc_connect(address) == 0;
  if (!tree->cached)
    fst_flaws_note(&tree->unflushed, "%s (%s)", address,
                   tree->librrd.rrd_get_error());
  return 0;
}

static int open_tree(fst_source *source, fst_flaws *flaws, void **shared,
                     fst_error *error) {
  rrd_tree *tree = *shared = calloc(1, sizeof *tree);
  if (!tree)
    return fst_fail_memory(error);
  tree->source = source;
  tree->flaws = flaws;
  int status = fst_rrd_library_load(&tree->librrd, error);
  return status < 0 ? status : connect_cache(tree, error);
}

/* File by file, since FLUSHALL does not wait. Over the network, a name must be
 * relative to the daemon's folder. */
static void flush(rrd_tree *tree, const char *path) {
  size_t root = strlen(tree->root);
  tree->librrd.rrd_clear_error();
  if (tree->librrd.rrdc_flush(path) != 0 &&
      (strlen(path) <= root || tree->librrd.rrdc_flush(path + root + 1) != 0))
    fst_flaws_note(&tree->unflushed, "%s (%s)", path,
                   tree->librrd.rrd_get_error());
}

static void read_header(const rrd_info_t *info, header *found) {
  bool is_average = false;
  for (; info; info = info->next) {
    const char *dot = strrchr(info->key, '.');
    const char *field = dot ? dot + 1 : info->key;
    bool is_text = info->type == RD_I_STR;
    if (strcmp(field, "step") == 0) {
      found->step = info->value.u_cnt;
    } else if (strcmp(field, "last_update") == 0) {
      found->last_update = info->value.u_cnt;
    } else if (is_text && strcmp(field, "type") == 0 &&
               found->width++ < FST_MOST_SOURCES) {
      found->sources[found->width - 1].key = info->key;
      found->sources[found->width - 1].type = info->value.u_str;
    } else if (is_text && strcmp(field, "cf") == 0) {
      is_average = found->count < MOST_ARCHIVES &&
                   strcmp(info->value.u_str, "AVERAGE") == 0;
      found->count += is_average;
    } else if (is_average && strcmp(field, "rows") == 0) {
      found->averages[found->count - 1].rows = info->value.u_cnt;
    } else if (is_average && strcmp(field, "pdp_per_row") == 0) {
      found->averages[found->count - 1].steps = info->value.u_cnt;
    }
  }
}

/* NULL if the file can be read. */
static const char *fault_of(const header *found) {
  if (!found->count)
    return "it has no AVERAGE archive";
  if (found->width > FST_MOST_SOURCES)
    return "it has too many data sources";
  bool sane = found->width && found->step && found->step <= INT32_MAX &&
              found->last_update <= LATEST;
  for (size_t i = 0; sane && i < found->count; i++)
    sane = found->averages[i].steps &&
           found->averages[i].steps <= INT32_MAX / found->step &&
           found->averages[i].rows <= INT32_MAX;
  return sane ? NULL : "its header is damaged";
}

/* The longest rows that are fine enough come first, then ever longer ones. */
static int compare_archives(const void *left, const void *right, void *enough) {
  const archive *a = left;
  const archive *b = right;
  bool both_fine = FST_MAX(a->row, b->row) <= *(const int64_t *)enough;
  return both_fine ? FST_COMPARE(b->row, a->row) : FST_COMPARE(a->row, b->row);
}

static int make_cursor(const rrd_tree *tree, const header *found,
                       fst_value_files *strand, fst_error *error) {
  rrd_cursor *cursor = strand->cursor =
      calloc(1, sizeof *cursor + found->count * sizeof(archive));
  if (!cursor)
    return fst_fail_memory(error);
  cursor->step = found->step;
  cursor->count = found->count;
  for (size_t i = 0; i < found->count; i++) {
    int64_t row = found->averages[i].steps * found->step;
    int64_t end = fst_time_floor(found->last_update, row);
    int64_t start = end - row * (int64_t)found->averages[i].rows;
    cursor->archives[i] = (archive){row, FST_MAX(start, 0), end};
  }
  const fst_source_options *options = &tree->source->options;
  int64_t enough = options->fine_enough / FST_SECOND;
  if (options->coarsest)
    enough = FST_MIN(enough, options->coarsest / FST_SECOND);
  qsort_r(cursor->archives, cursor->count, sizeof(archive), compare_archives,
          &enough);
  strand->newest = found->last_update * FST_SECOND;
  for (size_t i = cursor->count; i-- > 0;)
    if (cursor->archives[i].start * FST_SECOND < options->to)
      strand->interval = cursor->archives[i].row * FST_SECOND;
  return 1;
}

/* Returns as `describe`. */
static int name_strand(rrd_tree *tree, const header *found,
                       fst_value_files *strand, fst_error *error) {
  fst_path_parts parts = fst_value_files_parts(strand);
  bool is_ganglia =
      found->width == 1 && strcmp(found->sources[0].key, "ds[sum].type") == 0;
  const char *host = is_ganglia ? parts.parent : parts.grandparent;
  if ((is_ganglia && fst_ganglia_is_ours(parts.file)) ||
      !fst_value_files_wanted(tree->source, host))
    return 0;
  int status = fst_value_files_name_host(strand, tree->source, host,
                                         found->width, error);
  for (size_t i = 0; status == 0 && i < found->width; i++) {
    const char *key = found->sources[i].key + strlen("ds[");
    char name[32] = "";
    fst_text_append(name, sizeof name, "%.*s", (int)strcspn(key, "]"), key);
    bool was_counter = strcmp(found->sources[i].type, "GAUGE") != 0;
    status = fst_value_files_name_series(strand, tree->source, i,
                                         is_ganglia ? NULL : name,
                                         was_counter && !is_ganglia, error);
  }
  return status < 0 ? status : make_cursor(tree, found, strand, error);
}

static int describe(void *shared, fst_value_files *strand, fst_error *error) {
  rrd_tree *tree = shared;
  const fst_patterns *hosts = tree->source->options.hosts;
  fst_path_parts parts = fst_value_files_parts(strand);
  bool may_be_wanted = !hosts || fst_patterns_select(hosts, parts.parent) ||
                       fst_patterns_select(hosts, parts.grandparent);
  /* Only the header tells which folder is the host, for a message's sake. */
  if (!may_be_wanted && tree->source->origin_capacity)
    return 0;
  if (tree->cached && may_be_wanted)
    flush(tree, strand->path);
  tree->librrd.rrd_clear_error();
  rrd_info_t *info = tree->librrd.rrd_info_r(strand->path);
  header found = {0};
  read_header(info, &found);
  const char *fault = info ? fault_of(&found) : tree->librrd.rrd_get_error();
  if (fault)
    fst_flaws_note(tree->flaws, "%s (%s)", strand->path, fault);
  int status = fault ? 0 : name_strand(tree, &found, strand, error);
  tree->librrd.rrd_info_free(info);
  return status;
}

/* A row of one step is no average, however long the step is. */
static bool is_usable(const rrd_tree *tree, const rrd_cursor *cursor,
                      int64_t row) {
  fst_time coarsest = tree->source->options.coarsest;
  return !coarsest || row * FST_SECOND <= coarsest || row == cursor->step;
}

static void plan(void *shared, fst_value_files *strand) {
  rrd_tree *tree = shared;
  rrd_cursor *cursor = strand->cursor;
  fst_flaws_report(&tree->unflushed, tree->source,
                   "rrdcached did not flush, so the latest values may be "
                   "missing");
  while (cursor->usable < cursor->count &&
         is_usable(tree, cursor, cursor->archives[cursor->usable].row)) {
    fst_time start = cursor->archives[cursor->usable++].start * FST_SECOND;
    strand->reach = FST_MAX(strand->reach, strand->newest - start);
  }
}

/* Row i covers `row` seconds from start + i * row. */
typedef struct {
  time_t start, end;
  unsigned long row, width;
  rrd_value_t *values;
} fetched;

/* The caller frees the values. */
static bool fetch(rrd_tree *tree, const fst_value_files *strand,
                  fetched *rows) {
  char **names;
  tree->librrd.rrd_clear_error();
  if (tree->librrd.rrd_fetch_r(strand->path, "AVERAGE", &rows->start,
                               &rows->end, &rows->row, &rows->width, &names,
                               &rows->values) != 0) {
    fst_flaws_note(tree->flaws, "%s (%s)", strand->path,
                   tree->librrd.rrd_get_error());
    return false;
  }
  for (size_t i = 0; i < rows->width; i++)
    tree->librrd.rrd_freemem(names[i]);
  tree->librrd.rrd_freemem(names);
  if (rows->width == strand->width)
    return true;
  fst_flaws_note(tree->flaws, "%s (it was replaced)", strand->path);
  tree->librrd.rrd_freemem(rows->values);
  return false;
}

static bool any_known(const double *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i]))
      return true;
  return false;
}

static bool predates(void *shared, const fst_value_files *strand,
                     fst_time time) {
  rrd_tree *tree = shared;
  const rrd_cursor *cursor = strand->cursor;
  bool found = false;
  for (size_t i = 0; i < cursor->count && !found; i++) {
    const archive *old = &cursor->archives[i];
    int64_t end = fst_time_floor(time / FST_SECOND, old->row) - old->row;
    end = FST_MIN(end, old->end);
    fetched rows = {.start = FST_MAX(old->start, end - MOST_FETCHED * old->row),
                    .end = end,
                    .row = old->row};
    if (rows.start >= end || !fetch(tree, strand, &rows))
      continue;
    found = any_known(rows.values, (end - rows.start) / rows.row * rows.width);
    tree->librrd.rrd_freemem(rows.values);
  }
  return found;
}

/* The best archive at the cursor's position, or NULL. Lowers `*until` to where
 * that changes. */
static const archive *choose_archive(const rrd_cursor *cursor, int64_t *until) {
  for (size_t i = 0; i < cursor->usable; i++) {
    const archive *candidate = &cursor->archives[i];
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
static void keep_rows(fst_value_files *strand, const fetched *rows,
                      int64_t until) {
  rrd_cursor *cursor = strand->cursor;
  const double *values = rows->values;
  strand->interval = rows->row * FST_SECOND;
  for (int64_t end = rows->start + rows->row;
       cursor->position < until && strand->count < strand->room;
       end += rows->row, values += rows->width) {
    bool known = any_known(values, rows->width);
    if (known || cursor->known) {
      double *row = fst_value_files_row(strand, strand->count++);
      row[0] = (cursor->position + cursor->step) * FST_SECOND;
      memcpy(row + 1, values, rows->width * sizeof *row);
    }
    cursor->known = known;
    cursor->position = FST_MIN(end, until);
  }
}

static int fill(void *shared, fst_value_files *strand, fst_error *error) {
  (void)error;
  rrd_tree *tree = shared;
  rrd_cursor *cursor = strand->cursor;
  const fst_source_options *options = &tree->source->options;
  fst_time step = cursor->step * FST_SECOND;
  int64_t first = fst_time_floor(FST_MAX(options->from - 1, 0), step);
  int64_t last = fst_time_floor(FST_MIN(options->to, strand->newest), step);
  cursor->position = FST_MAX(cursor->position, first / FST_SECOND);
  /* Ever larger fetches cross the time before the host existed. */
  for (int64_t wanted = strand->room;
       !strand->count && cursor->position < last / FST_SECOND;
       wanted = FST_MIN(4 * wanted, MOST_FETCHED)) {
    int64_t until = last / FST_SECOND;
    const archive *best = choose_archive(cursor, &until);
    if (!best) {
      cursor->position = until;
      continue;
    }
    until = FST_MIN(until, fst_time_floor(cursor->position, best->row) +
                               wanted * best->row);
    fetched rows = {.start = cursor->position, .end = until, .row = best->row};
    if (!fetch(tree, strand, &rows))
      break;
    /* An update has overwritten the archive's oldest rows, so librrd chose a
     * coarser one. One row of that bridges the loss. */
    if ((int64_t)rows.row != best->row)
      until = FST_MIN(until, rows.start + (int64_t)rows.row);
    if (is_usable(tree, cursor, rows.row))
      keep_rows(strand, &rows, until);
    else
      cursor->position = until;
    tree->librrd.rrd_freemem(rows.values);
  }
  return 0;
}

const fst_tree_format fst_rrd_format = {open_tree, close_tree, describe,
                                        plan,      predates,   fill};

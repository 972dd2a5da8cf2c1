#include "sources/tree/listing.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* A tree has two levels of folders, and may lie a little below the one given.
 */
enum { MOST_DEPTH = 4, MOST_VALUES = 1000000 };

#define DATED "?*-[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]"

typedef struct {
  fst_listing *listing;
  const fst_source *source;
  fst_flaws *flaws;
  fst_error *error;
  bool takes_undated, met_undated;
  char path[PATH_MAX];
  struct stat above[MOST_DEPTH + 1]; /* a link may lead back to these */
} walker;

/* A new value, whose path is the first `length` bytes. */
static int add_value(walker *walk, const fst_tree_format *format,
                     size_t length) {
  fst_listing *listing = walk->listing;
  if (listing->count && listing->format != format)
    return fst_fail(walk->error, -EINVAL,
                    "there are both RRD and csv files here (%s, %s); name the "
                    "folder of one kind",
                    listing->values[0].path, walk->path);
  listing->format = format;
  if (listing->count == MOST_VALUES)
    return fst_fail(walk->error, -EFBIG,
                    "more than %d series; name a folder with fewer",
                    MOST_VALUES);
  if (FST_RESERVE(listing->values, listing->capacity, listing->count + 1) < 0)
    return fst_fail_memory(walk->error);
  char *path = listing->values[listing->count++].path =
      strndup(walk->path, length);
  return path ? 0 : fst_fail_memory(walk->error);
}

static bool continues_last(const walker *walk, size_t length) {
  const fst_listing *listing = walk->listing;
  const fst_value_files *last =
      listing->count ? &listing->values[listing->count - 1] : NULL;
  return last && last->day_count && last->days[0].date &&
         strncmp(last->path, walk->path, length) == 0 && !last->path[length];
}

/* Without a date in its name, only its header tells a file of the csv plugin.
 */
static bool has_csv_header(const char *path) {
  char start[sizeof "epoch,"] = "";
  gzFile file = gzopen(path, "rbe");
  gzread(file, start, sizeof start - 1);
  gzclose(file);
  return strcmp(start, "epoch,") == 0;
}

static int add_file(walker *walk, const char *name) {
  size_t length = strlen(walk->path);
  if (fnmatch("?*.rrd", name, 0) == 0)
    return add_value(walk, &fst_rrd_format, length);
  fst_day_file day = {.packed = fnmatch("?*.gz", name, 0) == 0};
  length -= day.packed ? strlen(".gz") : 0;
  if (fnmatch(day.packed ? DATED ".gz" : DATED, name, 0) == 0) {
    length -= strlen("-2026-03-01");
    for (const char *at = walk->path + length; *at && *at != '.'; at++)
      day.date = *at == '-' ? day.date : day.date * 10 + (*at - '0');
  } else if (!walk->takes_undated || fnmatch("*.csv*", name, 0) == 0 ||
             !has_csv_header(walk->path)) {
    walk->met_undated = true;
    return 0;
  }
  int status = day.date && continues_last(walk, length)
                   ? 0
                   : add_value(walk, &fst_csv_tree_format, length);
  if (status < 0)
    return status;
  fst_value_files *files = &walk->listing->values[walk->listing->count - 1];
  if (FST_RESERVE(files->days, files->day_capacity, files->day_count + 1) < 0)
    return fst_fail_memory(walk->error);
  files->days[files->day_count++] = day;
  return 0;
}

/* gmetad's summaries are sums over the hosts beside them. */
static int is_of_interest(const struct dirent *entry) {
  return entry->d_name[0] != '.' &&
         strcmp(entry->d_name, "__SummaryInfo__") != 0 &&
         strcmp(entry->d_name, "lost+found") != 0;
}

/* Not alphasort, which depends on the locale. */
static int by_name(const struct dirent **left, const struct dirent **right) {
  return strcmp((*left)->d_name, (*right)->d_name);
}

static int cannot_read(walker *walk, size_t depth) {
  if (errno == ENOMEM)
    return fst_fail_memory(walk->error);
  if (depth == 0)
    return fst_fail(walk->error, -EIO, "%s", strerror(errno));
  fst_flaws_note(walk->flaws, "%s (%s)", walk->path, strerror(errno));
  return 0;
}

static int visit(walker *walk, size_t depth);

static int visit_folder(walker *walk, size_t depth) {
  int status = fst_source_tick(walk->source, "listing", 0, walk->error);
  if (status < 0)
    return status;
  struct dirent **entries;
  int count = scandir(walk->path, &entries, is_of_interest, by_name);
  if (count < 0)
    return cannot_read(walk, depth);
  size_t length = strlen(walk->path);
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    fst_text_append(walk->path, sizeof walk->path, "/%s", name);
    if (status == 0 && strlen(walk->path) > length + strlen(name))
      status = entries[i]->d_type == DT_REG ? add_file(walk, name)
                                            : visit(walk, depth + 1);
    walk->path[length] = '\0';
    free(entries[i]);
  }
  free(entries);
  return status;
}

static int visit(walker *walk, size_t depth) {
  struct stat about;
  if (stat(walk->path, &about) < 0)
    return cannot_read(walk, depth);
  if (S_ISREG(about.st_mode))
    return add_file(walk, basename(walk->path));
  if (!S_ISDIR(about.st_mode) || depth > MOST_DEPTH)
    return 0;
  for (size_t i = 0; i < depth; i++)
    if (walk->above[i].st_dev == about.st_dev &&
        walk->above[i].st_ino == about.st_ino)
      return 0;
  walk->above[depth] = about;
  return visit_folder(walk, depth);
}

int fst_listing_make(fst_listing *listing, const fst_source *source,
                     fst_flaws *flaws, fst_error *error) {
  walker walk = {
      .listing = listing, .source = source, .flaws = flaws, .error = error};
  /* The folders above may hold the host's name. */
  int status = realpath(source->path, walk.path) ? visit(&walk, 0)
                                                 : cannot_read(&walk, 0);
  /* Stray files in an RRD tree are of no interest. */
  if (status == 0 && walk.met_undated && listing->format != &fst_rrd_format) {
    fst_listing_release(listing);
    *listing = (fst_listing){0};
    flaws->count = 0;
    walk.takes_undated = true;
    status = visit(&walk, 0);
  }
  if (status < 0 || listing->count)
    return status;
  return fst_fail(error, -ENODATA,
                  "found no files such as HOST/load/load.rrd or "
                  "HOST/load/load-2026-03-01%s%s",
                  flaws->count ? "; cannot read " : "", flaws->first);
}

void fst_listing_release(fst_listing *listing) {
  for (size_t i = 0; i < listing->count; i++)
    fst_value_files_release(&listing->values[i]);
  free(listing->values);
}

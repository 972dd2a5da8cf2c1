#include "sources/reader.h"

#include "core/base/lookalikes.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  /* Shell patterns, of any case. Each may be NULL. */
  const char *url;  /* of a server */
  const char *file; /* of a file's name */
  const char *text; /* of a file's first characters, spaces aside */
  int (*open)(fst_source *source, fst_error *error);
} source_kind;

/* The first that fits. A folder is taken as if it were an RRD file. */
static const source_kind kinds[] = {
    {NULL, "*.rrd", NULL, fst_tree_open},
    {"ganglia://*", "*.xml?(.[gx]z)", "<@(\\?xml|GANGLIA_XML)*",
     fst_ganglia_open},
    {"prometheus?(+https):?(//*)", "*.json?(.*)", "{\"*", fst_prometheus_open},
    {NULL, NULL, "*", fst_csv_open}};

static bool fits(const char *pattern, const char *text) {
  return pattern && fnmatch(pattern, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static int open_reader(fst_source *source, fst_error *error) {
  const char *path = source->path;
  for (size_t i = 0; i < FST_COUNT(kinds); i++)
    if (fits(kinds[i].url, path))
      return kinds[i].open(source, error);
  struct stat about;
  if (strcmp(path, "-") != 0 && stat(path, &about) == 0 &&
      S_ISDIR(about.st_mode))
    return fst_tree_open(source, error);
  int status = fst_stream_open(path, &source->stream, error);
  char head[64];
  if (status < 0 ||
      (status = fst_stream_peek(source->stream, head, sizeof head, error)) < 0)
    return status;
  const source_kind *kind = kinds;
  while (!fits(kind->file, path) && !fits(kind->text, head))
    kind++;
  return kind->open(source, error);
}

static void name_source(fst_source *source) {
  const char *path =
      strcmp(source->path, "-") ? source->path : "standard input";
  const char *user = strstr(path, "://");
  const char *at = user ? strrchr(user, '@') : NULL;
  fst_text_append(source->name, sizeof source->name, "%.*s%s",
                  at ? (int)(user + strlen("://") - path) : 0, path,
                  at ? at + 1 : path);
}

static int name_failure(const fst_source *source, int status,
                        fst_error *error) {
  fst_error_prefix(error, "%s", source->name);
  fst_text_clean(error->message);
  return status;
}

int fst_source_open(const char *path, const fst_source_options *options,
                    fst_source **source, fst_error *error) {
  fst_source *opened = calloc(1, sizeof *opened);
  if (!opened || !(opened->path = strdup(path)) ||
      !(opened->batch = fst_batch_new())) {
    fst_source_free(opened);
    return fst_fail_memory(error);
  }
  opened->options = *options;
  if (!options->to)
    opened->options.to = FST_TIME_MAX;
  name_source(opened);
  int status = open_reader(opened, error);
  if (status < 0) {
    name_failure(opened, status, error);
    fst_source_free(opened);
    return status;
  }
  *source = opened;
  return 0;
}

void fst_source_free(fst_source *source) {
  if (!source)
    return;
  if (source->reader)
    source->close(source->reader);
  fst_stream_free(source->stream);
  fst_batch_free(source->batch);
  free(source->origins);
  free(source->path);
  free(source);
}

fst_time fst_source_interval(const fst_source *source) {
  return source->interval;
}

fst_time fst_source_cut(const fst_source *source) { return source->cut; }

bool fst_source_repeats(const fst_source *source) { return source->repeats; }

fst_series_origin fst_source_origin(const fst_source *source, size_t series) {
  return series < source->origin_capacity ? source->origins[series]
                                          : (fst_series_origin){0};
}

static void report_lookalikes(const fst_source *source, const fst_names *names,
                              const char *what) {
  fst_lookalikes found = fst_lookalikes_find(names);
  if (found.count)
    fst_log(&source->options.logger, FST_LOG_WARNING,
            "%s: these differ only in case, spaces or accents, and count as "
            "two %s: \"%.100s\" and \"%.100s\"%s",
            source->name, what, found.first, found.second,
            found.count > 1 ? "; so do others" : "");
}

int fst_source_read(fst_source *source, const fst_batch **batch,
                    fst_error *error) {
  fst_batch *filled = source->batch;
  filled->count = 0;
  int status = source->read(source, error);
  if (status < 0)
    return name_failure(source, status, error);
  if (!filled->count) {
    report_lookalikes(source, filled->hosts, "hosts");
    report_lookalikes(source, filled->series, "metrics");
    return 0;
  }
  filled->complete_until = FST_MAX(filled->samples[filled->count - 1].time, 1);
  *batch = filled;
  return 1;
}

#include "sources/ganglia/dump.h"

#include "sources/ganglia/tags.h"
#include "sources/io/number.h"

#include <stdlib.h>

/* Ganglia's own rule for a host, which serves for a metric too. */
enum { TMAXES_UNTIL_STALE = 4 };

enum { MOST_CLUSTERS = 100000, MOST_NAMES = 500000, NO_HOST = -1 };

typedef struct {
  fst_dump *dump;
  size_t most_values;
  size_t unit_capacity, cluster_capacity, tally_capacity;
  bool begun;
  bool in_cluster;
  char grid[sizeof(fst_dump){0}.summarised];
  int host;       /* whose metrics are wanted now */
  size_t settled; /* the samples before the open host's */
} builder;

void fst_dump_free(fst_dump *dump) {
  if (!dump)
    return;
  fst_batch_free(dump->batch);
  free(dump->units);
  free(dump->clusters);
  free(dump->tallies);
  free(dump);
}

/* NaN if it is none. */
static double number_of(const fst_tag *tag, const char *name) {
  const char *text = fst_tag_value(tag, name);
  double value;
  /* Scripts pad what they give gmetric, and it takes whatever strtod does. */
  const char *end = fst_number_scan(text + strspn(text, " +"), '.', &value);
  return end && !end[strspn(end, " ")] ? value : NAN;
}

/* gmetad prints a negative age as unsigned. */
static double age_of(const fst_tag *tag) {
  double age = number_of(tag, "TN");
  return age > 0 && age <= INT32_MAX ? age : 0;
}

static bool is_fresh(const fst_tag *tag) {
  double age = age_of(tag);
  double period = number_of(tag, "TMAX");
  double life = number_of(tag, "DMAX");
  return !(period > 0 && age >= TMAXES_UNTIL_STALE * period) &&
         !(life > 0 && age > life);
}

/* The outermost clock is the server's. */
static void note_time(fst_dump *dump, double seconds) {
  if (!dump->time && seconds > 0 && seconds < fst_seconds(FST_TIME_MAX))
    dump->time = seconds * FST_SECOND;
}

static int skip(builder *build, const fst_tag *tag) {
  fst_flaws_note(&build->dump->skipped, "cannot read %.*s",
                 (int)FST_MIN(tag->length, 80), tag->text);
  return 0;
}

static int refuse_size(size_t most, const char *what, fst_error *error) {
  return fst_fail(error, -EFBIG, "the dump has over %zu %s", most, what);
}

static void end_host(builder *build) {
  fst_dump *dump = build->dump;
  build->host = NO_HOST;
  build->settled = dump->batch->count;
  if (dump->cluster_count)
    dump->clusters[dump->cluster_count - 1].end = build->settled;
}

static int start_cluster(builder *build, const fst_tag *tag, fst_error *error) {
  fst_dump *dump = build->dump;
  if (dump->cluster_count == MOST_CLUSTERS)
    return refuse_size(MOST_CLUSTERS, "clusters", error);
  if (FST_RESERVE(dump->clusters, build->cluster_capacity,
                  dump->cluster_count + 1) < 0)
    return fst_fail_memory(error);
  fst_cluster *cluster = &dump->clusters[dump->cluster_count++];
  *cluster = (fst_cluster){"unspecified", build->settled, build->settled};
  fst_tag_text(tag, "NAME", cluster->name, sizeof cluster->name);
  build->in_cluster = true;
  return 0;
}

static int start_host(builder *build, const fst_tag *tag, fst_error *error) {
  fst_dump *dump = build->dump;
  char name[FST_NAME_SIZE];
  note_time(dump, number_of(tag, "REPORTED") + age_of(tag));
  if (!fst_tag_text(tag, "NAME", name, sizeof name) || !dump->time)
    return skip(build, tag);
  /* A gmond without a cluster section lists its hosts bare. */
  int status =
      build->in_cluster ? 0 : start_cluster(build, &(fst_tag){0}, error);
  if (status < 0 || !is_fresh(tag))
    return status;
  int host = fst_batch_host(dump->batch, name);
  if (host < 0)
    return fst_fail_memory(error);
  build->host = host;
  return host < MOST_NAMES ? 0 : refuse_size(MOST_NAMES, "hosts", error);
}

static int add_tally(builder *build, const fst_tag *tag) {
  fst_dump *dump = build->dump;
  const char *slope = fst_tag_value(tag, "SLOPE");
  bool may_fall = strcmp(slope, "derivative") == 0;
  if (!may_fall && strcmp(slope, "positive") != 0)
    return 0;
  if (FST_RESERVE(dump->tallies, build->tally_capacity, dump->tally_count + 1) <
      0)
    return -ENOMEM;
  dump->tallies[dump->tally_count++] =
      (fst_tally){dump->batch->count, age_of(tag) * FST_SECOND, may_fall};
  return 0;
}

static int add_metric(builder *build, const fst_tag *tag, fst_error *error) {
  fst_dump *dump = build->dump;
  fst_batch *batch = dump->batch;
  const char *type = fst_tag_value(tag, "TYPE");
  if (strcmp(type, "string") == 0 || strcmp(type, "timestamp") == 0)
    return 0;
  char name[FST_NAME_SIZE];
  if (!fst_tag_text(tag, "NAME", name, sizeof name))
    return skip(build, tag);
  if (fst_ganglia_is_ours(name) || !is_fresh(tag))
    return 0;
  if (batch->count == build->most_values)
    return refuse_size(build->most_values, "values", error);
  int series = fst_batch_series(batch, name, &FST_PLAIN_GAUGE);
  if (series < 0 ||
      FST_RESERVE(dump->units, build->unit_capacity, series + 1) < 0 ||
      add_tally(build, tag) < 0 ||
      fst_batch_add(batch, (fst_sample){.value.gauge = number_of(tag, "VAL"),
                                        .host = build->host,
                                        .series = series}) < 0)
    return fst_fail_memory(error);
  if (!*dump->units[series].text)
    fst_tag_text(tag, "UNITS", dump->units[series].text, sizeof(fst_word));
  return series < MOST_NAMES ? 0 : refuse_size(MOST_NAMES, "metrics", error);
}

static int start(void *context, const fst_tag *tag, fst_error *error) {
  builder *build = context;
  fst_dump *dump = build->dump;
  if (tag->kind == FST_TAG_DUMP && build->begun)
    return fst_fail(error, -EBADMSG, "a second dump follows the first");
  build->begun |= tag->kind == FST_TAG_DUMP;
  if (!build->begun || dump->complete)
    return 0;
  if (tag->kind == FST_TAG_METRIC)
    return build->host == NO_HOST ? 0 : add_metric(build, tag, error);
  end_host(build);
  note_time(dump, number_of(tag, "LOCALTIME"));
  switch (tag->kind) {
  case FST_TAG_HOST:
    return start_host(build, tag, error);
  case FST_TAG_CLUSTER:
    if (!tag->attributes)
      skip(build, tag);
    return start_cluster(build, tag, error);
  case FST_TAG_GRID:
    fst_tag_text(tag, "NAME", build->grid, sizeof build->grid);
    return 0;
  case FST_TAG_SUMMARY:
    memcpy(dump->summarised, build->grid, sizeof build->grid);
    return 0;
  default:
    return 0;
  }
}

static void end(void *context, fst_tag_kind kind) {
  builder *build = context;
  if (kind == FST_TAG_METRIC)
    return;
  end_host(build);
  build->in_cluster &= kind == FST_TAG_HOST;
  build->dump->complete |= kind == FST_TAG_DUMP && build->begun;
}

/* Whatever else may listen on the port is not listened to for long. */
enum { LONGEST_PREAMBLE = 1 << 20 };

static int pump(builder *build, fst_tags *tags, fst_unpacker *input,
                fst_error *error) {
  for (size_t total = 0; build->begun || total < LONGEST_PREAMBLE;) {
    char bytes[32768];
    ssize_t size = fst_unpacker_read(input, bytes, sizeof bytes, error);
    int status = fst_tags_feed(tags, bytes, FST_MAX(size, 0), error);
    if (status < 0)
      return status;
    if (size == -EINVAL && strstr(error->message, "cut short"))
      break; /* packed or not, it is the same fault */
    /* After a wrong checksum, no number that was read can be trusted. */
    if (size == -EINVAL && strstr(error->message, "is damaged")) {
      build->settled = 0;
      return -EINVAL;
    }
    if (size < 0)
      return size == -ECANCELED || !build->dump->complete ? size : 0;
    if (!size && !total)
      return fst_fail(error, -ENODATA, "the dump is empty");
    if (!size)
      break;
    total += size;
  }
  if (!build->begun)
    return fst_fail(error, -EBADMSG, "this is not Ganglia's XML");
  return build->dump->complete
             ? 0
             : fst_fail(error, -EBADMSG, "the dump is cut short");
}

/* Keeps the hosts that were read whole, if there are any. */
static int salvage(builder *build, int status, const fst_error *error) {
  fst_dump *dump = build->dump;
  if (status == -ENOMEM || status == -ECANCELED || !build->settled)
    return status;
  fst_batch *batch = dump->batch;
  batch->count = build->settled;
  while (dump->tally_count &&
         dump->tallies[dump->tally_count - 1].sample >= batch->count)
    dump->tally_count--;
  /* This matters more than a flaw before it. */
  fst_flaws flaws = {0};
  fst_flaws_note(
      &flaws, "all after host %s, as %s",
      fst_names_get(batch->hosts, batch->samples[batch->count - 1].host),
      error->message);
  flaws.count += dump->skipped.count;
  dump->skipped = flaws;
  return 0;
}

int fst_dump_read(fst_read_function *input, void *context,
                  fst_dump_limits limits, fst_dump **dump, fst_error *error) {
  builder build = {.dump = calloc(1, sizeof **dump),
                   .most_values = limits.values,
                   .host = NO_HOST};
  fst_tags *tags =
      fst_tags_new((fst_tag_visitor){start, end, &build}, limits.bytes);
  fst_unpacker *text = fst_unpacker_new(input, context);
  int status =
      tags && text && build.dump && (build.dump->batch = fst_batch_new())
          ? pump(&build, tags, text, error)
          : fst_fail_memory(error);
  fst_tags_free(tags);
  fst_unpacker_free(text);
  if (status < 0)
    status = salvage(&build, status, error);
  if (status < 0)
    fst_dump_free(build.dump);
  else
    *dump = build.dump;
  return status;
}

static void append_summarised(const fst_dump *dump, fst_error *error) {
  if (*dump->summarised)
    fst_text_append(error->message, sizeof error->message,
                    "; of grid \"%s\" there are only sums, so ask its own "
                    "gmetad, or set \"scalable off\" in this one",
                    dump->summarised);
}

int fst_dump_check_values(const fst_dump *dump, fst_error *error) {
  if (dump->batch->count)
    return 0;
  fst_error_set(error, "no host is up and has a fresh number%s%s",
                dump->skipped.count ? "; " : "", dump->skipped.first);
  append_summarised(dump, error);
  return -ENODATA;
}

int fst_dump_check_clusters(const fst_dump *dump, const fst_patterns *wanted,
                            fst_error *error) {
  for (size_t i = 0; i < wanted->count; i++) {
    fst_nearest nearest = {.wanted = wanted->items[i].text};
    bool matched = false;
    for (size_t j = 0; j < dump->cluster_count && !matched; j++) {
      matched = fst_pattern_matches(&wanted->items[i], dump->clusters[j].name);
      fst_nearest_offer(&nearest, dump->clusters[j].name);
    }
    if (matched)
      continue;
    fst_error_set(error, "\"%s\" matches no cluster", nearest.wanted);
    fst_nearest_append(&nearest, error->message, sizeof error->message);
    append_summarised(dump, error);
    return -ENOENT;
  }
  return 0;
}

void fst_dump_stamp(fst_dump *dump, uint32_t interval) {
  for (size_t i = 0; i < dump->batch->count; i++) {
    dump->batch->samples[i].time = dump->time;
    dump->batch->samples[i].interval = interval;
  }
}

void fst_dump_report(const fst_dump *dump, const char *origin,
                     const fst_logger *logger) {
  size_t count = dump->skipped.count;
  if (count)
    fst_log(logger, FST_LOG_WARNING, "%s: skipped %zu part%s of the dump: %s%s",
            origin, count, count > 1 ? "s" : "", dump->skipped.first,
            count > 1 ? ", and more" : "");
}

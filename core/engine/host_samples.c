#include "core/engine/host_samples.h"

#include "core/base/array.h"
#include "core/base/stats.h"

#include <stdlib.h>
#include <string.h>

/* MOST_VALUES bounds the description, and all samples but the latest. */
enum { MOST_SAMPLES = 48, MOST_VALUES = 100000, LEAST_SHOWN = 8 };
enum { SPARE_NAMES = 1000 };

typedef struct {
  uint32_t metric; /* a number in `metrics` */
  float value;
} cell;

typedef struct {
  uint32_t first, count;
} cell_range;

typedef struct {
  fst_time time;
  cell *cells;
  cell_range *ranges; /* by the numbers in `hosts` */
  size_t cell_capacity, range_capacity;
} sample;

/* Names, and the numbers of those that the last frame had, in its order. */
typedef struct {
  fst_names *names;
  uint32_t *numbers;
  size_t count, capacity;
} name_list;

struct fst_host_samples {
  sample samples[MOST_SAMPLES]; /* oldest first */
  size_t count;
  name_list hosts, metrics;
  name_list roles; /* one for each host; "" if it is alone */
  uint64_t layout, roles_layout;
};

static void release_list(name_list *list) {
  fst_names_free(list->names);
  free(list->numbers);
}

fst_host_samples *fst_host_samples_new(void) {
  fst_host_samples *kept = FST_ARRAY(fst_host_samples, 1);
  if (kept && (kept->hosts.names = fst_names_new()) &&
      (kept->metrics.names = fst_names_new()) &&
      (kept->roles.names = fst_names_new()))
    return kept;
  fst_host_samples_free(kept);
  return NULL;
}

static void release_samples(fst_host_samples *kept, size_t from) {
  for (size_t i = from; i < MOST_SAMPLES; i++) {
    free(kept->samples[i].cells);
    free(kept->samples[i].ranges);
    kept->samples[i] = (sample){0};
  }
}

void fst_host_samples_free(fst_host_samples *kept) {
  if (!kept)
    return;
  release_samples(kept, 0);
  release_list(&kept->hosts);
  release_list(&kept->metrics);
  release_list(&kept->roles);
  free(kept);
}

static int append_name(name_list *list, const char *name) {
  int number = fst_names_add(list->names, name);
  if (number < 0 ||
      FST_RESERVE(list->numbers, list->capacity, list->count + 1) < 0)
    return -ENOMEM;
  list->numbers[list->count++] = number;
  return 0;
}

static bool is_bloated(const name_list *list) {
  return fst_names_count(list->names) > 2 * list->count + SPARE_NAMES;
}

static int follow_names(fst_host_samples *kept, const fst_frame *frame,
                        const fst_role_list *roles) {
  if (kept->layout == frame->layout && kept->roles_layout == roles->layout)
    return 0;
  if (is_bloated(&kept->hosts) || is_bloated(&kept->metrics)) {
    fst_names_clear(kept->hosts.names);
    fst_names_clear(kept->metrics.names);
    kept->count = 0;
  }
  fst_names_clear(kept->roles.names);
  kept->hosts.count = kept->metrics.count = kept->roles.count = 0;
  int status = 0;
  for (size_t i = 0; i < frame->metric_count && status == 0; i++)
    status = append_name(&kept->metrics, frame->metrics[i].name);
  for (size_t i = 0; i < frame->host_count && status == 0; i++) {
    const fst_role *role =
        roles->count ? &roles->items[roles->of_host[i]] : NULL;
    if ((status = append_name(&kept->hosts, frame->hosts[i].name)) == 0)
      status = append_name(&kept->roles,
                           role && role->host_count > 1 ? role->name : "");
  }
  kept->layout = status < 0 ? 0 : frame->layout;
  kept->roles_layout = roles->layout;
  return status;
}

/* Drops the oldest if it is a day old, and else the one that leaves the least
 * gap. Its memory goes to the next. */
static void drop_sample(fst_host_samples *kept, fst_time now) {
  sample *samples = kept->samples;
  size_t victim = 0;
  fst_time least = FST_TIME_MAX;
  for (size_t i = 1; i < kept->count && samples[1].time > now - FST_DAY; i++) {
    fst_time gap =
        (i + 1 < kept->count ? samples[i + 1].time : now) - samples[i - 1].time;
    if (gap < least) {
      least = gap;
      victim = i;
    }
  }
  sample dropped = samples[victim];
  memmove(&samples[victim], &samples[victim + 1],
          (--kept->count - victim) * sizeof dropped);
  samples[kept->count] = dropped;
}

int fst_host_samples_step(fst_host_samples *kept, const fst_frame *frame,
                          const fst_role_list *roles) {
  fst_time now = frame->start + frame->step;
  size_t cells = 0;
  for (size_t i = 0; i < frame->host_count; i++)
    cells += frame->hosts[i].cell_count;
  int status = follow_names(kept, frame, roles);
  size_t most =
      FST_MIN(1 + MOST_VALUES / (cells + frame->host_count + 1), MOST_SAMPLES);
  if (kept->count && kept->samples[kept->count - 1].time >= now)
    kept->count = 0; /* the clock was set back */
  while (kept->count >= most)
    drop_sample(kept, now);
  release_samples(kept, most);
  sample *next = &kept->samples[kept->count];
  if (next->cell_capacity <= cells)
    next->cell_capacity = 0; /* so that it grows without spare room */
  if (status < 0 ||
      FST_RESERVE(next->cells, next->cell_capacity, cells + 1) < 0 ||
      FST_RESERVE(next->ranges, next->range_capacity,
                  fst_names_end(kept->hosts.names) + 1) < 0) {
    kept->count = 0;
    return -ENOMEM;
  }
  next->time = now;
  memset(next->ranges, 0, next->range_capacity * sizeof *next->ranges);
  cell *to = next->cells;
  for (size_t i = 0; i < frame->host_count; i++) {
    const fst_host *host = &frame->hosts[i];
    next->ranges[kept->hosts.numbers[i]] =
        (cell_range){to - next->cells, host->cell_count};
    for (size_t j = 0; j < host->cell_count; j++)
      *to++ = (cell){kept->metrics.numbers[host->cells[j].metric],
                     (float)host->cells[j].value};
  }
  kept->count++;
  return 0;
}

enum { LOW, MIDDLE, HIGH, OWN, LINE_COUNT };

/* One metric: its quartiles in the role, and the values of one host. */
typedef struct {
  size_t count, end; /* in `values`, for one sample */
  bool in_role, in_host;
  float lines[LINE_COUNT][MOST_SAMPLES];
} column;

typedef struct {
  uint32_t metric;
  double distance;
} ranked_metric;

typedef struct {
  const fst_host_samples *kept;
  size_t width;    /* of `columns` and `ranked` */
  column *columns; /* by metric */
  ranked_metric *ranked;
  double *values; /* for some columns of one sample */
  size_t room;    /* in `values`; enough for any one column */
  fst_json *json;
} describer;

static size_t cells_of(const fst_host_samples *kept, size_t at, size_t host,
                       const cell **cells) {
  const sample *from = &kept->samples[at];
  uint32_t number = kept->hosts.numbers[host];
  cell_range range =
      number < from->range_capacity ? from->ranges[number] : (cell_range){0};
  *cells = from->cells + range.first;
  return range.count;
}

/* Counts the role's cells of one sample for the metrics from `first` to `end`,
 * or places them in `values`. */
static void gather(describer *with, size_t role, size_t at, size_t first,
                   size_t end, bool placing) {
  const fst_host_samples *kept = with->kept;
  bool everyone = !*fst_names_get(kept->roles.names, role);
  for (size_t host = 0; host < kept->hosts.count; host++) {
    const cell *cells;
    size_t count = everyone || kept->roles.numbers[host] == role
                       ? cells_of(kept, at, host, &cells)
                       : 0;
    for (size_t i = 0; i < count; i++) {
      if (cells[i].metric < first || cells[i].metric >= end)
        continue;
      if (placing)
        with->values[with->columns[cells[i].metric].end++] = cells[i].value;
      else
        with->columns[cells[i].metric].count++;
    }
  }
}

/* Sorts the role's cells by metric, as many metrics at a time as fit. */
static void find_quartiles(describer *with, size_t role, size_t at) {
  column *columns = with->columns;
  for (size_t i = 0; i < with->width; i++)
    columns[i].count = 0;
  gather(with, role, at, 0, with->width, false);
  for (size_t first = 0, end = 0; first < with->width; first = end) {
    for (size_t used = 0;
         end < with->width && used + columns[end].count <= with->room;
         used += columns[end++].count)
      columns[end].end = used;
    gather(with, role, at, first, end, true);
    for (column *each = columns + first; each < columns + end; each++) {
      each->in_role = (at && each->in_role) || each->count;
      for (int line = LOW; line <= HIGH; line++)
        each->lines[line][at] =
            (float)fst_quantile(with->values + each->end - each->count,
                                each->count, 0.25 * (line + 1));
    }
  }
}

static void describe_line(const describer *with, const float *line) {
  fst_json_array(with->json, NULL);
  for (size_t at = 0; at < with->kept->count; at++)
    fst_json_rounded(with->json, NULL, line[at], 4);
  fst_json_end_array(with->json);
}

/* Writes [metric, line, ...]. */
static void describe_column(const describer *with, size_t metric, int first,
                            int last) {
  fst_json_array(with->json, NULL);
  fst_json_number(with->json, NULL, metric);
  for (int line = first; line <= last; line++)
    describe_line(with, with->columns[metric].lines[line]);
  fst_json_end_array(with->json);
}

/* In the role's spreads, with later samples weighing more. */
static double distance_of(const column *each, size_t samples) {
  double distance = 0;
  for (size_t at = 0; at < samples; at++) {
    double off = fabsf(each->lines[OWN][at] - each->lines[MIDDLE][at]);
    double spread = each->lines[HIGH][at] - each->lines[LOW][at] +
                    0.05 * fabsf(each->lines[MIDDLE][at]);
    distance = 0.9 * distance + (off > 0 ? off / (spread + 0.05 * off) : 0);
  }
  return distance;
}

static int compare_metrics(const void *left, const void *right) {
  const ranked_metric *a = left;
  const ranked_metric *b = right;
  return a->distance != b->distance ? FST_COMPARE(b->distance, a->distance)
                                    : FST_COMPARE(a->metric, b->metric);
}

static void describe_host(describer *with, size_t host) {
  const fst_host_samples *kept = with->kept;
  size_t found = 0;
  for (size_t at = 0; at < kept->count; at++) {
    const cell *cells;
    for (size_t i = 0, count = cells_of(kept, at, host, &cells); i < count;
         i++) {
      column *each = &with->columns[cells[i].metric];
      if (!each->in_host)
        with->ranked[found++].metric = cells[i].metric;
      for (size_t j = 0; !each->in_host && j < kept->count; j++)
        each->lines[OWN][j] = NAN;
      each->in_host = true;
      each->lines[OWN][at] = cells[i].value;
    }
  }
  for (size_t i = 0; i < found; i++) {
    column *each = &with->columns[with->ranked[i].metric];
    with->ranked[i].distance = distance_of(each, kept->count);
    each->in_host = false;
  }
  qsort(with->ranked, found, sizeof *with->ranked, compare_metrics);
  size_t shown = FST_MAX(MOST_VALUES / kept->hosts.count, LEAST_SHOWN);
  fst_json_object(with->json, NULL);
  fst_json_string(with->json, "host",
                  fst_names_get(kept->hosts.names, kept->hosts.numbers[host]));
  fst_json_number(with->json, "metric_count", found);
  fst_json_array(with->json, "metrics");
  for (size_t i = 0; i < FST_MIN(found, shown); i++)
    describe_column(with, with->ranked[i].metric, OWN, OWN);
  fst_json_end_array(with->json);
  fst_json_end_object(with->json);
}

static void describe_role(describer *with, size_t role) {
  const fst_host_samples *kept = with->kept;
  for (size_t at = 0; at < kept->count; at++)
    find_quartiles(with, role, at);
  size_t members = 0;
  fst_json_object(with->json, NULL);
  fst_json_string(with->json, "name", fst_names_get(kept->roles.names, role));
  fst_json_array(with->json, "quartiles");
  for (size_t i = 0; i < with->width; i++)
    if (with->columns[i].in_role)
      describe_column(with, i, LOW, HIGH);
  fst_json_end_array(with->json);
  fst_json_array(with->json, "hosts");
  for (size_t host = 0; host < kept->hosts.count; host++)
    if (kept->roles.numbers[host] == role) {
      describe_host(with, host);
      members++;
    }
  fst_json_end_array(with->json);
  fst_json_number(with->json, "host_count", members);
  fst_json_end_object(with->json);
}

/* Without the memory for it, the page does without. */
void fst_host_samples_describe(const fst_host_samples *kept, fst_json *json) {
  size_t width = fst_names_end(kept->metrics.names), cells = 0;
  for (size_t at = 0; at < kept->count; at++)
    cells = FST_MAX(cells, kept->samples[at].cell_capacity);
  size_t room = FST_MAX(FST_MIN(cells, MOST_VALUES), kept->hosts.count);
  describer with = {kept,
                    width,
                    FST_ARRAY(column, width),
                    FST_ARRAY(ranked_metric, width),
                    FST_ARRAY(double, room),
                    room,
                    json};
  if (kept->count && with.columns && with.ranked && with.values) {
    fst_json_object(json, "peers");
    fst_json_array(json, "times");
    for (size_t at = 0; at < kept->count; at++)
      fst_json_number(json, NULL, fst_seconds(kept->samples[at].time));
    fst_json_end_array(json);
    fst_json_array(json, "metrics");
    for (size_t i = 0; i < width; i++)
      fst_json_string(json, NULL, fst_names_get(kept->metrics.names, i));
    fst_json_end_array(json);
    fst_json_array(json, "roles");
    for (size_t role = 0; role < fst_names_end(kept->roles.names); role++)
      describe_role(&with, role);
    fst_json_end_array(json);
    fst_json_end_object(json);
  }
  free(with.columns);
  free(with.ranked);
  free(with.values);
}

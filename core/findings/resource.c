#include "core/findings/resource.h"

#include "core/frame/metric_name.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

/* A metric whose name is `start` and then `end` gives what is used, or what is
 * spare. The other parts' names begin alike. A fleet must have the
 * capacity, the total, or something that is spare. */
typedef struct {
  const char *start, *end;
  fst_resource_kind kind;
  bool is_spare;
  const char *spare[FST_MOST_SPARE_PARTS];
  const char *available, *total;
  double capacity;
} form;

/* clang-format off */
static const form forms[] = {
    /* collectd. Space that is reserved for root is of no use to services. */
    {"df*/df_complex-", "used", FST_RESOURCE_SPACE, .spare = {"free"}},
    {"df*/percent_bytes-", "used", FST_RESOURCE_SPACE, .spare = {"free"}, .capacity = 100},
    {"df*/df_inodes-", "used", FST_RESOURCE_INODES, .spare = {"free"}},
    {"df*/percent_inodes-", "used", FST_RESOURCE_INODES, .capacity = 100},
    {"memory/memory-", "used", FST_RESOURCE_MEMORY, .available = "available",
     .spare = {"free", "cached", "buffered", "slab_recl", "inactive"}},
    {"memory/percent-", "used", FST_RESOURCE_MEMORY, .capacity = 100},
    {"swap*/swap-", "used", FST_RESOURCE_SWAP, .spare = {"free", "cached"}},
    {"swap*/percent-", "used", FST_RESOURCE_SWAP, .capacity = 100},
    {"conntrack/", "conntrack", FST_RESOURCE_CONNTRACK, .total = "conntrack-max"},
    {"conntrack/percent-", "used", FST_RESOURCE_CONNTRACK, .capacity = 100},
    {"fhcount/file_handles-", "used", FST_RESOURCE_HANDLES, .total = "max"},
    {"fhcount/percent-", "used", FST_RESOURCE_HANDLES, .capacity = 100},
    /* Ganglia. The sum of all disks is for want of the fullest one. */
    {"part_max_", "used", FST_RESOURCE_SPACE, .capacity = 100},
    {"disk_", "free", FST_RESOURCE_SPACE, .total = "total", .is_spare = true},
    {"mem_", "free", FST_RESOURCE_MEMORY, .spare = {"cached", "buffers"}, .total = "total", .is_spare = true},
    {"swap_", "free", FST_RESOURCE_SWAP, .total = "total", .is_spare = true},
    /* node_exporter, under its own names */
    {"node_filesystem_", "avail_bytes", FST_RESOURCE_SPACE, .total = "size_bytes", .is_spare = true},
    {"node_filesystem_", "files_free", FST_RESOURCE_INODES, .total = "files", .is_spare = true},
    {"node_memory_Mem", "Available_bytes", FST_RESOURCE_MEMORY, .total = "Total_bytes", .is_spare = true},
    {"node_memory_Swap", "Free_bytes", FST_RESOURCE_SWAP, .total = "Total_bytes", .is_spare = true},
    {"node_nf_conntrack_", "entries", FST_RESOURCE_CONNTRACK, .total = "entries_limit"},
    {"node_filefd_", "allocated", FST_RESOURCE_HANDLES, .total = "maximum"}};
/* clang-format on */

static int find_part(const fst_frame *frame, const char *start, const char *end,
                     const char *instance) {
  char name[2 * FST_RESOURCE_NAME_SIZE];
  snprintf(name, sizeof name, "%s%s%s", start, end ? end : "", instance);
  return end ? fst_frame_find_metric(frame, name) : -1;
}

static bool try_form(const form *row, const fst_frame *frame, const char *name,
                     fst_gauge *gauge) {
  size_t length = strcspn(name, "["), end = strlen(row->end);
  const char *instance = name + length;
  char start[FST_RESOURCE_NAME_SIZE];
  if (length < end || strncmp(instance - end, row->end, end) != 0)
    return false;
  snprintf(start, sizeof start, "%.*s", (int)(length - end), name);
  if (fnmatch(row->start, start, 0) != 0)
    return false;
  *gauge = (fst_gauge){.kind = row->kind,
                       .is_spare = row->is_spare,
                       .capacity = row->capacity > 0 ? row->capacity : NAN,
                       .total = find_part(frame, start, row->total, instance),
                       .available =
                           find_part(frame, start, row->available, instance)};
  for (size_t i = 0; i < FST_MOST_SPARE_PARTS; i++)
    gauge->spare[i] = find_part(frame, start, row->spare[i], instance);
  return row->capacity > 0 || gauge->total >= 0 || gauge->available >= 0 ||
         (!row->total && *gauge->spare >= 0);
}

fst_gauge fst_gauge_find(const fst_findings_config *config,
                         const fst_frame *frame, size_t metric) {
  const char *name = frame->metrics[metric].name;
  fst_gauge gauge = {FST_RESOURCE_GIVEN,  false, NAN, -1, -1,
                     {-1, -1, -1, -1, -1}};
  for (size_t i = 0; i < config->capacities.count; i++) {
    gauge.capacity = config->capacities.items[i].number;
    if (fst_patterns_match(&config->capacities.items[i].patterns, name))
      return gauge;
  }
  if (!strcmp(name, "disk_free") &&
      fst_frame_find_metric(frame, "part_max_used") >= 0)
    return (fst_gauge){FST_RESOURCE_NONE};
  /* A packaged image or a CD is always full. */
  if (fnmatch("df-snap-*", name, 0) && fnmatch("df-media-cdrom*", name, 0) &&
      !strstr(name, "[/snap/"))
    for (size_t i = 0; i < FST_COUNT(forms); i++)
      if (try_form(&forms[i], frame, name, &gauge))
        return gauge;
  return (fst_gauge){FST_RESOURCE_NONE};
}

static double read_part(int metric, const char *instance,
                        const fst_frame *frame, const fst_cell *cells,
                        size_t count) {
  if (metric < 0)
    return NAN;
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (cells[middle].metric < (uint32_t)metric)
      low = middle + 1;
    else
      high = middle;
  }
  for (; low < count && cells[low].metric == (uint32_t)metric; low++)
    if (strcmp(fst_frame_instance(frame, &cells[low]), instance) == 0)
      return cells[low].value;
  return NAN;
}

double fst_gauge_read(const fst_gauge *gauge, const fst_frame *frame,
                      const fst_cell *cell, const fst_cell *cells,
                      size_t count) {
  const char *instance = fst_frame_instance(frame, cell);
  double spare = gauge->is_spare ? cell->value : NAN;
  for (size_t i = 0; i < FST_MOST_SPARE_PARTS; i++) {
    double part = read_part(gauge->spare[i], instance, frame, cells, count);
    if (!isnan(part) && (i == 0 || !isnan(spare)))
      spare = isnan(spare) ? part : spare + part;
  }
  double available = read_part(gauge->available, instance, frame, cells, count);
  if (!isnan(available))
    spare = available;
  double total = isnan(spare) ? gauge->capacity : cell->value + spare;
  if (gauge->total >= 0)
    total = read_part(gauge->total, instance, frame, cells, count);
  double share = (gauge->is_spare ? total - spare : cell->value) / total;
  return total > 0 && fabs(share) < 1e9 ? share : NAN;
}

void fst_gauge_instance(const fst_frame *frame, const fst_cell *cell,
                        char instance[FST_RESOURCE_NAME_SIZE]) {
  /* Where a metric was not folded, its name still holds the instance. */
  const char *name = frame->metrics[cell->metric].name;
  const char *start = cell->instance ? fst_frame_instance(frame, cell) : "";
  size_t length = strlen(start), plugin = strcspn(name, "-/");
  if (!length && strchr(name, '[')) {
    start = strchr(name, '[') + 1;
    length = strcspn(start, "]");
  } else if (!length && name[plugin] == '-' && strchr(name, '/')) {
    start = name + plugin + 1;
    length = strcspn(start, "/");
  }
  length = FST_MIN(length, FST_RESOURCE_NAME_SIZE - 1);
  memcpy(instance, start, length);
  instance[length] = '\0';
}

/* collectd writes "/" as "root", and "/var/log" as "var-log". */
static void append_mount(const char *instance, char *text, size_t size) {
  size_t start = strlen(text);
  fst_text_append(text, size, "%s%.80s", strchr(instance, '/') ? "" : "/",
                  strcmp(instance, "root") ? instance : "");
  for (char *dash;
       !strchr(instance, '/') && (dash = strchr(text + start, '-'));)
    *dash = '/';
}

void fst_resource_append_name(const fst_resource *resource, const char *metric,
                              char *text, size_t size) {
  static const char *const names[] = {
      [FST_RESOURCE_SPACE] = "disk space",
      [FST_RESOURCE_INODES] = "the inode table",
      [FST_RESOURCE_MEMORY] = "memory",
      [FST_RESOURCE_SWAP] = "swap",
      [FST_RESOURCE_CONNTRACK] = "the conntrack table",
      [FST_RESOURCE_HANDLES] = "the table of file handles"};
  const char *instance = resource->instance;
  if (resource->kind != FST_RESOURCE_SPACE || !*instance)
    fst_text_append(
        text, size, "%.80s%s",
        resource->kind == FST_RESOURCE_GIVEN ? fst_metric_short(metric)
                                             : names[resource->kind],
        *instance && resource->kind == FST_RESOURCE_INODES ? " of " : "");
  if (*instance && resource->kind <= FST_RESOURCE_INODES)
    append_mount(instance, text, size);
  else if (*instance && !strstr(text, instance))
    fst_text_append(text, size, " (%.40s)", instance);
}

void fst_resource_release(fst_resource *resource) {
  free(resource->instance);
  fst_forecaster_free(resource->forecaster);
}

void fst_resource_codec(fst_resource *resource, fst_time horizon,
                        fst_codec *codec) {
  fst_codec_string(codec, &resource->instance);
  if (codec->loading && resource->instance)
    fst_text_clean(resource->instance);
  FST_CODEC(codec, resource->kind);
  FST_CODEC(codec, resource->metric);
  fst_codec_time(codec, &resource->heard);
  fst_levels_codec(&resource->levels, codec);
  FST_CODEC(codec, resource->share);
  FST_CODEC(codec, resource->lowest);
  FST_CODEC(codec, resource->highest);
  fst_codec_time(codec, &resource->dropped);
  fst_codec_bool(codec, &resource->filling);
  bool forecast = resource->forecaster;
  fst_codec_bool(codec, &forecast);
  if (!fst_codec_require(codec, resource->kind > FST_RESOURCE_NONE &&
                                    resource->kind <= FST_RESOURCE_GIVEN &&
                                    isfinite(resource->share) &&
                                    isfinite(resource->levels.now)) ||
      !forecast)
    return;
  fst_codec_time(codec, &resource->forecast_step);
  if (codec->loading && fst_codec_require(codec, resource->forecast_step > 0))
    resource->forecaster = fst_forecaster_new(resource->forecast_step, horizon);
  if (fst_codec_allocated(codec, resource->forecaster))
    fst_forecaster_codec(resource->forecaster, codec);
}

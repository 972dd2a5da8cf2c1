#include "sources/tree/value_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fst_path_parts fst_value_files_parts(const fst_value_files *files) {
  fst_path_parts parts;
  char *const names[] = {parts.file, parts.parent, parts.grandparent};
  const char *path = files->path;
  size_t end = strlen(path) - (files->day_count ? 0 : strlen(".rrd"));
  for (size_t i = 0; i < FST_COUNT(names); i++) {
    const char *slash = memrchr(path, '/', end);
    size_t start = slash ? slash + 1 - path : 0;
    snprintf(names[i], sizeof parts.file, "%.*s", (int)(end - start),
             path + start);
    end = start - (start > 0);
  }
  return parts;
}

bool fst_value_files_wanted(fst_source *source, const char *host) {
  const fst_patterns *hosts = source->options.hosts;
  if (!hosts || fst_patterns_select(hosts, host))
    return true;
  /* Known by name, so that a message can suggest it. */
  fst_batch_host(source->batch, host);
  return false;
}

int fst_value_files_name_host(fst_value_files *files, fst_source *source,
                              const char *host, size_t width,
                              fst_error *error) {
  int number = fst_batch_host(source->batch, host);
  files->series = FST_ARRAY(uint32_t, width);
  if (number < 0 || !files->series)
    return fst_fail_memory(error);
  files->host = number;
  files->width = width;
  return 0;
}

int fst_value_files_name_series(fst_value_files *files, fst_source *source,
                                size_t index, const char *source_name,
                                bool was_counter, fst_error *error) {
  fst_path_parts parts = fst_value_files_parts(files);
  fst_series_type type = FST_PLAIN_GAUGE;
  type.identifier = source_name;
  fst_series_origin origin = {was_counter, files->width > 1};
  char name[FST_NAME_SIZE] = "";
  if (type.identifier)
    fst_text_append(name, sizeof name, "%s/", parts.parent);
  fst_text_append(name, sizeof name, "%s", parts.file);
  if (source_name && origin.one_of_several)
    fst_text_append(name, sizeof name, ":%s", source_name);
  int number = fst_batch_series(source->batch, name, &type);
  if (number < 0 ||
      FST_RESERVE(source->origins, source->origin_capacity, number + 1) < 0)
    return fst_fail_memory(error);
  source->origins[number] = origin;
  files->series[index] = number;
  return 0;
}

void fst_value_files_release(fst_value_files *files) {
  free(files->series);
  free(files->path);
  free(files->days);
  free(files->cursor);
  *files = (fst_value_files){0};
}

#include "sources/tree/types_db.h"

#include "core/base/file.h"
#include "sources/io/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LARGEST_FILE = 16 << 20 };

static double bound_of(const char *text) {
  double value;
  return text && fst_number_scan(text, '.', &value) ? value : NAN;
}

/* `spec` is SOURCE:KIND:MIN:MAX. */
static int add_source(fst_types_db *db, const char *type, char *spec) {
  static const char *const kinds[] = {[FST_GAUGE] = "GAUGE",
                                      [FST_COUNTER] = "COUNTER",
                                      [FST_DERIVE] = "DERIVE",
                                      [FST_ABSOLUTE] = "ABSOLUTE"};
  char name[FST_NAME_SIZE];
  snprintf(name, sizeof name, "%s:%s", type, strsep(&spec, ":"));
  const char *kind_name = strsep(&spec, ":");
  for (size_t kind = 0; kind_name && kind < FST_COUNT(kinds); kind++) {
    if (strcasecmp(kind_name, kinds[kind]) != 0)
      continue;
    int number = fst_names_add(db->names, name);
    if (number < 0 || FST_RESERVE(db->types, db->capacity, number + 1) < 0)
      return -ENOMEM;
    double min = bound_of(strsep(&spec, ":"));
    db->types[number] = (fst_series_type){kind, min, bound_of(spec), true};
  }
  return 0;
}

static int read_file(fst_types_db *db, const char *path, fst_error *error) {
  char *text;
  size_t size;
  int status = fst_file_read(path, LARGEST_FILE, &text, &size, error);
  if (status < 0)
    return status;
  for (char *rest = text; rest && status == 0;) {
    char *line = strsep(&rest, "\n");
    line[strcspn(line, "#")] = '\0';
    char *words;
    const char *type = strtok_r(line, " \t\r,", &words);
    char *spec;
    while (status == 0 && (spec = strtok_r(NULL, " \t\r,", &words)))
      status = add_source(db, type, spec);
  }
  free(text);
  return status < 0 ? fst_fail_memory(error) : 0;
}

int fst_types_db_read(fst_types_db *db, const char *extra, fst_error *error) {
  static const char *const stock[] = {"/usr/share/collectd/types.db",
                                      "/usr/local/share/collectd/types.db",
                                      "/opt/collectd/share/collectd/types.db"};
  db->names = fst_names_new();
  if (!db->names)
    return fst_fail_memory(error);
  for (size_t i = 0; i < FST_COUNT(stock) && !fst_names_count(db->names); i++) {
    fst_error why;
    if (read_file(db, stock[i], &why) == -ENOMEM)
      return fst_fail_memory(error);
  }
  return extra ? read_file(db, extra, error) : 0;
}

void fst_types_db_release(fst_types_db *db) {
  fst_names_free(db->names);
  free(db->types);
}

const fst_series_type *fst_types_db_find(const fst_types_db *db,
                                         const char *type, const char *source) {
  char name[FST_NAME_SIZE];
  snprintf(name, sizeof name, "%.*s:%s", (int)strcspn(type, "-"), type, source);
  int number = fst_names_find(db->names, name);
  return number >= 0 ? &db->types[number] : NULL;
}

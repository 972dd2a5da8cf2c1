/* Finds our settings in a collectd.conf and the files that it includes. */
#include "core/config/read.h"

#include "core/base/file.h"
#include "core/config/blocks.h"
#include "core/config/chains.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 4 << 20, DEEPEST_INCLUDE = 8 };

typedef struct {
  fst_config *config;
  bool follow_includes;
  bool found; /* a block of ours, or the line that loads us */
  unsigned depth;
  fst_item chains; /* its children are the items about them */
  fst_error *error;
} reader;

static int read_file(reader *from, const char *path);

static bool names_us(const fst_item *item) {
  return item->word_count > 1 && strcasecmp(item->words[1], "fleetstate") == 0;
}

static int include(reader *from, const char *pattern, const char *filter) {
  if (from->depth >= DEEPEST_INCLUDE)
    return fst_fail(from->error, -ELOOP, "Include is nested over %d deep",
                    DEEPEST_INCLUDE);
  glob_t found = {0};
  int status = glob(pattern, 0, NULL, &found) == GLOB_NOSPACE
                   ? fst_fail_memory(from->error)
                   : 0;
  from->depth++;
  for (size_t i = 0; i < found.gl_pathc && status == 0; i++) {
    const char *path = found.gl_pathv[i];
    struct stat about;
    char inside[FST_PATH_SIZE];
    snprintf(inside, sizeof inside, "%s/*", path);
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode))
      status = include(from, inside, filter);
    else if (fnmatch(filter, basename(path), 0) == 0)
      status = read_file(from, path);
  }
  from->depth--;
  globfree(&found);
  return status;
}

static const char *filter_of(const fst_item *item) {
  for (size_t i = 0; i < item->child_count; i++)
    if (fst_item_is(&item->children[i], "Filter") &&
        item->children[i].word_count > 1)
      return item->children[i].words[1];
  return "*";
}

static void read_interval(fst_config *config, const fst_item *item) {
  fst_time interval;
  if (fst_item_is(item, "Interval") && item->word_count == 2 &&
      fst_duration_parse(item->words[1], &interval) && interval > 0)
    config->interval = interval;
}

static int read_daemon_item(reader *from, fst_item *item) {
  if (fst_is_chain_item(item)) {
    fst_item *kept = fst_item_add_child(&from->chains);
    if (!kept)
      return fst_fail_memory(from->error);
    *kept = *item;
    *item = (fst_item){0};
    return 0;
  }
  if (fst_item_is(item, "Plugin") && names_us(item)) {
    from->found = true;
    return fst_config_apply(from->config, item, from->error);
  }
  /* A plugin keeps the interval that it was loaded with. */
  if (!from->found)
    read_interval(from->config, item);
  if (fst_item_is(item, "LoadPlugin") && names_us(item)) {
    from->found = true;
    for (size_t i = 0; i < item->child_count; i++)
      read_interval(from->config, &item->children[i]);
  }
  if (fst_item_is(item, "Include") && item->word_count == 2 &&
      from->follow_includes)
    return include(from, item->words[1], filter_of(item));
  return 0;
}

static bool is_daemon_file(const fst_item *root) {
  for (size_t i = 0; i < root->child_count; i++) {
    const fst_item *item = &root->children[i];
    if (fst_item_is(item, "Plugin") || fst_item_is(item, "LoadPlugin") ||
        fst_item_is(item, "Include"))
      return true;
  }
  return false;
}

static int read_text(reader *from, const char *text) {
  fst_item root = {0};
  int status = fst_syntax_parse(text, &root, from->error);
  if (status == 0 && from->depth == 0 && !is_daemon_file(&root)) {
    status = fst_config_apply(from->config, &root, from->error);
  } else {
    for (size_t i = 0; i < root.child_count && status == 0; i++)
      status = read_daemon_item(from, &root.children[i]);
    if (status == 0 && from->depth == 0 && !from->found)
      status = fst_fail(from->error, -EINVAL,
                        "there is no <Plugin fleetstate> block, and no "
                        "\"LoadPlugin fleetstate\"");
  }
  fst_item_release(&root);
  return status;
}

static int read_file(reader *from, const char *path) {
  char *text;
  size_t size;
  int status = fst_file_read(path, LARGEST_FILE, &text, &size, from->error);
  if (status < 0)
    return status;
  if (strlen(text) < size)
    status = fst_fail(from->error, -EINVAL,
                      "it holds zero bytes, as UTF-16 does; collectd needs it "
                      "saved as UTF-8");
  else
    status = read_text(from, text);
  free(text);
  if (status < 0)
    fst_error_prefix(from->error, "%s", path);
  return status;
}

int fst_config_review(fst_config *config, const char *path, fst_logger logger,
                      fst_error *error) {
  reader from = {.config = config, .follow_includes = true, .error = error};
  int status = read_file(&from, path);
  const char *chain = status == 0 ? fst_chain_that_blocks(&from.chains) : NULL;
  if (chain)
    fst_log(
        &logger, FST_LOG_WARNING,
        "the chain \"%s\" never writes to write_fleetstate, so none of "
        "collectd's values can reach it; add Plugin \"write_fleetstate\" to "
        "its <Target \"write\">",
        chain);
  fst_item_release(&from.chains);
  return status;
}

int fst_config_read(fst_config *config, const char *path, fst_error *error) {
  return fst_config_review(config, path, (fst_logger){0}, error);
}

int fst_config_parse(fst_config *config, const char *text, fst_error *error) {
  reader from = {.config = config, .error = error};
  int status = read_text(&from, text);
  fst_item_release(&from.chains);
  return status;
}

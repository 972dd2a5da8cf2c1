/* Settings from text, and a log that can be searched. */
#pragma once

#include "tests/unit/check.h"

#include "core/base/log.h"
#include "core/config/config.h"

#include <pthread.h>
#include <string.h>

static inline fst_config *config_of(const char *text, fst_time interval) {
  fst_config *config = fst_config_new();
  require(config);
  fst_error error = {""};
  if (fst_config_parse(config, text, &error) < 0 ||
      fst_config_resolve(config, interval, &error) < 0)
    fail_msg("%s", error.message);
  return config;
}

/* Start it at zero. */
typedef struct {
  pthread_mutex_t lock;
  char text[16384];
  size_t lines;
} kept_log;

static inline void keep_line(void *context,
                             fst_log_level level __attribute__((unused)),
                             const char *line) {
  kept_log *log = context;
  pthread_mutex_lock(&log->lock);
  fst_text_append(log->text, sizeof log->text, "%s\n", line);
  log->lines++;
  pthread_mutex_unlock(&log->lock);
}

static inline size_t times_logged(kept_log *log, const char *words) {
  size_t count = 0;
  pthread_mutex_lock(&log->lock);
  for (const char *at = log->text; (at = strstr(at, words)); at++)
    count++;
  pthread_mutex_unlock(&log->lock);
  return count;
}

#define assert_mentions(text, words)                                           \
  do {                                                                         \
    if (!strstr(text, words))                                                  \
      fail_msg("\"%s\" lacks \"%s\"", text, words);                            \
  } while (0)

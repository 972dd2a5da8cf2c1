/* The library never prints: whoever embeds it says where lines go. */
#pragma once

#include "core/base/error.h"

typedef enum { FST_LOG_ERROR, FST_LOG_WARNING, FST_LOG_INFO } fst_log_level;

typedef struct {
  /* May be NULL, and may be called from any thread. */
  void (*write)(void *context, fst_log_level level, const char *line);
  void *context;
} fst_logger;

void fst_log(const fst_logger *logger, fst_log_level level, const char *format,
             ...) FST_PRINTF(3);

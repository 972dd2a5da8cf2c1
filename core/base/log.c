#include "core/base/log.h"

#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>

void fst_log(const fst_logger *logger, fst_log_level level, const char *format,
             ...) {
  if (!logger->write)
    return;
  char line[900];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  fst_text_clean(line);
  logger->write(logger->context, level, line);
}

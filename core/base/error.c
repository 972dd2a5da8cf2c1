#include "core/base/error.h"

#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>

void fst_error_set(fst_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  fst_text_clean(error->message);
}

void fst_error_prefix(fst_error *error, const char *format, ...) {
  fst_error cause = *error;
  char context[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(context, sizeof context, format, arguments);
  va_end(arguments);
  fst_error_set(error, "%s: %s", context, cause.message);
}

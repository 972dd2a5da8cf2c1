#include "sources/reader.h"

#include <stdarg.h>
#include <stdio.h>

void fst_source_ends_at(fst_source *source, fst_time newest) {
  fst_source_options *options = &source->options;
  fst_time start = FST_MIN(newest, options->to) - options->last;
  if (options->last)
    options->from = FST_MAX(options->from, start);
}

int fst_source_tick(const fst_source *source, const char *task, double share,
                    fst_error *error) {
  const fst_source_options *options = &source->options;
  if (options->progress)
    options->progress(options->progress_context, task, share);
  return fst_cancelled(options->cancel)
             ? fst_fail(error, -ECANCELED, "the reading was stopped")
             : 0;
}

void fst_flaws_note(fst_flaws *flaws, const char *format, ...) {
  if (flaws->count++)
    return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(flaws->first, sizeof flaws->first, format, arguments);
  va_end(arguments);
  fst_text_clean(flaws->first);
}

void fst_flaws_report(fst_flaws *flaws, const fst_source *source,
                      const char *what) {
  char others[48] = "";
  if (flaws->count > 1)
    snprintf(others, sizeof others, ", and %zu more", flaws->count - 1);
  if (flaws->count)
    fst_log(&source->options.logger, FST_LOG_WARNING, "%s: %s: %s%s",
            source->name, what, flaws->first, others);
  flaws->count = 0;
}

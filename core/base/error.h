/* The one error convention: a function that can fail returns 0 (or a count)
 * or a negative errno, and a constructor returns NULL when memory runs out.
 * Where the cause may lie with the user, it also fills an fst_error. */
#pragma once

#include <errno.h>

#define FST_PRINTF(format_index)                                               \
  __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
  char message[512]; /* one line: the cause, and the fix if there is one */
} fst_error;

void fst_error_set(fst_error *error, const char *format, ...) FST_PRINTF(2);

/* Puts "CONTEXT: " before the message. */
void fst_error_prefix(fst_error *error, const char *format, ...) FST_PRINTF(2);

/* Macros, so that the static analyser sees the code being returned. */
#define fst_fail(error, code, ...) (fst_error_set(error, __VA_ARGS__), (code))
#define fst_fail_memory(error) fst_fail(error, -ENOMEM, "out of memory")

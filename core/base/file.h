/* Whole files. Errors name the path. */
#pragma once

#include "core/base/error.h"

#include <stddef.h>

enum { FST_PATH_SIZE = 4096 };

/* Reads a file of at most `most` bytes; -EFBIG if it has more. The caller frees
 * `*bytes`, which ends in a zero that `*size` does not count. */
int fst_file_read(const char *path, size_t most, char **bytes, size_t *size,
                  fst_error *error);

typedef enum { FST_FILE_QUICK, FST_FILE_DURABLE } fst_file_care;

/* Writes beside `path` and renames, so that a reader or a crash sees the old
 * file or the new one. A durable one also survives a power cut. One writer at
 * a time. */
int fst_file_replace(const char *path, const void *bytes, size_t size,
                     fst_file_care care, fst_error *error);

/* The same for contents that `fill` writes to the open file. */
int fst_file_replace_by(const char *path, int (*fill)(void *context, int file),
                        void *context, fst_file_care care, fst_error *error);

/* Writes all the bytes, or gives a negative errno. */
int fst_file_write_at(int file, const void *bytes, size_t size, size_t offset);

/* Makes a folder and those above it. */
int fst_file_make_folder(const char *path, fst_error *error);

/* Words a failure as "cannot VERB PATH: reason". Returns the negative `code`.
 */
int fst_file_refuse(const char *verb, const char *path, int code,
                    fst_error *error);

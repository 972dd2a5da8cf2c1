/* A file's text as UTF-8, whether it is plain or packed, UTF-8 or UTF-16. */
#pragma once

#include "core/base/error.h"

#include <stddef.h>
#include <sys/types.h>

typedef struct fst_stream fst_stream;

/* "-" is standard input. What is read from a pipe is also kept in a temporary
 * file, so that it can be read again. */
int fst_stream_open(const char *path, fst_stream **stream, fst_error *error);
void fst_stream_free(fst_stream *stream);

/* Returns the bytes read, 0 only at the end. `size` is at least 4. */
ssize_t fst_stream_read(fst_stream *stream, char *buffer, size_t size,
                        fst_error *error);

/* Copies the first characters that are not spaces, and starts again. */
int fst_stream_peek(fst_stream *stream, char *head, size_t size,
                    fst_error *error);

/* Starts again. Once the end was seen it stays there, though the file grow. */
int fst_stream_rewind(fst_stream *stream, fst_error *error);

/* The share read so far, from 0 to 1; 0 while the size is unknown. */
double fst_stream_progress(const fst_stream *stream);

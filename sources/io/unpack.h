/* Unpacks gzip, xz, bzip2 and zstd as the bytes come. Others pass through. */
#pragma once

#include "core/base/error.h"

#include <stddef.h>
#include <sys/types.h>

/* Returns the bytes read, 0 only at the end, or a negative errno. */
typedef ssize_t fst_read_function(void *context, char *buffer, size_t size,
                                  fst_error *error);

typedef struct fst_unpacker fst_unpacker;

fst_unpacker *fst_unpacker_new(fst_read_function *read, void *context);
void fst_unpacker_free(fst_unpacker *unpacker);

/* Its context is an fst_unpacker. A failure of `read` is passed on. */
fst_read_function fst_unpacker_read;

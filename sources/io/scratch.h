/* Nameless temporary files, in $TMPDIR or /tmp. Closing one removes it. */
#pragma once

#include "core/base/error.h"

#include <stddef.h>
#include <sys/types.h>

/* Returns the descriptor. */
int fst_scratch_open(fst_error *error);

/* These move all `size` bytes, or fail. */
int fst_scratch_write(int file, const void *bytes, size_t size, off_t offset,
                      fst_error *error);
int fst_scratch_read(int file, void *bytes, size_t size, off_t offset,
                     fst_error *error);

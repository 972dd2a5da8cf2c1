/* Asks for memory that will be needed soon. */
#pragma once

#include <stddef.h>

/* Accepts NULL. */
static inline void fst_prefetch(const void *bytes, size_t size) {
  for (size_t offset = 0; bytes && offset < size + 63; offset += 64)
    __builtin_prefetch((const char *)bytes + offset);
}

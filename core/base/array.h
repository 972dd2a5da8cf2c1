/* Growing arrays, and the small macros that go with them. */
#pragma once

#include <errno.h>
#include <stddef.h>

#define FST_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FST_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FST_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FST_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define FST_SWAP(a, b)                                                         \
  do {                                                                         \
    __typeof__(a) kept_ = (a);                                                 \
    (a) = (b);                                                                 \
    (b) = kept_;                                                               \
  } while (0)

/* Makes room for `needed` elements; new ones are zero. `items` and `capacity`
 * (a size_t) are lvalues. Gives 0, or -ENOMEM with both unchanged. */
#define FST_RESERVE(items, capacity, needed)                                   \
  ((size_t)(needed) <= (capacity)                                              \
       ? 0                                                                     \
       : fst_array_grow((void *)&(items), &(capacity), (needed),               \
                        sizeof(__typeof__(*(items)))))

/* A zeroed array of `count` elements, which may be 0. NULL: out of memory. */
#define FST_ARRAY(type, count) ((type *)fst_array_new((count), sizeof(type)))

int fst_array_grow(void *items_address, size_t *capacity, size_t needed,
                   size_t size);
void *fst_array_new(size_t count, size_t size);

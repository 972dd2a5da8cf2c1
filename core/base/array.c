#include "core/base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int fst_array_grow(void *items_address, size_t *capacity, size_t needed,
                   size_t size) {
  size_t wanted = FST_MAX(needed, *capacity + *capacity / 4 + 4);
  if (wanted > SIZE_MAX / size)
    return -ENOMEM;
  char *items;
  memcpy(&items, items_address, sizeof items);
  items = realloc(items, wanted * size);
  if (!items)
    return -ENOMEM;
  memset(items + *capacity * size, 0, (wanted - *capacity) * size);
  memcpy(items_address, &items, sizeof items);
  *capacity = wanted;
  return 0;
}

void *fst_array_new(size_t count, size_t size) {
  return calloc(count ? count : 1, size);
}

/* Names that differ only in letter case, spaces or accents. */
#pragma once

#include "core/base/names.h"

typedef struct {
  size_t count;               /* of names that look like an earlier one */
  const char *first, *second; /* the pair that was completed last, if any */
} fst_lookalikes;

/* Without memory it finds none. */
fst_lookalikes fst_lookalikes_find(const fst_names *names);

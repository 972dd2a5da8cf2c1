/* Among the series of one host, tells the effects from their cause. */
#pragma once

#include "core/causes/ranking.h"

/* What a metric's name tells. */
typedef struct {
  uint32_t family; /* shared by names that differ only in numbers; or 0 */
  bool memory;     /* in use */
  bool cpu;
} fst_metric_traits;

fst_metric_traits fst_metric_traits_of(const char *name);

/* `traits` is by metric; `series` and `evidence` are parallel. Marks the likely
 * echoes down, and sets their `echoes_host`. */
void fst_mark_echoes(const fst_metric_traits *traits,
                     const fst_evidence *evidence, fst_ranked *series,
                     size_t count);

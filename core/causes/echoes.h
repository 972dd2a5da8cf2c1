/* Among the series of one host, tells the effects from their cause. */
#pragma once

#include "core/causes/ranking.h"
#include "core/causes/traits.h"

/* `traits` is by metric; `series` and `evidence` are parallel. Marks the likely
 * echoes down, and sets their `echoes_host`. */
void fst_mark_echoes(const fst_metric_traits *traits,
                     const fst_evidence *evidence, fst_ranked *series,
                     size_t count);

/* Among the series of one host, tells the effects from their cause. */
#pragma once

#include "core/causes/ranking.h"

/* `series` and `evidence` are parallel. Marks the likely echoes down, and sets
 * their `echoes_host`. */
void fst_mark_echoes(const fst_frame *frame, const fst_evidence *evidence,
                     fst_ranked *series, size_t count);

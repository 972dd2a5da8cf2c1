/* Finds the dense groups of steps that empty space sets apart. */
#pragma once

#include "core/states/model.h"

/* `points` are in time order. Labels them from 1, and noise 0; if density gives
 * no split, all get 1. `earlier` may be NULL, or holds each step's slot under
 * the last model. Fills in the grouping's islands and parameters. */
int fst_islands_find(const fst_point *points, size_t count,
                     const uint8_t *earlier, uint8_t *labels,
                     fst_grouping *grouping, const fst_cancel *cancel);

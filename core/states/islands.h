/* Finds the dense groups of steps that empty space sets apart. */
#pragma once

#include "core/states/model.h"

/* `points` are in time order. Labels them from 1, and noise 0; if density gives
 * no split, all get 1. Fills in the grouping's islands and parameters. */
int fst_islands_find(const fst_point *points, size_t count, uint8_t *labels,
                     fst_grouping *grouping, const fst_cancel *cancel);

/* A spatial index of points in three dimensions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  float at[3]; /* finite */
} fst_point;

typedef struct fst_kdtree fst_kdtree;

#define FST_KDTREE_MOST_NEIGHBOURS 64

/* Copies the points. They keep their indexes. */
fst_kdtree *fst_kdtree_new(const fst_point *points, size_t count);
void fst_kdtree_free(fst_kdtree *tree);

/* The distance to the `rank`th nearest point, from 1 to
 * FST_KDTREE_MOST_NEIGHBOURS; infinite if there are not that many. */
double fst_kdtree_reach(const fst_kdtree *tree, fst_point from, size_t rank);

/* Writes the indexes of the points within `radius` that no earlier call took,
 * and returns their count. Emptied branches are skipped, so taking every
 * point's neighbours is cheap however large the radius. */
size_t fst_kdtree_take(fst_kdtree *tree, fst_point from, double radius,
                       uint32_t *taken);

/* Makes every point available for taking again. */
void fst_kdtree_restore(fst_kdtree *tree);

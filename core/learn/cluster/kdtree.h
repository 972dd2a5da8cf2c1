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

/* Makes every point available for taking from within `radius`. */
void fst_kdtree_offer(fst_kdtree *tree, double radius);

/* Writes the indexes of the points on offer around `from` that no earlier call
 * took, and returns their count. The index shrinks around what is left, so
 * taking every point's neighbours is cheap however large the radius. */
size_t fst_kdtree_take(fst_kdtree *tree, fst_point from, uint32_t *taken);

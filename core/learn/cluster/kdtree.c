/* A balanced k-d tree in one array: the middle of a range is its root. */
#include "core/learn/cluster/kdtree.h"

#include "core/base/array.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
  fst_point point;
  uint32_t index;
  uint8_t axis;
  bool taken;
  bool emptied; /* it and all below it are taken */
} node;

struct fst_kdtree {
  node *nodes;
  size_t count;
};

static double squared_distance(fst_point a, fst_point b) {
  double x = (double)a.at[0] - b.at[0];
  double y = (double)a.at[1] - b.at[1];
  double z = (double)a.at[2] - b.at[2];
  return x * x + y * y + z * z;
}

static uint8_t widest_axis(const node *nodes, size_t count) {
  uint8_t widest = 0;
  float widest_span = 0;
  for (uint8_t axis = 0; axis < 3; axis++) {
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
      low = FST_MIN(low, nodes[i].point.at[axis]);
      high = FST_MAX(high, nodes[i].point.at[axis]);
    }
    if (high - low > widest_span) {
      widest_span = high - low;
      widest = axis;
    }
  }
  return widest;
}

/* Hoare's selection. */
static void put_median_in_middle(node *nodes, size_t count, size_t axis) {
  ptrdiff_t middle = count / 2, low = 0, high = (ptrdiff_t)count - 1;
  while (low < high) {
    float pivot = nodes[middle].point.at[axis];
    ptrdiff_t left = low, right = high;
    while (left <= right) {
      while (nodes[left].point.at[axis] < pivot)
        left++;
      while (nodes[right].point.at[axis] > pivot)
        right--;
      if (left <= right) {
        node swapped = nodes[left];
        nodes[left++] = nodes[right];
        nodes[right--] = swapped;
      }
    }
    if (right < middle)
      low = left;
    if (left > middle)
      high = right;
  }
}

static void arrange(node *nodes, size_t count) {
  if (count < 2)
    return;
  size_t middle = count / 2;
  uint8_t axis = widest_axis(nodes, count);
  put_median_in_middle(nodes, count, axis);
  nodes[middle].axis = axis;
  arrange(nodes, middle);
  arrange(nodes + middle + 1, count - middle - 1);
}

fst_kdtree *fst_kdtree_new(const fst_point *points, size_t count) {
  fst_kdtree *tree = FST_ARRAY(fst_kdtree, 1);
  if (!tree)
    return NULL;
  *tree = (fst_kdtree){FST_ARRAY(node, count), count};
  if (!tree->nodes) {
    free(tree);
    return NULL;
  }
  for (size_t i = 0; i < count; i++)
    tree->nodes[i] = (node){.point = points[i], .index = i};
  arrange(tree->nodes, count);
  return tree;
}

void fst_kdtree_free(fst_kdtree *tree) {
  if (tree)
    free(tree->nodes);
  free(tree);
}

typedef struct {
  fst_point from;
  size_t last;
  double nearest[FST_KDTREE_MOST_NEIGHBOURS]; /* squared, rising */
} neighbours;

static void find_nearest(const node *nodes, size_t count, neighbours *found) {
  if (!count)
    return;
  size_t middle = count / 2, after = count - middle - 1;
  const node *root = &nodes[middle];
  double offset =
      (double)found->from.at[root->axis] - root->point.at[root->axis];
  bool left = offset < 0;
  find_nearest(left ? nodes : root + 1, left ? middle : after, found);
  if (offset * offset >= found->nearest[found->last])
    return;
  double distance = squared_distance(found->from, root->point);
  size_t place = found->last;
  if (distance < found->nearest[place]) {
    for (; place && found->nearest[place - 1] > distance; place--)
      found->nearest[place] = found->nearest[place - 1];
    found->nearest[place] = distance;
  }
  find_nearest(left ? root + 1 : nodes, left ? after : middle, found);
}

double fst_kdtree_reach(const fst_kdtree *tree, fst_point from, size_t rank) {
  neighbours found = {.from = from, .last = rank - 1};
  for (size_t i = 0; i < rank; i++)
    found.nearest[i] = INFINITY;
  find_nearest(tree->nodes, tree->count, &found);
  return sqrt(found.nearest[found.last]);
}

typedef struct {
  fst_point from;
  double radius;
  uint32_t *next;
} harvest;

static bool is_empty(const node *nodes, size_t count) {
  return !count || nodes[count / 2].emptied;
}

static void take_within(node *nodes, size_t count, harvest *ball) {
  size_t middle = count / 2, after = count - middle - 1;
  node *root = &nodes[middle];
  double offset =
      (double)ball->from.at[root->axis] - root->point.at[root->axis];
  if (!root->taken && fabs(offset) <= ball->radius &&
      sqrt(squared_distance(ball->from, root->point)) <= ball->radius) {
    root->taken = true;
    *ball->next++ = root->index;
  }
  if (offset <= ball->radius && !is_empty(nodes, middle))
    take_within(nodes, middle, ball);
  if (-offset <= ball->radius && !is_empty(root + 1, after))
    take_within(root + 1, after, ball);
  root->emptied =
      root->taken && is_empty(nodes, middle) && is_empty(root + 1, after);
}

size_t fst_kdtree_take(fst_kdtree *tree, fst_point from, double radius,
                       uint32_t *taken) {
  harvest ball = {.from = from, .radius = radius};
  ball.next = taken;
  if (!is_empty(tree->nodes, tree->count))
    take_within(tree->nodes, tree->count, &ball);
  return ball.next - taken;
}

void fst_kdtree_restore(fst_kdtree *tree) {
  for (size_t i = 0; i < tree->count; i++)
    tree->nodes[i].taken = tree->nodes[i].emptied = false;
}

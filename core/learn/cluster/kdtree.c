/* A balanced k-d tree in one array: the middle of a range is its root. */
#include "core/learn/cluster/kdtree.h"

#include "core/base/array.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct {
  fst_point point;
  uint32_t index;
  uint8_t axis;
  bool taken;
  fst_point low, high; /* around what is not taken of it and those below it */
} node;

struct fst_kdtree {
  node *nodes;
  size_t count;
  double squared_radius;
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
  *tree = (fst_kdtree){.nodes = FST_ARRAY(node, count), .count = count};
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
  double squared_radius;
  uint32_t *next;
} harvest;

static void enclose(node *root, const node *other) {
  for (size_t axis = 0; axis < 3; axis++) {
    root->low.at[axis] = FST_MIN(root->low.at[axis], other->low.at[axis]);
    root->high.at[axis] = FST_MAX(root->high.at[axis], other->high.at[axis]);
  }
}

static void fit_box(node *nodes, size_t count) {
  size_t middle = count / 2, after = count - middle - 1;
  node *root = &nodes[middle];
  root->low = root->high = root->point;
  if (root->taken) {
    root->low = (fst_point){{INFINITY, INFINITY, INFINITY}};
    root->high = (fst_point){{-INFINITY, -INFINITY, -INFINITY}};
  }
  if (middle)
    enclose(root, &nodes[middle / 2]);
  if (after)
    enclose(root, &root[1 + after / 2]);
}

static bool is_within(const harvest *ball, fst_point point) {
  return squared_distance(ball->from, point) <= ball->squared_radius;
}

static bool touches(const node *nodes, size_t count, const harvest *ball) {
  if (!count)
    return false;
  const node *root = &nodes[count / 2];
  fst_point nearest;
  for (size_t axis = 0; axis < 3; axis++) {
    float clamped = FST_MIN(ball->from.at[axis], root->high.at[axis]);
    nearest.at[axis] = FST_MAX(clamped, root->low.at[axis]);
  }
  return is_within(ball, nearest);
}

static void take_within(node *nodes, size_t count, harvest *ball) {
  size_t middle = count / 2, after = count - middle - 1;
  node *root = &nodes[middle];
  const uint32_t *first = ball->next;
  if (!root->taken && is_within(ball, root->point)) {
    root->taken = true;
    *ball->next++ = root->index;
  }
  if (touches(nodes, middle, ball))
    take_within(nodes, middle, ball);
  if (touches(root + 1, after, ball))
    take_within(root + 1, after, ball);
  if (ball->next != first)
    fit_box(nodes, count);
}

/* The largest square whose root is within the radius, so that taking agrees
 * with fst_kdtree_reach to the last bit. */
static double square_of(double radius) {
  double square = fmin(radius * radius, DBL_MAX / 4);
  while (square < DBL_MAX / 4 && sqrt(nextafter(square, INFINITY)) <= radius)
    square = nextafter(square, INFINITY);
  return square;
}

size_t fst_kdtree_take(fst_kdtree *tree, fst_point from, uint32_t *taken) {
  harvest ball = {.from = from, .squared_radius = tree->squared_radius};
  ball.next = taken;
  if (touches(tree->nodes, tree->count, &ball))
    take_within(tree->nodes, tree->count, &ball);
  return ball.next - taken;
}

static void restore(node *nodes, size_t count) {
  if (!count)
    return;
  size_t middle = count / 2;
  restore(nodes, middle);
  restore(nodes + middle + 1, count - middle - 1);
  nodes[middle].taken = false;
  fit_box(nodes, count);
}

void fst_kdtree_offer(fst_kdtree *tree, double radius) {
  tree->squared_radius = square_of(radius);
  restore(tree->nodes, tree->count);
}

/* Newton's method with backtracking, on Platt's softened targets (Lin, Lin and
 * Weng, "A note on Platt's probabilistic outputs for support vector machines",
 * 2007). Departures: rows have weights, and scores that point the wrong way,
 * as held-out ones do on a handful of rows, are ignored. */
#include "core/learn/platt.h"

typedef struct {
  const fst_dataset *data;
  const double *scores;
  double targets[2];
} problem;

static double loss_of(const problem *p, fst_sigmoid sigmoid) {
  double loss = 0;
  for (size_t row = 0; row < p->data->rows; row++) {
    double logit = sigmoid.slope * p->scores[row] + sigmoid.offset;
    loss += fst_dataset_weight(p->data, row) *
            (fmax(logit, 0) + log1p(exp(-fabs(logit))) -
             p->targets[p->data->labels[row]] * logit);
  }
  return loss;
}

static fst_sigmoid newton_step(const problem *p, fst_sigmoid sigmoid) {
  double by_slope = 0;
  double by_offset = 0;
  double curvature[3] = {1e-9, 0, 1e-9}; /* times score^0, ^1 and ^2 */
  for (size_t row = 0; row < p->data->rows; row++) {
    double score = p->scores[row];
    double chance = fst_sigmoid_at(sigmoid, score);
    double weight = fst_dataset_weight(p->data, row);
    double miss = weight * (p->targets[p->data->labels[row]] - chance);
    double bend = weight * chance * (1 - chance);
    by_slope += miss * score;
    by_offset += miss;
    curvature[0] += bend;
    curvature[1] += bend * score;
    curvature[2] += bend * score * score;
  }
  double scale = curvature[0] * curvature[2] - curvature[1] * curvature[1];
  return (fst_sigmoid){
      (curvature[0] * by_slope - curvature[1] * by_offset) / scale,
      (curvature[2] * by_offset - curvature[1] * by_slope) / scale};
}

/* Takes as much of Newton's step as lowers the loss. False if none does. */
static bool improve(const problem *p, fst_sigmoid *sigmoid) {
  double loss = loss_of(p, *sigmoid);
  fst_sigmoid step = newton_step(p, *sigmoid);
  for (int halvings = 0; halvings < 20; halvings++) {
    fst_sigmoid tried = {sigmoid->slope + ldexp(step.slope, -halvings),
                         sigmoid->offset + ldexp(step.offset, -halvings)};
    if (loss_of(p, tried) < loss * (1 - 1e-10)) {
      *sigmoid = tried;
      return true;
    }
  }
  return false;
}

fst_sigmoid fst_sigmoid_fit(const fst_dataset *data, const double *scores) {
  double classes[2] = {0};
  for (size_t row = 0; row < data->rows; row++)
    classes[data->labels[row]] += fst_dataset_weight(data, row);
  problem p = {data, scores, {1 / (classes[0] + 2), 1 - 1 / (classes[1] + 2)}};
  fst_sigmoid flat = {0, log((classes[1] + 1) / (classes[0] + 1))};
  fst_sigmoid sigmoid = flat;
  for (int round = 0; round < 100; round++)
    if (!improve(&p, &sigmoid))
      break;
  return sigmoid.slope > 0 ? sigmoid : flat;
}

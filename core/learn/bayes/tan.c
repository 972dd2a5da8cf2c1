/* Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, "Bayesian
 * network classifiers", 1997): the columns are linked by the spanning tree of
 * greatest mutual information given the class. The paper leaves the root open;
 * ours is the column that says most about the class. Updates change the counts
 * and keep the tree. */
#include "core/base/array.h"
#include "core/learn/bayes/network.h"

#include <stdlib.h>

/* A column's best link into the tree so far. */
typedef struct {
  bool joined;
  size_t parent;
  double nats;
} offer;

static size_t most_relevant(const fst_network *network) {
  size_t best = 0;
  double most = -INFINITY;
  for (size_t column = 0; column < network->columns; column++) {
    double relevance = fst_network_relevance(network, column);
    if (relevance > most) {
      most = relevance;
      best = column;
    }
  }
  return best;
}

/* Offers the column that has just joined as a parent to those outside. Returns
 * the one with the best offer, or `columns` if none is left. */
static size_t offer_parent(const fst_binned *binned, size_t parent,
                           offer *offers) {
  size_t columns = binned->data->columns;
  size_t next = columns;
  for (size_t column = 0; column < columns; column++) {
    if (offers[column].joined)
      continue;
    fst_joint joint;
    fst_joint_count(&joint, binned, parent, column, NULL, 0);
    double nats = fst_joint_dependence(&joint, 0).nats +
                  fst_joint_dependence(&joint, 1).nats;
    if (nats > offers[column].nats)
      offers[column] = (offer){.parent = parent, .nats = nats};
    if (next == columns || offers[column].nats > offers[next].nats)
      next = column;
  }
  return next;
}

/* Prim's algorithm, which counts each pair once and keeps no matrix. */
static int link_tree(fst_network *network, const fst_binned *binned,
                     const fst_cancel *cancel) {
  offer *offers = FST_ARRAY(offer, network->columns);
  if (!offers)
    return -ENOMEM;
  size_t column = most_relevant(network);
  while (column < network->columns && !fst_cancelled(cancel)) {
    offer *taken = &offers[column];
    taken->joined = true;
    if (taken->nats > 1e-6) { /* more than rounding error */
      fst_joint joint;
      fst_joint_count(&joint, binned, taken->parent, column, NULL, 0);
      fst_network_link(network, 0, taken->parent, column, &joint, false);
    }
    column = offer_parent(binned, column, offers);
  }
  free(offers);
  return fst_cancelled(cancel) ? -ECANCELED : 0;
}

static int tan_train(const fst_dataset *data, const fst_training *training,
                     void **model) {
  return fst_network_train(data, training, 1, link_tree, model);
}

const fst_classifier fst_tan = {
    .name = "tan",
    .train = tan_train,
    .predict = fst_network_predict,
    .update = fst_network_update,
    .codec = fst_network_codec,
    .free = fst_network_free,
};

/* What naive Bayes, TAN and AODE share: networks in which each column depends
 * on the class and on at most one other column, with tables of counts. */
#pragma once

#include "core/learn/bayes/joint.h"
#include "core/learn/bayes/product.h"

/* A model holds several networks over the same columns, its members. */
typedef struct {
  size_t columns;
  size_t members;
  size_t width; /* the most levels of a column, plus one */
  fst_bins *bins;
  double classes[2]; /* the weight of each */
  uint32_t *parents; /* members x columns; a column's own number is none */
  /* A tally is `width` pairs: each class's weight at each level of a column,
   * and last their sums. */
  double *marginals;    /* a tally for each column */
  double *conditionals; /* one for each of `parents`, and level of it */
} fst_network;

static inline double *fst_network_marginal(const fst_network *network,
                                           size_t column) {
  return network->marginals + column * 2 * network->width;
}

/* The weight of a class in a tally, over all levels. */
static inline double fst_tally_sum(const fst_network *network,
                                   const double *tally, size_t label) {
  return tally[2 * (network->width - 1) + label];
}

/* Sets `parents` and fills their tables by fst_network_link. The marginals are
 * ready. Returns 0, -ENOMEM or -ECANCELED. */
typedef int fst_network_linker(fst_network *network, const fst_binned *binned,
                               const fst_cancel *cancel);

/* fst_classifier's `train`. `link` may be NULL if there are no members. */
int fst_network_train(const fst_dataset *data, const fst_training *training,
                      size_t members, fst_network_linker *link, void **model);

/* Makes `parent` the parent of `child` in a member. `joint` counts the two,
 * with the parent first unless `swapped`. */
void fst_network_link(fst_network *network, size_t member, size_t parent,
                      size_t child, const fst_joint *joint, bool swapped);

/* The mutual information of a column and the class, times their weight. */
double fst_network_relevance(const fst_network *network, size_t column);

/* Multiplies each class's product by the chance of the row's values in one
 * member, leaving out the column `except`. A `member` past the last has no
 * links, and so is naive Bayes. A missing value is passed over, and its
 * children depend on the class alone. */
void fst_network_weigh(const fst_network *network, size_t member, size_t except,
                       const float *row, fst_product classes[2]);

/* The probability of class 1 by one member. */
double fst_network_posterior(const fst_network *network, size_t member,
                             const float *row);

/* For fst_classifier. `predict` asks the first member. */
double fst_network_predict(const void *model, const float *row);
void fst_network_update(void *model, const float *row, uint8_t label);
void fst_network_codec(fst_codec *codec, void **model, size_t columns);
void fst_network_free(void *model);

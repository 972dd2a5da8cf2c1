/* Averaged one-dependence estimators (Webb, Boughton and Wang, "Not so naive
 * Bayes", 2005): in each member, one column is the parent of all the others.
 * Departure: of many columns, only those that say most about the class become
 * parents, which keeps time and memory linear in the columns. */
#include "core/base/array.h"
#include "core/learn/bayes/network.h"
#include "core/learn/sort.h"

#include <stdlib.h>

enum { MAX_MEMBERS = 32 };

/* `ranked` lists the columns, with the members' parents first. */
static int link_ranked(fst_network *network, const fst_binned *binned,
                       const fst_keyed *ranked, const fst_cancel *cancel) {
  for (size_t member = 0; member < network->members; member++) {
    if (fst_cancelled(cancel))
      return -ECANCELED;
    size_t a = ranked[member].row;
    for (size_t other = member + 1; other < network->columns; other++) {
      size_t b = ranked[other].row;
      fst_joint joint;
      fst_joint_count(&joint, binned, a, b, NULL, 0);
      fst_network_link(network, member, a, b, &joint, false);
      if (other < network->members)
        fst_network_link(network, other, b, a, &joint, true);
    }
  }
  return 0;
}

static int link_members(fst_network *network, const fst_binned *binned,
                        const fst_cancel *cancel) {
  fst_keyed *ranked = FST_ARRAY(fst_keyed, 2 * network->columns);
  if (!ranked)
    return -ENOMEM;
  for (size_t column = 0; column < network->columns; column++)
    ranked[column] =
        (fst_keyed){-fst_network_relevance(network, column), column};
  fst_sort_keyed(ranked, ranked + network->columns, network->columns);
  int status = link_ranked(network, binned, ranked, cancel);
  free(ranked);
  return status;
}

static int aode_train(const fst_dataset *data, const fst_training *training,
                      void **model) {
  return fst_network_train(data, training, MAX_MEMBERS, link_members, model);
}

/* Adds a member's vote, unless its parent's value is missing or was never
 * seen. */
static void add_member(const fst_network *network, size_t member,
                       const float *row, fst_product sums[2]) {
  size_t parent = network->parents[member * network->columns];
  if (isnan(row[parent]))
    return;
  const fst_bins *bins = &network->bins[parent];
  const double *tally = fst_network_marginal(network, parent);
  const double *seen = tally + 2 * fst_bins_level(bins, row[parent]);
  if (seen[0] + seen[1] <= 0)
    return;
  double total = fst_tally_sum(network, tally, 0) +
                 fst_tally_sum(network, tally, 1) + 2 * bins->levels;
  fst_product classes[2] = {{(seen[0] + 1) / total, 0},
                            {(seen[1] + 1) / total, 0}};
  fst_network_weigh(network, member, parent, row, classes);
  fst_product_add(&sums[0], classes[0]);
  fst_product_add(&sums[1], classes[1]);
}

static double aode_predict(const void *model, const float *row) {
  const fst_network *network = model;
  fst_product sums[2] = {{0}};
  for (size_t member = 0; member < network->members; member++)
    add_member(network, member, row, sums);
  return sums[0].fraction > 0
             ? fst_product_posterior(sums)
             : fst_network_posterior(network, network->members, row);
}

const fst_classifier fst_aode = {
    .name = "aode",
    .train = aode_train,
    .predict = aode_predict,
    .update = fst_network_update,
    .codec = fst_network_codec,
    .free = fst_network_free,
};

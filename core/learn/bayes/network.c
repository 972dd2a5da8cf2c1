/* Every probability is estimated from counts by Laplace's rule. With no links,
 * this is naive Bayes. */
#include "core/learn/bayes/network.h"

#include "core/base/array.h"

#include <stdlib.h>

static size_t link_count(const fst_network *network) {
  return network->members * network->columns;
}

static size_t table_size(const fst_network *network) {
  return (network->width - 1) * 2 * network->width;
}

static double *conditional(const fst_network *network, size_t link,
                           size_t parent_level) {
  return network->conditionals + link * table_size(network) +
         parent_level * 2 * network->width;
}

static void tally_add(const fst_network *network, double *tally, size_t level,
                      size_t label, double weight) {
  tally[2 * level + label] += weight;
  tally[2 * (network->width - 1) + label] += weight;
}

static int allocate_tables(fst_network *network) {
  size_t links = link_count(network);
  network->width = fst_bins_most_levels(network->bins, network->columns) + 1;
  network->parents = FST_ARRAY(uint32_t, links);
  network->marginals = FST_ARRAY(double, 2 * network->width * network->columns);
  network->conditionals = FST_ARRAY(double, table_size(network) * links);
  if (!network->parents || !network->marginals || !network->conditionals)
    return -ENOMEM;
  for (size_t link = 0; link < links; link++)
    network->parents[link] = link % network->columns;
  return 0;
}

/* One pass over the rows serves two columns. */
static void count_marginals(fst_network *network, const fst_binned *binned) {
  for (size_t a = 0; a < network->columns; a += 2) {
    size_t b = FST_MIN(a + 1, network->columns - 1);
    fst_joint joint;
    fst_joint_count(&joint, binned, a, b, NULL, 0);
    for (size_t i = 0; i <= joint.levels[0]; i++)
      for (size_t j = 0; j <= joint.levels[1]; j++)
        for (size_t label = 0; label < 2; label++) {
          double weight = joint.weights[i][j][label];
          if (a == 0)
            network->classes[label] += weight;
          if (i < joint.levels[0])
            tally_add(network, fst_network_marginal(network, a), i, label,
                      weight);
          if (j < joint.levels[1] && b != a)
            tally_add(network, fst_network_marginal(network, b), j, label,
                      weight);
        }
  }
  for (size_t row = 0; !network->columns && row < binned->data->rows; row++)
    network->classes[binned->data->labels[row]] +=
        fst_dataset_weight(binned->data, row);
}

static int fit(fst_network *network, const fst_dataset *data,
               const fst_training *training, fst_network_linker *link) {
  network->bins = fst_bins_fit(data, training->bins);
  if (!network->bins || allocate_tables(network))
    return -ENOMEM;
  fst_binned binned;
  int status = fst_binned_init(&binned, data, network->bins);
  if (!status) {
    count_marginals(network, &binned);
    status = fst_cancelled(training->cancel) ? -ECANCELED : 0;
  }
  if (!status && link)
    status = link(network, &binned, training->cancel);
  fst_binned_release(&binned);
  return status;
}

int fst_network_train(const fst_dataset *data, const fst_training *training,
                      size_t members, fst_network_linker *link, void **model) {
  fst_network *network = FST_ARRAY(fst_network, 1);
  if (!network)
    return -ENOMEM;
  network->columns = data->columns;
  network->members = FST_MIN(members, data->columns);
  int status = fit(network, data, training, link);
  if (status)
    fst_network_free(network);
  else
    *model = network;
  return status;
}

void fst_network_link(fst_network *network, size_t member, size_t parent,
                      size_t child, const fst_joint *joint, bool swapped) {
  size_t link = member * network->columns + child;
  network->parents[link] = parent;
  for (size_t i = 0; i < network->bins[parent].levels; i++)
    for (size_t j = 0; j < network->bins[child].levels; j++)
      for (size_t label = 0; label < 2; label++)
        tally_add(network, conditional(network, link, i), j, label,
                  joint->weights[swapped ? j : i][swapped ? i : j][label]);
}

double fst_network_relevance(const fst_network *network, size_t column) {
  const double *tally = fst_network_marginal(network, column);
  fst_joint joint = {.levels = {network->bins[column].levels, 2}};
  for (size_t level = 0; level < joint.levels[0]; level++)
    for (size_t label = 0; label < 2; label++)
      joint.weights[level][label][0] = tally[2 * level + label];
  return fst_joint_dependence(&joint, 0).nats;
}

/* The tally for a column given its parent's value; NULL without one. */
static double *given_parent(const fst_network *network, size_t member,
                            size_t column, const float *row) {
  if (member >= network->members)
    return NULL;
  size_t link = member * network->columns + column;
  size_t parent = network->parents[link];
  if (parent == column || isnan(row[parent]))
    return NULL;
  return conditional(network, link,
                     fst_bins_level(&network->bins[parent], row[parent]));
}

void fst_network_weigh(const fst_network *network, size_t member, size_t except,
                       const float *row, fst_product classes[2]) {
  for (size_t column = 0; column < network->columns; column++) {
    if (column == except || isnan(row[column]))
      continue;
    const fst_bins *bins = &network->bins[column];
    size_t level = fst_bins_level(bins, row[column]);
    const double *tally = given_parent(network, member, column, row);
    if (!tally)
      tally = fst_network_marginal(network, column);
    for (size_t label = 0; label < 2; label++)
      fst_product_times(
          &classes[label],
          (tally[2 * level + label] + 1) /
              (fst_tally_sum(network, tally, label) + bins->levels));
  }
}

double fst_network_posterior(const fst_network *network, size_t member,
                             const float *row) {
  fst_product classes[2] = {{network->classes[0] + 1, 0},
                            {network->classes[1] + 1, 0}};
  fst_network_weigh(network, member, network->columns, row, classes);
  return fst_product_posterior(classes);
}

double fst_network_predict(const void *model, const float *row) {
  return fst_network_posterior(model, 0, row);
}

void fst_network_update(void *model, const float *row, uint8_t label) {
  fst_network *network = model;
  network->classes[label]++;
  for (size_t column = 0; column < network->columns; column++) {
    if (isnan(row[column]))
      continue;
    size_t level = fst_bins_level(&network->bins[column], row[column]);
    tally_add(network, fst_network_marginal(network, column), level, label, 1);
    for (size_t member = 0; member < network->members; member++) {
      double *tally = given_parent(network, member, column, row);
      if (tally)
        tally_add(network, tally, level, label, 1);
    }
  }
}

static void check_weights(fst_codec *codec, const double *weights,
                          size_t count) {
  for (size_t i = 0; !codec->status && i < count; i++)
    fst_codec_require(codec, weights[i] >= 0 && weights[i] < 1e50);
}

void fst_network_codec(fst_codec *codec, void **model, size_t columns) {
  if (codec->loading)
    *model = FST_ARRAY(fst_network, 1);
  fst_network *network = *model;
  if (!fst_codec_allocated(codec, network))
    return;
  fst_codec_size(codec, &network->members, columns);
  fst_bins_codec(codec, &network->bins, columns);
  if (codec->status)
    return;
  if (codec->loading) {
    network->columns = columns;
    network->width = fst_bins_most_levels(network->bins, columns) + 1;
  }
  size_t links = link_count(network);
  size_t marginals = 2 * network->width * columns;
  FST_CODEC_ARRAY(codec, network->classes, 2);
  FST_CODEC_NEW_ARRAY(codec, network->parents, links);
  FST_CODEC_NEW_ARRAY(codec, network->marginals, marginals);
  FST_CODEC_NEW_ARRAY(codec, network->conditionals,
                      links * table_size(network));
  if (!codec->loading)
    return;
  for (size_t link = 0; !codec->status && link < links; link++)
    fst_codec_require(codec, network->parents[link] < columns);
  check_weights(codec, network->classes, 2);
  check_weights(codec, network->marginals, marginals);
  check_weights(codec, network->conditionals, links * table_size(network));
}

void fst_network_free(void *model) {
  fst_network *network = model;
  if (!network)
    return;
  free(network->bins);
  free(network->parents);
  free(network->marginals);
  free(network->conditionals);
  free(network);
}

static int naive_train(const fst_dataset *data, const fst_training *training,
                       void **model) {
  return fst_network_train(data, training, 0, NULL, model);
}

const fst_classifier fst_naive_bayes = {
    .name = "nb",
    .train = naive_train,
    .predict = fst_network_predict,
    .update = fst_network_update,
    .codec = fst_network_codec,
    .free = fst_network_free,
};

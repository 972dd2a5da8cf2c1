#include "core/learn/folds.h"

#include "core/base/array.h"
#include "core/base/random.h"

#include <stdlib.h>

uint8_t *fst_folds_deal(const fst_dataset *data, size_t folds, uint64_t seed) {
  uint32_t *order = FST_ARRAY(uint32_t, data->rows);
  uint8_t *fold_of = order ? FST_ARRAY(uint8_t, data->rows) : NULL;
  if (!fold_of) {
    free(order);
    return NULL;
  }
  /* Each class starts at the fold where the class before it ended. */
  size_t turn[UINT8_MAX + 2] = {0};
  for (size_t row = 0; row < data->rows; row++) {
    order[row] = row;
    turn[data->labels[row] + 1]++;
  }
  for (size_t label = 1; label < data->classes; label++)
    turn[label] += turn[label - 1];
  fst_random_shuffle(&(fst_random){seed}, order, data->rows);
  for (size_t i = 0; i < data->rows; i++)
    fold_of[order[i]] = turn[data->labels[order[i]]]++ % folds;
  free(order);
  return fold_of;
}

#include "core/learn/cluster/agreement.h"

#include <math.h>

fst_confusion fst_confusion_of(const uint8_t *predicted,
                               const uint8_t *observed, size_t count) {
  fst_confusion confusion = {0};
  for (size_t i = 0; i < count; i++)
    confusion.counts[predicted[i]][observed[i]] += observed[i] > 0;
  return confusion;
}

static double pairs(double count) { return count * (count - 1) / 2; }

fst_agreement fst_agreement_of(const fst_confusion *confusion) {
  double items = 0, maxima = 0, in_both = 0, in_rows = 0, in_columns = 0;
  for (size_t i = 0; i < FST_CONFUSION_SIZE; i++) {
    double row = 0, column = 0, row_most = 0, column_most = 0;
    for (size_t j = 0; j < FST_CONFUSION_SIZE; j++) {
      row += confusion->counts[i][j];
      column += confusion->counts[j][i];
      row_most = fmax(row_most, confusion->counts[i][j]);
      column_most = fmax(column_most, confusion->counts[j][i]);
      in_both += pairs(confusion->counts[i][j]);
    }
    items += row;
    maxima += row_most + column_most;
    in_rows += pairs(row);
    in_columns += pairs(column);
  }
  if (items < 2)
    return (fst_agreement){NAN, NAN, NAN};
  return (fst_agreement){
      .s = maxima / (2 * items),
      .rand = 1 - (in_rows + in_columns - 2 * in_both) / pairs(items),
      .fowlkes_mallows =
          in_both > 0 ? in_both / sqrt(in_rows * in_columns) : 0};
}

double fst_confusion_overlap(const fst_confusion *confusion, size_t a,
                             size_t b) {
  double both = confusion->counts[a][b], either = -both;
  for (size_t i = 0; i < FST_CONFUSION_SIZE; i++)
    either += confusion->counts[a][i] + confusion->counts[i][b];
  return either > 0 ? both / either : 0;
}

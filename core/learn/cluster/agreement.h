/* How far two labellings of the same items agree, whatever their numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FST_CONFUSION_SIZE 9

/* counts[a][b]: the items predicted as a and observed as b. */
typedef struct {
  size_t counts[FST_CONFUSION_SIZE][FST_CONFUSION_SIZE];
} fst_confusion;

/* Labels are under FST_CONFUSION_SIZE. Noise, an observed 0, is left out. */
fst_confusion fst_confusion_of(const uint8_t *predicted,
                               const uint8_t *observed, size_t count);

/* Each from 0 to 1, and NaN with fewer than two items. */
typedef struct {
  double s;               /* the grade of similarity of Montes and others */
  double rand;            /* Rand, 1971 */
  double fowlkes_mallows; /* Fowlkes and Mallows, 1983 */
} fst_agreement;

fst_agreement fst_agreement_of(const fst_confusion *confusion);

/* The items with both labels, as a share of those with either (Jaccard). */
double fst_confusion_overlap(const fst_confusion *confusion, size_t a,
                             size_t b);

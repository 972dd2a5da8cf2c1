/* A product of many probabilities or odds, safe from overflow and underflow
 * without a logarithm for each factor. */
#pragma once

#include <math.h>

typedef struct {
  double fraction; /* start it at the first factor */
  int exponent;    /* of two */
} fst_product;

/* `factor` is between 1e-150 and 1e150. */
static inline void fst_product_times(fst_product *product, double factor) {
  product->fraction *= factor;
  if (product->fraction > 1e-100 && product->fraction < 1e100)
    return;
  int exponent;
  product->fraction = frexp(product->fraction, &exponent);
  product->exponent += exponent;
}

static inline void fst_product_add(fst_product *sum, fst_product term) {
  if (sum->fraction == 0 || term.exponent > sum->exponent) {
    sum->fraction = ldexp(sum->fraction, sum->exponent - term.exponent);
    sum->exponent = term.exponent;
  }
  sum->fraction += ldexp(term.fraction, term.exponent - sum->exponent);
}

/* The probability of class 1, from the joint probability with each class. */
static inline double fst_product_posterior(const fst_product classes[2]) {
  return 1 / (1 + ldexp(classes[0].fraction / classes[1].fraction,
                        classes[0].exponent - classes[1].exponent));
}

#include "core/causes/signature.h"

#include "core/base/names.h"

#include <math.h>
#include <string.h>

/* Lower scores are noise. */
#define LEAST_SCORE 0.7

static void add_term(fst_signature *signature, fst_term term) {
  fst_term *place = signature->terms;
  for (size_t i = 0; i < signature->count; i++) {
    fst_term *old = &signature->terms[i];
    if (old->key == term.key) {
      *old = fabsf(term.weight) > fabsf(old->weight) ? term : *old;
      return;
    }
    place = fabsf(old->weight) < fabsf(place->weight) ? old : place;
  }
  if (signature->count < FST_SIGNATURE_TERMS)
    signature->terms[signature->count++] = term;
  else if (fabsf(term.weight) > fabsf(place->weight))
    *place = term;
}

void fst_signature_add(fst_signature *signature, const char *role,
                       const char *metric, double score) {
  if (!(fabs(score) > LEAST_SCORE))
    return;
  uint32_t key =
      31 * fst_hash(role, strlen(role)) + fst_hash(metric, strlen(metric));
  add_term(signature,
           (fst_term){key, copysign(log(fabs(score) / LEAST_SCORE), score)});
}

static double product(const fst_signature *a, const fst_signature *b) {
  double sum = 0;
  for (const fst_term *x = a->terms; x < a->terms + a->count; x++)
    for (const fst_term *y = b->terms; y < b->terms + b->count; y++)
      if (x->key == y->key)
        sum += (double)x->weight * y->weight;
  return sum;
}

double fst_signature_similarity(const fst_signature *a,
                                const fst_signature *b) {
  double lengths = sqrt(product(a, a) * product(b, b));
  return lengths > 0 ? product(a, b) / lengths : 0;
}

void fst_signature_describe(const fst_signature *signature, fst_json *json) {
  fst_json_array(json, "signature");
  for (size_t i = 0; i < signature->count; i++) {
    fst_json_array(json, NULL);
    fst_json_number(json, NULL, signature->terms[i].key);
    fst_json_rounded(json, NULL, signature->terms[i].weight, 9);
    fst_json_end_array(json);
  }
  fst_json_end_array(json);
}

fst_signature fst_signature_read(yajl_val object) {
  fst_signature signature = {0};
  yajl_val terms = fst_json_get(object, "signature");
  for (size_t i = 0; i < fst_json_length(terms); i++) {
    yajl_val term = fst_json_at(terms, i);
    double key = fst_json_get_number(fst_json_at(term, 0), NULL);
    double weight = fst_json_get_number(fst_json_at(term, 1), NULL);
    if (key >= 0 && key <= UINT32_MAX && fabs(weight) < 1e6)
      add_term(&signature, (fst_term){(uint32_t)key, weight});
  }
  return signature;
}

void fst_signature_codec(fst_signature *signature, fst_codec *codec) {
  fst_codec_size(codec, &signature->count, FST_SIGNATURE_TERMS);
  for (size_t i = 0; i < signature->count; i++) {
    FST_CODEC(codec, signature->terms[i].key);
    FST_CODEC(codec, signature->terms[i].weight);
  }
}

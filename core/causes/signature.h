/* What an incident looked like, in a form that another can be compared with. It
 * names roles and not hosts, so that a fault is known again on another host. */
#pragma once

#include "core/codec/codec.h"
#include "core/codec/json.h"

enum { FST_SIGNATURE_TERMS = 64 };

/* From this similarity on, two incidents look like the same fault. */
#define FST_SAME_FAULT 0.85

typedef struct {
  uint32_t key; /* the hash of a role and a metric */
  float weight; /* the logarithm of its score; below 0 for a fall */
} fst_term;

/* Plain data. Start it at zero. */
typedef struct {
  fst_term terms[FST_SIGNATURE_TERMS];
  size_t count;
} fst_signature;

/* `score` is below 0 for a fall. The weakest term makes way. */
void fst_signature_add(fst_signature *signature, const char *role,
                       const char *metric, double score);

/* The cosine, from -1 to 1; 0 if either is empty. */
double fst_signature_similarity(const fst_signature *a, const fst_signature *b);

/* As the member "signature": an array of [key, weight]. */
void fst_signature_describe(const fst_signature *signature, fst_json *json);
fst_signature fst_signature_read(yajl_val object);

void fst_signature_codec(fst_signature *signature, fst_codec *codec);

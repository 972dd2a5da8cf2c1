/* Reads answers of Prometheus's query API as their bytes come. */
#pragma once

#include "core/ingest/batch.h"

typedef struct {
  const char *name, *value;
} fst_label;

typedef struct {
  const fst_label *items;
  size_t count;
} fst_labels;

/* NULL if there is no such label, or it is empty. */
const char *fst_labels_get(fst_labels labels, const char *name);

typedef struct fst_answer_parser fst_answer_parser;

/* Start it at zero, with the first three fields. */
typedef struct {
  /* Sets the host and the series of `sample`. Returns 0 or -ENOMEM. */
  int (*name)(void *context, fst_labels labels, fst_sample *sample);
  void *context;
  size_t *room; /* for samples, which answers may share; then comes -EFBIG */

  fst_sample *samples; /* series after series, and without intervals */
  size_t count, capacity;
  char warning[256]; /* the first, or "" */
  fst_answer_parser *parser;
} fst_answer;

/* Forgets what was read, so that another answer can follow. */
void fst_answer_clear(fst_answer *answer);

/* Its context is an fst_answer. */
int fst_answer_feed(void *context, const char *bytes, size_t size,
                    fst_error *error);

/* Fails if the answer is cut short, is an error, or is none at all. */
int fst_answer_finish(fst_answer *answer, fst_error *error);

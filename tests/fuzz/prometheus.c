/* Any bytes, as an answer of Prometheus and as a query: they give sound samples
 * or a message, and the same however they are cut into packets. */
#include "sources/prometheus/query.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static int name(void *batch, fst_labels labels, fst_sample *sample) {
  static const fst_query query = {"q-{{job}}", "{__name__=~\".+\"}", false};
  return fst_query_name(&query, "instance", labels, batch, sample);
}

/* The number of samples, or -1. */
static ptrdiff_t read_answer(const char *bytes, size_t size, size_t packet) {
  size_t room = 100;
  fst_batch *batch = fst_batch_new();
  fst_answer answer = {name, batch, .room = &room};
  fst_error error = {""};
  int status = 0;
  for (size_t at = 0; at < size && status == 0; at += packet)
    status = fst_answer_feed(&answer, bytes + at, FST_MIN(packet, size - at),
                             &error);
  if (status == 0)
    status = fst_answer_finish(&answer, &error);
  assert(status == 0 || *error.message);
  for (size_t i = 0; status == 0 && i < answer.count; i++) {
    const fst_sample *sample = &answer.samples[i];
    assert(sample->time >= 0 && sample->time <= FST_TIME_MAX);
    assert(fst_names_get(batch->hosts, sample->host));
    assert(fst_names_get(batch->series, sample->series));
  }
  ptrdiff_t count = status == 0 ? (ptrdiff_t)answer.count : -1;
  fst_answer_clear(&answer);
  fst_batch_free(batch);
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const char *text = (const char *)bytes;
  assert(read_answer(text, size, size) ==
         read_answer(text, size, 1 + size % 7));
  char *promql = strndup(text, size);
  char *probe = fst_query_probe(promql, "instance", FST_MINUTE);
  assert(!*probe == !fst_query_has_selector(promql));
  free(probe);
  free(promql);
  return 0;
}

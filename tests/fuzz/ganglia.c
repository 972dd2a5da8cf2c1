/* Ganglia's XML: any bytes give a sound dump or a message, and the same however
 * they are cut into packets. */
#include "sources/ganglia/rates.h"

#include <assert.h>
#include <stdint.h>

typedef struct {
  const uint8_t *bytes;
  size_t left, packet;
} wire;

static ssize_t receive(void *context, char *buffer, size_t size,
                       fst_error *error __attribute__((unused))) {
  wire *from = context;
  size = FST_MIN(FST_MIN(size, from->packet), from->left);
  memcpy(buffer, from->bytes, size);
  from->bytes += size;
  from->left -= size;
  return size;
}

static fst_dump *read_dump(wire from) {
  fst_dump *dump = NULL;
  fst_error error = {""};
  int status = fst_dump_read(receive, &from, (fst_dump_limits){1 << 18, 100},
                             &dump, &error);
  assert(status == 0 ? dump != NULL : *error.message);
  return dump;
}

static void check(fst_dump *dump, fst_rates *rates) {
  const fst_batch *batch = dump->batch;
  size_t covered = 0;
  for (size_t i = 0; i < dump->cluster_count; i++) {
    assert(dump->clusters[i].first == covered);
    covered = dump->clusters[i].end;
  }
  assert(covered == batch->count);
  assert(!covered || (dump->time > 0 && dump->time <= FST_TIME_MAX));
  for (size_t i = 0; i < batch->count; i++) {
    const char *name = fst_names_get(batch->series, batch->samples[i].series);
    char clean[FST_NAME_SIZE] = "";
    fst_text_append(clean, sizeof clean, "%s", name);
    fst_text_clean(clean);
    assert(*name && strcmp(name, clean) == 0);
    assert(fst_names_get(batch->hosts, batch->samples[i].host));
  }
  int status = fst_rates_apply(rates, dump);
  assert(status == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  fst_dump *whole = read_dump((wire){bytes, size, SIZE_MAX});
  fst_dump *pieces = read_dump((wire){bytes, size, 1 + size % 7});
  assert(!whole == !pieces);
  if (whole && pieces) {
    assert(whole->batch->count == pieces->batch->count);
    fst_rates rates = {0};
    check(whole, &rates);
    check(pieces, &rates);
    fst_rates_release(&rates);
  }
  fst_dump_free(whole);
  fst_dump_free(pieces);
  return 0;
}

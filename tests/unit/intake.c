/* The quick ways of a value into the engine give what the plain ones do. */
#include "tests/unit/check.h"

#include "core/base/random.h"
#include "core/ingest/queue.h"
#include "core/runtime/intake.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIELD = 128, HOSTS = 300, SERIES = 300000 };

/* collectd leaves what it finds behind the final zero. */
static void make_key(fst_key *key, char *field, size_t number,
                     fst_random *random) {
  for (size_t i = 0; i < FIELD; i++)
    field[i] = (char)fst_random_next(random);
  snprintf(field, FIELD, "%0*zu", (int)(number % FIELD), number);
  fst_key_of_fields(key, (const char *[]){field}, 1);
}

static void check_names(void *count, const fst_batch *batch) {
  for (size_t i = 0; i < batch->count; i++) {
    const fst_sample *sample = &batch->samples[i];
    const char *host = fst_names_get(batch->hosts, sample->host);
    const char *series = fst_names_get(batch->series, sample->series);
    assert_int_equal(strtol(host, NULL, 10), sample->time);
    assert_int_equal(strtol(series, NULL, 10), sample->value.derive);
  }
  *(size_t *)count += batch->count;
}

static void keys_lead_to_their_names(void **unused __attribute__((unused))) {
  enum { SAMPLES = 80000, IN_BATCH = 25000 };
  fst_bell engine;
  fst_bell_init(&engine);
  fst_config config = {.max_queue = SAMPLES};
  fst_intake *intake = fst_intake_new(&config, &engine);
  fst_random random = {1};
  size_t known = 0, collected = 0;
  for (size_t i = 1; i <= SAMPLES; i++) {
    /* Some series often, and more of them than a lane holds. */
    size_t host = i / 3 % HOSTS;
    size_t series = fst_random_below(&random, i % 8 ? 20 : SERIES);
    char host_name[FIELD], series_name[FIELD];
    fst_key key;
    make_key(&key, host_name, host, &random);
    make_key(&key, series_name, series, &random);
    fst_value value = {.counter = series};
    fst_lane *lane = fst_intake_lane(intake);
    if (lane &&
        fst_lane_add(lane, host_name, &key, (fst_time)host, HOSTS, value))
      known++;
    else
      fst_intake_add(intake,
                     &(fst_arrival){host_name, series_name, FST_PLAIN_GAUGE,
                                    (fst_time)host, HOSTS, value, &key});
    if (i % IN_BATCH == 0 || i == SAMPLES)
      fst_intake_collect(intake, check_names, &collected);
  }
  assert_int_equal(collected, SAMPLES);
  assert_true(known > SAMPLES * 2 / 3);
  fst_intake_free(intake);
  fst_bell_release(&engine);
}

enum { THREADS = 5, EACH = 20000 };

static void *write_many(void *intake) {
  fst_random random = {3};
  for (size_t i = 0; i < EACH; i++) {
    char host[FIELD], series[FIELD];
    fst_key key;
    fst_value value = {.counter = i % 7};
    fst_time time = (fst_time)i / 700;
    make_key(&key, host, time, &random);
    make_key(&key, series, value.counter, &random);
    fst_lane *lane = fst_intake_lane(intake);
    if (!lane || !fst_lane_add(lane, host, &key, time, 2, value))
      fst_intake_add(intake, &(fst_arrival){host, series, FST_PLAIN_GAUGE, time,
                                            2, value, &key});
  }
  return NULL;
}

static void threads_lose_nothing_uncounted(void **unused
                                           __attribute__((unused))) {
  for (int synchronous = 0; synchronous < 2; synchronous++) {
    fst_bell engine;
    fst_bell_init(&engine);
    fst_config config = {.max_queue = 1000, .synchronous = synchronous};
    fst_intake *intake = fst_intake_new(&config, &engine);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
      assert_int_equal(pthread_create(&threads[i], NULL, write_many, intake),
                       0);
    size_t collected = 0;
    for (size_t joined = 0; joined < THREADS; fst_bell_wait(&engine, 1)) {
      joined += pthread_tryjoin_np(threads[joined], NULL) == 0;
      fst_intake_collect(intake, check_names, &collected);
    }
    assert_int_equal(collected + fst_intake_dropped(intake), THREADS * EACH);
    assert_true(!synchronous || !fst_intake_dropped(intake));
    fst_intake_free(intake);
    fst_bell_release(&engine);
  }
}

/* Wherever the ring wraps, as it grows, shrinks and is sorted. */
static void a_queue_stays_in_order(void **unused __attribute__((unused))) {
  enum { TIMES = 500 };
  size_t waiting[TIMES] = {0};
  fst_queue queue = {0};
  fst_random random = {2};
  for (int round = 0; round < 400; round++) {
    for (size_t n = fst_random_below(&random, round % 50 < 5 ? 900 : 40);
         n--;) {
      size_t time = fst_random_below(&random, TIMES);
      assert_int_equal(fst_queue_push(&queue, (fst_time)time, 0,
                                      (fst_value){.counter = time}, 1),
                       0);
      waiting[time]++;
    }
    if (round % 7 == 0) {
      assert_int_equal(fst_queue_cut(&queue, TIMES - 2), waiting[TIMES - 1]);
      waiting[TIMES - 1] = 0;
    }
    fst_queue_sort(&queue);
    size_t popped = fst_random_below(&random, queue.length + 1);
    size_t at = 0;
    for (size_t time = 0; time < TIMES; time++)
      for (size_t n = waiting[time]; n--; at++) {
        assert_int_equal(fst_queue_at(&queue, at)->time, time);
        assert_int_equal(fst_queue_at(&queue, at)->value.counter, time);
        waiting[time] -= at < popped;
      }
    assert_int_equal(at, queue.length);
    fst_queue_pop(&queue, popped);
  }
  fst_queue_release(&queue);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(keys_lead_to_their_names),
      cmocka_unit_test(threads_lose_nothing_uncounted),
      cmocka_unit_test(a_queue_stays_in_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

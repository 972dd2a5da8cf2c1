/* What is too slow to see through a daemon: a queue that overflows. */
#include "tests/unit/check.h"

#include "core/runtime/sinks.h"
#include "core/runtime/thread.h"

enum { NOTICES = 2100, QUEUED = 2000 };

typedef struct {
  fst_time times[NOTICES];
  size_t count;
  size_t count_at_repeat;
  bool refused;
  fst_bell repeated;
} receiver;

static int receive(void *state, const fst_notice *notice,
                   const fst_cancel *cancel __attribute__((unused)),
                   fst_error *error) {
  receiver *got = state;
  if (!got->refused) {
    got->refused = true;
    return fst_fail(error, -EAGAIN, "not yet");
  }
  got->times[got->count++] = notice->time;
  return 0;
}

static int repeat(void *state, const fst_records *open,
                  const fst_cancel *cancel __attribute__((unused)),
                  fst_error *error __attribute__((unused))) {
  receiver *got = state;
  got->count_at_repeat = got->count * open->count;
  fst_bell_ring(&got->repeated);
  return 0;
}

static int list_one(void *context __attribute__((unused)),
                    int (*take)(void *taker, const fst_notice *notice),
                    void *taker) {
  fst_notice notice = fst_notice_new(FST_NOTICE_NO_DATA, "all", 1);
  return take(taker, &notice);
}

TEST(a_full_queue_keeps_the_newest_and_the_list_does_not_overtake_it) {
  static receiver got;
  fst_bell_init(&got.repeated);
  fst_sinks *sinks = fst_sinks_new((fst_logger){0});
  fst_sink_spec sink = {"test", &got, receive, repeat, .period = FST_HOUR};
  fst_error error;
  require(sinks && fst_sinks_add(sinks, &sink, &error) == 0);
  assert_int_equal(fst_sinks_add(sinks, &sink, &error), -EEXIST);
  for (fst_time time = 0; time < NOTICES; time++) {
    fst_notice notice = fst_notice_new(FST_NOTICE_NO_DATA, "all", time);
    assert_int_equal(fst_sinks_hold(sinks, &notice), 0);
  }
  require(fst_sinks_start(sinks) == 0);
  do
    fst_sinks_release(sinks, list_one, NULL);
  while (!fst_bell_wait(&got.repeated, 10));
  fst_sinks_stop(sinks);

  assert_int_equal(got.count_at_repeat, QUEUED);
  assert_int_equal(got.times[0], 0);
  for (size_t i = 1; i < QUEUED; i++)
    assert_int_equal(got.times[i], NOTICES - QUEUED + i);
  fst_sinks_free(sinks);
  fst_bell_release(&got.repeated);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(
      a_full_queue_keeps_the_newest_and_the_list_does_not_overtake_it)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

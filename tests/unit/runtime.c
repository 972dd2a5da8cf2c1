/* The threads and queues between a daemon and the engine. */
#include "tests/unit/rig.h"

#include "core/runtime/runtime.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#define START (INT64_C(1700000000) * FST_SECOND)

enum { WRITERS = 5, HOSTS = 40, STEPS = 200 };

typedef struct {
  char folder[64];
  fst_config *config;
  fst_runtime *runtime;
  kept_log log;
  pthread_barrier_t step_done;
  atomic_int next_writer;
  fst_time newest;
  size_t whole_steps;
} rig;

static void start(rig *daemon, const char *settings, fst_history_reader read) {
  *daemon = (rig){.folder = "/tmp/fleetstate-test-XXXXXX"};
  require(mkdtemp(daemon->folder));
  char text[256] = "";
  fst_text_append(text, sizeof text, "DataDir \"%s\"\n%s", daemon->folder,
                  settings);
  daemon->config = config_of(text, FST_SECOND / 10);
  fst_services services = {.logger = {keep_line, &daemon->log},
                           .read_history = read};
  fst_error error;
  assert_int_equal(
      fst_runtime_start(daemon->config, &services, &daemon->runtime, &error),
      0);
}

static int remove_file(const char *path,
                       const struct stat *about __attribute__((unused)),
                       int kind __attribute__((unused)),
                       struct FTW *place __attribute__((unused))) {
  return remove(path);
}

static void stop(rig *daemon) {
  fst_runtime_stop(daemon->runtime);
  fst_config_free(daemon->config);
  assert_int_equal(nftw(daemon->folder, remove_file, 4, FTW_DEPTH), 0);
}

static void put(fst_intake *intake, int host, int step) {
  char name[16];
  snprintf(name, sizeof name, "host%d", host);
  fst_intake_add(intake, &(fst_arrival){.host = name,
                                        .series = "load",
                                        .type = FST_PLAIN_GAUGE,
                                        .time = START + step * 100,
                                        .interval = 100,
                                        .value = {.gauge = step}});
}

static void *write_values(void *context) {
  rig *daemon = context;
  int writer = daemon->next_writer++;
  for (int step = 0; step < STEPS; step++) {
    for (int host = writer; host < HOSTS; host += WRITERS)
      put(fst_runtime_intake(daemon->runtime), host, step);
    pthread_barrier_wait(&daemon->step_done);
  }
  return NULL;
}

static void take_value(void *context, const fst_output *output) {
  rig *daemon = context;
  if (strcmp(output->type_instance, "load") != 0)
    return;
  assert_true(output->time > daemon->newest);
  daemon->newest = output->time;
  fst_time step = (output->time - START) / 100 - 1;
  daemon->whole_steps +=
      output->values[0] == HOSTS && output->values[1] == step;
}

static void write_and_read(rig *daemon) {
  pthread_t writers[WRITERS];
  pthread_barrier_init(&daemon->step_done, NULL, WRITERS);
  for (int i = 0; i < WRITERS; i++)
    assert_int_equal(pthread_create(&writers[i], NULL, write_values, daemon),
                     0);
  fst_time end = fst_steady_time() + FST_MINUTE;
  while (daemon->newest < START + (STEPS - 1) * 100 &&
         fst_steady_time() < end) {
    fst_outbox_drain(fst_runtime_outbox(daemon->runtime),
                     &(fst_receiver){take_value, NULL, daemon});
    usleep(1000);
  }
  for (int i = 0; i < WRITERS; i++)
    pthread_join(writers[i], NULL);
  pthread_barrier_destroy(&daemon->step_done);
  assert_int_equal(daemon->whole_steps, STEPS - 1);
}

TEST(five_writers_lose_nothing_through_a_small_queue) {
  rig daemon;
  start(&daemon, "Synchronous true\nMaxQueue 1000\nLateness 10", NULL);
  write_and_read(&daemon);
  stop(&daemon);
  assert_int_equal(daemon.log.lines, 0);
}

static int read_for_ever(const fst_history_pass *pass,
                         fst_error *error __attribute__((unused))) {
  while (!fst_cancelled(pass->cancel))
    usleep(1000);
  return -ECANCELED;
}

TEST(a_job_that_never_ends_delays_neither_steps_nor_the_exit) {
  rig daemon;
  start(&daemon, "History \"endless\"\nLateness 10", read_for_ever);
  write_and_read(&daemon);
  stop(&daemon);
  assert_int_equal(daemon.log.lines, 0);
}

static void count_samples(void *count, const fst_batch *batch) {
  *(size_t *)count += batch->count;
}

TEST(a_full_intake_drops_and_counts) {
  fst_config *config = config_of("MaxQueue 1000", FST_SECOND);
  fst_bell bell;
  fst_bell_init(&bell);
  fst_intake *intake = fst_intake_new(config, &bell);
  require(intake);
  for (int i = 0; i < 10000; i++)
    put(intake, i % HOSTS, i);
  size_t count = 0;
  fst_intake_collect(intake, count_samples, &count);
  assert_in_range(count, 1000, 1600);
  assert_int_equal(count + fst_intake_dropped(intake), 10000);
  put(intake, 0, 0);
  assert_int_equal(count + fst_intake_dropped(intake), 10000);
  fst_intake_free(intake);
  fst_bell_release(&bell);
  fst_config_free(config);
}

static void count_notice(void *count, const fst_notice *notice) {
  assert_string_equal(notice->message, "hello");
  ++*(size_t *)count;
}

TEST(a_notice_that_was_saved_but_not_sent_survives) {
  fst_config *config = config_of("", FST_SECOND);
  fst_outbox *before = fst_outbox_new(config), *after = fst_outbox_new(config);
  require(before && after);
  size_t count = 0;
  fst_receiver receiver = {NULL, count_notice, &count};
  fst_notice notice = {.fleet = "all", .slo = "a", .message = "hello"};
  assert_int_equal(fst_outbox_hold_notice(before, &notice), 0);
  fst_outbox_drain(before, &receiver);
  assert_int_equal(count, 0);
  fst_codec saver = fst_codec_saver();
  fst_outbox_codec(before, &saver);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_outbox_codec(after, &loader);
  fst_outbox_release_notices(after);
  fst_outbox_drain(after, &receiver);
  fst_outbox_drain(after, &receiver);
  assert_int_equal(count, 1);
  free(saver.output);
  fst_outbox_free(before);
  fst_outbox_free(after);
  fst_config_free(config);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(five_writers_lose_nothing_through_a_small_queue),
      cmocka_unit_test(a_job_that_never_ends_delays_neither_steps_nor_the_exit),
      cmocka_unit_test(a_full_intake_drops_and_counts),
      cmocka_unit_test(a_notice_that_was_saved_but_not_sent_survives)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

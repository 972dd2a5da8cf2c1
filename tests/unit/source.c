/* What sources/source.h promises to callers other than the command line. */
#include "sources/source.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "sources/io/pace.h"
#include "sources/io/sorter.h"
#include "tests/unit/check.h"

#include <ftw.h>
#include <rrd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Six hours at 10 s, in which each value is its own time since the start. */
enum { START = 1767225600, SPAN = 6 * 3600 };

static fst_time at(int64_t seconds) { return (START + seconds) * FST_SECOND; }

static void make_folder(const char *path) {
  fst_error error;
  require(fst_file_make_folder(path, &error) == 0);
}

static void update_rrd(const char *path, int from, int to) {
  for (int time = from + 10; time <= to; time += 600) {
    char texts[60][32];
    const char *updates[60];
    for (int i = 0; i < 60; i++) {
      snprintf(texts[i], sizeof texts[i], "%d:%d", START + time + 10 * i,
               time + 10 * i);
      updates[i] = texts[i];
    }
    require(rrd_update_r(path, NULL, 60, updates) == 0);
  }
}

/* Its rows: 10 s for an hour, a minute for three hours, ten minutes for a day.
 */
static void write_rrd(const char *path, int end) {
  const char *layout[] = {"DS:value:GAUGE:20:U:U", "RRA:AVERAGE:0.5:1:360",
                          "RRA:MAX:0.5:6:180", "RRA:AVERAGE:0.5:60:144",
                          "RRA:AVERAGE:0.5:6:180"};
  require(rrd_create_r(path, 10, START, FST_COUNT(layout), layout) == 0);
  update_rrd(path, 0, end);
}

static void write_table(const char *path, const char *header, int from,
                        int to) {
  FILE *file = fopen(path, "w");
  require(file);
  fprintf(file, "%s\n", header);
  for (int time = from + 10; time <= to; time += 10)
    fprintf(file, "%d,%d.0\n", START + time, time);
  fclose(file);
}

static int set_up(void **state) {
  static char folder[] = "/tmp/fleetstate-test-XXXXXX";
  *state = mkdtemp(folder);
  require(*state && chdir(folder) == 0);
  make_folder("rrd/a/p");
  make_folder("rrd/gone/p");
  make_folder("csv/a/p");
  write_rrd("rrd/a/p/gauge.rrd", SPAN);
  write_rrd("rrd/gone/p/gauge.rrd", 3600);
  write_table("csv/a/p/gauge-2026-01-01", "epoch,value", 0, SPAN / 2);
  write_table("csv/a/p/gauge-2026-01-02", "epoch,value", SPAN / 2, SPAN);
  write_table("file.csv", "time,cpu", 0, SPAN);
  return 0;
}

static int remove_one(const char *path, const struct stat *about, int kind,
                      struct FTW *walk) {
  (void)about, (void)kind, (void)walk;
  return remove(path);
}

static int tear_down(void **state) {
  return nftw(*state, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

typedef struct {
  fst_time interval, cut, first, last;
  size_t count;
  fst_time covered; /* the sum of the samples' intervals */
} reading;

/* Checks the order, and that each sample is the mean of those it stands for. */
static reading read_rest(fst_source *source, bool exact) {
  reading seen = {fst_source_interval(source), fst_source_cut(source),
                  .count = 0};
  const fst_batch *batch;
  fst_error error;
  int status;
  while ((status = fst_source_read(source, &batch, &error)) > 0)
    for (size_t i = 0; i < batch->count; i++) {
      const fst_sample *sample = &batch->samples[i];
      assert_true(sample->time >= seen.last);
      fst_time middle = sample->time + (sample->interval - 10000) / 2;
      assert_near(sample->value.gauge, fst_seconds(middle - at(0)),
                  exact ? 1e-6 : fst_seconds(sample->interval));
      seen.first = seen.count++ ? seen.first : sample->time;
      seen.last = sample->time;
      seen.covered += sample->interval;
    }
  assert_int_equal(status, 0);
  fst_source_free(source);
  return seen;
}

static fst_source *open_source(const char *path, fst_source_options options) {
  fst_source *source;
  fst_error error;
  if (fst_source_open(path, &options, &source, &error) < 0)
    fail_msg("%s", error.message);
  return source;
}

static reading read_all(const char *path, fst_source_options options) {
  return read_rest(open_source(path, options), true);
}

TEST(archives_are_joined_without_gap_or_overlap) {
  reading seen = read_all("rrd/a", (fst_source_options){0});
  assert_int_equal(seen.interval, 10 * FST_SECOND);
  assert_int_equal(seen.count, 18 + 120 + 360);
  assert_int_equal(seen.covered, SPAN * FST_SECOND);
  assert_int_equal(seen.cut, 0);
}

TEST(coarse_rows_are_left_out_with_the_hosts_of_their_time) {
  reading seen = read_all("rrd", (fst_source_options){.coarsest = FST_MINUTE});
  assert_int_equal(seen.count, 120 + 360);
  assert_int_equal(seen.first, at(SPAN / 2 + 10));
  assert_in_range(seen.cut, at(SPAN / 2), seen.first);

  seen = read_all("rrd", (fst_source_options){.coarsest_intervals = 2});
  assert_int_equal(seen.count, 360);
  seen = read_all("rrd", (fst_source_options){.coarsest = FST_SECOND});
  assert_int_equal(seen.count, 360);
  seen = read_all("rrd/a", (fst_source_options){.coarsest = FST_HOUR});
  assert_int_equal(seen.cut, 0);
}

TEST(rows_that_are_fine_enough_spare_the_finer_ones) {
  reading seen =
      read_all("rrd/a", (fst_source_options){.fine_enough = 5 * FST_MINUTE});
  assert_int_equal(seen.interval, FST_MINUTE);
  assert_int_equal(seen.count, 18 + 180);
  assert_int_equal(seen.covered, SPAN * FST_SECOND);
}

TEST(every_form_honours_the_span) {
  static const char *const paths[] = {"rrd", "csv", "file.csv"};
  for (size_t i = 0; i < FST_COUNT(paths); i++) {
    reading seen =
        read_all(paths[i], (fst_source_options){.last = 10 * FST_MINUTE});
    assert_int_equal(seen.first, at(SPAN - 600));
    assert_int_equal(seen.count, 61);
    seen = read_all(paths[i], (fst_source_options){.from = at(SPAN - 995),
                                                   .to = at(SPAN - 900)});
    assert_int_equal(seen.first, at(SPAN - 990));
    assert_int_equal(seen.last, at(SPAN - 900));
    seen = read_all(paths[i], (fst_source_options){.to = at(SPAN - 900),
                                                   .last = FST_MINUTE});
    assert_int_equal(seen.count, 7);
    seen = read_all(paths[i], (fst_source_options){.from = at(SPAN + 1)});
    assert_int_equal(seen.count, 0);
  }
}

TEST(every_form_can_be_cancelled) {
  static const char *const paths[] = {"rrd", "csv", "file.csv"};
  for (size_t i = 0; i < FST_COUNT(paths); i++) {
    fst_cancel cancel = {0};
    fst_source_options options = {.cancel = &cancel};
    fst_source *source = open_source(paths[i], options);
    cancel.requested = true;
    const fst_batch *batch;
    fst_error error;
    assert_int_equal(fst_source_read(source, &batch, &error), -ECANCELED);
    fst_source_free(source);
    assert_int_equal(fst_source_open(paths[i], &options, &source, &error),
                     -ECANCELED);
  }
}

TEST(a_file_may_be_updated_while_it_is_read) {
  make_folder("live/a/p");
  write_rrd("live/a/p/gauge.rrd", SPAN);
  fst_source *source = open_source("live", (fst_source_options){0});
  update_rrd("live/a/p/gauge.rrd", SPAN, SPAN + 600);
  reading seen = read_rest(source, false);
  assert_int_equal(seen.last, at(SPAN));
  assert_int_equal(seen.covered, SPAN * FST_SECOND);
  assert_in_range(seen.count, 18 + 110 + 300, 18 + 120 + 360);
}

TEST(the_sorter_is_stable_over_many_runs) {
  typedef struct {
    fst_time time;
    size_t place;
  } record;
  enum { COUNT = 5000 };
  fst_sorter *sorter = fst_sorter_new(sizeof(record), 64 * sizeof(record));
  fst_random random = {1};
  fst_error error;
  for (size_t i = 0; i < COUNT; i++) {
    record added = {fst_random_below(&random, 300), i};
    require(fst_sorter_add(sorter, &added, &error) == 0);
  }
  for (int pass = 0; pass < 2; pass++) {
    require(fst_sorter_start(sorter, &error) == 0);
    size_t count = 0;
    for (record last = {-1, 0}, next;
         fst_sorter_next(sorter, &next, &error) > 0; last = next, count++)
      assert_true(next.time > last.time ||
                  (next.time == last.time && next.place > last.place));
    assert_int_equal(count, COUNT);
  }
  fst_sorter_free(sorter);
}

TEST(jitter_and_losses_do_not_move_the_interval) {
  static const fst_time intervals[] = {1000, 10000, 57000, 60000, 300000};
  fst_random random = {1};
  for (size_t i = 0; i < FST_COUNT(intervals); i++) {
    double gaps[512];
    fst_pace pace = {0};
    size_t count = 0;
    for (fst_time due = at(0); count < FST_COUNT(gaps); due += intervals[i]) {
      fst_time jitter = fst_random_below(&random, intervals[i] / 5);
      if (fst_random_uniform(&random) < 0.4)
        continue;
      gaps[count] = fst_pace_note(&pace, due + jitter);
      count += gaps[count] > 0;
    }
    assert_int_equal(fst_usual_interval(gaps, count), intervals[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(archives_are_joined_without_gap_or_overlap),
      cmocka_unit_test(coarse_rows_are_left_out_with_the_hosts_of_their_time),
      cmocka_unit_test(rows_that_are_fine_enough_spare_the_finer_ones),
      cmocka_unit_test(every_form_honours_the_span),
      cmocka_unit_test(every_form_can_be_cancelled),
      cmocka_unit_test(a_file_may_be_updated_while_it_is_read),
      cmocka_unit_test(the_sorter_is_stable_over_many_runs),
      cmocka_unit_test(jitter_and_losses_do_not_move_the_interval),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}

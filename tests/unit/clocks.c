/* A simulated server and its senders, with wrong clocks, pauses and restarts.
 * Everything is at Interval 1, and the server's clock is right. */
#include "tests/unit/rig.h"

#include "core/base/random.h"
#include "core/frame/framer.h"

#include <stdio.h>

#define START (INT64_C(1800000000) * FST_SECOND)
#define YEAR (365 * FST_DAY)

enum { MOST_HOSTS = 12, SECONDS = 1000, TICK = 250 };

typedef struct {
  fst_time error;        /* of its clock */
  fst_time series_error; /* of its second series alone */
  bool down;
  bool buffering;
  int next; /* the first second that it has not sent */
} sender;

typedef struct {
  fst_config *config;
  fst_framer *framer;
  fst_batch *batch;
  kept_log log;
  int count;
  sender hosts[MOST_HOSTS];
  fst_time now; /* since START */
  fst_time closed_at, longest_gap, farthest;
  fst_time last_start; /* of the last frame, since START */
  fst_time leaps;
  size_t frames;
  unsigned
      fresh[SECONDS]; /* the hosts with a true value of their own in a step */
} world;

static void start_framer(world *w) {
  w->framer =
      fst_framer_new(w->config->fleets, (fst_logger){keep_line, &w->log});
  require(w->framer);
  fst_framer_tick(w->framer, START + w->now, 2 * YEAR + w->now);
}

static world *world_new(int hosts, const char *settings) {
  world *w = calloc(1, sizeof *w);
  require(w);
  w->config = config_of(settings, FST_SECOND);
  w->batch = fst_batch_new();
  w->count = hosts;
  w->farthest = -YEAR;
  start_framer(w);
  return w;
}

static void world_free(world *w) {
  fst_framer_free(w->framer);
  fst_batch_free(w->batch);
  fst_config_free(w->config);
  free(w);
}

static void restart(world *w) {
  fst_codec saver = fst_codec_saver();
  fst_framer_codec(w->framer, &saver);
  fst_framer_free(w->framer);
  start_framer(w);
  fst_codec loader = fst_codec_loader(saver.output, saver.position);
  fst_framer_codec(w->framer, &loader);
  assert_int_equal(loader.status, 0);
  free(saver.output);
}

static fst_time phase(const world *w, int host) {
  return 50 + host * 700 / w->count;
}

/* The value is the true second. */
static void send(world *w, int host, int second) {
  const sender *from = &w->hosts[host];
  char name[16];
  snprintf(name, sizeof name, "h%x", host);
  for (int series = 1; series >= 0; series--) {
    fst_time time = START + second * FST_SECOND + phase(w, host) + from->error +
                    series * from->series_error;
    fst_sample sample = {
        time,
        {.gauge = second},
        fst_batch_host(w->batch, name),
        fst_batch_series(w->batch, series ? "b" : "a", &FST_PLAIN_GAUGE),
        FST_SECOND};
    assert_int_equal(fst_batch_add(w->batch, sample), 0);
  }
}

static void note(world *w, const fst_frame *frame) {
  w->last_start = frame->start - START;
  w->farthest = FST_MAX(w->farthest, w->last_start - w->now);
  if (w->frames++)
    w->longest_gap = FST_MAX(w->longest_gap, w->now - w->closed_at);
  w->closed_at = w->now;
  w->leaps += frame->leap;
  int64_t second = w->last_start / FST_SECOND;
  int metric = fst_frame_find_metric(frame, "a");
  for (size_t i = 0;
       metric >= 0 && second >= 0 && second < SECONDS && i < frame->host_count;
       i++) {
    const fst_cell *cell = fst_host_cell(&frame->hosts[i], metric);
    if (cell && cell->value == second && !fst_cell_is_held(frame, i, cell))
      w->fresh[second] |= 1U << strtol(frame->hosts[i].name + 1, NULL, 16);
  }
}

static void tick(world *w) {
  w->now += TICK;
  fst_framer_add(w->framer, w->batch);
  fst_batch_clear(w->batch);
  fst_framer_tick(w->framer, START + w->now, 2 * YEAR + w->now);
  for (const fst_frame *frame; fst_framer_next(w->framer, &frame) == 1;)
    note(w, frame);
}

static void run_until(world *w, int second) {
  while (w->now < second * FST_SECOND) {
    for (int i = 0; i < w->count; i++) {
      sender *host = &w->hosts[i];
      for (; !host->buffering &&
             host->next * FST_SECOND + phase(w, i) < w->now + TICK;
           host->next++)
        if (!host->down)
          send(w, i, host->next);
    }
    tick(w);
  }
}

static unsigned everyone(const world *w) { return (1U << w->count) - 1; }

static void set_down(world *w, unsigned hosts) {
  for (int i = 0; i < w->count; i++)
    w->hosts[i].down = hosts >> i & 1;
}

static void set_error(world *w, unsigned hosts, fst_time error) {
  for (int i = 0; i < w->count; i++)
    w->hosts[i].error = hosts >> i & 1 ? error : 0;
}

#define assert_counted(w, hosts, from, to)                                     \
  for (int second = (from); second < (to); second++)                           \
    if (((w)->fresh[second] & (hosts)) != (hosts))                             \
  fail_msg("of %d hosts, second %d has %x\n%s", (w)->count, second,            \
           (w)->fresh[second], (w)->log.text)

static const int sizes[] = {1, 2, 6};
static const fst_time leads[] = {30 * FST_SECOND, 2 * FST_HOUR, YEAR};

TEST(a_host_that_is_ahead_and_alone_moves_nothing) {
  for (size_t i = 0; i < FST_COUNT(sizes) * FST_COUNT(leads) * 2; i++) {
    world *w = world_new(sizes[i % 3], "");
    int outage = i < 9 ? 0 : 100;
    run_until(w, outage);
    set_down(w, ~1U);
    set_error(w, 1, leads[i / 3 % 3]);
    run_until(w, outage + 20);
    set_down(w, 0);
    set_error(w, w->count > 1, leads[i / 3 % 3]);
    run_until(w, 200);
    restart(w);
    run_until(w, 300);
    assert_true(w->farthest <= FST_SECOND);
    unsigned correct = w->count > 1 ? everyone(w) - 1 : 1;
    /* Within the tolerance, a host's early values share its later steps. */
    assert_counted(w, correct, outage + (w->count > 1 ? 22 : 52), 295);
    world_free(w);
  }
}

TEST(a_series_that_is_ahead_blinds_no_other) {
  for (size_t i = 0; i < FST_COUNT(sizes) * FST_COUNT(leads) * 3; i++) {
    world *w = world_new(sizes[i % 3], "");
    int from = i < 9 ? 0 : 50, to = i < 18 ? 200 : 51;
    run_until(w, from);
    w->hosts[0].series_error = leads[i / 3 % 3];
    run_until(w, to);
    w->hosts[0].series_error = 0;
    run_until(w, 300);
    assert_counted(w, everyone(w), 0, 295);
    assert_true(w->farthest <= 0);
    bool far = leads[i / 3 % 3] > FST_MINUTE;
    assert_int_equal(times_logged(&w->log, "h0 "), far);
    assert_int_equal(fst_framer_drops(w->framer)->count[FST_DROP_AHEAD],
                     far * (to - from));
    world_free(w);
  }
}

TEST(the_server_decides_between_hosts_that_disagree) {
  for (int i = 0; i < 8; i++) {
    world *w = world_new(i & 1 ? 2 : 6, "Forget 20");
    unsigned wrong = i & 1 ? 1 : 0xf;
    run_until(w, i & 2 ? 50 : 0);
    set_error(w, wrong, i & 4 ? FST_HOUR : -FST_HOUR);
    run_until(w, 300);
    /* An outage of the correct hosts must not hand the fleet to as many. */
    set_down(w, i & 1 ? ~wrong : 0);
    run_until(w, 400);
    assert_true(w->last_start > 290 * FST_SECOND && w->farthest <= 0);
    set_down(w, 0);
    set_error(w, 0, 0);
    run_until(w, 450);
    assert_counted(w, everyone(w) & ~wrong, 0, 300);
    assert_counted(w, everyone(w), 401, 445);
    assert_int_equal(times_logged(&w->log, "h0 "), 1);
    world_free(w);
  }
}

TEST(a_fleet_follows_its_hosts_when_all_go_wrong_and_back) {
  for (size_t i = 0; i < 2 * FST_COUNT(sizes); i++) {
    world *w = world_new(sizes[i % 3], "");
    fst_time error = i < 3 ? -FST_HOUR : FST_HOUR;
    run_until(w, 50);
    set_error(w, ~0U, error);
    run_until(w, i < 3 ? 64 : 120);
    assert_near(w->last_start - error, w->now, 4 * FST_SECOND);
    run_until(w, 200);
    restart(w);
    set_error(w, 0, 0);
    run_until(w, 300);
    assert_counted(w, everyone(w), 208, 295);
    assert_int_equal(times_logged(&w->log, "set back"), 1);
    assert_near(w->leaps, FST_HOUR, i < 3 ? 5 * FST_SECOND : 70 * FST_SECOND);
    world_free(w);
  }
}

TEST(an_outage_is_no_leap_but_a_start_in_the_past_is) {
  world *w = world_new(2, "");
  set_error(w, 1, -FST_DAY);
  set_down(w, 2);
  run_until(w, 20);
  set_down(w, 0);
  run_until(w, 50);
  assert_near(w->leaps, FST_DAY, 5 * FST_SECOND);
  w->leaps = 0;
  set_down(w, 3);
  run_until(w, 200);
  restart(w);
  run_until(w, 400);
  set_down(w, 0);
  run_until(w, 420);
  assert_counted(w, 2U, 400, 415);
  assert_int_equal(w->leaps, 0);
  world_free(w);
}

TEST(one_host_is_never_followed_a_year_ahead) {
  world *w = world_new(1, "");
  set_error(w, 1, YEAR);
  run_until(w, 900);
  assert_int_equal(w->frames, 0);
  assert_true(fst_framer_quiet_for(w->framer) >= 899 * FST_SECOND);
  assert_true(fst_framer_drops(w->framer)->count[FST_DROP_AHEAD] > 1700);
  assert_int_equal(w->log.lines, 1);
  world_free(w);
}

TEST(nor_are_many_hosts_that_once_agreed_with_the_server) {
  world *w = world_new(3, "");
  run_until(w, 20);
  set_error(w, 3, YEAR);
  set_down(w, 4);
  run_until(w, 400);
  assert_true(w->farthest <= 0);
  world_free(w);
}

TEST(a_host_whose_clock_was_never_right_is_lost_until_it_is) {
  for (fst_time error = -FST_HOUR; error <= FST_HOUR; error += 2 * FST_HOUR) {
    world *w = world_new(3, "Forget 20");
    const fst_absence *absences;
    set_error(w, 4, error);
    run_until(w, 100);
    assert_int_equal(fst_framer_absences(w->framer, &absences), 1);
    assert_true(absences->lost && absences->heard >= START);
    assert_near(absences->offset, error, 2 * FST_SECOND);
    set_error(w, 0, 0);
    run_until(w, 110);
    assert_int_equal(fst_framer_absences(w->framer, &absences), 0);
    world_free(w);
  }
}

TEST(a_backlog_behind_a_host_that_went_on_is_named) {
  world *w = world_new(2, "");
  run_until(w, 20);
  w->hosts[1].buffering = true;
  run_until(w, 60);
  w->hosts[1].buffering = false;
  run_until(w, 70);
  assert_mentions(w->log.text, "values for steps that had closed");
  assert_int_equal(w->log.lines, 1);
  world_free(w);
}

TEST(backlogs_that_come_in_turn_all_count) {
  for (int i = 0; i < 12; i++) {
    world *w = world_new(sizes[i % 3], "");
    int apart = (int[]){0, 1, 5, 20}[i / 3];
    run_until(w, 50);
    for (int host = 0; host < w->count; host++)
      w->hosts[host].buffering = true;
    run_until(w, 230);
    assert_in_range(fst_framer_quiet_for(w->framer), 179000, 181000);
    for (int host = 0; host < w->count; host++) {
      w->hosts[host].buffering = false;
      run_until(w, 230 + (host + 1) * apart);
    }
    run_until(w, 400);
    assert_counted(w, everyone(w), 0, 395);
    assert_int_equal(w->log.lines, 0);
    world_free(w);
  }
}

TEST(a_backlog_that_never_comes_is_given_up) {
  world *w = world_new(6, "");
  run_until(w, 50);
  set_down(w, 1);
  for (int host = 0; host < w->count; host++)
    w->hosts[host].buffering = true;
  run_until(w, 230);
  for (int host = 0; host < w->count; host++)
    w->hosts[host].buffering = false;
  run_until(w, 262);
  assert_counted(w, everyone(w) - 1, 0, 259);
  world_free(w);
}

TEST(hosts_that_stop_and_return_hold_up_no_step) {
  const unsigned stopping[][2] = {{2, 1}, {2, 2}, {5, 1}, {5, 16}, {5, 30}};
  for (size_t i = 0; i < FST_COUNT(stopping); i++) {
    world *w = world_new((int)stopping[i][0], "");
    run_until(w, 50);
    set_down(w, stopping[i][1]);
    run_until(w, 100);
    set_down(w, 0);
    run_until(w, 150);
    assert_in_range(w->longest_gap, FST_SECOND, 3 * FST_SECOND / 2);
    assert_counted(w, everyone(w) & ~stopping[i][1], 0, 145);
    assert_counted(w, everyone(w), 100, 145);
    world_free(w);
  }
}

TEST(a_host_that_is_often_slow_is_waited_for) {
  world *w = world_new(5, "");
  for (int second = 20; second < 300; second += 10) {
    run_until(w, second);
    w->hosts[0].buffering = true;
    run_until(w, second + 2);
    tick(w);
    tick(w);
    tick(w);
    w->hosts[0].buffering = false;
  }
  assert_counted(w, everyone(w), 25, 280);
  assert_in_range(fst_framer_drops(w->framer)->count[FST_DROP_LATE], 0, 2);
  world_free(w);
}

/* `speed` seconds of it in each tick. */
static void feed(world *w, int from, int to, int speed) {
  for (int second = from; second < to; second++) {
    for (int host = 0; host < w->count; host++)
      if (host != 1 || second < 300)
        send(w, host, second);
    if (second % speed == 0)
      tick(w);
  }
}

TEST(history_counts_whole_at_any_speed_and_only_once) {
  /* When the feed begins: long after it, in its middle, and before it. */
  const fst_time begins[] = {YEAR, 200 * FST_SECOND, -FST_HOUR, -YEAR};
  for (size_t i = 0; i < FST_COUNT(begins) * 9; i++) {
    world *w = world_new(sizes[i % 3], "");
    fst_framer_free(w->framer);
    w->now = begins[i / 9];
    w->closed_at = w->now;
    w->framer =
        fst_framer_new(w->config->fleets, (fst_logger){keep_line, &w->log});
    fst_framer_tick(w->framer, START + w->now, 2 * YEAR + w->now);
    int speed = (int[]){2, 37, 1000}[i / 3 % 3];
    for (int round = 0; round < 2; round++) {
      feed(w, 0, 600, speed);
      for (int rest = 0; rest < 40; rest++)
        tick(w);
      assert_int_equal(w->frames, 600);
    }
    assert_counted(w, everyone(w), 0, 300);
    assert_counted(w, everyone(w) & ~2U, 300, 600);
    world_free(w);
  }
}

/* Host 0 has the right time. Whatever the others do, it counts while it is up.
 */
static void try_random_faults(uint64_t seed) {
  const fst_time errors[] = {0,
                             0,
                             0,
                             FST_HOUR,
                             -FST_HOUR,
                             YEAR,
                             -YEAR,
                             3 * FST_MINUTE,
                             -3 * FST_MINUTE};
  fst_random random = {seed};
  world *w = world_new(
      sizes[seed % 3] + (int)(seed / 3 % 2) * (seed % 3 == 2) * 5, "");
  bool excused[SECONDS] = {0};
  run_until(w, 5);
  for (int second = 5; second < 500;) {
    int host = (int)fst_random_below(&random, w->count);
    fst_time error = errors[fst_random_below(&random, FST_COUNT(errors))];
    int length = 1 + (int)fst_random_below(&random, 25);
    size_t fault = fst_random_below(&random, 6);
    if (fault <= 1 && host)
      w->hosts[host].error = error;
    else if (fault == 2)
      w->hosts[host].series_error = error;
    else if (fault == 3)
      set_down(w, fst_random_next(&random) & ~1U);
    else if (fault == 4)
      restart(w);
    w->hosts[0].down = fault == 5;
    for (int i = 0; fault == 5 && i <= length; i++)
      excused[second + i] = true;
    run_until(w, second += length);
  }
  set_down(w, 0);
  set_error(w, 0, 0);
  run_until(w, 540);
  for (int second = 0; second < 535; second++)
    if (!(w->fresh[second] & 1) && !excused[second])
      fail_msg("seed %d: second %d lacks the correct host\n%s", (int)seed,
               second, w->log.text);
  if (w->farthest > FST_SECOND || w->fresh[530] != everyone(w))
    fail_msg("seed %d: went ahead, or did not recover\n%s", (int)seed,
             w->log.text);
  world_free(w);
}

TEST(a_correct_host_counts_through_random_faults) {
  const char *more = getenv("SEEDS");
  for (long seed = 0; seed < (more ? strtol(more, NULL, 10) : 60); seed++)
    try_random_faults(seed);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_host_that_is_ahead_and_alone_moves_nothing),
      cmocka_unit_test(a_series_that_is_ahead_blinds_no_other),
      cmocka_unit_test(the_server_decides_between_hosts_that_disagree),
      cmocka_unit_test(a_fleet_follows_its_hosts_when_all_go_wrong_and_back),
      cmocka_unit_test(an_outage_is_no_leap_but_a_start_in_the_past_is),
      cmocka_unit_test(one_host_is_never_followed_a_year_ahead),
      cmocka_unit_test(nor_are_many_hosts_that_once_agreed_with_the_server),
      cmocka_unit_test(a_host_whose_clock_was_never_right_is_lost_until_it_is),
      cmocka_unit_test(a_backlog_behind_a_host_that_went_on_is_named),
      cmocka_unit_test(backlogs_that_come_in_turn_all_count),
      cmocka_unit_test(a_backlog_that_never_comes_is_given_up),
      cmocka_unit_test(hosts_that_stop_and_return_hold_up_no_step),
      cmocka_unit_test(a_host_that_is_often_slow_is_waited_for),
      cmocka_unit_test(history_counts_whole_at_any_speed_and_only_once),
      cmocka_unit_test(a_correct_host_counts_through_random_faults)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

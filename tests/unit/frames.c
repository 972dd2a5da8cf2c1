/* What a frame says of each host, and that every way in gives the same one. */
#include "tests/unit/rig.h"

#include "core/base/random.h"
#include "core/frame/framer.h"
#include "core/frame/host_table.h"

#include <stdio.h>

#define STEP (10 * FST_SECOND)
#define START (20000 * FST_DAY)
#define GAUGE ((fst_series_type){FST_GAUGE, NAN, NAN, true})
#define DERIVE ((fst_series_type){FST_DERIVE, 0, NAN, true})

typedef struct {
  fst_config *config;
  fst_framer *framer;
  fst_batch *batch;
  fst_time time;
} rig;

static rig rig_new(const char *settings) {
  rig made = {config_of(settings, STEP), NULL, fst_batch_new(), START};
  made.framer = fst_framer_new(made.config->fleets, (fst_logger){0});
  require(made.framer && made.batch);
  return made;
}

static void rig_free(rig *fleet) {
  fst_framer_free(fleet->framer);
  fst_batch_free(fleet->batch);
  fst_config_free(fleet->config);
}

static void put(rig *fleet, const char *host, const char *series,
                fst_series_type type, double value) {
  fst_sample sample = {fleet->time,
                       {.gauge = value},
                       fst_batch_host(fleet->batch, host),
                       fst_batch_series(fleet->batch, series, &type),
                       STEP};
  if (type.kind == FST_DERIVE)
    sample.value.derive = (int64_t)value;
  assert_int_equal(fst_batch_add(fleet->batch, sample), 0);
}

static const fst_frame *close_step(rig *fleet) {
  fleet->time += STEP;
  fleet->batch->complete_until = fleet->time;
  fst_framer_add(fleet->framer, fleet->batch);
  fst_batch_clear(fleet->batch);
  const fst_frame *frame = NULL;
  require(fst_framer_next(fleet->framer, &frame) == 1);
  return frame;
}

static const fst_metric *metric_of(const fst_frame *frame, const char *name) {
  int metric = fst_frame_find_metric(frame, name);
  require(metric >= 0);
  return &frame->metrics[metric];
}

TEST(a_frame_has_each_file_system_and_says_what_is_held) {
  rig fleet = rig_new("");
  for (int step = 0; step < 3; step++) {
    put(&fleet, "a", "cpu-0/percent-user", GAUGE, 1);
    put(&fleet, "a", "df-root/percent_bytes-used", GAUGE, 10 + step);
    put(&fleet, "a", "df-data/percent_bytes-used", GAUGE, 90);
    put(&fleet, "a", "p99{path=/a}", GAUGE, 2);
    put(&fleet, "a", "p99{path=/b}", GAUGE, 4);
    if (step != 1)
      put(&fleet, "a", "load/gauge", GAUGE, 1);
    const fst_frame *frame = close_step(&fleet);
    const fst_host_detail *detail = fst_frame_detail(frame, 0);
    assert_int_equal(detail->instance_count, 2);
    assert_string_equal(fst_frame_instance(frame, &detail->instances[1]),
                        "root");
    assert_near(detail->instances[1].value, 10 + step, 0);
    assert_near(metric_of(frame, "p99")->mean, 3, 0);
    for (size_t i = 0; i < 4; i++)
      assert_int_equal(fst_cell_is_held(frame, 0, &frame->hosts->cells[i]),
                       i == 2 && step == 1);
  }
  rig_free(&fleet);
}

TEST(a_template_gets_each_instance_and_none_twice) {
  rig fleet = rig_new("<SLO \"$1\">\nBad \"/^interface-(.*)/errors$/\"\nTotal "
                      "\"interface-$1/packets\"\nMax 0.1\n</SLO>\n"
                      "<SLO \"all\">\nMetric \"/octets/\"\nMax 1\n</SLO>");
  put(&fleet, "a", "interface-eth0/packets", GAUGE, 5);
  put(&fleet, "a", "interface-eth1/packets", GAUGE, 6);
  put(&fleet, "a", "interface-eth0/octets", GAUGE, 7);
  const fst_frame *frame = close_step(&fleet);
  assert_near(metric_of(frame, "interface-eth1/packets")->mean, 6, 0);
  assert_near(metric_of(frame, "interface/packets")->mean, 11, 0);
  assert_int_equal(frame->metric_count, 4);
  rig_free(&fleet);
}

TEST(one_source_may_send_as_a_rate_what_another_counts) {
  rig fleet = rig_new("");
  for (int step = 0; step < 4; step++) {
    put(&fleet, "polled", "interface-eth0/octets", GAUGE, 30);
    fst_framer_add(fleet.framer, fleet.batch);
    fst_batch_clear(fleet.batch);
    put(&fleet, "pushed", "interface-eth0/octets", DERIVE, 100 * step);
    assert_near(metric_of(close_step(&fleet), "interface/octets")->mean,
                step ? 20 : 30, 0);
  }
  rig_free(&fleet);
}

#define RATIO                                                                  \
  "<SLO \"a\">\nBad \"web/bad\"\nTotal \"web/all\"\nTarget 99\n</SLO>\n"

static void put_published(rig *centre, const fst_frame *frame,
                          const char *name) {
  const fst_metric *metric = metric_of(frame, name);
  const char *const sources[] = {"hosts", "mean", "deviation"};
  const double values[] = {metric->hosts, metric->mean, metric->deviation};
  for (size_t i = 0; i < 3; i++) {
    char series[100];
    snprintf(series, sizeof series, "fleetstate/fleet_metric-web.%s:%s",
             name + 4, sources[i]);
    put(centre, "fleet-east", series, GAUGE, values[i]);
  }
}

/* Host b's total is reset in step 3, while its errors go on. */
TEST(a_reset_leaves_a_host_out_of_a_ratio_at_its_centre_too) {
  for (int knows = 0; knows < 2; knows++) {
    rig site = rig_new(knows ? RATIO : ""),
        centre = rig_new("Merge \"fleet-east\"\n" RATIO);
    for (int step = 0; step < 6; step++) {
      put(&site, "a", "web/bad", DERIVE, 10 * step);
      put(&site, "a", "web/all", DERIVE, 1000 * step);
      put(&site, "b", "web/bad", DERIVE, 500 * step);
      put(&site, "b", "web/all", DERIVE, 90000 * (step % 3));
      const fst_frame *frame = close_step(&site);
      assert_int_equal(fst_frame_detail(frame, 1)->reset_count,
                       step == 3 ? 1 + knows : 0);
      centre.time = site.time;
      put_published(&centre, frame, "web/bad");
      put_published(&centre, frame, "web/all");
      frame = close_step(&centre);
      const fst_host_detail *east = fst_frame_detail(frame, 0);
      assert_int_equal(east->reset_count, step == 3 && !knows ? 2 : 0);
      if (!step || east->reset_count)
        continue;
      const fst_cell *cells = frame->hosts->cells;
      assert_near(cells[1].value * east->cell_hosts[1] /
                      (cells[0].value * east->cell_hosts[0]),
                  step == 3 ? 0.01 : 510 / 91000.0, 1e-15);
    }
    rig_free(&site);
    rig_free(&centre);
  }
}

static void mix(uint64_t *digest, double value) {
  *digest = *digest * 1000003 + fst_hash((const char *)&value, sizeof value);
}

static void digest_frames(rig *fleet, uint64_t *digest) {
  for (const fst_frame *frame; fst_framer_next(fleet->framer, &frame) == 1;) {
    mix(digest, (double)frame->start + (double)frame->lost / 64);
    for (size_t i = 0; i < frame->host_count; i++)
      for (size_t j = 0; j < frame->hosts[i].cell_count; j++) {
        const fst_cell *cell = &frame->hosts[i].cells[j];
        mix(digest,
            cell->value + cell->metric + fst_cell_is_held(frame, i, cell));
      }
  }
}

typedef enum { ADDED, LENT, RESTARTED } way;

#define ODD_SETTINGS "Forget 60\nHost \"/[0-8]$/\"\nExclude \"m1\"\n" RATIO

/* Hosts and series that come and go, with gaps, copies and resets. */
static uint64_t digest_recording(uint64_t seed, way how) {
  rig fleet = rig_new(ODD_SETTINGS);
  fst_random random = {seed}, cuts = {seed + how};
  uint64_t digest = 0;
  for (int row = 0; row < 1500; row++) {
    fleet.time +=
        (fst_time)fst_random_below(&random, row % 200 ? 3 : 200) * FST_SECOND;
    char host[16], series[16];
    snprintf(host, sizeof host, "h%d",
             row / 100 + (int)fst_random_below(&random, 5));
    snprintf(series, sizeof series, "m%d",
             row / 40 + (int)fst_random_below(&random, 3));
    put(&fleet, host, "web/all", DERIVE, row % 77);
    put(&fleet, host, "web/bad", GAUGE, (double)fst_random_below(&random, 2));
    put(&fleet, host, series, GAUGE, row);
    if (fst_random_below(&cuts, 40) && row < 1499)
      continue;
    fleet.batch->complete_until =
        fleet.time - (fst_time)fst_random_below(&cuts, 2 * STEP);
    (how == LENT ? fst_framer_lend : fst_framer_add)(fleet.framer, fleet.batch);
    digest_frames(&fleet, &digest);
    fleet.batch->count = 0;
    if (!fst_random_below(&cuts, 5))
      fst_batch_clear(fleet.batch);
    if (how != RESTARTED)
      continue;
    fst_codec saver = fst_codec_saver();
    fst_framer_codec(fleet.framer, &saver);
    fst_framer_free(fleet.framer);
    fleet.framer = fst_framer_new(fleet.config->fleets, (fst_logger){0});
    fst_codec loader = fst_codec_loader(saver.output, saver.position);
    fst_framer_codec(fleet.framer, &loader);
    assert_int_equal(loader.status, 0);
    free(saver.output);
  }
  fst_framer_flush(fleet.framer);
  digest_frames(&fleet, &digest);
  rig_free(&fleet);
  return digest;
}

TEST(lending_and_restarts_change_no_frame) {
  for (uint64_t seed = 0; seed < 20; seed++)
    for (way how = LENT; how <= RESTARTED; how++)
      if (digest_recording(seed, how) != digest_recording(seed, ADDED))
        fail_msg("seed %d, way %d", (int)seed, how);
}

static void code_count(void *item, fst_codec *codec,
                       void *unused __attribute__((unused))) {
  fst_codec_size(codec, item, 100);
}

TEST(a_host_table_follows_the_frames_across_a_restart) {
  fst_host_table table = {.size = sizeof(size_t)};
  const fst_host hosts[] = {
      {.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};
  for (size_t first = 0; first < 3; first++) {
    fst_frame frame = {
        .hosts = hosts + first, .host_count = 2, .layout = first + 1};
    assert_int_equal(fst_host_table_follow(&table, &frame), 0);
    assert_int_equal(++*(size_t *)fst_host_table_at(&table, 0), first ? 2 : 1);
    assert_int_equal(++*(size_t *)fst_host_table_at(&table, 1), 1);
    fst_codec saver = fst_codec_saver();
    fst_host_table_codec(&table, &saver, code_count);
    fst_host_table_release(&table);
    fst_codec loader = fst_codec_loader(saver.output, saver.position);
    fst_host_table_codec(&table, &loader, code_count);
    free(saver.output);
  }
  assert_null(fst_host_table_find(&table, "b"));
  fst_host_table_release(&table);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_frame_has_each_file_system_and_says_what_is_held),
      cmocka_unit_test(a_template_gets_each_instance_and_none_twice),
      cmocka_unit_test(a_reset_leaves_a_host_out_of_a_ratio_at_its_centre_too),
      cmocka_unit_test(one_source_may_send_as_a_rate_what_another_counts),
      cmocka_unit_test(lending_and_restarts_change_no_frame),
      cmocka_unit_test(a_host_table_follows_the_frames_across_a_restart)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

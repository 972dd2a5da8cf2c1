/* Ranks the causes of recorded incidents twice: as `explain` does, and as a
 * daemon does that has seen the whole trace and is told of each incident late.
 * bench/causes.py runs it and judges the answers.
 *
 * Usage: causes TRACE STEP < CASES, with a line "REFERENCE_FROM REFERENCE_TO
 * FROM TOLD ASKED TO" for each case. The SLO is missed from TOLD to TO, and
 * both are asked at ASKED. Prints "CASE WAY LIST HOST METRIC", parted by tabs.
 */
#include "bench/driver.h"
#include "core/base/array.h"
#include "core/causes/contrast.h"
#include "core/frame/framer.h"
#include "sources/source.h"

enum { REFERENCE_FROM, REFERENCE_TO, FROM, TOLD, ASKED, TO, TIMES };
/* NAMED is `explain` with only what an alert would name, and UNCUT the live
 * ranking with all that `explain` would list. */
enum { EXPLAIN, NAMED, LIVE, UNCUT, WAYS };
enum { MOST_CASES = 1000, TOP = 5 };

typedef struct {
  fst_time times[TIMES];
  fst_contrast *contrast;
} incident;

typedef struct {
  incident cases[MOST_CASES];
  size_t count;
  fst_baseline *baseline;
  fst_roles *roles;
} trial;

static void read_cases(trial *t, const fst_fleet_config *fleet) {
  for (char line[200];
       t->count < MOST_CASES && fgets(line, sizeof line, stdin);) {
    incident *own = &t->cases[t->count++];
    char *next = line;
    for (size_t i = 0; i < TIMES; i++)
      own->times[i] =
          fst_time_floor(strtoll(next, &next, 10) * FST_SECOND, fleet->step);
    bench_require((own->contrast = fst_contrast_new(fleet, NULL)),
                  "out of memory");
  }
}

static void answer(const trial *t, size_t index, const fst_frame *frame,
                   size_t way) {
  static const char *const ways[] = {"explain", "named", "live", "uncut"};
  bool live = way == LIVE || way == UNCUT;
  fst_ranked lists[2][TOP];
  fst_ranking ranking = {.capacity = TOP,
                         .brief = way == NAMED || way == LIVE,
                         .causes = lists[0],
                         .hosts = lists[1]};
  fst_causes causes = {.baseline = t->baseline, .roles = t->roles};
  bench_require(!(live ? fst_rank(&causes, frame, -1, &ranking)
                       : fst_contrast_rank(t->cases[index].contrast,
                                           FST_METHOD_AUTO, &ranking)),
                "out of memory");
  for (size_t list = 0; list < 2; list++)
    for (size_t i = 0; i < (list ? ranking.host_count : ranking.cause_count);
         i++)
      printf("%zu\t%s\t%s\t%s\t%s\n", index, ways[way],
             list ? "hosts" : "causes", frame->hosts[lists[list][i].host].name,
             frame->metrics[lists[list][i].metric].name);
}

static void take(trial *t, const fst_frame *frame) {
  fst_time now = frame->start;
  int status = fst_roles_step(t->roles, frame);
  for (incident *own = t->cases; own < t->cases + t->count; own++) {
    const fst_time *times = own->times;
    if (now < times[REFERENCE_FROM] || now > times[TO])
      continue;
    if (now >= times[FROM])
      status |= fst_contrast_add(own->contrast, frame, FST_INCIDENT);
    else if (now <= times[REFERENCE_TO])
      status |= fst_contrast_add(own->contrast, frame, FST_REFERENCE);
    else if (now >= times[FROM] - FST_LEAD_IN_STEPS * frame->step)
      status |= fst_contrast_add(own->contrast, frame, FST_LEAD_IN);
    if (now >= times[TOLD])
      status |= fst_baseline_mark_trouble(t->baseline, frame, NULL);
  }
  bench_require(!status && !fst_baseline_step(t->baseline, frame),
                "out of memory");
  for (size_t i = 0; i < t->count; i++)
    for (size_t way = 0; way < WAYS && now == t->cases[i].times[ASKED]; way++)
      answer(t, i, frame, way);
}

int main(int argc, char **argv) {
  static trial t;
  bench_require(argc == 3, "usage: causes TRACE STEP < CASES");
  char settings[100];
  snprintf(settings, sizeof settings, "Step %s", argv[2]);
  fst_config *config = bench_config(settings);
  const fst_fleet_config *fleet = config->fleets;
  fst_framer *framer = fst_framer_new(fleet, (fst_logger){0});
  t.baseline = fst_baseline_new(fleet);
  t.roles = fst_roles_new(fleet);
  bench_require(framer && t.baseline && t.roles, "out of memory");
  read_cases(&t, fleet);

  fst_error error;
  fst_source *source;
  bench_require(!fst_source_open(argv[1], &(fst_source_options){.fleet = fleet},
                                 &source, &error),
                error.message);
  for (int more = 1; more;) {
    const fst_batch *batch;
    bench_require((more = fst_source_read(source, &batch, &error)) >= 0,
                  error.message);
    if (more)
      fst_framer_add(framer, batch);
    else
      fst_framer_flush(framer);
    for (const fst_frame *frame; fst_framer_next(framer, &frame) == 1;)
      take(&t, frame);
  }
  for (size_t i = 0; i < t.count; i++)
    fst_contrast_free(t.cases[i].contrast);
  fst_source_free(source);
  fst_roles_free(t.roles);
  fst_baseline_free(t.baseline);
  fst_framer_free(framer);
  fst_config_free(config);
  return 0;
}

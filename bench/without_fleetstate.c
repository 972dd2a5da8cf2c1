/* A collectd write plugin that does nothing: the least that any can cost.
 *
 * It also times fleetstate's writer from inside the daemon, where the machine's
 * noise cannot hide it. Loaded first, it puts these writers in a row:
 *
 *     mark, nothing, mark, nothing, mark, write_fleetstate, mark
 *
 * On one value in many, the marks read the thread's CPU clock. FLUSH logs the
 * count and the sums of the last two spans; the first only warms the caches.
 * Without fleetstate its place does nothing too, which shows the error. */
#include "plugins/collectd/daemon.h"

#include "core/base/random.h"

#include <stdatomic.h>

enum { ONE_TIMED_IN = 16, MARKS = 4 };

static _Atomic uint64_t timed, spans[MARKS - 1];
static _Thread_local uint64_t marks[MARKS];
static _Thread_local bool timing;
static _Thread_local fst_random choice;

static int write_nothing(const data_set_t *set __attribute__((unused)),
                         const value_list_t *list __attribute__((unused)),
                         user_data_t *data __attribute__((unused))) {
  return 0;
}

static int mark(const data_set_t *set __attribute__((unused)),
                const value_list_t *list __attribute__((unused)),
                user_data_t *data) {
  size_t number = *(const size_t *)data->data;
  if (number == 0)
    timing = fst_random_next(&choice) % ONE_TIMED_IN == 0;
  if (!timing)
    return 0;
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  marks[number] = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
  if (number < MARKS - 1)
    return 0;
  for (size_t i = 0; i < MARKS - 1; i++)
    spans[i] += marks[i + 1] - marks[i];
  timed++;
  return 0;
}

static void register_mark(const char *name, size_t number) {
  static size_t numbers[MARKS] = {0, 1, 2, 3};
  plugin_register_write(name, mark, &(user_data_t){.data = &numbers[number]});
}

static int report(cdtime_t timeout __attribute__((unused)),
                  const char *identifier __attribute__((unused)),
                  user_data_t *data __attribute__((unused))) {
  INFO("without_fleetstate: timed %" PRIu64 " %" PRIu64 " %" PRIu64, timed,
       spans[1], spans[2]);
  return 0;
}

/* Every plugin has registered its writer by now. */
static int finish_row(void) {
  if (!plugin_is_loaded("fleetstate"))
    plugin_register_write("nothing_again", write_nothing, NULL);
  register_mark("mark_3", 3);
  return 0;
}

void module_register(void) {
  register_mark("mark_0", 0);
  plugin_register_write("without_fleetstate", write_nothing, NULL);
  register_mark("mark_1", 1);
  plugin_register_write("nothing", write_nothing, NULL);
  register_mark("mark_2", 2);
  plugin_register_init("without_fleetstate", finish_row);
  plugin_register_flush("without_fleetstate", report, NULL);
}

/* The write plugin: hands each value to the engine. */
#include "plugins/collectd/daemon.h"

#include "plugins/collectd/shared_intake.h"

_Static_assert(5 * DATA_MAX_NAME_LEN <= FST_NAME_SIZE, "a series' name fits");
_Static_assert(DATA_MAX_NAME_LEN % 8 == 0 &&
                   DATA_MAX_NAME_LEN / 8 >= FST_LANE_HOST_WORDS &&
                   4 * DATA_MAX_NAME_LEN / 8 < FST_KEY_WORDS,
               "its parts are whole words, and fit a key");

/* Our answers come back, also from other daemons. Only the aggregates may be
 * input, to a fleet that merges them. */
static bool is_answer(const value_list_t *list) {
  return strcmp(list->plugin, PLUGIN_NAME) == 0 &&
         strncmp(list->type, "fleet_", 6) != 0;
}

static char *append(char *end, char separator, const char *part) {
  if (!*part)
    return end;
  *end++ = separator;
  return stpcpy(end, part);
}

static fst_series_type type_of(const data_source_t *source) {
  fst_kind kind = source->type == DS_TYPE_COUNTER    ? FST_COUNTER
                  : source->type == DS_TYPE_DERIVE   ? FST_DERIVE
                  : source->type == DS_TYPE_ABSOLUTE ? FST_ABSOLUTE
                                                     : FST_GAUGE;
  return (fst_series_type){kind, source->min, source->max, true};
}

/* In both unions, every member takes the whole. */
static fst_value value_of(const value_list_t *list, size_t source) {
  return (fst_value){.derive = list->values[source].derive};
}

/* Apart, so that the usual way needs no room for the name. */
__attribute__((noinline)) static void
add_by_name(fst_intake *intake, const data_set_t *set, const value_list_t *list,
            size_t source, const fst_key *key) {
  char series[FST_NAME_SIZE];
  char *end = stpcpy(series, list->plugin);
  end = append(end, '-', list->plugin_instance);
  end = append(end, '/', list->type);
  end = append(end, '-', list->type_instance);
  if (set->ds_num > 1)
    append(end, ':', set->ds[source].name);
  fst_intake_add(intake,
                 &(fst_arrival){.host = list->host,
                                .series = series,
                                .type = type_of(&set->ds[source]),
                                .time = CDTIME_T_TO_MS(list->time),
                                .interval = CDTIME_T_TO_MS(list->interval),
                                .value = value_of(list, source),
                                .keys = key});
}

static int take_values(const data_set_t *set, const value_list_t *list,
                       user_data_t *unused __attribute__((unused))) {
  fst_intake *intake = fst_collectd_intake;
  if (!intake)
    return 0;
  fst_lane *lane = fst_intake_lane(intake);
  fst_time time = CDTIME_T_TO_MS(list->time);
  uint32_t interval =
      fst_intake_interval((fst_time)CDTIME_T_TO_MS(list->interval));
  const char *fields[] = {list->plugin, list->plugin_instance, list->type,
                          list->type_instance};
  fst_key key;
  fst_key_of_fields(&key, fields, FST_COUNT(fields));
  for (size_t i = 0; i < set->ds_num && i < list->values_len; i++) {
    if (i)
      fst_key_next_source(&key, i);
    if (!(lane && fst_lane_add(lane, list->host, &key, time, interval,
                               value_of(list, i))) &&
        !is_answer(list))
      add_by_name(intake, set, list, i, &key);
  }
  return 0;
}

static int check_company(void) {
  if (!plugin_is_loaded(PLUGIN_NAME))
    WARNING("write_fleetstate: it does nothing alone; write \"LoadPlugin "
            "fleetstate\", which loads both");
  return 0;
}

void module_register(void) {
  plugin_register_init("write_fleetstate", check_company);
  plugin_register_write("write_fleetstate", take_values, NULL);
}

/* The write plugin: hands each value to the engine. */
#include "plugins/collectd/daemon.h"

#include "plugins/collectd/shared_intake.h"

_Static_assert(5 * DATA_MAX_NAME_LEN <= FST_NAME_SIZE, "a series' name fits");
_Static_assert(DATA_MAX_NAME_LEN % 8 == 0 &&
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

static void add_by_name(fst_intake *intake, const data_set_t *set,
                        const value_list_t *list, size_t source,
                        const fst_keys *keys) {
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
                                .keys = keys});
}

static int take_values(const data_set_t *set, const value_list_t *list,
                       user_data_t *unused __attribute__((unused))) {
  fst_intake *intake = fst_collectd_intake;
  if (!intake)
    return 0;
  fst_keys keys;
  fst_key_begin(&keys.host);
  fst_key_add_field(&keys.host, list->host);
  fst_key_begin(&keys.series);
  fst_key_add_field(&keys.series, list->plugin);
  fst_key_add_field(&keys.series, list->plugin_instance);
  fst_key_add_field(&keys.series, list->type);
  fst_key_add_field(&keys.series, list->type_instance);
  size_t count = keys.series.count;
  uint64_t hash = keys.series.hash;
  for (size_t i = 0; i < set->ds_num && i < list->values_len; i++) {
    if (i) {
      keys.series.count = count;
      keys.series.hash = hash;
      fst_key_add_word(&keys.series, i);
    }
    if (!fst_intake_add_known(intake, &keys, CDTIME_T_TO_MS(list->time),
                              CDTIME_T_TO_MS(list->interval),
                              value_of(list, i)) &&
        !is_answer(list))
      add_by_name(intake, set, list, i, &keys);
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

/* The write plugin: hands each value to the engine. */
#include "plugins/collectd/daemon.h"

#include "plugins/collectd/joint.h"

_Static_assert(5 * DATA_MAX_NAME_LEN <= FST_NAME_SIZE, "a series' name fits");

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

static void set_value(fst_arrival *arrival, const data_source_t *source,
                      value_t value) {
  arrival->type = (fst_series_type){FST_GAUGE, source->min, source->max, true};
  switch (source->type) {
  case DS_TYPE_COUNTER:
    arrival->type.kind = FST_COUNTER;
    arrival->value.counter = value.counter;
    break;
  case DS_TYPE_DERIVE:
    arrival->type.kind = FST_DERIVE;
    arrival->value.derive = value.derive;
    break;
  case DS_TYPE_ABSOLUTE:
    arrival->type.kind = FST_ABSOLUTE;
    arrival->value.counter = value.absolute;
    break;
  default:
    arrival->value.gauge = value.gauge;
  }
}

static int take_values(const data_set_t *set, const value_list_t *list,
                       user_data_t *unused __attribute__((unused))) {
  fst_intake *intake = fst_collectd_intake;
  if (!intake || is_answer(list))
    return 0;
  char series[FST_NAME_SIZE];
  char *end = stpcpy(series, list->plugin);
  end = append(end, '-', list->plugin_instance);
  end = append(end, '/', list->type);
  end = append(end, '-', list->type_instance);
  fst_arrival arrival = {.host = list->host,
                         .series = series,
                         .time = CDTIME_T_TO_MS(list->time),
                         .interval = CDTIME_T_TO_MS(list->interval)};
  for (size_t i = 0; i < set->ds_num && i < list->values_len; i++) {
    if (set->ds_num > 1)
      append(end, ':', set->ds[i].name);
    set_value(&arrival, &set->ds[i], list->values[i]);
    fst_intake_add(intake, &arrival);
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

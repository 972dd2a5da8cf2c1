/* A collectd write plugin that does nothing: the least that any can cost. */
#include "plugins/collectd/daemon.h"

static int write_nothing(const data_set_t *set __attribute__((unused)),
                         const value_list_t *list __attribute__((unused)),
                         user_data_t *data __attribute__((unused))) {
  return 0;
}

void module_register(void) {
  plugin_register_write("without_fleetstate", write_nothing, NULL);
}

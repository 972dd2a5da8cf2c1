#include "plugins/collectd/daemon.h"

#include "plugins/collectd/dispatch.h"

#include "core/base/array.h"

#define COPY(field, text) snprintf(field, sizeof(field), "%s", text)

static void register_type(const char *name, data_source_t *sources,
                          size_t count) {
  data_set_t set = {.ds_num = count, .ds = sources};
  COPY(set.type, name);
  if (!plugin_get_ds(name))
    plugin_register_data_set(&set);
}

void register_types(void) {
  data_source_t hosts[] = {{"reporting", DS_TYPE_GAUGE, 0, NAN},
                           {"silent", DS_TYPE_GAUGE, 0, NAN}};
  data_source_t metric[] = {{"hosts", DS_TYPE_GAUGE, 0, NAN},
                            {"mean", DS_TYPE_GAUGE, NAN, NAN},
                            {"deviation", DS_TYPE_GAUGE, 0, NAN}};
  register_type("fleet_hosts", hosts, FST_COUNT(hosts));
  register_type("fleet_metric", metric, FST_COUNT(metric));
}

static void dispatch_value(void *unused __attribute__((unused)),
                           const fst_output *output) {
  value_t values[FST_COUNT(output->values)];
  for (size_t i = 0; i < output->count; i++)
    values[i].gauge = output->values[i];
  if (strcmp(output->type, "derive") == 0)
    values[0].derive = (derive_t)output->values[0];
  value_list_t list = {.values = values,
                       .values_len = output->count,
                       .time = MS_TO_CDTIME_T(output->time),
                       .interval = MS_TO_CDTIME_T(output->interval),
                       .plugin = PLUGIN_NAME};
  COPY(list.host, output->host);
  COPY(list.plugin_instance, output->instance);
  COPY(list.type, output->type);
  COPY(list.type_instance, output->type_instance);
  plugin_dispatch_values(&list);
}

static void add_detail(void *notification, const fst_detail *detail) {
  if (detail->text)
    plugin_notification_meta_add_string(notification, detail->name,
                                        detail->text);
  else
    plugin_notification_meta_add_double(notification, detail->name,
                                        detail->number);
}

static void dispatch_notice(void *config, const fst_notice *notice) {
  static const int severities[] = {[FST_OKAY] = NOTIF_OKAY,
                                   [FST_WARNING] = NOTIF_WARNING,
                                   [FST_FAILURE] = NOTIF_FAILURE};
  fst_origin origin = fst_origin_of(config, notice);
  notification_t notification = {.severity = severities[notice->condition],
                                 .time = MS_TO_CDTIME_T(notice->time),
                                 .plugin = PLUGIN_NAME};
  COPY(notification.message, notice->message);
  COPY(notification.host, origin.host);
  COPY(notification.plugin_instance, origin.instance);
  COPY(notification.type, origin.type);
  COPY(notification.type_instance, origin.type_instance);
  fst_notice_details(notice, add_detail, &notification);
  char link[FST_LINK_SIZE];
  if (fst_notice_link(config, notice, link))
    add_detail(&notification, &(fst_detail){"link", link, NAN});
  plugin_dispatch_notification(&notification);
  if (notification.meta)
    plugin_notification_meta_free(notification.meta);
}

void dispatch_all(fst_outbox *outbox, const fst_config *config) {
  fst_outbox_drain(
      outbox, &(fst_receiver){dispatch_value, dispatch_notice, (void *)config});
}

#include "plugins/gmond/settings.h"

#include "core/base/file.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

static int poll_this_gmond(fst_fleet_config *fleet, cfg_t *gmond,
                           fst_error *error) {
  if (cfg_getbool(cfg_getsec(gmond, "globals"), "deaf") ||
      !cfg_size(gmond, "tcp_accept_channel"))
    return fst_fail(error, -EINVAL,
                    "fleet %s needs a Ganglia line, as this gmond is deaf or "
                    "has no tcp_accept_channel",
                    fleet->name);
  cfg_t *channel = cfg_getnsec(gmond, "tcp_accept_channel", 0);
  const char *host = cfg_getstr(channel, "bind");
  const char *family = cfg_getstr(channel, "family");
  if (!host || strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0)
    host = family && strcasecmp(family, "inet6") == 0 ? "::1" : "127.0.0.1";
  char address[sizeof(fst_address){0}.text];
  snprintf(address, sizeof address, strchr(host, ':') ? "[%s]:%ld" : "%s:%ld",
           host, cfg_getint(channel, "port"));
  return fst_config_set(FST_BLOCK_FLEET, fleet, "Ganglia", address, error);
}

static bool is_collected(cfg_t *gmond, const char *wanted) {
  for (unsigned i = 0; i < cfg_size(gmond, "collection_group"); i++) {
    cfg_t *group = cfg_getnsec(gmond, "collection_group", i);
    for (unsigned j = 0; j < cfg_size(group, "metric"); j++) {
      cfg_t *metric = cfg_getnsec(group, "metric", j);
      const char *name = cfg_getstr(metric, "name");
      if (!name || strcmp(name, wanted) == 0) /* or a name_match may fit */
        return true;
    }
  }
  return false;
}

/* Otherwise gmond would never call the module, and nobody would know why. */
static int check_gmond(const mmodule *module, fst_error *error) {
  cfg_t *gmond = module->config_file;
  if (cfg_getbool(cfg_getsec(gmond, "globals"), "mute") ||
      !cfg_size(gmond, "udp_send_channel"))
    return fst_fail(error, -EINVAL,
                    "gmond needs \"mute = no\" and a udp_send_channel");
  if (!is_collected(gmond, module->metrics_info->name))
    return fst_fail(error, -EINVAL,
                    "gmond needs a collection_group with the metric %s",
                    module->metrics_info->name);
  return 0;
}

int read_settings(fst_config *config, const mmodule *module, fst_error *error) {
  int status = check_gmond(module, error);
  if (status == 0 && module->module_params)
    status = fst_config_read(config, module->module_params, error);
  for (size_t i = 0; i < config->fleet_count && status == 0; i++)
    if (!config->fleets[i].ganglia.count && !config->fleets[i].prometheus_count)
      status = poll_this_gmond(&config->fleets[i], module->config_file, error);
  if (status < 0)
    return status;
  return fst_config_resolve(
      config, config->interval > 0 ? config->interval : FST_GMETAD_INTERVAL,
      error);
}

void prepare_data_dir(const fst_config *config, cfg_t *gmond) {
  cfg_t *globals = cfg_getsec(gmond, "globals");
  if (geteuid() != 0 || !cfg_getbool(globals, "setuid") ||
      access(config->data_dir, F_OK) == 0)
    return;
  const struct passwd *user = getpwnam(cfg_getstr(globals, "user"));
  fst_error error;
  if (user && fst_file_make_folder(config->data_dir, &error) == 0 &&
      lchown(config->data_dir, user->pw_uid, user->pw_gid) < 0)
    rmdir(config->data_dir);
}

const char *cluster_name(cfg_t *gmond) {
  cfg_t *cluster = cfg_getsec(gmond, "cluster");
  const char *name = cluster ? cfg_getstr(cluster, "name") : NULL;
  return name ? name : "unspecified";
}

#include "cli/common/daemon.h"

#include "core/alert/wording.h"
#include "core/base/array.h"
#include "core/base/file.h"
#include "core/runtime/distress.h"
#include "core/runtime/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const cli_flag cli_daemon_flags[] = {
    {"data-dir", "DIR", "the daemon's DataDir; default: " FST_DATA_DIR, 0},
    {"fleet", "NAME", "only this fleet", 0},
    {0}};

const char *cli_data_dir(const cli_args *args) {
  const char *folder = cli_value(args, "data-dir");
  return folder ? folder : FST_DATA_DIR;
}

static int choose_fleets(cli_daemon *daemon, const char *wanted,
                         fst_error *error) {
  yajl_val fleets = fst_json_get(daemon->tree, "fleets");
  daemon->fleets = FST_ARRAY(yajl_val, fst_json_length(fleets));
  if (!daemon->fleets)
    return fst_fail_memory(error);
  fst_nearest nearest = {.wanted = wanted ? wanted : ""};
  for (size_t i = 0; i < fst_json_length(fleets); i++) {
    const char *name = fst_json_get_string(fst_json_at(fleets, i), "name");
    fst_nearest_offer(&nearest, name);
    if (!wanted || strcmp(name, wanted) == 0)
      daemon->fleets[daemon->fleet_count++] = fst_json_at(fleets, i);
  }
  if (daemon->fleet_count)
    return 0;
  fst_error_set(error, "the daemon has no fleet \"%s\"", nearest.wanted);
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return -EINVAL;
}

int cli_daemon_read(const cli_args *args, fst_stored file, cli_daemon *daemon,
                    fst_error *error) {
  *daemon = (cli_daemon){.folder = cli_data_dir(args)};
  daemon->running = fst_store_is_locked(daemon->folder);
  int status = fst_store_read_json(daemon->folder, file, &daemon->tree, error);
  if (status < 0 && !fst_distress_read(daemon->folder, error) &&
      status == -ENOENT)
    fst_text_append(error->message, sizeof error->message,
                    "; is the plugin loaded, and is --data-dir its DataDir?");
  return status < 0 ? status
                    : choose_fleets(daemon, cli_value(args, "fleet"), error);
}

void cli_daemon_release(cli_daemon *daemon) {
  yajl_tree_free(daemon->tree);
  free((void *)daemon->fleets);
}

int cli_daemon_check_fresh(const cli_daemon *daemon, yajl_val fleet,
                           fst_time most_age, fst_error *error) {
  const char *name = fst_json_get_string(fleet, "name");
  fst_time updated = fst_json_get_time(fleet, "updated");
  fst_time age = fst_wall_time() - updated;
  if (!most_age)
    most_age = 30 * FST_SECOND + 2 * fst_json_get_time(fleet, "step") +
               fst_json_get_time(fleet, "lateness");
  if (fst_distress_read(daemon->folder, error))
    return -ESTALE;
  if (!daemon->running)
    return fst_fail(error, -ESTALE, "the daemon is not running");
  if (!updated)
    return fst_fail(error, -ESTALE,
                    "fleet %s has had no step since the daemon started", name);
  if (age > most_age)
    return fst_fail(error, -ESTALE, "fleet %s has had no step for %s", name,
                    fst_duration_text(age - age % FST_SECOND).text);
  return 0;
}

int cli_daemon_check_slo(const cli_daemon *daemon, const char *name,
                         fst_error *error) {
  if (!name)
    return 0;
  fst_nearest nearest = {.wanted = name};
  for (size_t i = 0; i < daemon->fleet_count; i++) {
    yajl_val slos = fst_json_get(daemon->fleets[i], "slos");
    for (size_t j = 0; j < fst_json_length(slos); j++) {
      const char *found = fst_json_get_string(fst_json_at(slos, j), "name");
      if (strcmp(found, name) == 0)
        return 0;
      fst_nearest_offer(&nearest, found);
    }
  }
  fst_error_set(error, "the daemon has no SLO \"%s\"", name);
  fst_nearest_append(&nearest, error->message, sizeof error->message);
  return -EINVAL;
}

int cli_json_condition(yajl_val object) {
  const char *name = fst_json_get_string(object, "condition");
  fst_condition condition = FST_FAILURE;
  while (condition != FST_OKAY &&
         strcmp(name, fst_condition_name(condition)) != 0)
    condition--;
  return (int)condition;
}

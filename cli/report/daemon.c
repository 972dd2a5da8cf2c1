/* The running daemon's fleets: the present from status.json, and the past from
 * report.json, which is far larger and is written less often. */
#include "cli/common/concerns.h"
#include "cli/report/report.h"
#include "core/base/array.h"
#include "core/base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of an SLO with Scope "host": on its own view, and on the others. */
enum { HOSTS_OF_SLO = 400, HOSTS_OF_FLEET = 6 };

/* With no more SLOs than this, a fleet's view has their charts. */
enum { FEW_SLOS = 3 };

static int refresh(const cli_args *args, fst_stored which, report_file *file,
                   fst_error *error) {
  char path[FST_PATH_SIZE];
  snprintf(path, sizeof path, "%s/%s", cli_data_dir(args),
           fst_stored_name(which));
  struct stat now = {0};
  if (stat(path, &now) == 0 && file->loaded &&
      now.st_ino == file->seen.st_ino && now.st_size == file->seen.st_size &&
      memcmp(&now.st_mtim, &file->seen.st_mtim, sizeof now.st_mtim) == 0) {
    file->content.running = fst_store_is_locked(file->content.folder);
    return 0;
  }
  cli_daemon_release(&file->content);
  int status = cli_daemon_read(args, which, &file->content, error);
  file->seen = now;
  file->loaded = status == 0;
  return status;
}

int report_daemon_refresh(report_daemon *daemon, fst_error *error) {
  return refresh(daemon->args, FST_STORED_STATUS, &daemon->present, error);
}

void report_daemon_release(report_daemon *daemon) {
  cli_daemon_release(&daemon->present.content);
  cli_daemon_release(&daemon->past.content);
}

static bool has_text(yajl_val object, const char *key, const char *text) {
  return text && strcmp(fst_json_get_string(object, key), text) == 0;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Opens an object with the members of `object`, but for those named. */
static void copy_except(fst_json *json, const char *key, yajl_val object,
                        const char *const *left_out) {
  fst_json_object(json, key);
  for (size_t i = 0; YAJL_IS_OBJECT(object) && i < object->u.object.len; i++) {
    const char *name = object->u.object.keys[i];
    const char *const *other = left_out;
    while (*other && strcmp(name, *other) != 0)
      other++;
    if (!*other)
      fst_json_copy(json, name, object->u.object.values[i]);
  }
}

typedef struct {
  yajl_val host;
  double badness;
  size_t place;
} ranked_host;

static int compare_hosts(const void *left, const void *right) {
  const ranked_host *a = left;
  const ranked_host *b = right;
  return a->badness != b->badness ? FST_COMPARE(b->badness, a->badness)
                                  : FST_COMPARE(a->place, b->place);
}

/* Adds the worst hosts first, and counts all of them. */
static int describe_hosts(yajl_val slo, size_t most, const char *wanted,
                          fst_json *json) {
  yajl_val hosts = fst_json_get(slo, "hosts");
  size_t count = fst_json_length(hosts), past = 0;
  size_t levels[CLI_CRITICAL + 1] = {0};
  double sign = fst_json_get_bool(slo, "minimum") ? -1 : 1;
  ranked_host *ranked = FST_ARRAY(ranked_host, count);
  if (!ranked)
    return -ENOMEM;
  for (size_t i = 0; i < count; i++) {
    yajl_val host = fst_json_at(hosts, i);
    cli_level level = cli_level_of(host);
    bool is_past = !fst_json_get_bool(slo, "by_burn") &&
                   sign * (fst_json_get_number(host, "value") -
                           fst_json_get_number(host, "limit")) >
                       0;
    double risk = fmax(fst_json_get_number(host, "probability"), 0);
    levels[level]++;
    past += is_past;
    ranked[i] =
        (ranked_host){host, 4 * level + 6 * (is_past && !level) + risk, i};
  }
  qsort(ranked, count, sizeof *ranked, compare_hosts);
  fst_json_array(json, "hosts");
  for (size_t i = 0; i < count; i++)
    if (i < most || has_text(ranked[i].host, "host", wanted))
      fst_json_copy(json, NULL, ranked[i].host);
  fst_json_end_array(json);
  free(ranked);
  fst_json_object(json, "host_counts");
  fst_json_number(json, "all", count);
  fst_json_number(json, "failure", levels[CLI_CRITICAL]);
  fst_json_number(json, "warning", levels[CLI_WARNING]);
  fst_json_number(json, "past", past);
  fst_json_number(json, "unknown", levels[CLI_UNKNOWN]);
  fst_json_end_object(json);
  return 0;
}

static int describe_present(yajl_val fleet, const report_view *view,
                            fst_json *json) {
  yajl_val slos = fst_json_get(fleet, "slos");
  bool chosen = has_text(fleet, "name", view->fleet);
  int status = 0;
  copy_except(json, "present", fleet, NAMES("slos"));
  fst_json_array(json, "slos");
  for (size_t i = 0; i < fst_json_length(slos) && status == 0; i++) {
    yajl_val slo = fst_json_at(slos, i);
    bool shown = chosen && (has_text(slo, "name", view->slo) ||
                            fst_json_length(slos) <= FEW_SLOS);
    copy_except(json, NULL, slo, NAMES("hosts", "model"));
    status = describe_hosts(slo, shown ? HOSTS_OF_SLO : HOSTS_OF_FLEET,
                            view->host, json);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
  return status;
}

/* Only the host, and its role. */
static void describe_peers(yajl_val peers, const char *host, fst_json *json) {
  yajl_val roles = fst_json_get(peers, "roles");
  copy_except(json, "peers", peers, NAMES("roles"));
  fst_json_array(json, "roles");
  for (size_t i = 0; i < fst_json_length(roles); i++) {
    yajl_val hosts = fst_json_get(fst_json_at(roles, i), "hosts");
    for (size_t j = 0; j < fst_json_length(hosts); j++) {
      if (!has_text(fst_json_at(hosts, j), "host", host))
        continue;
      copy_except(json, NULL, fst_json_at(roles, i), NAMES("hosts"));
      fst_json_array(json, "hosts");
      fst_json_copy(json, NULL, fst_json_at(hosts, j));
      fst_json_end_array(json);
      fst_json_end_object(json);
    }
  }
  fst_json_end_array(json);
  fst_json_end_object(json);
}

static void describe_past(yajl_val fleet, const report_view *view,
                          fst_json *json) {
  yajl_val slos = fst_json_get(fleet, "slos");
  yajl_val peers = fst_json_get(fleet, "peers");
  fst_json_object(json, "past");
  fst_json_copy(json, "states", fst_json_get(fleet, "states"));
  fst_json_array(json, "slos");
  for (size_t i = 0; i < fst_json_length(slos); i++) {
    yajl_val slo = fst_json_at(slos, i);
    if (!view || has_text(slo, "name", view->slo) ||
        fst_json_length(slos) <= FEW_SLOS) {
      bool twice = fst_json_get(slo, "review");
      copy_except(json, NULL, slo,
                  NAMES("hosts", "model", twice ? "track" : NULL));
      fst_json_end_object(json);
    }
  }
  fst_json_end_array(json);
  if (!view)
    fst_json_copy(json, "peers", peers);
  else if (view->host && peers)
    describe_peers(peers, view->host, json);
  fst_json_end_object(json);
}

/* A journal that cannot be read leaves the rest of the page whole. */
static void describe_incidents(const char *folder, const char *fleet,
                               const report_view *view, fst_json *json) {
  fst_journal_query query = {
      .fleet = fleet, .most = REPORT_INCIDENTS, .whole = !view};
  if (view) {
    query.slo = view->slo;
    query.host = view->host;
  }
  fst_journal *journal = NULL;
  fst_error why;
  int status = fst_journal_open(folder, FST_JOURNAL_READ, &journal, &why);
  if (status == 0 && view && view->incident) {
    fst_json_object(json, "incident");
    status =
        fst_journal_get(journal, strtoll(view->incident, NULL, 10), json, &why);
    fst_json_end_object(json);
  } else if (status == 0) {
    status = fst_journal_list(journal, &query, json, &why);
  }
  if (status < 0 && status != -ENOENT)
    report_describe_text(json, "journal_error", why.message);
  fst_journal_close(journal);
}

static yajl_val find_fleet(const cli_daemon *daemon, const char *name) {
  for (size_t i = 0; i < daemon->fleet_count; i++)
    if (has_text(daemon->fleets[i], "name", name))
      return daemon->fleets[i];
  return NULL;
}

/* Adds "stamp". Returns whether the past is to be sent. The live page can do
 * without it, and says why. */
static bool refresh_past(report_daemon *daemon, const report_view *view,
                         fst_json *json) {
  fst_error why;
  if (!view->fleet)
    return false;
  if (refresh(daemon->args, FST_STORED_REPORT, &daemon->past, &why) < 0) {
    report_describe_text(json, "past_error", why.message);
    return false;
  }
  const struct timespec *written = &daemon->past.seen.st_mtim;
  char stamp[48];
  snprintf(stamp, sizeof stamp, "%jd.%ld", (intmax_t)written->tv_sec,
           written->tv_nsec);
  fst_json_string(json, "stamp", stamp);
  return !view->stamp || strcmp(view->stamp, stamp) != 0;
}

static void describe_concern(void *json, cli_level level, const char *text) {
  (void)level;
  report_describe_text(json, NULL, text);
}

int report_daemon_describe(report_daemon *daemon, const report_view *view,
                           fst_json *json, fst_error *error) {
  const cli_daemon *present = &daemon->present.content;
  int status = report_daemon_refresh(daemon, error);
  if (status == 0 && !view)
    status = refresh(daemon->args, FST_STORED_REPORT, &daemon->past, error);
  if (status < 0)
    return status;
  bool with_past = !view || refresh_past(daemon, view, json);
  fst_json_array(json, "concerns");
  cli_daemon_concerns(present, &(cli_concerns){describe_concern, json});
  fst_json_end_array(json);
  fst_json_array(json, "fleets");
  for (size_t i = 0; i < present->fleet_count && status == 0; i++) {
    yajl_val fleet = present->fleets[i];
    const char *name = fst_json_get_string(fleet, "name");
    fst_error why;
    bool fresh = cli_fleet_check_current(present, fleet, 0, &why) == 0;
    fst_json_object(json, NULL);
    report_describe_text(json, "stale", fresh ? NULL : why.message);
    if (view)
      status = describe_present(fleet, view, json);
    else
      fst_json_copy(json, "present", fleet);
    bool chosen = !view || has_text(fleet, "name", view->fleet);
    if (chosen)
      describe_incidents(present->folder, name, view, json);
    if (chosen && with_past)
      describe_past(find_fleet(&daemon->past.content, name), view, json);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
  return status < 0 ? fst_fail_memory(error) : 0;
}

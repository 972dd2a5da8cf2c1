#include "core/ingest/roster_log.h"

#include "core/base/lookalikes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_COMPLAINTS = 20 };

/* By then every host that is up has been heard. */
enum { STEPS_BEFORE_PATTERN_CHECK = 10 };

/* Each check sorts all the names. */
enum { STEPS_BETWEEN_NAME_CHECKS = 30 };

/* A host or a site may well miss a step or two as it starts. */
enum { LATE_STEPS_TO_NAME = 3 };

void fst_roster_complain(fst_roster *roster, fst_sender *sender,
                         const char *format, ...) {
  if (sender->named || sender->role == FST_OUTSIDER ||
      roster->complaints > MOST_COMPLAINTS)
    return;
  sender->named = true;
  char complaint[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(complaint, sizeof complaint, format, arguments);
  va_end(arguments);
  bool last = roster->complaints++ == MOST_COMPLAINTS;
  fst_log(&roster->logger, FST_LOG_WARNING, "fleet %s: %s %s%s",
          roster->config->name, sender->name, complaint,
          last ? "; no more hosts are named today" : "");
}

static void renew_complaints(fst_roster *roster) {
  roster->complaints = 0;
  for (size_t i = 0; i < fst_roster_end(roster); i++)
    if (roster->senders[i]) {
      roster->senders[i]->named = false;
      roster->senders[i]->late_steps = roster->senders[i]->late_values = 0;
    }
}

void fst_roster_note_late(fst_roster *roster, fst_sender *sender) {
  sender->late_values += sender->series.late;
  if (roster->clock.wall && sender->role != FST_SITE &&
      sender->late_values > LATE_STEPS_TO_NAME * sender->series.count)
    fst_roster_complain(
        roster, sender,
        "sent %zu values for steps that had closed, so they were not judged; "
        "check its clock, or raise Lateness to cover its pauses",
        sender->late_values);
}

/* Our own aggregates come back, but never for a step that is still open. */
void fst_roster_check_namesake(fst_roster *roster, fst_sender *sender,
                               fst_time time) {
  const fst_fleet_config *config = roster->config;
  if (sender->doubled || !roster->clock.closed_until ||
      time <= roster->clock.closed_until ||
      strncmp(sender->name, "fleet-", 6) != 0 ||
      strcmp(sender->name + 6, config->name) != 0)
    return;
  sender->doubled = true;
  fst_log(&roster->logger, FST_LOG_WARNING,
          "fleet %s: another daemon publishes as %s too, and is left out; give "
          "each a <Fleet> name of its own",
          config->name, sender->name);
}

static void check_patterns(const fst_roster *roster,
                           const fst_patterns *patterns, const char *option) {
  bool merges = patterns == &roster->config->merge;
  for (size_t i = 0; i < patterns->count; i++) {
    const fst_pattern *pattern = &patterns->items[i];
    fst_nearest nearest = {.wanted = pattern->text};
    bool matched = false;
    for (size_t host = 0; host < fst_roster_end(roster) && !matched; host++) {
      const fst_sender *sender = roster->senders[host];
      matched = sender && (!merges || sender->role == FST_SITE) &&
                fst_pattern_matches(pattern, sender->name);
    }
    for (size_t host = 0; host < fst_roster_end(roster) && !matched; host++)
      if (roster->senders[host] &&
          !fst_pattern_matches(pattern, roster->senders[host]->name))
        fst_nearest_offer(&nearest, roster->senders[host]->name);
    char hint[512] = "";
    fst_nearest_append(&nearest, hint, sizeof hint);
    if (!matched)
      fst_log(&roster->logger, FST_LOG_WARNING,
              "fleet %s: %s \"%s\" matches no host so far%s",
              roster->config->name, option, pattern->text, hint);
  }
}

static void check_all_patterns(const fst_roster *roster) {
  const fst_fleet_config *config = roster->config;
  check_patterns(roster, &config->hosts, "Host");
  check_patterns(roster, &config->merge, "Merge");
  check_patterns(roster, &roster->catalog.slos.hosts, "an SLO's Host");
}

static void report_site(fst_roster *roster, fst_sender *site) {
  if (site->series.conflict && !site->doubled)
    fst_log(&roster->logger, FST_LOG_WARNING,
            "fleet %s: two daemons publish as %s, and only one of them counts; "
            "give each a <Fleet> name of its own",
            roster->config->name, site->name);
  site->doubled = site->series.conflict;
  if (site->late_steps >= LATE_STEPS_TO_NAME)
    fst_roster_complain(
        roster, site,
        "is more than %s behind the other sites, too late to count; check its "
        "clock and its FlushInterval, or raise Lateness",
        fst_duration_text(roster->clock.lateness).text);
  if (site->silent != site->was_silent)
    fst_log(&roster->logger, site->silent ? FST_LOG_WARNING : FST_LOG_INFO,
            "fleet %s: site %s %s", roster->config->name, site->name,
            site->silent ? "is silent; going on without it" : "is back");
  site->was_silent = site->silent;
}

static void check_names(const fst_roster *roster, const fst_names *names,
                        size_t *most, const char *what) {
  fst_lookalikes found = fst_lookalikes_find(names);
  if (found.count > *most)
    fst_log(&roster->logger, FST_LOG_WARNING,
            "fleet %s: \"%.100s\" and \"%.100s\" differ only in case, spaces "
            "or accents, and count as two %s%s",
            roster->config->name, found.first, found.second, what,
            found.count > 1 ? "; so do others" : "");
  *most = FST_MAX(*most, found.count);
}

static void check_limits(fst_roster *roster) {
  const fst_fleet_config *config = roster->config;
  if (!roster->drops.count[FST_DROP_LIMIT] || roster->limit_logged)
    return;
  roster->limit_logged = true;
  size_t hosts = fst_names_count(roster->names) - roster->outsiders;
  fst_log(&roster->logger, FST_LOG_WARNING,
          "fleet %s has reached %s; new ones are left out until it is raised",
          config->name,
          hosts >= config->max_hosts                           ? "MaxHosts"
          : roster->catalog.series_count >= config->max_series ? "MaxSeries"
                                                               : "MaxMetrics");
}

void fst_roster_log_step(fst_roster *roster) {
  const fst_fleet_config *config = roster->config;
  for (size_t i = 0; config->merge.count && i < fst_roster_end(roster); i++) {
    fst_sender *sender = roster->senders[i];
    if (sender && sender->role == FST_SITE)
      report_site(roster, sender);
  }
  /* A file's reader checks its own names. */
  if (roster->clock.wall && roster->steps % STEPS_BETWEEN_NAME_CHECKS == 1) {
    check_names(roster, roster->names, &roster->lookalike_hosts, "hosts");
    check_names(roster, roster->catalog.metrics, &roster->lookalike_metrics,
                "metrics");
  }
  if (++roster->steps == STEPS_BEFORE_PATTERN_CHECK)
    check_all_patterns(roster);
  if (roster->clock.closed_until % FST_DAY < config->step)
    renew_complaints(roster);
  check_limits(roster);
}

void fst_roster_log_end(const fst_roster *roster) {
  if (roster->steps < STEPS_BEFORE_PATTERN_CHECK)
    check_all_patterns(roster);
}

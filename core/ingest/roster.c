#include "core/ingest/roster.h"

#include "core/ingest/roster_log.h"
#include "core/ingest/skew.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SENDERS_IN_BLOCK = 128 };

/* A step waits for about three samples of each series. */
enum { QUEUED_PER_SERIES = 4, FEWEST_QUEUED = 1 << 23 };

/* Samples that are fetched ahead, as another processor wrote them. */
enum { PREFETCHED = 48 };

/* A name that is not looked up yet. Other negative numbers are errors. */
enum { UNRESOLVED = -1 };

int fst_roster_init(fst_roster *roster, const fst_fleet_config *config,
                    fst_logger logger) {
  *roster = (fst_roster){
      .config = config, .logger = logger, .names = fst_names_new()};
  fst_clock_init(&roster->clock, config);
  int status = fst_catalog_init(&roster->catalog, config);
  return roster->names ? status : -ENOMEM;
}

void fst_roster_release(fst_roster *roster) {
  for (size_t number = 0; number < roster->sender_capacity; number++)
    if (roster->senders[number])
      fst_roster_remove(roster, number);
  for (size_t i = 0; i < roster->block_capacity; i++)
    free(roster->blocks[i]);
  free(roster->blocks);
  free(roster->senders);
  free(roster->known_hosts);
  free(roster->known_series);
  fst_names_free(roster->names);
  fst_clock_release(&roster->clock);
  fst_catalog_release(&roster->catalog);
}

/* What this daemon has merged must not be merged again by it. Its other fleets
 * are sites like any. */
static bool is_site(const fst_fleet_config *config, const char *name) {
  if (strncmp(name, "fleet-", 6) != 0 ||
      !fst_patterns_match(&config->merge, name))
    return false;
  const fst_fleet_config *own = fst_config_find_fleet(config->whole, name + 6);
  return !own || !own->merge.count;
}

static fst_role role_of(const fst_roster *roster, const char *name) {
  const fst_fleet_config *config = roster->config;
  if (is_site(config, name))
    return FST_SITE;
  /* A centre's own host is no part of the grid unless a Host line says so. */
  if (config->merge.count ? fst_patterns_match(&config->hosts, name)
                          : fst_patterns_select(&config->hosts, name))
    return FST_MEMBER;
  return fst_patterns_match(&roster->catalog.slos.hosts, name) ? FST_GUEST
                                                               : FST_OUTSIDER;
}

bool fst_roster_counts(const fst_roster *roster, const char *name) {
  return role_of(roster, name) <= FST_MEMBER;
}

/* Senders lie side by side, as each vote and step goes through them all. */
static int make_room(fst_roster *roster) {
  size_t end = fst_roster_end(roster);
  size_t block = end / SENDERS_IN_BLOCK;
  if (FST_RESERVE(roster->senders, roster->sender_capacity, end + 1) < 0 ||
      FST_RESERVE(roster->blocks, roster->block_capacity, block + 1) < 0)
    return -ENOMEM;
  if (!roster->blocks[block])
    roster->blocks[block] = FST_ARRAY(fst_sender, SENDERS_IN_BLOCK);
  return roster->blocks[block] ? 0 : -ENOMEM;
}

static int add_sender(fst_roster *roster, const char *name) {
  fst_role role = role_of(roster, name);
  size_t peers = role == FST_OUTSIDER
                     ? roster->outsiders
                     : fst_names_count(roster->names) - roster->outsiders;
  if (peers >= roster->config->max_hosts)
    return role == FST_OUTSIDER ? -ENOENT : -ENOSPC;
  int number =
      make_room(roster) < 0 ? -ENOMEM : fst_names_add(roster->names, name);
  if (number < 0)
    return number;
  fst_sender *sender =
      &roster->blocks[number / SENDERS_IN_BLOCK][number % SENDERS_IN_BLOCK];
  *sender = (fst_sender){.name = fst_names_get(roster->names, number),
                         .role = role,
                         .odometer = roster->clock.odometer};
  roster->senders[number] = sender;
  roster->sender_end = fst_names_end(roster->names);
  roster->outsiders += role == FST_OUTSIDER;
  return number;
}

int fst_roster_find(fst_roster *roster, const char *name) {
  int number = fst_names_find(roster->names, name);
  if (number >= 0)
    return number;
  char clean[FST_NAME_SIZE];
  snprintf(clean, sizeof clean, "%s", name);
  fst_text_clean(clean);
  number = fst_names_find(roster->names, clean);
  return number >= 0 ? number : add_sender(roster, clean);
}

void fst_roster_remove(fst_roster *roster, size_t number) {
  fst_sender *sender = roster->senders[number];
  fst_series_forget(&sender->series, &roster->catalog, INT64_MAX);
  free(sender->series.items);
  roster->queued -= sender->queue.length;
  fst_queue_release(&sender->queue);
  roster->outsiders -= sender->role == FST_OUTSIDER;
  roster->senders[number] = NULL;
  roster->renumbered = true;
  fst_names_remove(roster->names, number);
}

static size_t most_queued(const fst_roster *roster) {
  return FST_MAX(roster->config->max_series * QUEUED_PER_SERIES, FEWEST_QUEUED);
}

bool fst_roster_is_crowded(const fst_roster *roster) {
  return roster->queued > most_queued(roster) / 2;
}

/* The bounds on time, for the batch at hand. */
typedef struct {
  bool live;
  fst_time oldest;
  size_t most_queued;
} bounds;

/* Shows the sample to the clock. False if it is too old to be kept. */
static inline bool is_timely(fst_roster *roster, const bounds *allowed,
                             fst_sender *sender, fst_time time,
                             fst_time interval) {
  if (allowed->live)
    fst_clock_hear(&roster->clock, sender, time, interval);
  else if (time > sender->newest)
    fst_clock_advance(&roster->clock, sender, time, interval);
  if (time >= allowed->oldest)
    return true;
  roster->drops.count[FST_DROP_LATE] += sender->role != FST_OUTSIDER;
  if (allowed->live && !sender->named)
    fst_roster_complain(
        roster, sender, "sends values that are %s late; is its clock right?",
        fst_duration_text(roster->clock.closed_until - time).text);
  return false;
}

static inline void push(fst_roster *roster, const bounds *allowed,
                        fst_sender *sender, size_t meaning,
                        const fst_sample *sample) {
  if (roster->queued < allowed->most_queued &&
      fst_queue_push(&sender->queue, sample->time, meaning, sample->value,
                     sample->interval) == 0)
    roster->queued++;
  else
    roster->drops.count[FST_DROP_OVERLOAD]++;
}

/* The way of any sample; see add_run for the usual ones. */
static void enqueue(fst_roster *roster, const bounds *allowed,
                    fst_sender *sender, size_t number, fst_sample sample) {
  fst_meaning *meaning = &roster->catalog.meanings[number];
  bool published =
      meaning->part != FST_PART_VALUE && meaning->part != FST_PART_EXCLUDED;
  if (published != (sender->role == FST_SITE)) {
    if (published && allowed->live)
      fst_roster_check_namesake(roster, sender, sample.time);
    return;
  }
  fst_time step = roster->config->step;
  if (published) {
    /* It carries the end of its step. MQTT carries no interval, so collectd
     * puts in its own, which may be shorter. */
    sample.time -= FST_MIN(sample.interval, step);
    sample.interval = FST_MIN(FST_MAX(sample.interval, step), UINT32_MAX);
  }
  fst_time before = sender->newest;
  if (!is_timely(roster, allowed, sender, sample.time, sample.interval))
    return;
  meaning->newest = FST_MAX(meaning->newest, sample.time);
  bool wanted = sender->role != FST_OUTSIDER;
  if (wanted && meaning->part != FST_PART_EXCLUDED)
    push(roster, allowed, sender, number, &sample);
  else if (sender->newest > before && sample.time / step > before / step)
    push(roster, allowed, sender, FST_NO_MEANING, &sample);
  if (wanted && meaning->twin >= 0)
    push(roster, allowed, sender, meaning->twin, &sample);
}

/* Samples come in runs of one host and nearly one time. After a run's first,
 * this takes those that need no decision. Returns the sample that ends it. */
static const fst_sample *add_run(fst_roster *roster, const bounds *allowed,
                                 fst_sender *sender, const fst_sample *first,
                                 const fst_sample *end, fst_time until) {
  const int *known = roster->known_series;
  fst_queue *queue = &sender->queue;
  const fst_sample *sample = first + 1;
  if (sender->role == FST_SITE || sender->role == FST_OUTSIDER ||
      !queue->length || first->time != sender->newest ||
      queue->latest != first->time || first->time < allowed->oldest ||
      roster->queued >= allowed->most_queued)
    return sample;
  size_t room = fst_queue_room(queue);
  end = sample + FST_MIN(room, (size_t)(end - sample));
  fst_meaning *meanings = roster->catalog.meanings;
  fst_queued *to = fst_queue_at(queue, queue->length);
  fst_time time = first->time,
           latest = FST_MIN(time + sender->interval / 2, until - 1);
  uint32_t host = first->host;
  for (; sample < end && sample->host == host && sample->time >= time &&
         sample->time <= latest;
       sample++) {
    int number = known[sample->series];
    if (number < 0 || !meanings[number].plain)
      break;
    FST_PREFETCH(sample, PREFETCHED);
    FST_PREFETCH(to, FST_QUEUE_PREFETCHED);
    time = sample->time;
    meanings[number].newest = FST_MAX(meanings[number].newest, time);
    *to++ = (fst_queued){time, number, sample->value, sample->interval};
  }
  queue->length += sample - first - 1;
  roster->queued += sample - first - 1;
  queue->latest = time;
  if (time > sender->newest)
    fst_clock_advance(&roster->clock, sender, time, sample[-1].interval);
  return sample;
}

static void count_refusal(fst_roster *roster, int status) {
  if (status == -ENOSPC)
    roster->drops.count[FST_DROP_LIMIT]++;
  else if (status == -ENOMEM)
    roster->drops.count[FST_DROP_OVERLOAD]++;
}

static int resolve_series(fst_roster *roster, const fst_batch *batch,
                          size_t series) {
  const fst_series_type *type = &batch->types[series];
  int number = fst_catalog_find(&roster->catalog,
                                fst_names_get(batch->series, series), type);
  if (number < 0)
    return number;
  /* Its bounds may have changed since it was saved. */
  fst_meaning *meaning = &roster->catalog.meanings[number];
  fst_meaning_set_type(meaning, type);
  if (meaning->twin >= 0)
    fst_meaning_set_type(&roster->catalog.meanings[meaning->twin], type);
  bool merges = roster->config->merge.count;
  bool useful = meaning->part == FST_PART_VALUE ||
                meaning->part == FST_PART_EXCLUDED ||
                (merges && meaning->part != FST_PART_IGNORED);
  return useful ? number : -ENOENT;
}

/* Hosts tend to send in the order of their numbers, and a guess spares the
 * hash table's misses of the cache. */
static int resolve_host(fst_roster *roster, const fst_batch *batch,
                        size_t host) {
  const char *name = fst_names_get(batch->hosts, host);
  int number = host ? roster->known_hosts[host - 1] + 1 : 0;
  const char *guess = number < 0 ? NULL : fst_names_get(roster->names, number);
  if (!guess || strcmp(guess, name) != 0)
    number = fst_roster_find(roster, name);
  if (number >= 0)
    roster->senders[number]->seen = FST_TIME_MAX;
  return number;
}

static void unresolve(int *known, size_t first, size_t end) {
  for (size_t i = first; i < end; i++)
    known[i] = UNRESOLVED;
}

bool fst_roster_begin(fst_roster *roster, const fst_batch *batch,
                      bool same_names) {
  bool kept = same_names && !roster->renumbered;
  size_t hosts = kept ? roster->known_host_capacity : 0;
  size_t series = kept ? roster->known_series_capacity : 0;
  roster->renumbered =
      FST_RESERVE(roster->known_hosts, roster->known_host_capacity,
                  fst_names_end(batch->hosts)) < 0 ||
      FST_RESERVE(roster->known_series, roster->known_series_capacity,
                  fst_names_end(batch->series)) < 0;
  unresolve(roster->known_hosts, hosts, roster->known_host_capacity);
  unresolve(roster->known_series, series, roster->known_series_capacity);
  if (roster->renumbered)
    roster->drops.count[FST_DROP_OVERLOAD] += batch->count;
  return !roster->renumbered;
}

/* NULL if the sample is not wanted. */
static inline fst_sender *sender_of(fst_roster *roster, const fst_batch *batch,
                                    const fst_sample *sample) {
  int *meaning = &roster->known_series[sample->series];
  int *host = &roster->known_hosts[sample->host];
  if (*meaning == UNRESOLVED)
    *meaning = resolve_series(roster, batch, sample->series);
  if (*meaning >= 0 && *host == UNRESOLVED)
    *host = resolve_host(roster, batch, sample->host);
  if (*meaning < 0 || *host < 0)
    count_refusal(roster, *meaning < 0 ? *meaning : *host);
  else if (sample->time >
           FST_TIME_MAX - roster->config->step - sample->interval)
    roster->drops.count[FST_DROP_AHEAD]++;
  else
    return roster->senders[*host];
  return NULL;
}

static inline const fst_sample *take_run(fst_roster *roster, fst_sender *sender,
                                         const fst_sample *first,
                                         const fst_sample *end,
                                         const fst_settling *open) {
  if (sender->queue.length || first->time < open->start)
    return first;
  const fst_sample *rest = fst_series_take_run(
      &sender->series, open, roster->known_series, first, end);
  if (rest > first && first->time > sender->newest)
    fst_clock_advance(&roster->clock, sender, first->time, first->interval);
  return rest;
}

bool fst_roster_add(fst_roster *roster, const fst_batch *batch, size_t *next,
                    const fst_settling *open) {
  const fst_clock *clock = &roster->clock;
  bounds allowed = {.live = !batch->complete_until,
                    .oldest =
                        FST_MAX(clock->closed_until - clock->tolerance, 0),
                    .most_queued = most_queued(roster)};
  fst_time until = open ? open->start + open->step : INT64_MAX;
  const fst_sample *sample = batch->samples + *next, *voted = sample;
  const fst_sample *end = batch->samples + batch->count;
  bool begun = false;
  while (sample < end && sample->time < until) {
    /* A backfill brings hours at once, and the clock must follow them as it
     * would have live. A vote asks every host, so not too often. */
    if (allowed.live && sample->time - voted->time > clock->lateness &&
        (size_t)(sample - voted) >= fst_roster_end(roster) / 8) {
      voted = sample;
      roster->unvoted = true;
      fst_roster_vote(roster);
    }
    fst_sender *sender = sender_of(roster, batch, sample);
    const fst_sample *rest =
        sender && open ? take_run(roster, sender, sample, end, open) : sample;
    begun |= rest > sample;
    if (sender && rest == sample) {
      enqueue(roster, &allowed, sender, roster->known_series[sample->series],
              *sample);
      rest = add_run(roster, &allowed, sender, sample, end, until);
    }
    sample = sender ? rest : sample + 1;
  }
  roster->unvoted |= allowed.live;
  *next = sample - batch->samples;
  return begun;
}

static void drop_ahead(fst_roster *roster, fst_sender *sender) {
  const fst_clock *clock = &roster->clock;
  fst_word lead = fst_duration_text(sender->queue.latest -
                                    (clock->now ? clock->now : clock->wall));
  size_t cut = fst_queue_cut(&sender->queue, fst_skew_horizon(clock));
  roster->queued -= cut;
  roster->drops.count[FST_DROP_AHEAD] += sender->role == FST_OUTSIDER ? 0 : cut;
  if (cut)
    fst_roster_complain(
        roster, sender,
        sender->skew == FST_AHEAD
            ? "is %s ahead of the fleet, and left out until its clock is "
              "corrected"
            : "sent values that are %s ahead of its others; they are left out",
        lead.text);
}

int fst_roster_vote(fst_roster *roster) {
  fst_clock *clock = &roster->clock;
  fst_senders senders = fst_roster_senders(roster);
  if (!roster->unvoted)
    return 0;
  if (fst_clock_vote(clock, senders) < 0)
    return -ENOMEM;
  roster->unvoted = false;
  if (fst_skew_forgive(clock, senders))
    fst_log(&roster->logger, FST_LOG_WARNING,
            "fleet %s: most hosts have stayed ahead, at %s; following them. Is "
            "this machine's clock right?",
            roster->config->name, fst_time_text(clock->now).text);
  for (size_t number = 0; number < senders.count; number++) {
    fst_sender *sender = senders.items[number];
    if (sender && fst_skew_judge(clock, sender))
      drop_ahead(roster, sender);
    else if (sender && sender->skew == FST_AHEAD && clock->wall &&
             !sender->named && sender->newest > clock->wall + clock->tolerance)
      fst_roster_complain(roster, sender,
                          "is %s ahead of this machine, and left out until its "
                          "clock is corrected",
                          fst_duration_text(sender->newest - clock->wall).text);
  }
  return 0;
}

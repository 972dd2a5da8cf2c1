#include "core/ingest/clock.h"

#include "core/base/stats.h"

#include <stdlib.h>

/* With nobody else to go by for this long, the hosts ahead were right. */
enum { LATENESSES_ALONE = 30 };

void fst_clock_release(fst_clock *clock) { free(clock->scratch); }

fst_time fst_clock_lateness(const fst_clock *clock) {
  const fst_fleet_config *config = clock->config;
  if (config->lateness >= 0)
    return config->lateness;
  return 2 * (clock->interval ? clock->interval : config->step);
}

fst_time fst_clock_tolerance(const fst_clock *clock) {
  fst_time span = FST_MAX(clock->interval, clock->config->step);
  return FST_MAX(3 * fst_clock_lateness(clock) + span, FST_MINUTE);
}

void fst_clock_hear(const fst_clock *clock, fst_sender *sender, fst_time time,
                    fst_time interval) {
  if (!sender->interval || interval < sender->interval)
    sender->interval = interval;
  fst_time most = clock->interval ? clock->interval : interval;
  sender->progress += sender->newest ? FST_MIN(time - sender->newest, most) : 1;
  sender->newest = time;
}

static void advance_odometers(fst_clock *clock, fst_sender *const *senders,
                              size_t count) {
  fst_time before = clock->odometer;
  for (size_t i = 0; i < count; i++) {
    fst_sender *sender = senders[i];
    if (!sender || !sender->progress)
      continue;
    sender->odometer = FST_MAX(sender->odometer + sender->progress, before);
    sender->progress = 0;
    clock->odometer = FST_MAX(clock->odometer, sender->odometer);
    if (sender->skew != FST_AHEAD)
      clock->trusted_odometer =
          FST_MAX(clock->trusted_odometer, sender->odometer);
  }
}

static bool still_sends(const fst_clock *clock, const fst_sender *sender) {
  return sender->newest && clock->odometer - sender->odometer <=
                               fst_clock_lateness(clock) + sender->interval;
}

typedef struct {
  double *times, *intervals;
  size_t count;
  fst_role role; /* of those who voted */
} ballot;

/* Asks the most trusted hosts that send, from the role `first` down. */
static void collect_votes(const fst_clock *clock, fst_sender *const *senders,
                          size_t count, fst_role first, ballot *votes) {
  votes->role = FST_OUTSIDER;
  for (size_t i = 0; i < count; i++) {
    const fst_sender *sender = senders[i];
    if (!sender || sender->role < first || sender->role > votes->role ||
        sender->skew == FST_AHEAD || !still_sends(clock, sender))
      continue;
    if (sender->role < votes->role)
      votes->count = 0;
    votes->role = sender->role;
    votes->times[votes->count] = sender->newest;
    votes->intervals[votes->count++] = sender->interval;
  }
}

/* More than half of the values are at least this. */
static fst_time lower_median(double *values, size_t count) {
  size_t middle = (count - 1) / 2;
  return llround(
      fst_quantile(values, count, middle ? (double)middle / (count - 1) : 0));
}

/* Of two sites, either may be late or ahead. The centre's own hosts decide. */
static void break_tie(const fst_clock *clock, fst_sender *const *senders,
                      size_t count, ballot *sites) {
  ballot hosts = {.times = sites->times + sites->count,
                  .intervals = sites->intervals + sites->count};
  collect_votes(clock, senders, count, FST_MEMBER, &hosts);
  if (!hosts.count)
    return;
  hosts.times[0] = lower_median(hosts.times, hosts.count);
  sites->count++;
}

/* After a pause every host returns far ahead, one after the other. A clock is
 * only wrong if it stays ahead while it and the fleet both move on. */
static void judge(const fst_clock *clock, fst_sender *sender, bool forgiven) {
  fst_time lateness = fst_clock_lateness(clock);
  if (forgiven || sender->newest <= clock->now + fst_clock_tolerance(clock)) {
    sender->skew = FST_IN_TIME;
  } else if (sender->skew == FST_IN_TIME) {
    sender->skew = FST_SEEMS_AHEAD;
    sender->doubted_at = clock->now;
    sender->doubted_odometer = sender->odometer;
  } else if (clock->now - sender->doubted_at >= lateness &&
             sender->odometer - sender->doubted_odometer >= lateness) {
    sender->skew = FST_AHEAD;
  }
}

int fst_clock_vote(fst_clock *clock, fst_sender *const *senders, size_t count) {
  if (FST_RESERVE(clock->scratch, clock->scratch_capacity, 2 * count + 1) < 0)
    return -ENOMEM;
  advance_odometers(clock, senders, count);
  ballot votes = {.times = clock->scratch, .intervals = clock->scratch + count};
  collect_votes(clock, senders, count, FST_SITE, &votes);
  if (votes.count) {
    clock->interval = lower_median(votes.intervals, votes.count);
    if (votes.role == FST_SITE && votes.count % 2 == 0)
      break_tie(clock, senders, count, &votes);
    clock->now = lower_median(votes.times, votes.count);
  }
  bool forgiven = clock->odometer - clock->trusted_odometer >
                  LATENESSES_ALONE * fst_clock_lateness(clock);
  for (size_t i = 0; i < count; i++)
    if (senders[i])
      judge(clock, senders[i], forgiven);
  return 0;
}

#include "core/ingest/clock.h"

#include "core/base/stats.h"

/* How long steps wait for the next host's backlog: after a pause, and at most
 * when history is fed host by host. */
#define LONGEST_WAIT (30 * FST_SECOND)
#define LONGEST_WAIT_IN_FEED (5 * FST_SECOND)

static void set_interval(fst_clock *clock, fst_time interval) {
  const fst_fleet_config *config = clock->config;
  clock->interval = interval;
  clock->lateness = config->lateness >= 0
                        ? config->lateness
                        : 2 * (interval ? interval : config->step);
  clock->tolerance = FST_MAX(
      3 * clock->lateness + FST_MAX(interval, config->step), FST_MINUTE);
}

void fst_clock_init(fst_clock *clock, const fst_fleet_config *config) {
  *clock = (fst_clock){.config = config};
  set_interval(clock, 0);
}

void fst_clock_release(fst_clock *clock) { free(clock->scratch); }

void fst_clock_tick(fst_clock *clock, fst_time wall, fst_time steady) {
  if (!clock->wall)
    clock->steady = clock->arrived = clock->heard = steady;
  clock->surplus = FST_MAX(clock->surplus - (steady - clock->steady), 0);
  clock->wall = wall;
  clock->steady = steady;
}

typedef enum { BY_NOBODY, BY_FLEET, BY_SERVER } support;

static support support_for(const fst_clock *clock, const fst_sender *sender,
                           fst_time time) {
  fst_time reach = fst_clock_reach(clock, sender);
  if (clock->wall && time >= clock->wall - clock->tolerance &&
      time <= clock->wall + reach)
    return BY_SERVER;
  return clock->closed_until && time >= clock->now - clock->tolerance &&
                 time <= clock->now + reach
             ? BY_FLEET
             : BY_NOBODY;
}

static void leap(const fst_clock *clock, fst_sender *sender, fst_time time,
                 fst_time interval) {
  if (time < sender->newest)
    sender->newest = time - 1;
  sender->interval = interval;
  fst_clock_advance(clock, sender, time, interval);
}

static bool is_believed(const fst_clock *clock, const fst_sender *sender,
                        fst_time time) {
  support new = support_for(clock, sender, time);
  support old = support_for(clock, sender, sender->newest);
  if (!sender->newest || (time > sender->newest && new != BY_NOBODY))
    return true;
  /* The host's other values are as fresh as can be. */
  if (old == BY_SERVER &&
      clock->wall - sender->newest <= fst_clock_reach(clock, sender))
    return false;
  bool far_back = time < sender->newest - clock->tolerance;
  if (new > old && (far_back || new == BY_SERVER))
    return true;
  /* Before the first step, the earlier of two times makes nothing late. */
  if (far_back && !clock->closed_until && old != BY_SERVER)
    return true;
  /* The others have stopped. Less far back, it may be mere disorder. */
  return (far_back || time > sender->newest) && sender->stray &&
         time - sender->stray >= 2 * sender->interval;
}

void fst_clock_hear_stray(fst_clock *clock, fst_sender *sender, fst_time time,
                          fst_time interval) {
  if (is_believed(clock, sender, time)) {
    leap(clock, sender, time, interval);
    return;
  }
  if (!sender->stray || time < sender->stray)
    sender->stray = time;
  clock->strayed |= time > sender->newest && time <= clock->wall;
}

bool fst_clock_trust_strays(const fst_clock *clock, fst_senders senders) {
  bool moved = false;
  for (size_t i = 0; i < senders.count; i++) {
    fst_sender *sender = senders.items[i];
    if (!sender || sender->stray <= sender->newest || sender->named ||
        sender->queue.latest < sender->stray ||
        (clock->wall && sender->queue.latest > clock->wall))
      continue;
    leap(clock, sender, sender->queue.latest, sender->interval);
    moved = true;
  }
  return moved;
}

static void compare_with_server(const fst_clock *clock, fst_sender *sender) {
  fst_time offset = sender->newest - clock->wall;
  sender->on_time = llabs(offset) <= clock->tolerance;
  if (llabs(offset - sender->offset) > fst_clock_reach(clock, sender) ||
      !sender->heard) {
    sender->offset = offset;
    sender->offset_since = clock->steady;
  }
  sender->heard = clock->steady;
}

static fst_skew skew_of(const fst_clock *clock, const fst_sender *sender) {
  fst_time reached = FST_MAX(clock->now, clock->closed_until);
  if (sender->on_time)
    return FST_TRUSTED;
  if (sender->newest < clock->closed_until - clock->tolerance)
    return FST_BEHIND;
  if (sender->newest <= reached + clock->tolerance)
    return FST_TRUSTED;
  /* A leap within the server's past may be a gap in history. */
  bool future = clock->wall && sender->newest > clock->wall;
  return future || sender->skew == FST_AHEAD ? FST_AHEAD : FST_TRUSTED;
}

static fst_time wait_for_backlog(const fst_clock *clock) {
  fst_time least = FST_MIN(clock->lateness, LONGEST_WAIT_IN_FEED);
  return FST_MAX(least, FST_MIN(clock->pause, LONGEST_WAIT));
}

static void note_arrival(fst_clock *clock) {
  fst_time pause = clock->steady - clock->arrived;
  if (pause > clock->lateness + clock->interval) {
    clock->pause = pause;
    clock->resumed = clock->steady;
  }
  clock->arrived = clock->steady;
}

static void take_progress(fst_clock *clock, fst_sender *sender,
                          fst_time odometer_before) {
  if (clock->wall)
    compare_with_server(clock, sender);
  if (sender->skew != FST_AHEAD) {
    sender->alone_since = clock->steady;
    sender->alone_for = 0;
  }
  sender->skew = skew_of(clock, sender);
  if (sender->skew == FST_TRUSTED) {
    sender->odometer =
        FST_MAX(sender->odometer + sender->progress, odometer_before);
    clock->odometer = FST_MAX(clock->odometer, sender->odometer);
    clock->moved = FST_MIN(clock->moved, sender->role);
    note_arrival(clock);
    if (sender->role != FST_OUTSIDER)
      clock->heard = clock->steady;
    if (sender->awaited && (sender->offset_since == clock->steady ||
                            sender->progress > fst_clock_reach(clock, sender)))
      clock->wait_until = clock->steady + wait_for_backlog(clock);
  }
  sender->alone_for += sender->progress;
  sender->progress = 0;
}

static void advance_odometers(fst_clock *clock, fst_senders senders) {
  fst_time before = clock->odometer;
  clock->moved = FST_NO_ROLE;
  clock->skewed = 0;
  for (size_t i = 0; i < senders.count; i++)
    if (senders.items[i] && senders.items[i]->progress)
      take_progress(clock, senders.items[i], before);
  if (clock->strayed)
    note_arrival(clock);
  clock->strayed = false;
  clock->surplus =
      FST_MIN(clock->surplus + clock->odometer - before, clock->tolerance);

  for (size_t i = 0; i < senders.count; i++) {
    fst_sender *sender = senders.items[i];
    if (!sender)
      continue;
    clock->skewed += sender->skew != FST_TRUSTED;
    bool sending =
        sender->newest && sender->skew == FST_TRUSTED &&
        (clock->odometer - sender->odometer <= fst_clock_reach(clock, sender) ||
         (sender->on_time && fst_clock_hears(clock, sender)));
    if (sender->sending && !sending)
      sender->left_at = clock->odometer;
    sender->sending = sending;
  }
}

typedef struct {
  double *times, *intervals;
  size_t count;
  /* Of those who voted. */
  fst_role role;
  bool on_time;
} ballot;

/* Asks the most trusted hosts that send, from the role `first` down. */
static void collect_votes(fst_senders senders, fst_role first, ballot *votes) {
  votes->role = FST_NO_ROLE;
  for (size_t i = 0; i < senders.count; i++) {
    const fst_sender *sender = senders.items[i];
    if (!sender || !sender->sending || sender->role < first)
      continue;
    int better = sender->role != votes->role
                     ? (int)votes->role - (int)sender->role
                     : sender->on_time - votes->on_time;
    if (better < 0)
      continue;
    if (better > 0)
      votes->count = 0;
    votes->role = sender->role;
    votes->on_time = sender->on_time;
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
static void break_tie(fst_senders senders, ballot *sites) {
  ballot hosts = {.times = sites->times + sites->count,
                  .intervals = sites->intervals + sites->count};
  collect_votes(senders, FST_MEMBER, &hosts);
  if (!hosts.count)
    return;
  hosts.times[0] = lower_median(hosts.times, hosts.count);
  sites->count++;
}

static void count_votes(fst_clock *clock, fst_senders senders, ballot *votes) {
  fst_time front = clock->waiting ? clock->front : 0;
  for (size_t i = 0; i < votes->count; i++)
    front = FST_MAX(front, (fst_time)votes->times[i]);
  set_interval(clock, lower_median(votes->intervals, votes->count));
  if (votes->role == FST_SITE && votes->count % 2 == 0)
    break_tie(senders, votes);
  /* A host that is a little ahead must not make the others late. History that
   * runs into the future has a surplus. */
  fst_time most = votes->on_time ? clock->wall + clock->surplus : FST_TIME_MAX;
  fst_time median = lower_median(votes->times, votes->count);
  clock->now = FST_MIN(median, most);
  clock->front = FST_MIN(front, most);
  clock->voters = votes->role;
  clock->on_time = votes->on_time;
  clock->ever_on_time |= votes->on_time && votes->role != FST_OUTSIDER;
}

static bool lags(const fst_clock *clock, const fst_sender *sender) {
  return sender->skew == FST_TRUSTED &&
         sender->newest < clock->front - fst_clock_reach(clock, sender);
}

static bool has_just_left(const fst_clock *clock, const fst_sender *sender) {
  return !sender->sending && sender->left_at && !sender->silent &&
         sender->role != FST_OUTSIDER && lags(clock, sender) &&
         clock->odometer - sender->left_at <= fst_clock_reach(clock, sender);
}

/* When some hosts race on without the others, they may be sending backlogs in
 * turn. In history that is in order, the few left behind have simply stopped.
 */
static bool backlogs_begin(const fst_clock *clock, fst_senders senders) {
  size_t left = 0, sending = 0;
  for (size_t i = 0; i < senders.count; i++) {
    const fst_sender *sender = senders.items[i];
    if (!sender || sender->role == FST_OUTSIDER)
      continue;
    bool gone = has_just_left(clock, sender);
    if (gone && sender->on_time && clock->pause)
      return true;
    left += gone;
    sending += sender->sending;
  }
  return left && left >= sending;
}

static void await_backlogs(fst_clock *clock, fst_senders senders) {
  if (!clock->waiting &&
      clock->steady - clock->resumed > wait_for_backlog(clock))
    clock->pause = 0;
  bool was_waiting = clock->waiting;
  bool waiting = clock->waiting && clock->steady < clock->wait_until;
  if (!clock->waiting && clock->surplus > 2 * clock->interval &&
      backlogs_begin(clock, senders)) {
    waiting = true;
    clock->wait_until = clock->steady + wait_for_backlog(clock);
  }
  if (!waiting && !clock->waiting)
    return;
  clock->waiting = false;
  for (size_t i = 0; i < senders.count; i++) {
    fst_sender *sender = senders.items[i];
    if (!sender)
      continue;
    sender->awaited =
        waiting && (has_just_left(clock, sender) ||
                    (sender->awaited && was_waiting && lags(clock, sender)));
    /* One wait for each departure. */
    sender->left_at = sender->awaited ? 0 : sender->left_at;
    clock->waiting |= sender->awaited;
  }
}

int fst_clock_vote(fst_clock *clock, fst_senders senders) {
  if (FST_RESERVE(clock->scratch, clock->scratch_capacity,
                  2 * senders.count + 1) < 0)
    return -ENOMEM;
  advance_odometers(clock, senders);
  ballot votes = {.times = clock->scratch,
                  .intervals = clock->scratch + senders.count};
  collect_votes(senders, FST_SITE, &votes);
  if (votes.count)
    count_votes(clock, senders, &votes);
  if (clock->wall)
    await_backlogs(clock, senders);
  return 0;
}

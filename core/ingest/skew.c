#include "core/ingest/skew.h"

#include "core/base/stats.h"

/* With nobody else to go by for this long, the hosts ahead were right. */
enum { LATENESSES_ALONE = 30 };

/* A wrong time zone is less. Following more would block RRD files for long. */
#define FAR_AHEAD FST_DAY

static fst_time patience(const fst_clock *clock) {
  return LATENESSES_ALONE * FST_MAX(clock->lateness, clock->interval);
}

fst_time fst_skew_horizon(const fst_clock *clock) {
  bool by_wall = clock->on_time || !clock->now;
  return FST_MAX(clock->now, by_wall ? clock->wall : 0) + clock->tolerance;
}

bool fst_skew_judge(const fst_clock *clock, fst_sender *sender) {
  fst_time horizon = fst_skew_horizon(clock);
  if (sender->skew == FST_AHEAD && sender->newest <= horizon)
    sender->skew = FST_TRUSTED;
  if (sender->doubted <= horizon || clock->waiting) {
    sender->doubted = sender->queue.latest > horizon ? sender->queue.latest : 0;
    sender->doubted_at = clock->now;
    sender->doubted_odometer = clock->odometer;
    return false;
  }
  /* After a gap every host returns far ahead, one after the other. A clock is
   * only wrong if it stays ahead while the fleet moves on. */
  bool stayed = clock->now - sender->doubted_at >= clock->lateness &&
                clock->odometer - sender->doubted_odometer >=
                    fst_clock_reach(clock, sender);
  bool hopeless = clock->steady - sender->alone_since > 2 * patience(clock) &&
                  sender->skew == FST_AHEAD;
  if (!stayed && !hopeless)
    return false;
  if (sender->newest > horizon)
    sender->skew = FST_AHEAD;
  sender->doubted = 0;
  return true;
}

/* Whether it would have a say, if it were heard. */
static bool is_expected(const fst_sender *sender) {
  return sender->role != FST_OUTSIDER && sender->newest &&
         (!sender->silent || sender->on_time);
}

static bool has_been_alone(const fst_clock *clock, const fst_sender *sender) {
  bool far = clock->wall && sender->newest - clock->wall > FAR_AHEAD;
  return sender->alone_for > patience(clock) ||
         (!far && clock->steady - sender->alone_since > patience(clock));
}

/* A recording that is dated in the future runs faster than a clock. */
static bool is_far_clock(const fst_clock *clock, const fst_sender *sender) {
  return clock->wall && sender->newest - clock->wall > FAR_AHEAD &&
         clock->steady - sender->offset_since > clock->lateness;
}

bool fst_skew_forgive(fst_clock *clock, fst_senders senders) {
  if (!clock->skewed)
    return false;
  size_t alone = 0, far = 0, others = 0;
  bool contradicted = false;
  for (size_t i = 0; i < senders.count; i++) {
    fst_sender *sender = senders.items[i];
    if (!sender || sender->role == FST_OUTSIDER)
      continue;
    if (clock->moved <= sender->role) {
      sender->alone_since = clock->steady;
      sender->alone_for = 0;
    }
    if (sender->skew == FST_AHEAD && has_been_alone(clock, sender)) {
      clock->scratch[alone++] = sender->newest;
      far += is_far_clock(clock, sender);
    } else {
      others += is_expected(sender);
      contradicted |= sender->on_time && fst_clock_hears(clock, sender);
    }
  }
  if (alone <= others || contradicted ||
      (far && (alone == 1 || clock->ever_on_time)))
    return false;
  fst_sort(clock->scratch, alone);
  clock->now = clock->front = clock->scratch[(alone - 1) / 2];
  clock->on_time = false;
  clock->odometer += patience(clock);
  for (size_t i = 0; i < senders.count; i++) {
    fst_sender *sender = senders.items[i];
    if (sender && sender->skew == FST_AHEAD)
      sender->odometer = clock->odometer;
  }
  return true;
}

bool fst_skew_was_set_back(const fst_clock *clock, fst_senders senders) {
  fst_time margin = 2 * clock->lateness + clock->config->step;
  if (!clock->skewed && clock->closed_until <= clock->wall + margin)
    return false;
  size_t behind = 0, others = 0;
  bool contradicted = false;
  for (size_t i = 0; i < senders.count; i++) {
    const fst_sender *sender = senders.items[i];
    if (!sender || sender->role == FST_OUTSIDER)
      continue;
    bool heard = fst_clock_hears(clock, sender);
    /* History that is fed again is late too, but does not run like a clock. */
    bool late_clock = heard && sender->newest < clock->closed_until - margin &&
                      sender->heard - sender->offset_since >= margin;
    if (late_clock && sender->on_time && sender->role <= clock->voters &&
        clock->closed_until > clock->wall + margin)
      return true;
    if (late_clock && sender->skew == FST_BEHIND)
      behind++;
    else
      others += is_expected(sender);
    /* A host with the right time may be down for only a while. */
    contradicted |=
        sender->on_time && clock->steady - sender->heard <= patience(clock);
  }
  return behind > others && !contradicted;
}

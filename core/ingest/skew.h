/* What becomes of hosts whose clocks disagree with the fleet's. Call these
 * after a vote. docs/values.md has the rule. */
#pragma once

#include "core/ingest/clock.h"

/* Samples after this are ahead. */
fst_time fst_skew_horizon(const fst_clock *clock);

/* Whether the host's samples past the horizon are to be dropped now. Until
 * then they are kept, as the fleet may be about to follow. */
bool fst_skew_judge(const fst_clock *clock, fst_sender *sender);

/* How far the host's clock is from the server's, if it is left out for that;
 * else 0. History that is fed does not count. */
static inline fst_time fst_skew_offset(const fst_clock *clock,
                                       const fst_sender *sender) {
  bool wrong =
      sender->skew != FST_TRUSTED && fst_clock_hears(clock, sender) &&
      sender->heard - sender->offset_since >= fst_clock_reach(clock, sender);
  return wrong ? sender->offset : 0;
}

/* Moves the fleet to the hosts that are ahead, if they are most of it and
 * nobody else has been heard for long. True if it did. */
bool fst_skew_forgive(fst_clock *clock, fst_senders senders);

/* Whether the fleet's time has to go back. */
bool fst_skew_was_set_back(const fst_clock *clock, fst_senders senders);

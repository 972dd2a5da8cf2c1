/* A fleet's hosts, and the way of a sample from its batch into their queues. */
#pragma once

#include "core/base/log.h"
#include "core/codec/codec.h"
#include "core/ingest/clock.h"

typedef struct {
  const fst_fleet_config *config;
  fst_logger logger;
  fst_catalog catalog;
  fst_clock clock;
  fst_drops drops;
  fst_names *names;
  fst_sender **senders; /* by name; NULL where a number is not in use */
  size_t sender_end, sender_capacity;
  fst_sender **blocks; /* their memory */
  size_t block_capacity;
  size_t outsiders;
  size_t queued; /* samples, in all queues */
  bool unvoted;  /* live samples came since the last vote */
  /* What the log has said. */
  size_t steps;      /* that it has seen */
  size_t complaints; /* lines about single hosts, today */
  size_t lookalike_hosts, lookalike_metrics;
  bool limit_logged;
  /* What the numbers of the batch at hand stand for. */
  int *known_hosts, *known_series;
  size_t known_host_capacity, known_series_capacity;
  bool renumbered; /* a host or a series was forgotten since they were found */
} fst_roster;

/* Release it also after a failure. */
int fst_roster_init(fst_roster *roster, const fst_fleet_config *config,
                    fst_logger logger);
void fst_roster_release(fst_roster *roster);

static inline size_t fst_roster_end(const fst_roster *roster) {
  return roster->sender_end;
}

static inline fst_senders fst_roster_senders(const fst_roster *roster) {
  return (fst_senders){roster->senders, fst_roster_end(roster)};
}

/* The number of a host; -ENOSPC past MaxHosts, -ENOENT for one outsider too
 * many, or -ENOMEM. */
int fst_roster_find(fst_roster *roster, const char *name);
void fst_roster_remove(fst_roster *roster, size_t number);

/* Whether the configuration makes it a member or a site. */
bool fst_roster_counts(const fst_roster *roster, const char *name);

/* Gets ready for a batch. `same_names`: its numbers mean what the last one's
 * did. False if memory ran out, and the batch was dropped. */
bool fst_roster_begin(fst_roster *roster, const fst_batch *batch,
                      bool same_names);

/* Adds the batch's samples from `*next` on. Given the open step, it stops at
 * the first one past that, and says whether any went straight into it. */
bool fst_roster_add(fst_roster *roster, const fst_batch *batch, size_t *next,
                    const fst_settling *open);

/* Updates the clock, and drops the samples that stay ahead of it. */
int fst_roster_vote(fst_roster *roster);

/* Whether the queues are half as long as they may be. */
bool fst_roster_is_crowded(const fst_roster *roster);

/* Loading leaves out what the configuration no longer takes. */
void fst_roster_codec(fst_roster *roster, fst_codec *codec);

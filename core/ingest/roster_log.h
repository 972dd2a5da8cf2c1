/* Tells the log what is wrong with a fleet's input, without flooding it. */
#pragma once

#include "core/ingest/roster.h"

/* Logs what is wrong with a host, once a day; after some hosts, no more. */
void fst_roster_complain(fst_roster *roster, fst_sender *sender,
                         const char *format, ...) FST_PRINTF(3);

/* For a host some of whose samples have just missed their steps. */
void fst_roster_note_late(fst_roster *roster, fst_sender *sender);

/* For a published aggregate from a host that is no site. */
void fst_roster_check_namesake(fst_roster *roster, fst_sender *sender,
                               fst_time time);

/* Call this after each step. */
void fst_roster_log_step(fst_roster *roster);

/* Logs the patterns that match no host, unless a step already has. */
void fst_roster_log_end(const fst_roster *roster);

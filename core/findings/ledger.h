/* The findings themselves. A detector claims a finding for as long as it holds;
 * one that is no longer claimed lingers, and then closes. So detectors keep no
 * record of what they raised, and nothing flaps. */
#pragma once

#include "core/codec/codec.h"
#include "core/findings/finding.h"
#include "core/frame/frame.h"

enum { FST_FINDING_TEXT_SIZE = 200 };

typedef struct {
  fst_finding_type kind;
  const char *host;
  const char *subject; /* tells apart a host's findings of a kind; may be "" */
  const char *metric, *instance;
  /* Findings of a kind that share a bit here are the same thing. */
  uint64_t likeness;
  fst_time since;
  fst_time eta;
  double origin;
  char text[FST_FINDING_TEXT_SIZE];
} fst_claim;

/* With no subject, instance, eta or text, and like all claims of that metric.
 */
fst_claim fst_claim_new(fst_finding_type kind, const char *host,
                        const char *metric, fst_time since);

typedef struct fst_ledger fst_ledger;

fst_ledger *fst_ledger_new(void);
void fst_ledger_free(fst_ledger *ledger);

/* A step's claims go between these two. */
void fst_ledger_begin(fst_ledger *ledger, const fst_frame *frame);
void fst_ledger_end(fst_ledger *ledger, const fst_frame *frame);

/* The open finding, or NULL. */
const fst_finding *fst_ledger_find(const fst_ledger *ledger,
                                   fst_finding_type kind, const char *host,
                                   const char *subject);

/* Opens a finding, or renews it with the claim's words. Past the limit on open
 * findings of a kind, a new one is left out. */
int fst_ledger_claim(fst_ledger *ledger, const fst_claim *claim);

/* Renews a finding as it is. False if it is not open. */
bool fst_ledger_renew(fst_ledger *ledger, fst_finding_type kind,
                      const char *host, const char *subject);

/* Claims the lasting findings that are open in another ledger. */
int fst_ledger_inherit(fst_ledger *ledger, const fst_ledger *from);

/* Lets an open finding end with this step. */
void fst_ledger_close(fst_ledger *ledger, const fst_finding *finding);

fst_finding_list fst_ledger_all(const fst_ledger *ledger);
fst_finding_list fst_ledger_changes(const fst_ledger *ledger);
void fst_ledger_mark_told(fst_ledger *ledger, size_t index, fst_told told);
size_t fst_ledger_open_count(const fst_ledger *ledger, fst_finding_type kind);

/* A likeness for everything of this name. */
uint64_t fst_likeness_of(const char *name);

void fst_ledger_codec(fst_ledger *ledger, fst_codec *codec);

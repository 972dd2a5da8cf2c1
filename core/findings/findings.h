/* What is worth knowing about a fleet without any SLO: what fills up, grows,
 * is unlike its peers, is new for its host, or has gone silent. */
#pragma once

#include "core/findings/finding.h"
#include "core/roles/roles.h"

typedef struct fst_findings fst_findings;

/* If findings are not enabled, steps only close those that were loaded. */
fst_findings *fst_findings_new(const fst_fleet_config *config);
void fst_findings_free(fst_findings *findings);

/* `roles` are those of this frame. In maintenance nothing is learned, and
 * nothing opens or closes. After -ENOMEM the object is still usable. */
int fst_findings_step(fst_findings *findings, const fst_frame *frame,
                      const fst_role_list *roles, bool maintenance);

/* These lists are by rising id, and valid until the next step. */

/* Those that are open, and the last few hundred that were closed. */
fst_finding_list fst_findings_all(const fst_findings *findings);

/* Those that the last step opened (`to` is 0) or closed. */
fst_finding_list fst_findings_changes(const fst_findings *findings);

/* `index` is a place in the list of all. */
void fst_findings_mark_told(fst_findings *findings, size_t index,
                            fst_told told);

size_t fst_findings_open_count(const fst_findings *findings,
                               fst_finding_type kind);

/* The time in the steps that were learned from. */
fst_time fst_findings_watched(const fst_findings *findings);

/* Adds to the open object "findings", an array of all of them; "open_findings",
 * an object with a count for each kind; and "findings_watched", which is null
 * if they are not enabled. */
void fst_findings_describe(const fst_findings *findings, fst_json *json);

/* One element of that array: id, group, kind, host, metric, instance, since,
 * from, until, to, eta and text. */
void fst_finding_describe(const fst_finding *finding, fst_json *json);

/* A warm start: takes over what `warmed` has learned from History, and leaves
 * it only fit to be freed. Its lasting findings open in the next step. */
void fst_findings_adopt(fst_findings *findings, fst_findings *warmed);

/* Forgets what was learned about the series. Open findings then close. */
void fst_findings_relearn(fst_findings *findings);

/* Loading either part needs an object that has taken no frame. The findings
 * themselves are small, and belong with the alerts; what was learned about the
 * series is large, and belongs with the models. */
void fst_findings_codec(fst_findings *findings, fst_codec *codec);
void fst_findings_models_codec(fst_findings *findings, fst_codec *codec);

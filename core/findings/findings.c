#include "core/findings/findings.h"

#include "core/findings/ledger.h"

#include <math.h>
#include <stdlib.h>

struct fst_findings {
  const fst_fleet_config *config;
  fst_ledger *ledger;
};

fst_findings *fst_findings_new(const fst_fleet_config *config) {
  fst_findings *findings = malloc(sizeof *findings);
  if (!findings)
    return NULL;
  *findings = (fst_findings){.config = config, .ledger = fst_ledger_new()};
  if (findings->ledger)
    return findings;
  fst_findings_free(findings);
  return NULL;
}

void fst_findings_free(fst_findings *findings) {
  if (!findings)
    return;
  fst_ledger_free(findings->ledger);
  free(findings);
}

int fst_findings_step(fst_findings *findings, const fst_frame *frame,
                      const fst_role_list *roles, bool maintenance) {
  (void)roles;
  int status = 0;
  fst_ledger_begin(findings->ledger, frame);
  for (size_t i = 0; i < frame->host_count && !maintenance && !status; i++)
    if (!frame->hosts[i].cell_count)
      status = fst_ledger_claim(findings->ledger,
                                &(fst_claim){FST_FINDING_SILENT,
                                             frame->hosts[i].name, "", "", "",
                                             1, frame->start, -1, "silent"});
  fst_ledger_end(findings->ledger, frame);
  return status;
}

fst_finding_list fst_findings_all(const fst_findings *findings) {
  return fst_ledger_all(findings->ledger);
}

fst_finding_list fst_findings_changes(const fst_findings *findings) {
  return fst_ledger_changes(findings->ledger);
}

void fst_findings_mark_told(fst_findings *findings, size_t index,
                            fst_told told) {
  fst_ledger_mark_told(findings->ledger, index, told);
}

size_t fst_findings_open_count(const fst_findings *findings,
                               fst_finding_type kind) {
  return fst_ledger_open_count(findings->ledger, kind);
}

void fst_finding_describe(const fst_finding *finding, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_number(json, "id", finding->id);
  fst_json_number(json, "group", finding->group);
  fst_json_string(json, "kind", fst_finding_type_name(finding->kind));
  fst_json_string(json, "host", finding->host);
  fst_json_string(json, "metric", *finding->metric ? finding->metric : NULL);
  fst_json_string(json, "instance",
                  *finding->instance ? finding->instance : NULL);
  fst_json_number(json, "since", fst_seconds(finding->since));
  fst_json_number(json, "from", fst_seconds(finding->from));
  fst_json_number(json, "until", fst_seconds(finding->until));
  fst_json_number(json, "to", finding->to ? fst_seconds(finding->to) : NAN);
  fst_json_number(json, "eta",
                  finding->eta < 0 ? NAN : fst_seconds(finding->eta));
  fst_json_string(json, "text", finding->text);
  fst_json_end_object(json);
}

void fst_findings_describe(const fst_findings *findings, fst_json *json) {
  fst_finding_list all = fst_findings_all(findings);
  fst_json_array(json, "findings");
  for (size_t i = 0; i < all.count; i++)
    fst_finding_describe(all.items[i], json);
  fst_json_end_array(json);
  fst_json_object(json, "open_findings");
  for (fst_finding_type kind = 0; kind < FST_FINDING_KINDS; kind++)
    fst_json_number(json, fst_finding_type_name(kind),
                    fst_findings_open_count(findings, kind));
  fst_json_end_object(json);
}

void fst_findings_adopt(fst_findings *findings, fst_findings *warmed) {
  (void)findings, (void)warmed;
}

void fst_findings_relearn(fst_findings *findings) { (void)findings; }

void fst_findings_codec(fst_findings *findings, fst_codec *codec) {
  fst_ledger_codec(findings->ledger, codec);
}

void fst_findings_models_codec(fst_findings *findings, fst_codec *codec) {
  (void)findings, (void)codec;
}

/* A model's tree in words, in the metrics' own names and units. The caller
 * frees each text; NULL means that memory ran out. */
#pragma once

#include "core/states/model.h"

/* "mean(cpu)", "deviation(cpu)", "hosts(cpu)" or "hosts_reporting". */
char *fst_feature_text(const fst_feature *feature);

/* "mean(cpu) > 40 and 2 < deviation(load) <= 5", with " or " between leaves. */
char *fst_rule_text(const fst_state_model *model, size_t slot);

/* What most often took the fleet from one slot to the other. */
char *fst_condition_text(const fst_state_model *model, size_t from, size_t to);

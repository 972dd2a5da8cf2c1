/* A model as JSON, and back. docs/states.md lists the members. The writers add
 * members to an open object. */
#pragma once

#include "core/codec/json.h"
#include "core/states/model.h"

/* How the states were found, in a sentence. */
const char *fst_grouping_text(const fst_grouping *grouping);

void fst_state_model_describe(const fst_state_model *model,
                              const fst_state_names *names, fst_json *json);

/* "points", and "timeline": the runs of equal `slots` in the history's closed
 * rows. */
void fst_state_model_describe_steps(const fst_state_model *model,
                                    const fst_feature_history *history,
                                    const uint8_t *slots, fst_json *json);

/* Reads what fst_state_model_describe wrote. The caller frees `*model`. */
int fst_state_model_parse(const char *text, fst_state_model **model,
                          fst_error *error);

#include "cli/common/palette.h"
#include "cli/report/report.h"
#include "core/states/model.h"

#include <stdlib.h>

static void describe_colour(unsigned state, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_number(json, "state", state);
  fst_json_string(json, "fill", cli_state_colour(state).text);
  fst_json_string(json, "ink", cli_state_ink(state).text);
  fst_json_end_object(json);
}

static void describe_colours(yajl_val model, fst_json *json) {
  yajl_val states = fst_json_get(model, "states");
  for (size_t i = 0; i < fst_json_length(states); i++) {
    double id = fst_json_get_number(fst_json_at(states, i), "id");
    if (id >= 1 && id <= FST_MOST_STATE_ID)
      describe_colour(id, json);
  }
}

void report_fleet_describe(const report_fleet *fleet, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_string(json, "stale", fleet->stale);
  fst_json_copy(json, "present", fleet->present);
  fst_json_copy(json, "states", fleet->states);
  fst_json_array(json, "colours");
  describe_colour(0, json);
  describe_colours(fleet->states, json);
  /* The present may be of a newer model. */
  describe_colours(fst_json_get(fleet->present, "states"), json);
  fst_json_end_array(json);
  fst_json_array(json, "reviews");
  for (size_t i = 0; i < fleet->review_count; i++)
    report_review_describe(fleet->reviews[i], json);
  fst_json_end_array(json);
  fst_json_end_object(json);
}

void report_fleet_release(report_fleet *fleet) {
  for (size_t i = 0; i < fleet->review_count; i++)
    report_review_free(fleet->reviews[i]);
  free((void *)fleet->reviews);
}

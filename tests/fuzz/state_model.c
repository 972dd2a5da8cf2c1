/* Any text as the file of `states --model`. What is accepted must be usable,
 * and must read back from its own description. */
#include "core/states/describe.h"
#include "core/states/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void follow(fst_state_model *model) {
  static const float levels[] = {0, 20, 20, 60, 60, NAN, 1e30F, 1e30F, -5, 40};
  enum { ROWS = sizeof levels / sizeof *levels };
  float values[ROWS * FST_MOST_FEATURES];
  fst_matrix rows = {ROWS, model->feature_count, values};
  fst_feature_history *history = fst_feature_history_new(FST_MINUTE);
  for (size_t row = 0; row < ROWS; row++) {
    fst_frame frame = {.start = FST_MINUTE * (fst_time)row, .step = FST_MINUTE};
    if (!history || fst_feature_history_add(history, &frame, NULL, NAN) < 0)
      abort();
    for (size_t f = 0; f < rows.columns; f++)
      fst_matrix_row(&rows, row)[f] = levels[(row + f / 2) % ROWS];
  }
  if (!(fst_machine_backtest(model, &rows).forecast >= 0))
    abort();
  fst_machine_count(model, history, &rows);
  fst_feature_history_free(history);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = strndup((const char *)bytes, size);
  fst_json *json = fst_json_new(false);
  fst_state_model *model = NULL, *again = NULL;
  fst_error error = {""};
  if (!text || !json)
    abort();
  if (fst_state_model_parse(text, &model, &error) == 0) {
    follow(model);
    fst_json_object(json, NULL);
    fst_state_model_describe(model, &(fst_state_names){0}, json);
    fst_json_end_object(json);
    const char *description = fst_json_finish(json);
    if (!description || fst_state_model_parse(description, &again, &error) < 0)
      abort();
  } else if (!*error.message) {
    abort();
  }
  fst_state_model_free(model);
  fst_state_model_free(again);
  fst_json_free(json);
  free(text);
  return 0;
}

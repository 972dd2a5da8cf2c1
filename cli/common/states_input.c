#include "cli/common/states_input.h"

#include <math.h>

static int take_frame(void *context, const fst_frame *frame) {
  cli_states_input *read = context;
  fst_outliers_add(&read->oddity, frame);
  return fst_feature_history_add(read->history, frame, NAN);
}

int cli_states_read(const cli_args *args, fst_time step, cli_states_input *read,
                    fst_error *error) {
  *read = (cli_states_input){0};
  int status = cli_input_open(args, true, &read->input, error);
  if (status < 0)
    return status;
  const fst_fleet_config *fleet = cli_input_fleet(read->input);
  read->options =
      (fst_build_options){.stress = fleet->states.stress, .seed = fleet->seed};
  read->history = fst_feature_history_new(
      step && step % fleet->step == 0 ? step : fleet->step);
  if (!read->history)
    return fst_fail_memory(error);
  status = cli_input_frames(read->input, take_frame, read, error);
  read->history->open = false;
  return status;
}

void cli_states_release(cli_states_input *read) {
  fst_feature_history_free(read->history);
  cli_input_free(read->input);
}

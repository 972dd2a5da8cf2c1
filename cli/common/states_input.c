#include "cli/common/states_input.h"

int cli_states_read(const cli_args *args, fst_time step, cli_states_input *read,
                    fst_error *error) {
  *read = (cli_states_input){0};
  int status = cli_input_open(args, true, &read->input, error);
  if (status < 0)
    return status;
  fst_fleet_config *fleet = cli_input_fleet(read->input);
  fleet->whole_input = fleet->states.enable = true;
  fleet->findings.enable = false;
  fleet->states.step = step && step % fleet->step == 0 ? step : fleet->step;
  read->options =
      (fst_build_options){.stress = fleet->states.stress, .seed = fleet->seed};
  status = cli_input_run(read->input, &(fst_sink){0}, error);
  if (status < 0)
    return status;
  fst_states *states = fst_fleet_states(cli_input_engine(read->input));
  read->history = fst_states_end_history(states);
  read->outliers = fst_states_outliers(states);
  return 0;
}

void cli_states_release(cli_states_input *read) { cli_input_free(read->input); }

#include "cli/common/palette.h"

#include <stdlib.h>

/* The first nine are Paul Tol's "muted" scheme, with the reddish ones last so
 * that few fleets have a state that looks like an alarm. */
static const cli_colour states[CLI_STATE_COLOURS] = {
    {"#88ccee"}, {"#117733"}, {"#ddcc77"}, {"#332288"}, {"#44aa99"},
    {"#aa4499"}, {"#999933"}, {"#882255"}, {"#cc6677"}, {"#2277bb"},
    {"#99eebb"}, {"#665511"}, {"#9988ff"}, {"#114444"}, {"#ffccee"},
    {"#eeee55"}, {"#441122"}, {"#ee9977"}};

cli_colour cli_state_colour(unsigned state) {
  if (state == 0)
    return (cli_colour){"#d8d8d8"};
  return states[(state - 1) % CLI_STATE_COLOURS];
}

cli_colour cli_state_ink(unsigned state) {
  unsigned long rgb = strtoul(cli_state_colour(state).text + 1, NULL, 16);
  double brightness =
      0.299 * (rgb >> 16) + 0.587 * (rgb >> 8 & 0xff) + 0.114 * (rgb & 0xff);
  return brightness > 128 ? (cli_colour){"#000000"} : (cli_colour){"#ffffff"};
}

/* The colours of every picture. They stay apart for colour-blind readers. */
#pragma once

/* "#rrggbb" */
typedef struct {
  char text[8];
} cli_colour;

#define CLI_WARNING_COLOUR "#f0a500"
#define CLI_VIOLATION_COLOUR "#cc3311"

enum { CLI_STATE_COLOURS = 18 };

/* Grey for 0, "no known state". States 1 to 9 have a hue each; the next nine
 * are those hues darker or lighter, and from 19 on the colours repeat. */
cli_colour cli_state_colour(unsigned state);

/* Black or white, whichever reads better on the state's colour. */
cli_colour cli_state_ink(unsigned state);

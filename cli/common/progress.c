#include "cli/common/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_MS = 500, REFRESH_MS = 200, WIDTH = 14 };

void cli_progress_show(void *context, const char *task, double share) {
  cli_progress *progress = context;
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
  fst_time now = clock.tv_sec * FST_SECOND + clock.tv_nsec / 1000000;
  if (!progress->due)
    progress->due = isatty(STDERR_FILENO) ? now + QUIET_MS : INT64_MAX;
  if (now < progress->due)
    return;
  progress->due = now + REFRESH_MS;
  progress->shown = true;
  char text[32] = "";
  fst_text_append(text, sizeof text, share > 0 ? "%s %d%%" : "%s", task,
                  (int)(100 * share));
  /* Short, with the cursor back at its start: any other line covers it. */
  fprintf(stderr, "%-*s\r", WIDTH, text);
}

void cli_progress_erase(cli_progress *progress) {
  if (progress->shown)
    fprintf(stderr, "%*s\r", WIDTH, "");
  progress->shown = false;
}

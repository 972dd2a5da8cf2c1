/* NotifyCommand: runs the user's program for each notice, with no shell, no
 * arguments, and the details in its environment. */
#include "sinks/kinds.h"

#include "core/alert/wording.h"
#include "core/base/array.h"
#include "core/base/file.h"
#include "core/engine/publish.h"
#include "core/runtime/thread.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PREFIX "FLEETSTATE_"
#define PATIENCE (30 * FST_SECOND)

enum { SLICE_MS = 10 };

/* Ends in NULL, as the spare room is zero. */
typedef struct {
  char **lines;
  size_t count, capacity;
  bool failed;
} environment;

static void add_line(environment *made, char *line) {
  if (line && FST_RESERVE(made->lines, made->capacity, made->count + 2) == 0) {
    made->lines[made->count++] = line;
    return;
  }
  free(line);
  made->failed = true;
}

static void add_detail(void *made, const fst_detail *detail) {
  fst_word number;
  snprintf(number.text, sizeof number.text, "%.15g", detail->number);
  char *line;
  if (asprintf(&line, PREFIX "%s=%s", detail->name,
               detail->text ? detail->text : number.text) < 0)
    line = NULL;
  for (char *at = line; at && *at != '='; at++)
    *at = toupper((unsigned char)*at);
  add_line(made, line);
}

static environment environment_for(const fst_config *config,
                                   const fst_notice *notice) {
  environment made = {0};
  for (char **line = environ; *line; line++)
    if (strncmp(*line, PREFIX, strlen(PREFIX)) != 0)
      add_line(&made, strdup(*line));
  fst_origin origin = fst_origin_of(config, notice);
  char link[FST_LINK_SIZE];
  if (fst_notice_link(config, notice, link))
    add_detail(&made, &(fst_detail){"link", link, NAN});
  const fst_detail basics[] = {
      {"severity", fst_condition_name(notice->condition), NAN},
      {"message", notice->message, NAN},
      {"host", origin.host, NAN},
      {"time", NULL, fst_seconds(notice->time)}};
  for (size_t i = 0; i < FST_COUNT(basics); i++)
    add_detail(&made, &basics[i]);
  fst_notice_details(notice, add_detail, &made);
  return made;
}

/* In a group of its own, and without the signal settings of this thread. */
static int spawn(const char *program, char **lines, pid_t *child) {
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigmask(&settings, &none);
  posix_spawnattr_setsigdefault(&settings, &all);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK |
                                          POSIX_SPAWN_SETSIGDEF |
                                          POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int failure = posix_spawn_file_actions_addopen(&files, STDIN_FILENO,
                                                 "/dev/null", O_RDONLY, 0);
  if (!failure)
    failure = posix_spawn(child, program, &files, &settings,
                          (char *[]){(char *)program, NULL}, lines);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&settings);
  return -failure;
}

/* Ends a program that hangs. If cancelled, leaves it to finish by itself. */
static int await(const char *program, pid_t child, const fst_cancel *cancel,
                 fst_error *error) {
  fst_time end = fst_steady_time() + PATIENCE;
  int result = 0;
  bool killed = false;
  while (!fst_cancelled(cancel) && waitpid(child, &result, WNOHANG) == 0) {
    if (!killed && fst_steady_time() > end)
      killed = kill(-child, SIGKILL) == 0;
    poll(NULL, 0, SLICE_MS);
  }
  if (killed)
    return fst_fail(error, -ETIMEDOUT, "%s was ended after %s", program,
                    fst_duration_text(PATIENCE).text);
  if (WIFSIGNALED(result))
    return fst_fail(error, -EIO, "%s died of signal %d", program,
                    WTERMSIG(result));
  return result ? fst_fail(error, -EIO, "%s exited with status %d", program,
                           WEXITSTATUS(result))
                : 0;
}

static int run_command(void *state, const fst_notice *notice,
                       const fst_cancel *cancel, fst_error *error) {
  const fst_config *config = state;
  const char *program = config->notify_command;
  environment made = environment_for(config, notice);
  pid_t child = 0;
  int status = made.failed ? -ENOMEM : spawn(program, made.lines, &child);
  for (size_t i = 0; i < made.count; i++)
    free(made.lines[i]);
  free(made.lines);
  return status < 0 ? fst_file_refuse("run", program, status, error)
                    : await(program, child, cancel, error);
}

int fst_command_sink_add(const fst_sink_setup *setup, fst_error *error) {
  fst_sink_spec sink = {"NotifyCommand", (void *)setup->config,
                        .send = run_command};
  return fst_sinks_add(setup->sinks, &sink, error);
}

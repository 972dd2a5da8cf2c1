#include "cli/common/command.h"
#include "cli/common/output.h"
#include "core/base/array.h"

#include <string.h>

extern const cli_command cli_status, cli_check, cli_findings, cli_hosts,
    cli_incidents, cli_incident, cli_serve, cli_silence, cli_retire,
    cli_relearn, cli_config, cli_suggest, cli_replay, cli_compare, cli_explain,
    cli_states, cli_stability, cli_aggregate, cli_report, cli_graph, cli_feed;

static const cli_command *const commands[] = {
    &cli_status,   &cli_check,     &cli_findings,  &cli_hosts,   &cli_incidents,
    &cli_incident, &cli_serve,     &cli_silence,   &cli_retire,  &cli_relearn,
    &cli_config,   &cli_suggest,   &cli_replay,    &cli_compare, &cli_explain,
    &cli_states,   &cli_stability, &cli_aggregate, &cli_report,  &cli_graph,
    &cli_feed};

static void print_commands(FILE *file) {
  fputs("usage: fleetstate COMMAND [options]\n\n", file);
  for (size_t i = 0; i < FST_COUNT(commands); i++)
    fprintf(file, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
  fputs("\n\"fleetstate COMMAND --help\" shows its options and an example.\n",
        file);
}

static int dispatch(int argc, char **argv, const cli_command **chosen,
                    fst_error *error) {
  if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
    print_commands(stdout);
    return 0;
  }
  if (strcmp(argv[0], "--version") == 0) {
    puts("fleetstate " FST_VERSION);
    return 0;
  }
  fst_nearest nearest = {.wanted = argv[0]};
  for (size_t i = 0; i < FST_COUNT(commands); i++) {
    if (strcmp(argv[0], commands[i]->name) == 0) {
      *chosen = commands[i];
      int status = cli_run(commands[i], argc, argv, error);
      if (status == CLI_USAGE)
        fst_text_append(error->message, sizeof error->message,
                        "\nSee \"fleetstate %s --help\".", argv[0]);
      return status;
    }
    fst_nearest_offer(&nearest, commands[i]->name);
  }
  return fst_fail(error, CLI_USAGE, "unknown command \"%s\"; did you mean %s?",
                  argv[0], nearest.names[0]);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_commands(stderr);
    return 2;
  }
  fst_error error = {""};
  const cli_command *chosen = NULL;
  int status = dispatch(argc - 1, argv + 1, &chosen, &error);
  status = cli_output_close(stdout, "-", status, &error);
  if (status >= 0)
    return status;
  fprintf(stderr, "fleetstate: %s\n",
          *error.message ? error.message : strerror(-status));
  if (chosen && chosen->failure_status)
    return chosen->failure_status;
  return status == CLI_USAGE ? 2 : 1;
}

#include "cli/common/command.h"

#include "core/base/array.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_FLAGS = 64, FIRST_FLAG = 256, HELP_COLUMN = 26 };

typedef struct {
  const cli_flag *flag;
  const char *value;
} given_flag;

struct cli_args {
  const cli_command *command;
  given_flag *given;
  size_t given_count;
  char **operands;
  size_t operand_count;
};

typedef struct {
  const cli_flag *items[MOST_FLAGS];
  size_t count;
} flag_list;

static const cli_args *running;

static const cli_flag help_flag = {"help", NULL, "show this text", 'h'};

static flag_list flags_of(const cli_command *command) {
  flag_list flags = {0};
  for (size_t i = 0; i < FST_COUNT(command->flags); i++)
    for (const cli_flag *flag = command->flags[i]; flag && flag->name; flag++)
      if (flags.count + 1 < MOST_FLAGS)
        flags.items[flags.count++] = flag;
  flags.items[flags.count++] = &help_flag;
  return flags;
}

/* Continues a line that has reached `column`, and indents further ones. */
static void print_wrapped(const char *text, int column, int indent) {
  while (*text) {
    int length = (int)strcspn(text, " ");
    if (column > indent && column + 1 + length > 79) {
      putchar('\n');
      column = 0;
    }
    int gap = column > indent ? 1 : indent - column;
    column += printf("%*s%.*s", gap, "", length, text);
    text += length + (text[length] == ' ');
  }
  putchar('\n');
}

static void print_help(const cli_command *command, const flag_list *flags) {
  printf("usage: fleetstate %s %s%s[options]\n\n", command->name,
         command->operands, *command->operands ? " " : "");
  print_wrapped(command->summary, 0, 0);
  if (command->details) {
    putchar('\n');
    print_wrapped(command->details, 0, 0);
  }
  puts("\noptions:");
  for (size_t i = 0; i < flags->count; i++) {
    const cli_flag *flag = flags->items[i];
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("  ");
    column += printf("--%s %s ", flag->name, flag->value ? flag->value : "");
    print_wrapped(flag->help, column, HELP_COLUMN);
  }
  printf("\nexample:\n  fleetstate %s\n", command->example);
}

static const cli_flag *flag_for(const flag_list *flags, int code) {
  for (size_t i = 0; i < flags->count; i++)
    if (code == FIRST_FLAG + (int)i ||
        (code && code == flags->items[i]->letter))
      return flags->items[i];
  return NULL;
}

static int refuse_flag(const flag_list *flags, const char *word,
                       fst_error *error) {
  const cli_flag *known = flag_for(flags, optopt);
  if (known)
    return fst_fail(error, CLI_USAGE, "--%s %s", known->name,
                    known->value ? "needs a value" : "takes no value");
  if (optopt)
    return fst_fail(error, CLI_USAGE, "unknown option -%c", optopt);
  fst_nearest nearest = {.wanted = word + strspn(word, "-")};
  for (size_t i = 0; i < flags->count; i++)
    fst_nearest_offer(&nearest, flags->items[i]->name);
  return fst_fail(error, CLI_USAGE, "unknown option %s; did you mean --%s?",
                  word, nearest.names[0]);
}

static int parse(const flag_list *flags, int argc, char **argv, cli_args *args,
                 fst_error *error) {
  struct option options[MOST_FLAGS + 1] = {0};
  char letters[2 * MOST_FLAGS + 2] = ":";
  for (size_t i = 0; i < flags->count; i++) {
    const cli_flag *flag = flags->items[i];
    options[i] = (struct option){flag->name,
                                 flag->value ? required_argument : no_argument,
                                 NULL, FIRST_FLAG + (int)i};
    if (flag->letter)
      fst_text_append(letters, sizeof letters, "%c%s", flag->letter,
                      flag->value ? ":" : "");
  }
  int code;
  while ((code = getopt_long(argc, argv, letters, options, NULL)) != -1) {
    const cli_flag *flag = flag_for(flags, code);
    if (!flag)
      return refuse_flag(flags, argv[optind - 1], error);
    if (args->given_count == (size_t)argc)
      return fst_fail(error, CLI_USAGE, "too many options");
    args->given[args->given_count++] = (given_flag){flag, optarg ? optarg : ""};
  }
  args->operands = argv + optind;
  args->operand_count = argc - optind;
  return 0;
}

static int run_parsed(const cli_command *command, const flag_list *flags,
                      const cli_args *args, fst_error *error) {
  if (cli_value(args, "help")) {
    print_help(command, flags);
    return 0;
  }
  if (args->operand_count < command->least_operands)
    return fst_fail(error, CLI_USAGE, "%s is missing", command->operands);
  if (args->operand_count > command->most_operands)
    return fst_fail(error, CLI_USAGE, "unexpected argument \"%s\"",
                    args->operands[command->most_operands]);
  return command->run(args, error);
}

int cli_run(const cli_command *command, int argc, char **argv,
            fst_error *error) {
  flag_list flags = flags_of(command);
  cli_args args = {.command = command, .given = FST_ARRAY(given_flag, argc)};
  if (!args.given)
    return fst_fail_memory(error);
  int status = parse(&flags, argc, argv, &args, error);
  running = &args;
  if (status == 0)
    status = run_parsed(command, &flags, &args, error);
  running = NULL;
  free(args.given);
  return status;
}

bool cli_takes(const cli_args *args, const cli_flag *list) {
  for (size_t i = 0; i < FST_COUNT(args->command->flags); i++)
    if (args->command->flags[i] == list)
      return true;
  return false;
}

static bool is_same_file(const char *name, const struct stat *file) {
  struct stat other;
  return stat(name, &other) == 0 && other.st_dev == file->st_dev &&
         other.st_ino == file->st_ino;
}

/* A tree keeps its values in RRD files, or in the folders of its hosts. */
static bool is_in_tree(const char *tree, const char *path) {
  char *top = realpath(tree, NULL), *whole = realpath(path, NULL);
  size_t length = top ? strlen(top) : 0;
  const char *rest =
      top && whole && strncmp(whole, top, length) == 0 && whole[length] == '/'
          ? whole + length + 1
          : "";
  bool inside = strchr(rest, '/') || strstr(rest, ".rrd");
  free(top);
  free(whole);
  return inside;
}

bool cli_is_in_use(const char *path) {
  struct stat file;
  if (!running || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
    return false;
  for (size_t i = 0; i < running->operand_count; i++) {
    const char *name = running->operands[i];
    if (is_same_file(strcmp(name, "-") != 0 ? name : "/dev/stdin", &file) ||
        is_in_tree(name, path))
      return true;
  }
  for (size_t i = 0; i < running->given_count; i++) {
    const given_flag *given = &running->given[i];
    if (given->value != path && given->flag->value &&
        strstr(given->flag->value, "FILE") && is_same_file(given->value, &file))
      return true;
  }
  return false;
}

const char *cli_operand(const cli_args *args, size_t index) {
  return index < args->operand_count ? args->operands[index] : NULL;
}

const char *cli_value_at(const cli_args *args, const char *flag, size_t index) {
  for (size_t i = 0; i < args->given_count; i++)
    if (strcmp(args->given[i].flag->name, flag) == 0 && index-- == 0)
      return args->given[i].value;
  return NULL;
}

const char *cli_value(const cli_args *args, const char *flag) {
  for (size_t i = args->given_count; i-- > 0;)
    if (strcmp(args->given[i].flag->name, flag) == 0)
      return args->given[i].value;
  return NULL;
}

int cli_duration(const cli_args *args, const char *flag, fst_time *value,
                 fst_error *error) {
  const char *text = cli_value(args, flag);
  if (text && !fst_duration_parse(text, value))
    return fst_fail(error, CLI_USAGE,
                    "--%s: \"%s\" is not a duration such as 30s, 5m or 2d",
                    flag, text);
  return 0;
}

int cli_count(const cli_args *args, const char *flag, size_t least, size_t most,
              size_t *value, fst_error *error) {
  const char *text = cli_value(args, flag);
  if (!text)
    return 0;
  double number;
  if (!fst_number_parse(text, &number) || number != floor(number) ||
      number < least || number > most)
    return fst_fail(error, CLI_USAGE,
                    "--%s: \"%s\" is not a whole number from %zu to %zu", flag,
                    text, least, most);
  *value = number;
  return 0;
}

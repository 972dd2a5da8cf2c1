#include "cli/common/output.h"

#include "cli/common/command.h"

#include <math.h>
#include <string.h>

static void write_line(void *context, fst_log_level level, const char *line) {
  (void)context;
  if (level != FST_LOG_INFO)
    fprintf(stderr, "fleetstate: %s\n", line);
}

fst_logger cli_logger(void) { return (fst_logger){.write = write_line}; }

static int cannot_write(const char *path, fst_error *error) {
  return fst_fail(error, -EIO, "cannot write %s: %s",
                  strcmp(path, "-") != 0 ? path : "the output",
                  strerror(errno));
}

int cli_output_open(const char *path, FILE **file, fst_error *error) {
  if (strcmp(path, "-") != 0 && cli_is_in_use(path))
    return fst_fail(error, -EEXIST,
                    "%s is also an input or another output of this command; "
                    "write to another file",
                    path);
  FILE *opened = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
  if (!opened)
    return cannot_write(path, error);
  *file = opened;
  return 0;
}

int cli_output_close(FILE *file, const char *path, int status,
                     fst_error *error) {
  if (!file)
    return status;
  bool failed = ferror(file);
  failed |= (file == stdout ? fflush(file) : fclose(file)) != 0;
  return failed && status >= 0 ? cannot_write(path, error) : status;
}

void cli_csv_text(FILE *file, const char *text) {
  bool formula = *text && strchr("=+-@", *text);
  if (!formula && !strpbrk(text, ",\"\r\n")) {
    fputs(text, file);
    return;
  }
  fputs(formula ? "\"'" : "\"", file);
  for (; *text; text++) {
    if (*text == '"')
      putc('"', file);
    putc(*text, file);
  }
  putc('"', file);
}

void cli_csv_number(FILE *file, double value) {
  if (!isnan(value))
    fprintf(file, "%.10g", value);
}

int cli_print_json(fst_json *json, fst_error *error) {
  const char *text = fst_json_finish(json);
  if (text)
    fputs(text, stdout);
  int status = text ? 0 : fst_fail_memory(error);
  fst_json_free(json);
  return status;
}

/* Where the commands write. */
#pragma once

#include "core/base/log.h"
#include "core/codec/json.h"

#include <stdio.h>

/* Warnings and errors go to standard error. */
fst_logger cli_logger(void);

/* "-" is standard output. `path` is a flag's value; it is refused if the
 * command uses that file for something else. */
int cli_output_open(const char *path, FILE **file, fst_error *error);

/* Closes the file, which may be NULL. Returns `status` if that is an error
 * already, and otherwise reports a failed write. */
int cli_output_close(FILE *file, const char *path, int status,
                     fst_error *error);

/* One CSV field: quoted if need be, and never a spreadsheet's formula. */
void cli_csv_text(FILE *file, const char *text);

/* One CSV field: ten significant digits, or empty for NaN. */
void cli_csv_number(FILE *file, double value);

/* Prints the document to standard output, and frees it. */
int cli_print_json(fst_json *json, fst_error *error);

#include "cli/common/palette.h"
#include "cli/report/report.h"

void report_describe_text(fst_json *json, const char *key, const char *text) {
  char clean[sizeof(fst_error)] = "";
  fst_text_append(clean, sizeof clean, "%s", text ? text : "");
  fst_text_clean(clean);
  fst_json_string(json, key, text ? clean : NULL);
}

void report_begin(const cli_args *args, const char *input, fst_json *json) {
  fst_json_object(json, NULL);
  fst_json_string(json, "version", FST_VERSION);
  report_describe_text(json, "title", cli_value(args, "title"));
  report_describe_text(json, "input", input);
  fst_json_string(json, "warning_colour", CLI_WARNING_COLOUR);
  fst_json_string(json, "violation_colour", CLI_VIOLATION_COLOUR);
  fst_json_array(json, "state_colours");
  for (unsigned state = 0; state <= CLI_STATE_COLOURS; state++) {
    fst_json_object(json, NULL);
    fst_json_string(json, "fill", cli_state_colour(state).text);
    fst_json_string(json, "ink", cli_state_ink(state).text);
    fst_json_end_object(json);
  }
  fst_json_end_array(json);
}

void report_write_page(const char *document, FILE *file) {
  fputs((const char *)report_page_head, file);
  /* Without a "<", no name can end the script element or begin a comment. */
  for (; *document; document++)
    if (*document == '<')
      fputs("\\u003c", file);
    else
      putc_unlocked(*document, file);
  fputs((const char *)report_page_tail, file);
}

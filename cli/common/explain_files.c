#include "cli/common/explain_files.h"

#include "cli/common/output.h"
#include "core/base/array.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "sources/io/rows.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_CALLS = 100000, LARGEST_ANSWER = 64 << 20 };

/* Which columns hold the caller and the callee. */
typedef struct {
  size_t of[2];
  bool settled;
} columns;

static int add_call(fst_row *row, columns *layout, fst_lines *calls,
                    fst_error *error) {
  const char *cells[16] = {0};
  size_t count = 0;
  while (count < FST_COUNT(cells) && !fst_row_is_blank(row))
    cells[count++] = fst_row_take(row);
  /* A title may come before the table. */
  if (!count || *cells[0] == '#' || (count == 1 && !layout->settled))
    return 0;
  bool header = false;
  for (size_t i = 0; i < count && !layout->settled; i++)
    for (size_t side = 0; side < 2; side++)
      if (!strcasecmp(cells[i], side ? "callee" : "caller")) {
        layout->of[side] = i;
        header = true;
      }
  layout->settled = true;
  const char *words[] = {cells[layout->of[0]], cells[layout->of[1]]};
  if (!words[0] || !words[1] || !*words[0] || !*words[1] ||
      words[0] == words[1])
    return fst_fail(error, -EINVAL, "line %zu is not caller,callee", row->line);
  if (calls->count >= MOST_CALLS)
    return fst_fail(error, -EFBIG, "it has over %d calls", MOST_CALLS);
  return header ? 0
                : fst_lines_add(calls, words, 2, fst_line_read_calls, error);
}

/* The commonest, or else spaces. */
static char separator_of(const char *text) {
  char best = ' ';
  size_t most = 0;
  for (const char *candidate = ",;\t|"; *candidate; candidate++) {
    size_t count = 0;
    for (const char *at = text; *at; at++)
      count += *at == *candidate;
    if (count > most) {
      most = count;
      best = *candidate;
    }
  }
  return best;
}

static int read_rows(fst_stream *stream, fst_lines *calls, fst_error *error) {
  char head[4096] = "";
  int status = (int)fst_stream_read(stream, head, sizeof head - 1, error);
  if (status < 0)
    return status;
  fst_rows *rows = fst_rows_new(stream);
  if (!rows)
    return fst_fail_memory(error);
  size_t before = calls->count;
  status = fst_rows_start(rows, separator_of(head), error);
  columns layout = {{0, 1}, false};
  for (fst_row row;
       status >= 0 && (status = fst_rows_next(rows, &row, error)) == 1;)
    status = add_call(&row, &layout, calls, error);
  fst_rows_free(rows);
  return status >= 0 && calls->count == before
             ? fst_fail(error, -ENODATA, "it has no row of caller,callee")
             : status;
}

int cli_read_calls(const char *path, fst_lines *calls, fst_error *error) {
  fst_stream *stream;
  int status = fst_stream_open(path, &stream, error);
  if (status >= 0) {
    status = read_rows(stream, calls, error);
    fst_stream_free(stream);
  }
  if (status < 0)
    fst_error_prefix(error, "--calls");
  return status;
}

/* One stray file should not cost the comparison with the others. */
static double similarity_to(const char *path, const fst_signature *signature) {
  char *text = NULL;
  size_t size;
  yajl_val tree = NULL;
  fst_error error;
  fst_logger logger = cli_logger();
  if (fst_file_read(path, LARGEST_ANSWER, &text, &size, &error) < 0 ||
      fst_json_parse(text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3), &tree,
                     &error) < 0)
    fst_log(&logger, FST_LOG_WARNING, "--known: %s is left out: %s", path,
            error.message);
  else if (!fst_json_get(tree, "signature"))
    fst_log(&logger, FST_LOG_WARNING,
            "--known: %s is left out: it has no signature; write it again with "
            "explain --json",
            path);
  fst_signature known = fst_signature_read(tree);
  yajl_tree_free(tree);
  free(text);
  return fst_signature_similarity(signature, &known);
}

static int compare_matches(const void *a, const void *b) {
  const cli_match *x = a, *y = b;
  int order = FST_COMPARE(y->similarity, x->similarity);
  return order ? order : strcmp(x->name, y->name);
}

int cli_find_known(const char *folder, const fst_signature *signature,
                   cli_matches *matches, fst_error *error) {
  DIR *listing = opendir(folder);
  if (!listing)
    return fst_file_refuse("read the folder", folder, -errno, error);
  int status = 0;
  for (const struct dirent *entry; !status && (entry = readdir(listing));) {
    const char *dot = strrchr(entry->d_name, '.');
    if (!dot || strcasecmp(dot, ".json") != 0)
      continue;
    char path[FST_PATH_SIZE] = "";
    fst_text_append(path, sizeof path, "%s/%s", folder, entry->d_name);
    cli_match match = {.similarity = similarity_to(path, signature)};
    if (match.similarity < FST_SAME_FAULT)
      continue;
    memcpy(match.name, entry->d_name, dot - entry->d_name);
    fst_text_clean(match.name);
    if (FST_RESERVE(matches->items, matches->capacity, matches->count + 1) < 0)
      status = fst_fail_memory(error);
    else
      matches->items[matches->count++] = match;
  }
  closedir(listing);
  if (matches->count)
    qsort(matches->items, matches->count, sizeof(cli_match), compare_matches);
  return status;
}

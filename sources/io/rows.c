/* Rows without quotes, which are nearly all, are used where they lie in the
 * buffer. The others go through libcsv. */
#include "sources/io/rows.h"

#include "core/base/array.h"
#include "sources/io/number.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { READ_SIZE = 1 << 16, UNIT_SEPARATOR = 0x1f };

struct fst_rows {
  fst_stream *stream;
  char separator;
  char newline; /* 0 until the first line has ended */
  size_t line;

  char *buffer;
  size_t start, end;
  size_t quotes_until; /* no quote lies from here to the end */
  bool at_end;

  struct csv_parser parser;
  char *unquoted;
  size_t unquoted_length;
  bool row_complete;
};

fst_rows *fst_rows_new(fst_stream *stream) {
  fst_rows *rows = calloc(1, sizeof *rows);
  if (!rows)
    return NULL;
  rows->stream = stream;
  csv_init(&rows->parser, 0);
  rows->buffer =
      calloc(1, FST_LONGEST_ROW + READ_SIZE + 1 + FST_NUMBER_PADDING);
  rows->unquoted = calloc(1, FST_LONGEST_ROW + 1 + FST_NUMBER_PADDING);
  if (!rows->buffer || !rows->unquoted) {
    fst_rows_free(rows);
    return NULL;
  }
  return rows;
}

void fst_rows_free(fst_rows *rows) {
  if (!rows)
    return;
  csv_free(&rows->parser);
  free(rows->buffer);
  free(rows->unquoted);
  free(rows);
}

/* Lines are cut before libcsv sees them. */
static int ends_row(unsigned char c) { return c == '\n'; }

int fst_rows_start(fst_rows *rows, char separator, fst_error *error) {
  rows->separator = separator;
  rows->start = rows->end = rows->quotes_until = rows->line = 0;
  rows->at_end = false;
  csv_fini(&rows->parser, NULL, NULL, NULL);
  csv_set_delim(&rows->parser, separator);
  csv_set_term_func(&rows->parser, ends_row);
  return fst_stream_rewind(rows->stream, error);
}

static int too_long(size_t line, fst_error *error) {
  return fst_fail(error, -EFBIG, "line %zu is longer than %d MB", line,
                  FST_LONGEST_ROW >> 20);
}

/* Old Macs, and Excel on new ones, end lines in a bare carriage return. */
static void choose_newline(fst_rows *rows) {
  const char *first = strpbrk(rows->buffer, "\r\n");
  const char *next = first ? first + strspn(first, "\r") : NULL;
  if (next && (*next || rows->at_end))
    rows->newline = *next == '\n' ? '\n' : '\r';
}

/* The buffer starts with the next line, and holds a zero byte. */
static int not_text(const fst_rows *rows, fst_error *error) {
  size_t line = rows->line + 1;
  for (const char *at = rows->buffer; *at; at++)
    line += *at == '\n';
  return fst_fail(
      error, -EILSEQ,
      "line %zu holds a zero byte: the file is damaged, or not text", line);
}

static int refill(fst_rows *rows, fst_error *error) {
  size_t kept = rows->end - rows->start;
  if (kept > FST_LONGEST_ROW)
    return too_long(rows->line + 1, error);
  memmove(rows->buffer, rows->buffer + rows->start, kept);
  ssize_t count =
      fst_stream_read(rows->stream, rows->buffer + kept, READ_SIZE, error);
  if (count < 0)
    return (int)count;
  if (memchr(rows->buffer + kept, '\0', count))
    return not_text(rows, error);
  rows->at_end = count == 0;
  rows->start = 0;
  rows->end = kept + count;
  rows->buffer[rows->end] = '\0';
  const char *quote = memrchr(rows->buffer, '"', rows->end);
  rows->quotes_until = quote ? quote + 1 - rows->buffer : 0;
  if (!rows->newline)
    choose_newline(rows);
  return 0;
}

__attribute__((always_inline)) static inline int
next_line(fst_rows *rows, fst_row *row, fst_error *error) {
  char *end;
  while (!(end = memchr(rows->buffer + rows->start, rows->newline,
                        rows->end - rows->start)) &&
         !rows->at_end) {
    int status = refill(rows, error);
    if (status < 0)
      return status;
  }
  if (rows->start == rows->end)
    return 0;
  row->rest = rows->buffer + rows->start;
  row->ended = end;
  end = end ? end : rows->buffer + rows->end;
  rows->start = end + row->ended - rows->buffer;
  rows->line++;
  if (end - row->rest > FST_LONGEST_ROW)
    return too_long(rows->line, error);
  /* DOS tools end a file in Ctrl-Z. */
  while (end > row->rest && (end[-1] == '\r' || end[-1] == '\x1a'))
    end--;
  *end = '\0';
  /* Each of several files that were joined may have its byte order mark. */
  if (*row->rest == '\xef' && strncmp(row->rest, "\xef\xbb\xbf", 3) == 0)
    row->rest += 3;
  return 1;
}

static void add_cell(void *bytes, size_t length, void *context) {
  fst_rows *rows = context;
  if (rows->separator == ' ' && !length)
    return;
  char *to = rows->unquoted + rows->unquoted_length;
  for (size_t i = 0; i < length; i++) {
    unsigned char c = ((unsigned char *)bytes)[i];
    to[i] = (char)(c < ' ' ? ' ' : c);
  }
  to[length] = UNIT_SEPARATOR;
  rows->unquoted_length += length + 1;
}

static void end_row(int terminator, void *context) {
  (void)terminator;
  ((fst_rows *)context)->row_complete = true;
}

static bool parse(fst_rows *rows, const char *text, size_t length) {
  return csv_parse(&rows->parser, text, length, add_cell, end_row, rows) ==
         length;
}

/* Replaces the line in `row` by its cells, which may go on in later lines. */
static int unquote(fst_rows *rows, fst_row *row, fst_error *error) {
  rows->unquoted_length = 0;
  rows->row_complete = false;
  for (size_t total = 0; !rows->row_complete;) {
    int status = total ? next_line(rows, row, error) : 1;
    if (status < 0)
      return status;
    size_t length = strlen(status ? row->rest : "");
    total += length + 1;
    if (status == 0 || total > FST_LONGEST_ROW)
      return fst_fail(error, -EINVAL, "line %zu opens a quote that never ends",
                      row->line);
    if (!parse(rows, row->rest, length) || !parse(rows, "\n", 1))
      return fst_fail_memory(error);
    if (!row->ended && !rows->row_complete) {
      /* The file was cut inside the quotes: keep the cells before them. */
      csv_fini(&rows->parser, NULL, NULL, NULL);
      break;
    }
  }
  rows->unquoted[rows->unquoted_length - (rows->unquoted_length > 0)] = '\0';
  row->rest = rows->unquoted;
  row->separator = UNIT_SEPARATOR;
  return 1;
}

static bool is_space(char c) { return c == ' ' || c == '\t'; }

bool fst_row_is_blank(const fst_row *row) {
  for (const char *at = row->rest; at && *at; at++)
    if (*at != row->separator && !is_space(*at))
      return false;
  return true;
}

int fst_rows_next(fst_rows *rows, fst_row *row, fst_error *error) {
  for (;;) {
    int status = next_line(rows, row, error);
    if (status <= 0)
      return status;
    row->line = rows->line;
    row->separator = rows->separator;
    if (fst_row_is_blank(row))
      continue;
    bool quoted = row->rest < rows->buffer + rows->quotes_until &&
                  *row->rest != '#' && strchr(row->rest, '"');
    if (!quoted && rows->separator != ' ')
      return 1;
    status = unquote(rows, row, error);
    if (status < 0 || !fst_row_is_blank(row))
      return status;
  }
}

void fst_rows_skip(fst_rows *rows, const char *cell) {
  size_t length = strlen(cell);
  while (rows->start >= rows->quotes_until &&
         rows->end - rows->start > length) {
    const char *line = rows->buffer + rows->start;
    if (line[length] != rows->separator || memcmp(line, cell, length) != 0)
      return;
    const char *end = memchr(line, rows->newline, rows->end - rows->start);
    if (!end)
      return;
    rows->start = end + 1 - rows->buffer;
    rows->line++;
  }
}

const char *fst_row_take(fst_row *row) {
  char *start = row->rest;
  if (!start)
    return "";
  char *end = strchrnul(start, row->separator);
  row->rest = *end ? end + 1 : NULL;
  while (end > start && is_space(end[-1]))
    end--;
  *end = '\0';
  while (is_space(*start))
    start++;
  return start;
}

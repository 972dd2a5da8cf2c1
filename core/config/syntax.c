#include "core/config/syntax.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 16 };

typedef struct {
  const char *at;
  unsigned line;
  /* Where the last strings began that each ran over a line's end, or 0. After a
   * forgotten quote all strings do. */
  unsigned run_over;
  fst_error *error;
} scanner;

int fst_item_add_word(fst_item *item, const char *text, size_t length) {
  if (FST_RESERVE(item->words, item->word_capacity, item->word_count + 1) < 0)
    return -ENOMEM;
  char *word = strndup(text, length);
  if (!word)
    return -ENOMEM;
  item->words[item->word_count++] = word;
  return 0;
}

fst_item *fst_item_add_child(fst_item *parent) {
  if (FST_RESERVE(parent->children, parent->child_capacity,
                  parent->child_count + 1) < 0)
    return NULL;
  return &parent->children[parent->child_count++];
}

void fst_item_release(fst_item *item) {
  for (size_t i = 0; i < item->word_count; i++)
    free(item->words[i]);
  for (size_t i = 0; i < item->child_count; i++)
    fst_item_release(&item->children[i]);
  free(item->words);
  free(item->children);
  *item = (fst_item){0};
}

bool fst_item_is(const fst_item *item, const char *key) {
  return item->word_count && strcasecmp(item->words[0], key) == 0;
}

/* The length of a backslash and the line end that it hides, or 0. */
static size_t continuation(const char *at) {
  if (at[0] != '\\')
    return 0;
  size_t length = at[1] == '\r' ? 2 : 1;
  return at[length] == '\n' ? length + 1 : 0;
}

static void skip_blanks(scanner *scan) {
  for (;;) {
    scan->at += strspn(scan->at, " \t\r");
    if (*scan->at == '#')
      scan->at += strcspn(scan->at, "\n");
    if (!continuation(scan->at))
      return;
    scan->at += continuation(scan->at);
    scan->line++;
  }
}

static void unescape(char *word) {
  char *to = word;
  for (const char *from = word; *from;) {
    if (continuation(from)) {
      from += continuation(from);
      from += strspn(from, " \t");
      continue;
    }
    from += *from == '\\' && from[1];
    *to++ = *from++;
  }
  *to = '\0';
}

static int read_quoted(scanner *scan, fst_item *item) {
  const char *start = ++scan->at;
  unsigned first_line = scan->line;
  bool runs_over = false;
  while (*scan->at != '"') {
    if (!*scan->at)
      return fst_fail(scan->error, -EINVAL,
                      "line %u: the closing quote is missing",
                      scan->run_over ? scan->run_over : first_line);
    size_t hidden = continuation(scan->at);
    runs_over |= *scan->at == '\n';
    scan->line += hidden || *scan->at == '\n';
    scan->at += hidden ? hidden : 1U + (*scan->at == '\\' && scan->at[1]);
  }
  if (!runs_over || !scan->run_over)
    scan->run_over = runs_over ? first_line : 0;
  if (fst_item_add_word(item, start, scan->at++ - start) < 0)
    return fst_fail_memory(scan->error);
  unescape(item->words[item->word_count - 1]);
  return 0;
}

/* Reads words up to the end of the line, or of a tag. */
static int read_words(scanner *scan, fst_item *item, bool tag) {
  item->line = scan->line;
  for (skip_blanks(scan); *scan->at && !strchr("\n<>", *scan->at);
       skip_blanks(scan)) {
    size_t length = 0;
    while (!strchr(" \t\r\n#<>\"", scan->at[length]) &&
           !continuation(scan->at + length))
      length++;
    if (length && fst_item_add_word(item, scan->at, length) < 0)
      return fst_fail_memory(scan->error);
    scan->at += length;
    int status = length ? 0 : read_quoted(scan, item);
    if (status < 0)
      return status;
  }
  if (tag && (*scan->at != '>' || !item->word_count))
    return fst_fail(scan->error, -EINVAL,
                    "line %u: write a block's tag as <Name ...> or </Name>",
                    scan->line);
  scan->at += tag;
  skip_blanks(scan);
  if (*scan->at && *scan->at != '\n')
    return fst_fail(scan->error, -EINVAL,
                    "line %u: unexpected '%c'; put each option and tag on a "
                    "line of its own, and text in quotes",
                    scan->line, *scan->at);
  return 0;
}

static int read_closing_tag(scanner *scan, const fst_item *block) {
  fst_item tag = {0};
  int status = read_words(scan, &tag, true);
  if (status == 0 && !block->is_block)
    status = fst_fail(scan->error, -EINVAL, "line %u: </%s> closes no block",
                      tag.line, tag.words[0]);
  else if (status == 0 && !fst_item_is(block, tag.words[0]))
    status = fst_fail(scan->error, -EINVAL,
                      "line %u: </%s> comes while <%s> of line %u is open",
                      tag.line, tag.words[0], block->words[0], block->line);
  fst_item_release(&tag);
  return status;
}

static int read_block(scanner *scan, fst_item *block, unsigned depth) {
  if (depth > DEEPEST)
    return fst_fail(scan->error, -EINVAL,
                    "line %u: blocks are nested more than %d deep", scan->line,
                    DEEPEST);
  for (skip_blanks(scan); *scan->at; skip_blanks(scan)) {
    if (*scan->at == '\n') {
      scan->at++;
      scan->line++;
      continue;
    }
    if (strncmp(scan->at, "</", 2) == 0) {
      scan->at += 2;
      return read_closing_tag(scan, block);
    }
    fst_item *child = fst_item_add_child(block);
    if (!child)
      return fst_fail_memory(scan->error);
    child->is_block = *scan->at == '<';
    scan->at += child->is_block;
    int status = read_words(scan, child, child->is_block);
    if (status == 0 && child->is_block)
      status = read_block(scan, child, depth + 1);
    if (status < 0)
      return status;
  }
  if (block->is_block)
    return fst_fail(scan->error, -EINVAL, "line %u: <%s> lacks its </%s>",
                    block->line, block->words[0], block->words[0]);
  return 0;
}

int fst_syntax_parse(const char *text, fst_item *root, fst_error *error) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
    text += strlen(byte_order_mark);
  /* collectd would take all that follows the first comment for part of it. */
  if (strchr(text, '\r') && !strchr(text, '\n'))
    return fst_fail(error, -EINVAL,
                    "its lines end in a bare CR; collectd needs LF or CRLF");
  scanner scan = {.at = text, .line = 1, .error = error};
  int status = read_block(&scan, root, 0);
  if (status == -EINVAL && scan.run_over && *scan.at)
    fst_text_append(error->message, sizeof error->message,
                    "; is a closing quote missing in line %u?", scan.run_over);
  return status;
}

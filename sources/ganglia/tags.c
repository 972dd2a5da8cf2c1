#include "sources/ganglia/tags.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

/* gmond writes at most 1 kB. */
enum { LONGEST_TAG = 4096 };

/* expat remembers every attribute name until it is reset. */
enum { TAGS_PER_PARSER = 1024 };

struct fst_tags {
  fst_tag_visitor visitor;
  size_t bytes, most_bytes;
  XML_Parser parser;
  size_t parsed; /* tags since its reset; 0 if it needs one */

  char text[LONGEST_TAG]; /* from a '<' on; a longer piece loses its tail */
  size_t length;
  bool may_end; /* the next '<' begins another tag */

  /* Between parse and its handler. */
  fst_tag tag;
  bool visited;
  int status;
  fst_error *error;
};

const char *fst_tag_value(const fst_tag *tag, const char *name) {
  for (const char *const *at = tag->attributes; at && *at; at += 2)
    if (**at == *name && strcmp(*at, name) == 0)
      return at[1];
  return "";
}

/* Makes each character of UTF-8 `text` one byte. False, with `text` spoilt,
 * unless all are Latin-1 and some are not ASCII. */
static bool narrow(char *text) {
  const unsigned char *from = (unsigned char *)text;
  char *to = text;
  while (*from) {
    bool pair = (*from & 0xfe) == 0xc2 && (from[1] & 0xc0) == 0x80;
    if (!pair && *from >= 0x80)
      return false;
    *to++ = pair ? *from << 6 | (from[1] & 0x3f) : *from;
    from += 1 + pair;
  }
  *to = '\0';
  return to != (const char *)from;
}

/* Each gmetad on the way has taken UTF-8 for Latin-1 once more. */
static void undo_latin1(char *text) {
  char bytes[2 * LONGEST_TAG], cleaned[sizeof bytes];
  memcpy(bytes, text, strlen(text) + 1);
  while (narrow(bytes)) {
    size_t size = strlen(bytes) + 1;
    fst_text_clean(memcpy(cleaned, bytes, size));
    if (strcmp(bytes, cleaned) == 0)
      memcpy(text, bytes, size);
  }
}

bool fst_tag_text(const fst_tag *tag, const char *name, char *text,
                  size_t size) {
  const char *value = fst_tag_value(tag, name);
  size_t length = strlen(value);
  if (!length || length >= FST_MIN(size, 2 * LONGEST_TAG))
    return false;
  memcpy(text, value, length + 1);
  undo_latin1(text);
  fst_text_clean(text);
  return true;
}

fst_tags *fst_tags_new(fst_tag_visitor visitor, size_t most_bytes) {
  fst_tags *tags = calloc(1, sizeof *tags);
  if (!tags)
    return NULL;
  tags->visitor = visitor;
  tags->most_bytes = most_bytes;
  tags->may_end = true;
  tags->parser = XML_ParserCreate(NULL);
  if (tags->parser)
    return tags;
  free(tags);
  return NULL;
}

void fst_tags_free(fst_tags *tags) {
  if (!tags)
    return;
  XML_ParserFree(tags->parser);
  free(tags);
}

static void XMLCALL visit(void *context,
                          const char *name __attribute__((unused)),
                          const char **attributes) {
  fst_tags *tags = context;
  if (tags->visited)
    return;
  tags->visited = true;
  tags->tag.attributes = attributes;
  tags->status =
      tags->visitor.start(tags->visitor.context, &tags->tag, tags->error);
}

/* Visits the tag whose text, without its end, is in `text`. There is room for
 * two more bytes. False if it is not well formed. */
static bool parse(fst_tags *tags, char *text, size_t length) {
  if (!tags->parsed) {
    XML_ParserReset(tags->parser, "ISO-8859-1");
    XML_Parse(tags->parser, "<tags>", strlen("<tags>"), false);
    XML_SetUserData(tags->parser, tags);
    XML_SetStartElementHandler(tags->parser, visit);
  }
  text[length++] = '/';
  text[length++] = '>';
  tags->visited = false;
  bool sound = XML_Parse(tags->parser, text, length, false) == XML_STATUS_OK &&
               tags->visited;
  if (XML_GetErrorCode(tags->parser) == XML_ERROR_NO_MEMORY)
    tags->status = fst_fail_memory(tags->error);
  tags->parsed = sound ? (tags->parsed + 1) % TAGS_PER_PARSER : 0;
  return tags->visited || tags->status < 0;
}

/* Escapes what Ganglia should have, as in OWNER="AT&T". A host's name is left
 * alone: such a one came in a damaged packet, and names no host. */
static size_t mend(const fst_tag *tag, size_t length, char *mended) {
  char *end = mended;
  bool quoted = false, spared = false;
  for (const char *at = tag->text; at < tag->text + length; at++) {
    if (*at == '"') {
      quoted = !quoted;
      spared = tag->kind == FST_TAG_HOST && memcmp(at - 5, "NAME=", 5) == 0;
    }
    bool stray = *at == '&' || *at == '<' || (unsigned char)*at < ' ';
    if (stray && quoted && !spared)
      end = stpcpy(end, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "?");
    else
      *end++ = *at;
  }
  return end - mended;
}

static bool is_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

/* FST_TAG_COUNT for the tags that say nothing of use. */
static fst_tag_kind kind_of(const char *text, const char *end) {
  static const char *const names[FST_TAG_COUNT] = {
      "GANGLIA_XML", "GRID", "CLUSTER", "HOST", "METRIC", "HOSTS"};
  fst_tag_kind kind = 0;
  for (; kind < FST_TAG_COUNT; kind++) {
    if (text == end || *text != *names[kind])
      continue;
    const char *after = text + strlen(names[kind]);
    if (after < end && memcmp(text, names[kind], after - text) == 0 &&
        (is_space(*after) || *after == '>' || *after == '/'))
      break;
  }
  return kind;
}

static int take_start(fst_tags *tags, fst_tag_kind kind, size_t length) {
  tags->tag = (fst_tag){kind, NULL, tags->text, length};
  bool whole = tags->text[length - 1] == '>';
  bool empty = whole && tags->text[length - 2] == '/';
  size_t inside = length - 1 - empty;
  char copy[sizeof "&amp;" * LONGEST_TAG];
  bool read = whole && (parse(tags, memcpy(copy, tags->text, inside), inside) ||
                        parse(tags, copy, mend(&tags->tag, inside, copy)));
  if (!read)
    tags->status =
        tags->visitor.start(tags->visitor.context, &tags->tag, tags->error);
  if (empty)
    tags->visitor.end(tags->visitor.context, kind);
  return tags->status;
}

static int take_piece(fst_tags *tags) {
  size_t length = tags->length;
  tags->length = 0;
  while (length && is_space(tags->text[length - 1]))
    length--;
  if (length < 2 || *tags->text != '<')
    return 0;
  bool closing = tags->text[1] == '/';
  fst_tag_kind kind = kind_of(tags->text + 1 + closing, tags->text + length);
  if (kind == FST_TAG_COUNT)
    return 0;
  if (!closing)
    return take_start(tags, kind, length);
  tags->visitor.end(tags->visitor.context, kind);
  return 0;
}

static void append(fst_tags *tags, const char *text, const char *end) {
  size_t length = FST_MIN((size_t)(end - text), LONGEST_TAG - tags->length);
  memcpy(tags->text + tags->length, text, length);
  tags->length += length;
  while (end > text && end[-1] != '\n' && is_space(end[-1]))
    end--;
  if (end > text)
    tags->may_end = end[-1] == '>' || end[-1] == '\n';
}

/* A '<' begins a tag after a '>' or on a new line. Others are in a value. */
static int split(fst_tags *tags, const char *text, size_t size) {
  tags->bytes += size;
  if (tags->bytes > tags->most_bytes)
    return fst_fail(tags->error, -EFBIG, "the dump is over %zu MiB",
                    tags->most_bytes >> 20);
  for (const char *end = text + size; text < end;) {
    if (*text == '<' && tags->may_end && take_piece(tags) < 0)
      return tags->status;
    const char *next = memchr(text + 1, '<', end - text - 1);
    next = next ? next : end;
    append(tags, text, next);
    text = next;
  }
  return 0;
}

int fst_tags_feed(fst_tags *tags, const char *bytes, size_t size,
                  fst_error *error) {
  tags->error = error;
  /* Half a tag is no flaw of its own: the dump is cut short. */
  if (!size)
    return tags->may_end ? take_piece(tags) : 0;
  return split(tags, bytes, size);
}

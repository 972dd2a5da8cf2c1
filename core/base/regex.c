#include "core/base/regex.h"

#include "core/base/array.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  LONGEST = 65536,
  DEEPEST = 200,
  MOST_REPEATS = 32767, /* as in libc */
  MOST_STEPS = 200000,
  MOST_KILOBYTES = 16384,
  WORKSPACE = 30000
};

/* One search from the start, so that the limits hold for all of it. */
#define PREFIX ".*?(?:"
#define OPTIONS (PCRE2_ANCHORED | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY)

#define NO_ATOM SIZE_MAX

struct fst_regex {
  pcre2_code *code;
  pcre2_match_context *limits;
};

/* From POSIX's syntax to PCRE2's. */
typedef struct {
  const char *at, *end;
  char *out; /* has room for the worst */
  size_t length;
  size_t atom;    /* where the last thing that can be repeated begins */
  size_t repeats; /* how many signs follow it */
  size_t opened[DEEPEST];
  size_t depth;
} translator;

/* The most that one byte becomes. */
enum { GROWTH = 8 };

static void emit(translator *t, const char *text) {
  t->length = stpcpy(t->out + t->length, text) - t->out;
}

static void emit_byte(translator *t, unsigned char byte) {
  t->length += sprintf(t->out + t->length, "\\x%02x", byte);
}

static bool take(translator *t, char wanted) {
  bool found = t->at < t->end && *t->at == wanted;
  t->at += found;
  return found;
}

/* These return what is wrong, or NULL. */

static const char *translate_member(translator *t) {
  if (t->end - t->at < 2 || t->at[0] != '[' || !strchr(":.=", t->at[1])) {
    emit_byte(t, *t->at++);
    return NULL;
  }
  const char *name = t->at + 2;
  const char *close = memmem(name, t->end - name, (char[]){t->at[1], ']'}, 2);
  if (!close)
    return "a [ is not closed";
  bool class = t->at[1] == ':';
  for (const char *at = name; class && at < close; at++)
    if (!islower((unsigned char)*at))
      return "unknown class of characters";
  if (class)
    t->length +=
        sprintf(t->out + t->length, "[:%.*s:]", (int)(close - name), name);
  else if (close - name == 1)
    emit_byte(t, *name);
  else
    return "[. .] and [= =] hold one character";
  t->at = close + 2;
  return NULL;
}

static const char *translate_bracket(translator *t) {
  emit(t, take(t, '^') ? "[^" : "[");
  for (bool first = true; first || !take(t, ']'); first = false) {
    const char *fault =
        t->at < t->end ? translate_member(t) : "a [ is not closed";
    if (!fault && t->end - t->at >= 2 && t->at[0] == '-' && t->at[1] != ']') {
      t->at++;
      emit(t, "-");
      fault = translate_member(t);
    }
    if (fault)
      return fault;
  }
  emit(t, "]");
  return NULL;
}

static const char *translate_escape(translator *t) {
  static const char *const anchors[][2] = {
      {"b", "\\b"},         {"B", "\\B"}, {"<", "\\b(?=\\w)"},
      {">", "\\b(?<=\\w)"}, {"`", "\\A"}, {"'", "\\z"}};
  if (t->at == t->end)
    return "it ends in a backslash";
  char sign = *t->at++;
  for (size_t i = 0; i < FST_COUNT(anchors); i++)
    if (sign == anchors[i][0][0]) {
      emit(t, anchors[i][1]);
      t->atom = NO_ATOM;
      return NULL;
    }
  if (strchr("wWsS123456789", sign))
    emit(t, (char[]){'\\', sign, '\0'});
  else
    emit_byte(t, sign);
  return NULL;
}

/* -1 without digits. */
static int take_count(translator *t) {
  int count = -1;
  for (; t->at < t->end && isdigit((unsigned char)*t->at); t->at++)
    count = FST_MIN(10 * FST_MAX(count, 0) + *t->at - '0', MOST_REPEATS + 1);
  return count;
}

static const char *translate_counts(translator *t) {
  int least = take_count(t);
  bool range = take(t, ',');
  int most = range ? take_count(t) : least;
  if (!take(t, '}') || (least < 0 && !range))
    return "a { begins no count such as {2} or {2,5}";
  if (FST_MAX(least, most) > MOST_REPEATS)
    return "a count is above 32767";
  t->length += sprintf(t->out + t->length, "{%d,", FST_MAX(least, 0));
  if (most >= 0)
    t->length += sprintf(t->out + t->length, "%d", most);
  emit(t, "}");
  return NULL;
}

static const char *translate_repeat(translator *t, char sign) {
  if (t->atom == NO_ATOM)
    return "a *, +, ? or { has nothing before it to repeat";
  if (t->repeats == DEEPEST)
    return "it nests too deeply";
  /* To PCRE2, a second sign would change the meaning of the first. */
  if (t->repeats++) {
    memmove(t->out + t->atom + 3, t->out + t->atom, t->length - t->atom);
    memcpy(t->out + t->atom, (char[]){'(', '?', ':'}, 3);
    t->length += 3;
    emit(t, ")");
  }
  if (sign == '{')
    return translate_counts(t);
  emit(t, (char[]){sign, '\0'});
  return NULL;
}

static const char *translate_next(translator *t) {
  char sign = *t->at++;
  if (strchr("*+?{", sign))
    return translate_repeat(t, sign);
  t->repeats = 0;
  t->atom = strchr("(|^$", sign) ? NO_ATOM : t->length;
  if (sign == '[')
    return translate_bracket(t);
  if (sign == '\\')
    return translate_escape(t);
  if (sign == '(' && t->depth == DEEPEST)
    return "it nests too deeply";
  bool closes = sign == ')' && t->depth;
  if (sign == '(')
    t->opened[t->depth++] = t->length;
  if (closes)
    t->atom = t->opened[--t->depth];
  if (closes || strchr("(|^$.", sign))
    emit(t, (char[]){sign, '\0'});
  else
    emit_byte(t, sign);
  return NULL;
}

static int compile(translator *t, fst_regex *regex, fst_error *error) {
  const char *fault = NULL;
  emit(t, PREFIX);
  while (t->at < t->end && !fault)
    fault = translate_next(t);
  if (fault || t->depth)
    return fst_fail(error, -EINVAL, "%s", fault ? fault : "a ( is not closed");
  emit(t, ")");
  int code;
  size_t offset;
  regex->code = pcre2_compile((PCRE2_SPTR)t->out, t->length, OPTIONS, &code,
                              &offset, NULL);
  if (regex->code)
    return 0;
  if (code == PCRE2_ERROR_HEAP_FAILED)
    return fst_fail_memory(error);
  PCRE2_UCHAR reason[128];
  pcre2_get_error_message(code, reason, sizeof reason);
  return fst_fail(
      error, -EINVAL, "%s",
      code == PCRE2_ERROR_PATTERN_TOO_LARGE
          ? "it is too large; use smaller counts, or several patterns"
          : (char *)reason);
}

int fst_regex_new(const char *text, size_t length, fst_regex **regex,
                  fst_error *error) {
  if (length > LONGEST)
    return fst_fail(error, -EINVAL, "it is too long; use several patterns");
  translator t = {.at = text,
                  .end = text + length,
                  .atom = NO_ATOM,
                  .out = malloc(GROWTH * length + sizeof PREFIX + 1)};
  fst_regex *made = calloc(1, sizeof *made);
  int status =
      t.out && made && (made->limits = pcre2_match_context_create(NULL))
          ? compile(&t, made, error)
          : fst_fail_memory(error);
  free(t.out);
  if (status < 0 || !made) {
    fst_regex_free(made);
    return status;
  }
  pcre2_set_match_limit(made->limits, MOST_STEPS);
  pcre2_set_heap_limit(made->limits, MOST_KILOBYTES);
  *regex = made;
  return 0;
}

void fst_regex_free(fst_regex *regex) {
  if (!regex)
    return;
  pcre2_code_free(regex->code);
  pcre2_match_context_free(regex->limits);
  free(regex);
}

bool fst_regex_has_group(const fst_regex *regex) {
  uint32_t groups = 0;
  pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &groups);
  return groups;
}

/* This matcher never backtracks, but knows no groups. */
static int search_in_one_pass(const fst_regex *regex, const char *subject,
                              pcre2_match_data *found) {
  int *workspace = FST_ARRAY(int, WORKSPACE);
  int status =
      !workspace ? PCRE2_ERROR_NOMEMORY
                 : pcre2_dfa_match(regex->code, (PCRE2_SPTR)subject,
                                   PCRE2_ZERO_TERMINATED, 0, PCRE2_DFA_SHORTEST,
                                   found, regex->limits, workspace, WORKSPACE);
  free(workspace);
  return status;
}

bool fst_regex_search(const fst_regex *regex, const char *subject,
                      fst_regex_span *group) {
  *group = (fst_regex_span){0};
  pcre2_match_data *found = pcre2_match_data_create(2, NULL);
  if (!found)
    return false;
  int status = pcre2_match(regex->code, (PCRE2_SPTR)subject,
                           PCRE2_ZERO_TERMINATED, 0, 0, found, regex->limits);
  const size_t *offsets = pcre2_get_ovector_pointer(found);
  if (status >= 0 && status != 1 && offsets[2] != PCRE2_UNSET)
    *group = (fst_regex_span){offsets[2], offsets[3]};
  if (status < PCRE2_ERROR_NOMATCH)
    status = search_in_one_pass(regex, subject, found);
  pcre2_match_data_free(found);
  return status >= 0;
}

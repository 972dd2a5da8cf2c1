#include "core/codec/json.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

struct fst_json {
  yajl_gen generator;
  char *text;
  size_t length;
  size_t capacity;
  bool failed;
};

/* yajl's own buffer does not survive a failed allocation. */
static void collect(void *context, const char *text, size_t length) {
  fst_json *json = context;
  if (FST_RESERVE(json->text, json->capacity, json->length + length + 1) < 0) {
    json->failed = true;
    return;
  }
  memcpy(json->text + json->length, text, length);
  json->length += length;
}

fst_json *fst_json_new(bool indented) {
  fst_json *json = calloc(1, sizeof *json);
  if (!json)
    return NULL;
  json->generator = yajl_gen_alloc(NULL);
  if (!json->generator) {
    free(json);
    return NULL;
  }
  yajl_gen_config(json->generator, yajl_gen_print_callback, collect, json);
  yajl_gen_config(json->generator, yajl_gen_beautify, (int)indented);
  yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
  /* So that no text can close an HTML script element. */
  yajl_gen_config(json->generator, yajl_gen_escape_solidus, (int)!indented);
  return json;
}

void fst_json_free(fst_json *json) {
  if (!json)
    return;
  yajl_gen_free(json->generator);
  free(json->text);
  free(json);
}

const char *fst_json_finish(fst_json *json) {
  return json->failed ? NULL : json->text;
}

static void check(fst_json *json, yajl_gen_status status) {
  json->failed |= status != yajl_gen_status_ok;
}

static void put_string(fst_json *json, const char *text) {
  if (text)
    check(json, yajl_gen_string(json->generator, (const unsigned char *)text,
                                strlen(text)));
}

void fst_json_object(fst_json *json, const char *key) {
  put_string(json, key);
  check(json, yajl_gen_map_open(json->generator));
}

void fst_json_end_object(fst_json *json) {
  check(json, yajl_gen_map_close(json->generator));
}

void fst_json_array(fst_json *json, const char *key) {
  put_string(json, key);
  check(json, yajl_gen_array_open(json->generator));
}

void fst_json_end_array(fst_json *json) {
  check(json, yajl_gen_array_close(json->generator));
}

void fst_json_string(fst_json *json, const char *key, const char *value) {
  put_string(json, key);
  if (value)
    put_string(json, value);
  else
    check(json, yajl_gen_null(json->generator));
}

/* As "%.*g" where that has no exponent, in a tenth of printf's time: a status
 * holds many thousand numbers. Returns where the text begins, or NULL. */
static const char *plain_decimal(double value, int digits, char *end) {
  static const double tens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  double size = fabs(value);
  bool whole = size == floor(size);
  if (digits > 15 || size >= tens[digits] - 1 ||
      (!whole && (digits > 9 || size < 1e-4)))
    return NULL;
  int decimals = 0;
  while (!whole && size * tens[decimals + 1] < tens[digits])
    decimals++;
  uint64_t rest = llrint(size * tens[decimals]);
  for (; decimals && rest % 10 == 0; decimals--)
    rest /= 10;
  *end = '\0';
  do {
    *--end = (char)('0' + rest % 10);
    rest /= 10;
    if (--decimals == 0)
      *--end = '.';
  } while (rest || decimals >= 0);
  if (value < 0)
    *--end = '-';
  return end;
}

void fst_json_rounded(fst_json *json, const char *key, double value,
                      int digits) {
  if (!isfinite(value)) {
    fst_json_string(json, key, NULL);
    return;
  }
  char buffer[40];
  const char *text = plain_decimal(value, digits, buffer + sizeof buffer - 1);
  if (!text) {
    snprintf(buffer, sizeof buffer, "%.*g", digits, value);
    text = buffer;
  }
  put_string(json, key);
  check(json, yajl_gen_number(json->generator, text, strlen(text)));
}

void fst_json_number(fst_json *json, const char *key, double value) {
  char text[40];
  bool brief =
      !isfinite(value) || (fabs(value) < 1e15 && value == floor(value));
  if (!brief) {
    snprintf(text, sizeof text, "%.15g", value);
    brief = strtod(text, NULL) == value;
  }
  fst_json_rounded(json, key, value, brief ? 15 : 17);
}

void fst_json_time(fst_json *json, const char *key, fst_time time) {
  fst_json_number(json, key, time ? fst_seconds(time) : NAN);
}

void fst_json_bool(fst_json *json, const char *key, bool value) {
  put_string(json, key);
  check(json, yajl_gen_bool(json->generator, value));
}

/* yajl frees a tree by recursion, which deep nesting would overflow. */
static bool too_deep(const char *text) {
  enum { DEEPEST = 200 };
  int depth = 0;
  bool quoted = false;
  for (; *text && depth <= DEEPEST; text++) {
    if (quoted && *text == '\\' && text[1])
      text++;
    else if (*text == '"')
      quoted = !quoted;
    else if (!quoted)
      depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
  }
  return depth > DEEPEST;
}

void fst_json_copy(fst_json *json, const char *key, yajl_val value) {
  if (YAJL_IS_OBJECT(value)) {
    fst_json_object(json, key);
    for (size_t i = 0; i < value->u.object.len; i++)
      fst_json_copy(json, value->u.object.keys[i], value->u.object.values[i]);
    fst_json_end_object(json);
  } else if (YAJL_IS_ARRAY(value)) {
    fst_json_array(json, key);
    for (size_t i = 0; i < fst_json_length(value); i++)
      fst_json_copy(json, NULL, fst_json_at(value, i));
    fst_json_end_array(json);
  } else if (YAJL_IS_STRING(value)) {
    fst_json_string(json, key, value->u.string);
  } else if (YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value)) {
    fst_json_bool(json, key, YAJL_IS_TRUE(value));
  } else {
    fst_json_number(json, key, fst_json_get_number(value, NULL));
  }
}

int fst_json_parse(const char *text, yajl_val *tree, fst_error *error) {
  if (too_deep(text))
    return fst_fail(error, -EINVAL, "the JSON is nested too deeply");
  char reason[160] = "";
  yajl_val parsed = yajl_tree_parse(text, reason, sizeof reason);
  if (!parsed)
    return fst_fail(error, -EINVAL, "not JSON: %.*s",
                    (int)strcspn(reason, "\n"), reason);
  *tree = parsed;
  return 0;
}

yajl_val fst_json_get(yajl_val value, const char *key) {
  const char *path[] = {key, NULL};
  return value ? yajl_tree_get(value, path, yajl_t_any) : NULL;
}

double fst_json_get_number(yajl_val value, const char *key) {
  yajl_val member = fst_json_get(value, key);
  return YAJL_IS_DOUBLE(member) ? YAJL_GET_DOUBLE(member) : NAN;
}

fst_time fst_json_get_time(yajl_val value, const char *key) {
  double time = fst_json_get_number(value, key) * FST_SECOND;
  return time >= 0 && time <= FST_TIME_MAX ? llround(time) : 0;
}

const char *fst_json_get_string(yajl_val value, const char *key) {
  yajl_val member = fst_json_get(value, key);
  return YAJL_IS_STRING(member) ? member->u.string : "";
}

bool fst_json_get_bool(yajl_val value, const char *key) {
  yajl_val member = fst_json_get(value, key);
  return YAJL_IS_TRUE(member);
}

size_t fst_json_length(yajl_val array) {
  return YAJL_IS_ARRAY(array) ? array->u.array.len : 0;
}

yajl_val fst_json_at(yajl_val array, size_t index) {
  return index < fst_json_length(array) ? array->u.array.values[index] : NULL;
}

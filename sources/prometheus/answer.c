/* {"status": "success", "warnings": ["..."], "data": {"result": [
 *    {"metric": {"job": "node"}, "values": [[1773446400, "1.5"], ...]}, ...]}}
 *
 * An instant query has one "value" in place of "values", and a scalar is one
 * point in place of the list of series. */
#include "sources/prometheus/answer.h"

#include "sources/io/number.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { MOST_LABELS = 128, LABEL_BYTES = 32768, DEEPEST = 16 };

/* Bounds what yajl buffers for one string. */
enum { MOST_BYTES_WITHOUT_TOKEN = 1 << 20 };

/* What the value at some depth is. */
typedef enum {
  IN_OTHER,
  IN_BODY,
  IN_RESULT,
  IN_LABELS,
  IN_POINTS,
  IN_ERROR,
  IN_WARNINGS
} part;

struct fst_answer_parser {
  fst_answer *answer;
  yajl_handle yajl;
  int status;
  fst_error *error;
  size_t depth;
  part open[DEEPEST]; /* by depth */
  part next;          /* of the value after the last key */
  bool has_result;
  size_t stalled; /* bytes since the last key or point */
  char complaint[256];

  size_t first;  /* sample of the open series */
  fst_time time; /* of the open point, or -1 */
  fst_label labels[MOST_LABELS];
  size_t label_count, text_size;
  char text[LABEL_BYTES];
};

const char *fst_labels_get(fst_labels labels, const char *name) {
  for (size_t i = 0; i < labels.count; i++)
    if (strcmp(labels.items[i].name, name) == 0 && *labels.items[i].value)
      return labels.items[i].value;
  return NULL;
}

void fst_answer_clear(fst_answer *answer) {
  if (answer->parser)
    yajl_free(answer->parser->yajl);
  free(answer->parser);
  free(answer->samples);
  *answer = (fst_answer){
      .name = answer->name, .context = answer->context, .room = answer->room};
}

/* yajl's callbacks return 0 to stop. */
static int refuse(fst_answer_parser *parser, int status, const char *reason) {
  parser->status = fst_fail(parser->error, status, "%s", reason);
  return 0;
}

static int refuse_point(fst_answer_parser *parser) {
  return refuse(parser, -EBADMSG, "a point is not like [1773446400, \"1.5\"]");
}

/* NaN for "NaN", "+Inf" and "-Inf". False if it is no number at all. */
static bool read_number(const char *text, size_t length, double *value) {
  char copy[400]; /* 1e308 may be written out */
  if (length >= sizeof copy)
    return false;
  *(char *)mempcpy(copy, text, length) = '\0';
  if (fst_number_scan(copy, '.', value) == copy + length)
    return true;
  *value = NAN;
  return !strcmp(copy, "NaN") || !strcmp(copy + strspn(copy, "+-"), "Inf");
}

static int add_point(fst_answer_parser *parser, const char *text,
                     size_t length) {
  fst_answer *answer = parser->answer;
  double value;
  if (parser->time < 0 || !read_number(text, length, &value))
    return refuse_point(parser);
  if (!*answer->room)
    return refuse(parser, -EFBIG, "the answer has too many points");
  if (FST_RESERVE(answer->samples, answer->capacity, answer->count + 1) < 0)
    return refuse(parser, -ENOMEM, "out of memory");
  --*answer->room;
  fst_sample *sample = &answer->samples[answer->count++];
  sample->time = parser->time;
  sample->value.gauge = value;
  parser->time = -1;
  parser->stalled = 0;
  return 1;
}

/* What a string or a number here belongs to. */
static part place(const fst_answer_parser *parser) {
  part inside = parser->open[parser->depth];
  return inside == IN_BODY ? parser->next : inside;
}

static int take_number(void *context, const char *text, size_t length) {
  fst_answer_parser *parser = context;
  if (place(parser) != IN_POINTS && place(parser) != IN_RESULT)
    return 1;
  if (parser->time >= 0)
    return add_point(parser, text, length);
  double seconds;
  if (!read_number(text, length, &seconds) ||
      !(seconds >= 0 && seconds < fst_seconds(FST_TIME_MAX)))
    return refuse_point(parser);
  parser->time = llround(seconds * FST_SECOND);
  return 1;
}

static const char *keep_text(fst_answer_parser *parser,
                             const unsigned char *text, size_t length) {
  if (parser->label_count == MOST_LABELS ||
      length >= LABEL_BYTES - parser->text_size) {
    refuse(parser, -EBADMSG, "a series has over 128 labels, or 32 kB of them");
    return NULL;
  }
  char *kept = parser->text + parser->text_size;
  *(char *)mempcpy(kept, text, length) = '\0';
  parser->text_size += length + 1;
  return kept;
}

static bool starts_with(const void *text, size_t length, const char *start) {
  return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static void keep_first(char kept[256], const void *text, size_t length) {
  if (!*kept)
    fst_text_append(kept, 256, "%.*s", (int)length, (const char *)text);
  fst_text_clean(kept);
}

static int take_string(void *context, const unsigned char *text,
                       size_t length) {
  fst_answer_parser *parser = context;
  part inside = place(parser);
  if (inside == IN_POINTS || inside == IN_RESULT)
    return add_point(parser, (const char *)text, length);
  if (inside == IN_ERROR)
    keep_first(parser->complaint, text, length);
  /* Some versions put hints on style here, such as on a counter's name. */
  if (inside == IN_WARNINGS && !starts_with(text, length, "PromQL info:"))
    keep_first(parser->answer->warning, text, length);
  if (parser->open[parser->depth] != IN_LABELS || !parser->label_count)
    return 1;
  const char *kept = keep_text(parser, text, length);
  parser->labels[parser->label_count - 1].value = kept;
  return kept != NULL;
}

static int take_key(void *context, const unsigned char *text, size_t length) {
  static const struct {
    const char *key;
    part value;
  } keys[] = {{"metric", IN_LABELS},    {"values", IN_POINTS},
              {"value", IN_POINTS},     {"data", IN_BODY},
              {"result", IN_RESULT},    {"error", IN_ERROR},
              {"warnings", IN_WARNINGS}};
  fst_answer_parser *parser = context;
  parser->stalled = 0;
  if (parser->open[parser->depth] == IN_LABELS) {
    const char *kept = keep_text(parser, text, length);
    if (kept)
      parser->labels[parser->label_count++] = (fst_label){kept, ""};
    return kept != NULL;
  }
  parser->next = IN_OTHER;
  for (size_t i = 0; i < FST_COUNT(keys); i++)
    if (strlen(keys[i].key) == length && !memcmp(keys[i].key, text, length))
      parser->next = keys[i].value;
  static const char native[] = "native histograms are left out; ask for "
                               "histogram_quantile() of them";
  if (starts_with(text, length, "histogram"))
    keep_first(parser->answer->warning, native, strlen(native));
  return 1;
}

static int enter(fst_answer_parser *parser, part inside) {
  if (++parser->depth == DEEPEST)
    return refuse(parser, -EBADMSG, "the JSON is nested too deeply");
  parser->open[parser->depth] = inside;
  parser->has_result |= inside == IN_RESULT;
  return 1;
}

static int start_map(void *context) {
  fst_answer_parser *parser = context;
  part outer = place(parser);
  if (!parser->depth || outer == IN_RESULT || outer == IN_BODY)
    return enter(parser, IN_BODY);
  bool of_series = parser->open[parser->depth] == IN_BODY;
  return enter(parser, outer == IN_LABELS && of_series ? IN_LABELS : IN_OTHER);
}

static int start_array(void *context) {
  fst_answer_parser *parser = context;
  part outer = place(parser);
  return enter(parser,
               outer == IN_BODY || outer == IN_LABELS ? IN_OTHER : outer);
}

/* Here, as the labels may come after the points. */
static int end_series(fst_answer_parser *parser) {
  fst_answer *answer = parser->answer;
  fst_sample named = {0};
  fst_labels labels = {parser->labels, parser->label_count};
  if (parser->first < answer->count &&
      answer->name(answer->context, labels, &named) < 0)
    return refuse(parser, -ENOMEM, "out of memory");
  for (; parser->first < answer->count; parser->first++) {
    answer->samples[parser->first].host = named.host;
    answer->samples[parser->first].series = named.series;
  }
  parser->label_count = parser->text_size = 0;
  return 1;
}

static int leave(void *context) {
  fst_answer_parser *parser = context;
  if (parser->time >= 0)
    return refuse_point(parser);
  return parser->open[parser->depth--] == IN_BODY ? end_series(parser) : 1;
}

static int start(fst_answer *answer, fst_error *error) {
  static const yajl_callbacks callbacks = {.yajl_number = take_number,
                                           .yajl_string = take_string,
                                           .yajl_start_map = start_map,
                                           .yajl_map_key = take_key,
                                           .yajl_end_map = leave,
                                           .yajl_start_array = start_array,
                                           .yajl_end_array = leave};
  fst_answer_parser *parser = answer->parser;
  if (!parser) {
    parser = calloc(1, sizeof *parser);
    if (!parser || !(parser->yajl = yajl_alloc(&callbacks, NULL, parser))) {
      free(parser);
      return fst_fail_memory(error);
    }
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
    parser->answer = answer;
    parser->time = -1;
    answer->parser = parser;
  }
  parser->error = error;
  return 0;
}

static int refuse_text(fst_error *error) {
  return fst_fail(error, -EBADMSG,
                  "this is not an answer of Prometheus's query API");
}

int fst_answer_feed(void *context, const char *bytes, size_t size,
                    fst_error *error) {
  fst_answer *answer = context;
  if (start(answer, error) < 0)
    return -ENOMEM;
  fst_answer_parser *parser = answer->parser;
  parser->stalled += size;
  yajl_status result =
      yajl_parse(parser->yajl, (const unsigned char *)bytes, size);
  if (parser->status < 0)
    return parser->status;
  if (result == yajl_status_ok && parser->stalled < MOST_BYTES_WITHOUT_TOKEN)
    return 0;
  return parser->has_result
             ? fst_fail(error, -EBADMSG, "the JSON is damaged after %zu points",
                        answer->count)
             : refuse_text(error);
}

int fst_answer_finish(fst_answer *answer, fst_error *error) {
  const fst_answer_parser *parser = answer->parser;
  if (parser && *parser->complaint)
    return fst_fail(error, -EBADMSG, "the answer is an error: %s",
                    parser->complaint);
  if (parser && parser->depth)
    return fst_fail(error, -EBADMSG, "the answer is cut short");
  return parser && parser->has_result ? 0 : refuse_text(error);
}

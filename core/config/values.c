#include "core/config/values.h"

#include "core/base/array.h"
#include "core/config/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Finds `text` among words separated by spaces; -1 if it is not one. */
static int word_index(const char *words, const char *text) {
  for (int index = 0; *words; index++) {
    size_t length = strcspn(words, " ");
    if (strlen(text) == length && strncasecmp(words, text, length) == 0)
      return index;
    words += length + (words[length] == ' ');
  }
  return -1;
}

static int set_bool(bool *field, const char *text, fst_error *error) {
  int index = word_index("false true no yes off on", text);
  if (index < 0)
    return fst_fail(error, -EINVAL, "\"%s\" is not true or false", text);
  *field = index % 2;
  return 0;
}

static int read_number(const fst_option *option, const char *text,
                       double *number, fst_error *error) {
  bool whole = option->type == FST_OPTION_COUNT;
  double value;
  if (!fst_number_parse(text, &value) || (whole && value != floor(value)))
    return fst_fail(error, -EINVAL, "\"%s\" is not a %s", text,
                    whole ? "whole number" : "number such as 0.25");
  if (value < option->least || value > option->most)
    return fst_fail(error, -EINVAL, "%s is out of range; use %.10g to %.10g",
                    text, option->least, option->most);
  *number = value;
  return 0;
}

static int set_count(const fst_option *option, size_t *field, const char *text,
                     fst_error *error) {
  double number;
  int status = read_number(option, text, &number, error);
  if (status == 0)
    *field = number;
  return status;
}

static int set_duration(const fst_option *option, fst_time *field,
                        const char *text, fst_error *error) {
  fst_time duration;
  if (!fst_duration_parse(text, &duration))
    return fst_fail(error, -EINVAL,
                    "\"%s\" is not a duration; write seconds, or a number "
                    "with s, m, h, d or w, such as \"5m\"",
                    text);
  fst_time least = llround(option->least * FST_SECOND);
  fst_time most = llround(option->most * FST_SECOND);
  if (duration < least || duration > most)
    return fst_fail(error, -EINVAL, "%s is out of range; use %s to %s", text,
                    fst_duration_text(least).text,
                    fst_duration_text(most).text);
  *field = duration;
  return 0;
}

static int set_string(char **field, const char *text, fst_error *error) {
  if (!*text)
    return fst_fail(error, -EINVAL, "the value is empty");
  char *copy = strdup(text);
  if (!copy)
    return fst_fail_memory(error);
  free(*field);
  *field = copy;
  return 0;
}

static int set_choice(const fst_option *option, unsigned *field,
                      const char *text, fst_error *error) {
  int index = word_index(option->choices, text);
  if (index < 0)
    return fst_fail(error, -EINVAL, "\"%s\" is not one of: %s", text,
                    option->choices);
  *field = index;
  return 0;
}

static int add_choice(const fst_option *option, unsigned *field,
                      const char *text, fst_error *error) {
  if (strcasecmp(text, "none") == 0)
    return 0;
  unsigned index;
  int status = set_choice(option, &index, text, error);
  if (status == 0)
    *field |= 1U << index;
  return status;
}

static int set_statistic(fst_statistic *field, const char *text,
                         fst_error *error) {
  int index = word_index("min median max mean sum count", text);
  double percent = index * 50;
  bool percentile = (*text == 'p' || *text == 'P') &&
                    fst_number_parse(text + 1, &percent) && percent >= 0 &&
                    percent <= 100;
  if (index < 0 && !percentile)
    return fst_fail(
        error, -EINVAL,
        "\"%s\" is not mean, min, max, sum, count, or a percentile such as p95",
        text);
  *field = (fst_statistic){index == 3, index == 4, index == 5,
                           index >= 3 ? 0 : percent / 100};
  return 0;
}

static int add_state_name(fst_state_names *names, const char *const *values,
                          size_t count, fst_error *error) {
  double state;
  if (count != 2 || !fst_number_parse(values[0], &state) || state < 1 ||
      state > 1e9 || state != floor(state))
    return fst_fail(
        error, -EINVAL,
        "write a state's number and a name, as in Name 2 \"backup\"");
  if (FST_RESERVE(names->items, names->capacity, names->count + 1) < 0)
    return fst_fail_memory(error);
  fst_state_name *added = &names->items[names->count];
  added->state = state;
  int status = set_string(&added->name, values[1], error);
  if (status == 0)
    fst_text_clean(names->items[names->count++].name);
  return status;
}

static int set_one(const fst_option *option, void *field, const char *text,
                   fst_error *error) {
  switch (option->type) {
  case FST_OPTION_BOOL:
    return set_bool(field, text, error);
  case FST_OPTION_NUMBER:
    return read_number(option, text, field, error);
  case FST_OPTION_COUNT:
    return set_count(option, field, text, error);
  case FST_OPTION_DURATION:
    return set_duration(option, field, text, error);
  case FST_OPTION_CHOICE:
    return set_choice(option, field, text, error);
  case FST_OPTION_CHOICES:
    return add_choice(option, field, text, error);
  case FST_OPTION_URL:
    return fst_url_check(text, error) < 0 ? -EINVAL
                                          : set_string(field, text, error);
  case FST_OPTION_PATTERNS:
    return fst_patterns_add(field, text, error);
  case FST_OPTION_WINDOWS:
    return fst_windows_add(field, text, error);
  case FST_OPTION_ADDRESSES:
    return fst_addresses_add(field, text, strlen(text), error);
  case FST_OPTION_STATISTIC:
    return set_statistic(field, text, error);
  default:
    return set_string(field, text, error);
  }
}

int fst_option_set(const fst_option *option, void *settings,
                   const char *const *values, size_t count, fst_error *error) {
  void *field = (char *)settings + option->offset;
  if (option->type == FST_OPTION_STATE_NAME)
    return add_state_name(field, values, count, error);
  if (count == 0)
    return fst_fail(error, -EINVAL, "the value is missing: %s", option->help);
  if (option->type == FST_OPTION_LINES)
    return fst_lines_add(field, values, count, option->read, error);
  if (count > 1 && option->type != FST_OPTION_PATTERNS &&
      option->type != FST_OPTION_CHOICES &&
      option->type != FST_OPTION_ADDRESSES)
    return fst_fail(error, -EINVAL,
                    "it takes one value; put text with spaces in quotes");
  int status = 0;
  for (size_t i = 0; i < count && status == 0; i++)
    status = set_one(option, field, values[i], error);
  return status;
}

int fst_settings_init(fst_block block, void *settings) {
  for (const fst_option *row = fst_block_options(block); row->name; row++) {
    void *field = (char *)settings + row->offset;
    fst_error error;
    if (row->initial && set_one(row, field, row->initial, &error) < 0)
      return -ENOMEM;
    if (!row->initial && row->type == FST_OPTION_NUMBER)
      *(double *)field = NAN;
    if (!row->initial && row->type == FST_OPTION_DURATION)
      *(fst_time *)field = -1;
  }
  return 0;
}

static void release_state_names(fst_state_names *names) {
  for (size_t i = 0; i < names->count; i++)
    free(names->items[i].name);
  free(names->items);
}

void fst_settings_release(fst_block block, void *settings) {
  for (const fst_option *row = fst_block_options(block); row->name; row++) {
    void *field = (char *)settings + row->offset;
    if (row->type == FST_OPTION_STRING || row->type == FST_OPTION_URL)
      free(*(char **)field);
    else if (row->type == FST_OPTION_LINES)
      fst_lines_release(field);
    else if (row->type == FST_OPTION_PATTERNS)
      fst_patterns_release(field);
    else if (row->type == FST_OPTION_WINDOWS)
      fst_windows_release(field);
    else if (row->type == FST_OPTION_ADDRESSES)
      fst_addresses_release(field);
    else if (row->type == FST_OPTION_STATE_NAME)
      release_state_names(field);
  }
}

static bool append_quoted(const char *text, char *buffer, size_t size) {
  if (!text)
    return false;
  fst_text_append(buffer, size, "\"");
  for (; *text; text++)
    fst_text_append(buffer, size, "%s%c", strchr("\"\\", *text) ? "\\" : "",
                    *text);
  fst_text_append(buffer, size, "\"");
  return true;
}

static bool append_item(const fst_option *option, const void *field,
                        size_t index, char *buffer, size_t size) {
  if (option->type == FST_OPTION_PATTERNS) {
    const fst_patterns *patterns = field;
    return index < patterns->count &&
           append_quoted(patterns->items[index].text, buffer, size);
  }
  if (option->type == FST_OPTION_WINDOWS) {
    const fst_windows *windows = field;
    return index < windows->count &&
           append_quoted(windows->items[index].text, buffer, size);
  }
  if (option->type == FST_OPTION_ADDRESSES) {
    const fst_addresses *addresses = field;
    return index < addresses->count &&
           append_quoted(addresses->items[index].text, buffer, size);
  }
  if (option->type == FST_OPTION_LINES) {
    const fst_lines *lines = field;
    for (size_t i = 0; index < lines->count && i < lines->items[index].count;
         i++) {
      fst_text_append(buffer, size, "%s", i ? " " : "");
      append_quoted(lines->items[index].words[i], buffer, size);
    }
    return index < lines->count;
  }
  const fst_state_names *names = field;
  if (index >= names->count)
    return false;
  fst_text_append(buffer, size, "%zu ", names->items[index].state);
  return append_quoted(names->items[index].name, buffer, size);
}

static bool append_duration(fst_time duration, char *buffer, size_t size) {
  fst_word word = fst_duration_text(duration);
  fst_time shown;
  if (fst_duration_parse(word.text, &shown) && shown == duration)
    return append_quoted(word.text, buffer, size);
  fst_text_append(buffer, size, "%s", fst_epoch_text(duration).text);
  return duration >= 0;
}

static void append_choice(const char *choices, unsigned index, char *buffer,
                          size_t size) {
  while (index--)
    choices += strcspn(choices, " ") + 1;
  fst_text_append(buffer, size, "\"%.*s\"", (int)strcspn(choices, " "),
                  choices);
}

static void append_choices(const char *choices, unsigned bits, char *buffer,
                           size_t size) {
  for (unsigned index = 0; bits >> index; index++)
    if (bits >> index & 1) {
      fst_text_append(buffer, size, "%s", *buffer ? " " : "");
      append_choice(choices, index, buffer, size);
    }
}

static void append_statistic(const fst_statistic *statistic, char *buffer,
                             size_t size) {
  if (statistic->is_mean || statistic->is_sum || statistic->is_count)
    append_quoted(statistic->is_mean  ? "mean"
                  : statistic->is_sum ? "sum"
                                      : "count",
                  buffer, size);
  else if (statistic->quantile == 0 || statistic->quantile == 1)
    append_quoted(statistic->quantile == 0 ? "min" : "max", buffer, size);
  else
    fst_text_append(buffer, size, "\"p%g\"", statistic->quantile * 100);
}

bool fst_option_text(const fst_option *option, const void *settings,
                     size_t index, char *buffer, size_t size) {
  const void *field = (const char *)settings + option->offset;
  buffer[0] = '\0';
  switch (option->type) {
  case FST_OPTION_BOOL:
    fst_text_append(buffer, size, *(const bool *)field ? "true" : "false");
    return index == 0;
  case FST_OPTION_NUMBER:
    fst_text_append(buffer, size, "%.15g", *(const double *)field);
    return index == 0 && !isnan(*(const double *)field);
  case FST_OPTION_COUNT:
    fst_text_append(buffer, size, "%zu", *(const size_t *)field);
    return index == 0;
  case FST_OPTION_DURATION:
    return index == 0 &&
           append_duration(*(const fst_time *)field, buffer, size);
  case FST_OPTION_CHOICES:
    append_choices(option->choices, *(const unsigned *)field, buffer, size);
    return index == 0 && *buffer;
  case FST_OPTION_URL:
  case FST_OPTION_STRING:
    return index == 0 && append_quoted(*(char *const *)field, buffer, size);
  case FST_OPTION_CHOICE:
    append_choice(option->choices, *(const unsigned *)field, buffer, size);
    return index == 0;
  case FST_OPTION_STATISTIC:
    append_statistic(field, buffer, size);
    return index == 0;
  default:
    return append_item(option, field, index, buffer, size);
  }
}

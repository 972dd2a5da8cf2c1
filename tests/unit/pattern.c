/* Patterns match what libc's do, and none takes long. */
#include "tests/unit/check.h"

#include "core/base/array.h"
#include "core/base/pattern.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void compose(fst_random *random, const char *const *parts, size_t count,
                    size_t most, char *text, size_t size) {
  text[0] = '\0';
  for (size_t n = 1 + fst_random_below(random, most); n--;)
    fst_text_append(text, size, "%s", parts[fst_random_below(random, count)]);
}

static int add_regex(fst_patterns *patterns, const char *text,
                     fst_error *error) {
  char *slashed = NULL;
  require(asprintf(&slashed, "/%s/", text) > 0);
  int status = fst_patterns_add(patterns, slashed, error);
  free(slashed);
  return status;
}

TEST(random_patterns_match_what_libc_matches) {
  static const char *const parts[] = {"a",           "a",
                                      "b",           "1",
                                      "-",           "d",
                                      " ",           ".",
                                      "ä",           "(",
                                      "(",           ")",
                                      ")",           "|",
                                      "*",           "+",
                                      "?",           "{2}",
                                      "{,2}",        "{1,}",
                                      "{0,1}",       "{,}",
                                      "}",           "^",
                                      "$",           "[",
                                      "]",           "[^",
                                      "[a-c]",       "[]a]",
                                      "[^]-]",       "[\\d]",
                                      "[[:digit:]]", "[[:alpha:]-]",
                                      "[[.-.]a]",    "[[=a=]]",
                                      "[ä]",         "\\.",
                                      "\\d",         "\\w",
                                      "\\W",         "\\s",
                                      "\\S",         "\\(",
                                      "\\{",         "\\n",
                                      "/",           "#"};
  static const char *const letters[] = {"a", "a", "b", "1",  "-", "d", " ",
                                        ".", "ä", "]", "\\", ")", "n", "}"};
  const char *more = getenv("SEEDS");
  fst_random random = {1};
  size_t matches = 0;
  for (long i = more ? strtol(more, NULL, 10) : 4000; i--;) {
    char text[200], name[40];
    regex_t reference;
    compose(&random, parts, FST_COUNT(parts), 6, text, sizeof text);
    if (regcomp(&reference, text, REG_EXTENDED | REG_NOSUB) != 0)
      continue;
    fst_patterns patterns = {0};
    fst_error error;
    if (add_regex(&patterns, text, &error) < 0)
      fail_msg("%s", error.message);
    for (int j = 0; j < 20; j++) {
      compose(&random, letters, FST_COUNT(letters), 5, name, sizeof name);
      bool wanted = regexec(&reference, name, 0, NULL, 0) == 0;
      if (fst_patterns_match(&patterns, name) != wanted)
        fail_msg("/%s/ should%s match \"%s\"", text, wanted ? "" : " not",
                 name);
      matches += wanted;
    }
    regfree(&reference);
    fst_patterns_release(&patterns);
  }
  assert_true(matches > 2000);
}

/* `group` is NULL for no match. */
static void assert_gives(const char *text, const char *name,
                         const char *group) {
  fst_patterns patterns = {0};
  fst_error error;
  if (add_regex(&patterns, text, &error) < 0)
    fail_msg("%s", error.message);
  char found[40] = "stale";
  if (fst_pattern_capture(patterns.items, name, found, sizeof found) != !!group)
    fail_msg("/%.60s/ should%s match \"%s\"", text, group ? "" : " not", name);
  if (group)
    assert_string_equal(found, group);
  fst_patterns_release(&patterns);
}

TEST(groups_words_and_back_references) {
  assert_gives("^nginx-(.*)/derive-5xx$", "nginx-shop/derive-5xx", "shop");
  assert_gives("([a-z]+)([0-9]+)(x)?", "1web22", "web");
  assert_gives("(x)?(web)", "web", "");
  assert_gives("\\<db\\>", "eu-db-1", "");
  assert_gives("\\<db\\>", "mongodb", NULL);
  assert_gives("\\`a\\Bb\\b.\\'", "ab-", "");
  assert_gives("^([a-z]+)-\\11$", "eu-eu1", "eu");
  assert_gives("^([a-z]+)-\\11$", "eu-us1", NULL);
}

static void assert_refused(const char *text, const char *reason) {
  fst_patterns patterns = {0};
  fst_error error;
  assert_int_equal(add_regex(&patterns, text, &error), -EINVAL);
  if (!strstr(error.message, reason))
    fail_msg("%s", error.message);
  fst_patterns_release(&patterns);
}

static const char *nested(size_t depth, const char *close) {
  static char text[100000];
  char *end = (char *)memset(text, '(', depth) + depth;
  for (end = stpcpy(end, "a"); depth--;)
    end = stpcpy(end, close);
  return text;
}

TEST(patterns_that_blow_up_libc_get_an_answer) {
  char many[200] = "";
  memset(many, 'a', sizeof many - 1);
  assert_gives("(|)(\\1\\1)*", "web1", "");
  assert_gives("a{1,32767}", "data", "");
  assert_gives(nested(22, ")+"), "data", "a");
  assert_gives("(a*)*(a*)*(a*)*\\1\\2\\3b", many, NULL);
  assert_gives("^(a+)+b", many, NULL);
  assert_gives("^(a+)+b|a$", many, "");
  assert_gives("a*+?*+?*+?b", many, NULL);
  assert_refused("((a{255}){255}){255}", "too large");
  assert_refused(nested(30000, ")"), "nests too deeply");
}

TEST(mistakes_are_named) {
  assert_refused("web(1", "a ( is not closed");
  assert_refused("web[1", "a [ is not closed");
  assert_refused("*.example", "nothing before it");
  assert_refused("(?i)web", "nothing before it");
  assert_refused("a{x}", "no count");
  assert_refused("[z-a]", "range");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_patterns_match_what_libc_matches),
      cmocka_unit_test(groups_words_and_back_references),
      cmocka_unit_test(patterns_that_blow_up_libc_get_an_answer),
      cmocka_unit_test(mistakes_are_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

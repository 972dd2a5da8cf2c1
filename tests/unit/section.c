/* Stored sections: versions, damage, and saving straight to a file. */
#include "tests/unit/check.h"

#include "core/base/array.h"
#include "core/codec/section.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTS = 3, LARGE = 100000 };

typedef struct {
  uint32_t version;
  double first, added; /* `added` came with version 3 */
  uint32_t values[PARTS];
  uint32_t *large;
  bool refuses; /* the second part */
  char lost[400];
} thing;

static void code_head(thing *it, fst_codec *codec) {
  FST_CODEC(codec, it->first);
  if (codec->version >= 3)
    FST_CODEC(codec, it->added);
}

static void code_part(thing *it, size_t index, fst_codec *codec) {
  FST_CODEC(codec, it->values[index]);
  for (size_t i = 0; it->large && i < LARGE; i++)
    FST_CODEC(codec, it->large[i]);
  fst_codec_require(codec, !it->refuses || index != 1);
}

static void code_parts(thing *it, fst_codec *codec) {
  static const char *const names[PARTS] = {"a", "b", "c"};
  for (size_t i = 0; i < PARTS; i++)
    FST_SECTION(codec, names[i], 2, code_part(it, i, codec));
}

static void code_all(thing *it, fst_codec *codec) {
  FST_SECTION(codec, "head", it->version, code_head(it, codec));
  FST_GROUP(codec, "parts", code_parts(it, codec));
}

static void note_loss(void *context, const char *path, fst_loss loss) {
  thing *it = context;
  fst_text_append(it->lost, sizeof it->lost, "%s:%d ", path, loss);
}

static fst_codec save(thing it) {
  fst_codec saver = fst_codec_saver();
  FST_GROUP(&saver, "root", code_all(&it, &saver));
  assert_int_equal(saver.status, 0);
  return saver;
}

static fst_codec load(thing *it, const uint8_t *bytes, size_t size) {
  fst_codec loader = fst_codec_loader(bytes, size);
  loader.lost = note_loss;
  loader.context = it;
  FST_GROUP(&loader, "root", code_all(it, &loader));
  return loader;
}

static const thing sample = {
    .version = 2, .first = 1.5, .added = 9, .values = {7, 8, 9}};

static size_t count_loaded(const thing *it) {
  size_t count = it->first == sample.first;
  assert_true(count || it->first == 0);
  for (size_t i = 0; i < PARTS; i++) {
    assert_true(it->values[i] == sample.values[i] || !it->values[i]);
    count += it->values[i] > 0;
  }
  return count;
}

TEST(a_loader_sees_an_older_version_and_passes_over_a_newer) {
  fst_codec old = save(sample);
  thing later = {.version = 3, .added = -1};
  assert_int_equal(load(&later, old.output, old.position).status, 0);
  assert_true(count_loaded(&later) == 4 && later.added == -1 && !*later.lost);

  fst_codec new = save(later);
  thing earlier = {.version = 2};
  assert_int_equal(load(&earlier, new.output, new.position).status, 0);
  assert_int_equal(count_loaded(&earlier), 3);
  assert_string_equal(earlier.lost, "head:1 ");
  free(old.output);
  free(new.output);
}

TEST(any_flipped_bit_is_told_and_costs_at_most_its_own_section_or_group) {
  fst_codec saved = save(sample);
  size_t groups_heads = 0;
  for (size_t bit = 0; bit < 8 * saved.position; bit++) {
    saved.output[bit / 8] ^= 1 << bit % 8;
    thing it = {.version = 2};
    int status = load(&it, saved.output, saved.position).status;
    size_t loaded = count_loaded(&it);
    assert_true(loaded == 4 || status < 0 || *it.lost);
    assert_true(loaded == 4 ||
                !fst_sections_are_intact(saved.output, saved.position));
    groups_heads += loaded < 3;
    saved.output[bit / 8] ^= 1 << bit % 8;
  }
  /* The 20 checked bytes and the name of each of the two. */
  assert_int_equal(groups_heads,
                   8 * (20 + strlen("root") + 20 + strlen("parts")));
  free(saved.output);
}

TEST(what_comes_before_a_cut_is_kept) {
  fst_codec saved = save(sample);
  size_t last = 0;
  for (size_t size = 0; size < saved.position; size++) {
    thing it = {.version = 2};
    assert_true(load(&it, saved.output, size).status < 0 || *it.lost);
    assert_true(count_loaded(&it) >= last);
    last = count_loaded(&it);
  }
  assert_int_equal(last, 3);
  free(saved.output);
}

TEST(a_section_that_its_loader_refuses_can_be_ruled_out) {
  fst_codec saved = save(sample);
  thing it = {.version = 2, .refuses = true};
  fst_codec loader = load(&it, saved.output, saved.position);
  assert_int_equal(loader.status, -EBADMSG);
  assert_true(fst_section_rule_out(&loader, saved.output));
  it = (thing){.version = 2, .refuses = true};
  assert_int_equal(load(&it, saved.output, saved.position).status, 0);
  assert_int_equal(count_loaded(&it), 3);
  assert_string_equal(it.lost, "parts/b:0 ");
  free(saved.output);
}

TEST(saving_to_a_file_gives_the_same_bytes_in_little_memory) {
  thing it = sample;
  it.large = FST_ARRAY(uint32_t, LARGE);
  FILE *file = tmpfile();
  require(it.large && file);
  for (uint32_t i = 0; i < LARGE; i++)
    it.large[i] = i * i;
  fst_codec whole = save(it), saver = fst_codec_file_saver(fileno(file));
  FST_GROUP(&saver, "root", code_all(&it, &saver));
  fst_codec_flush(&saver);
  assert_true(saver.status == 0 && saver.size < whole.position / 2);
  uint8_t *read = malloc(whole.position + 1);
  require(read);
  assert_int_equal(fread(read, 1, whole.position + 1, file), whole.position);
  assert_memory_equal(read, whole.output, whole.position);
  assert_true(fst_sections_are_intact(read, whole.position));
  fclose(file);
  free(read);
  free(it.large);
  free(whole.output);
  free(saver.output);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loader_sees_an_older_version_and_passes_over_a_newer),
      cmocka_unit_test(
          any_flipped_bit_is_told_and_costs_at_most_its_own_section_or_group),
      cmocka_unit_test(what_comes_before_a_cut_is_kept),
      cmocka_unit_test(a_section_that_its_loader_refuses_can_be_ruled_out),
      cmocka_unit_test(saving_to_a_file_gives_the_same_bytes_in_little_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "sources/io/number.h"
#include "core/base/array.h"
#include "core/base/random.h"
#include "tests/unit/check.h"

#include <stdio.h>

TEST(every_number_rounds_as_in_strtod) {
  fst_random random = {1};
  for (size_t i = 0; i < 100000; i++) {
    double size = pow(10, (int)fst_random_below(&random, 60) - 30);
    int digits = 1 + (int)fst_random_below(&random, 22);
    char text[96];
    snprintf(text, sizeof text, i % 2 ? "%.*g" : "%.*f", digits,
             fst_random_normal(&random) * size);
    double value;
    const char *end = fst_number_scan(text, '.', &value);
    if (!end || *end || value != strtod(text, NULL))
      fail_msg("\"%s\" was misread", text);
  }
}

TEST(the_short_scan_agrees_on_whatever_it_takes) {
  fst_random random = {1};
  size_t taken = 0;
  for (size_t i = 0; i < 100000; i++) {
    char text[FST_NUMBER_PADDING + 1] = "";
    for (size_t j = 0; j < FST_NUMBER_PADDING; j++)
      text[j] = "0123456789012..,/:\xb0"[fst_random_below(&random, 19)];
    double value;
    size_t length = fst_number_scan_short(text, '.', &value);
    char *end;
    double wanted = strtod(text, &end);
    if (text + length != end || (length && value != wanted))
      fail_msg("\"%s\" was misread", text);
    taken += length > 0;
  }
  assert_true(taken > 50000);
}

TEST(cells_are_numbers_unknown_or_text) {
  static const struct {
    const char *text;
    char decimal;
    fst_cell_kind kind;
    double value;
  } cells[] = {{"1,234,567.5", '.', FST_CELL_NUMBER, 1234567.5},
               {"1.234,5", ',', FST_CELL_NUMBER, 1234.5},
               {"1 234,5", ',', FST_CELL_NUMBER, 1234.5},
               {"1'234", '.', FST_CELL_NUMBER, 1234},
               {"\u2212.5", '.', FST_CELL_NUMBER, -0.5},
               {"12.5 %", '.', FST_CELL_NUMBER, 12.5},
               {"TRUE", '.', FST_CELL_NUMBER, 1},
               {"#N/A", '.', FST_CELL_UNKNOWN, NAN},
               {"", '.', FST_CELL_UNKNOWN, NAN},
               {"1,23", '.', FST_CELL_TEXT, NAN},
               {"0,123", '.', FST_CELL_TEXT, NAN},
               {"10.0.0.1", ',', FST_CELL_TEXT, NAN},
               {"850 ms", '.', FST_CELL_NUMBER, 0.85},
               {"1,5 mins", ',', FST_CELL_NUMBER, 90},
               {"12\u00b5s", '.', FST_CELL_NUMBER, 12e-6},
               {"1.54 K", '.', FST_CELL_NUMBER, 1540},
               {"2.5 Mil", '.', FST_CELL_NUMBER, 2.5e6},
               {"512 MiB", '.', FST_CELL_NUMBER, 512 << 20},
               {"512Mi", '.', FST_CELL_NUMBER, 512 << 20},
               {"1.5 kB/s", '.', FST_CELL_NUMBER, 1500},
               {"1.2K req/s", '.', FST_CELL_NUMBER, 1200},
               {"7 Packets/s", '.', FST_CELL_NUMBER, 7},
               {"1m30s", '.', FST_CELL_NUMBER, 90},
               {"3 Kings", '.', FST_CELL_TEXT, NAN},
               {"12 m", '.', FST_CELL_TEXT, NAN},
               {"0x10", '.', FST_CELL_TEXT, NAN}};
  for (size_t i = 0; i < FST_COUNT(cells); i++) {
    double value;
    if (fst_cell_parse(cells[i].text, cells[i].decimal, &value) !=
            cells[i].kind ||
        (isnan(cells[i].value) ? !isnan(value) : value != cells[i].value))
      fail_msg("\"%s\" is %g", cells[i].text, value);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_number_rounds_as_in_strtod),
      cmocka_unit_test(the_short_scan_agrees_on_whatever_it_takes),
      cmocka_unit_test(cells_are_numbers_unknown_or_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

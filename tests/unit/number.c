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
      cmocka_unit_test(cells_are_numbers_unknown_or_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The values of options, to and from text. `settings` is a block's struct. */
#pragma once

#include "core/base/error.h"
#include "core/config/options.h"

/* Gives every option of a zeroed block its default. */
int fst_settings_init(fst_block block, void *settings);
void fst_settings_release(fst_block block, void *settings);

/* Applies the values that follow the option's name on one line. */
int fst_option_set(const fst_option *option, void *settings,
                   const char *const *values, size_t count, fst_error *error);

/* The option's `index`th value in effect, as a file would spell it. False if
 * there are not that many. */
bool fst_option_text(const fst_option *option, const void *settings,
                     size_t index, char *buffer, size_t size);

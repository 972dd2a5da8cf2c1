/* Any text as a configuration. */
#include "core/config/config.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = strndup((const char *)bytes, size);
  fst_config *config = fst_config_new();
  fst_error error = {""};
  if (!text || !config)
    abort();
  int status = fst_config_parse(config, text, &error);
  if (status == 0)
    status = fst_config_resolve(config, FST_SECOND, &error);
  if (status < 0 && !*error.message)
    abort();
  if (status == 0)
    fst_windows_cover(&config->fleets->maintenance, 20000 * FST_DAY);
  fst_config_free(config);
  free(text);
  return 0;
}

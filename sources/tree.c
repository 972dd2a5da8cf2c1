#include "sources/reader.h"

int fst_tree_open(fst_source *source, fst_error *error) {
  (void)source;
  return fst_fail(error, -ENOTSUP, "folders cannot be read yet");
}

#include "sources/tree/rrd_library.h"

#include <dlfcn.h>
#include <stdbool.h>

static bool find(void *handle, const char *name, void **function) {
  *function = dlsym(handle, name);
  return *function;
}

#define FIND(name)                                                             \
  found = found && find(handle, #name, (void **)&library->name);

int fst_rrd_library_load(fst_rrd_library *library, fst_error *error) {
  void *handle = dlopen("librrd.so.8", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  bool found = handle;
  FST_RRD_FUNCTIONS(FIND)
  int status = found ? 0
                     : fst_fail(error, -ENOTSUP,
                                "reading RRD files needs librrd 1.5 or later "
                                "(Debian: librrd8): %s",
                                dlerror());
  if (handle)
    dlclose(handle);
  return status;
}

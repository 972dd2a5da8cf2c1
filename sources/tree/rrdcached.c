/* librrd is loaded only if there is a daemon to flush: it brings cairo, pango
 * and glib along. It then stays, as glib cannot be unloaded. */
#include "sources/tree/rrdcached.h"

#include <dlfcn.h>
#include <rrd.h>
#include <rrd_client.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X)                                                           \
  X(rrd_get_error) X(rrd_clear_error)                                          \
  X(rrdc_is_any_connected) X(rrdc_connect) X(rrdc_flush) X(rrdc_disconnect)
/* clang-format on */
#define MEMBER(name) __typeof__(name) *(name);
#define FIND(name)                                                             \
  found = found && (*(void **)&cache->name = dlsym(library, #name));

struct fst_rrdcached {
  const fst_source *source;
  char *root;
  bool tried, connected, own_connection;
  fst_flaws unflushed;
  FUNCTIONS(MEMBER)
};

fst_rrdcached *fst_rrdcached_new(const fst_source *source) {
  fst_rrdcached *cache = calloc(1, sizeof *cache);
  if (cache) {
    cache->source = source;
    cache->root = realpath(source->path, NULL);
  }
  return cache;
}

void fst_rrdcached_free(fst_rrdcached *cache) {
  if (!cache)
    return;
  fst_flaws_report(&cache->unflushed, cache->source,
                   "rrdcached did not flush, so the latest values may be "
                   "missing");
  if (cache->own_connection)
    cache->rrdc_disconnect();
  free(cache->root);
  free(cache);
}

static bool load_library(fst_rrdcached *cache) {
  void *library = dlopen("librrd.so.8", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  bool found = library;
  FUNCTIONS(FIND)
  if (!found)
    fst_flaws_note(&cache->unflushed, "that needs librrd8 (%s)", dlerror());
  if (library)
    dlclose(library);
  return found;
}

/* librrd has one connection for the process. If collectd's rrdcached plugin
 * makes it, that is the daemon to flush, and we must not point it elsewhere. */
static void connect_daemon(fst_rrdcached *cache, const fst_value_files *first) {
  const fst_source_options *options = &cache->source->options;
  fst_path_parts parts = fst_value_files_parts(first);
  char identifier[sizeof parts] = "";
  fst_text_append(identifier, sizeof identifier, "%s/%s/%s", parts.grandparent,
                  parts.parent, parts.file);
  bool hosts_own = options->connect_cache && options->connect_cache(identifier);
  const char *address =
      options->rrdcached ? options->rrdcached : getenv(ENV_RRDCACHED_ADDRESS);
  if (!(hosts_own || (address && *address)) || !load_library(cache))
    return;
  cache->connected = cache->rrdc_is_any_connected();
  if (!cache->connected && hosts_own)
    fst_flaws_note(&cache->unflushed, "the rrdcached plugin cannot reach it");
  if (cache->connected || hosts_own)
    return;
  cache->connected = cache->own_connection = cache->rrdc_connect(address) == 0;
  if (!cache->connected)
    fst_flaws_note(&cache->unflushed, "%s (%s)", address,
                   cache->rrd_get_error());
}

/* File by file, since FLUSHALL does not wait. Over the network, a name must be
 * relative to the daemon's folder. */
void fst_rrdcached_flush(fst_rrdcached *cache, const fst_value_files *files) {
  if (!cache->tried)
    connect_daemon(cache, files);
  cache->tried = true;
  if (!cache->connected)
    return;
  const char *path = files->path;
  size_t root = strlen(cache->root ? cache->root : path);
  cache->rrd_clear_error();
  if (cache->rrdc_flush(path) != 0 &&
      (strlen(path) <= root || cache->rrdc_flush(path + root + 1) != 0))
    fst_flaws_note(&cache->unflushed, "%s (%s)", path, cache->rrd_get_error());
}

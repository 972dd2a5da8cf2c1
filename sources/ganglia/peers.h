/* Servers that know the same hosts, asked for one dump after the other. */
#pragma once

#include "sources/ganglia/dump.h"
#include "sources/ganglia/link.h"

#define FST_GANGLIA_PATIENCE ((fst_patience){5 * FST_SECOND, FST_MINUTE})

typedef struct {
  const fst_addresses *addresses; /* borrowed; at least one */
  fst_time period;
  fst_patience patience;
  const fst_cancel *cancel;
  fst_logger logger; /* told of a change of server, and of what is skipped */
} fst_peers_options;

typedef struct fst_peers fst_peers;

fst_peers *fst_peers_new(const fst_peers_options *options);
void fst_peers_free(fst_peers *peers);

/* Asks the server that answered last, and the others if it fails. Returns 1
 * with a dump that the caller frees, whose samples have their times and rates;
 * or 0 if the server's clock has not moved since the last. */
int fst_peers_fetch(fst_peers *peers, fst_dump **dump, fst_error *error);

/* How long to wait before the next fetch. It grows while none answers. */
fst_time fst_peers_pause(const fst_peers *peers);

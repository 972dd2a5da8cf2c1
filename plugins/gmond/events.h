/* Posts notices to ganglia-web, which marks them on its graphs. */
#pragma once

#include "core/base/job.h"
#include "core/engine/publish.h"

typedef struct event_poster event_poster;

/* `url` is http://HOST[:PORT]/PATH. Graphs of `cluster` get the marks. Both are
 * borrowed. */
int event_poster_new(const char *url, const char *cluster,
                     const fst_cancel *cancel, event_poster **poster,
                     fst_error *error);
void event_poster_free(event_poster *poster);

int event_poster_post(event_poster *poster, const fst_notice *notice,
                      fst_error *error);

/* Sends metrics over gmond's channels, as gmetric does. A module's own metrics
 * are fixed at the start, while states and aggregates come and go. */
#pragma once

#include "plugins/gmond/daemon.h"
#include "plugins/gmond/metrics.h"

typedef struct sender sender;

/* On gmond's thread. After that, any one thread may use it. */
sender *sender_new(cfg_t *gmond);
void sender_free(sender *out);

/* False if it could not be sent. */
bool sender_send(sender *out, const ganglia_metric *metric);

#include "plugins/gmond/sender.h"

#include <apr_strings.h>
#include <poll.h>

/* A receiver's buffer holds about a hundred metrics, so they are spaced out. */
enum { METRICS_PER_PAUSE = 4, PAUSE_MS = 1 };

/* An answer that is no longer given expires, and gmetad stops recording it. */
enum { INTERVALS_OF_LIFE = 4, SHORTEST_LIFE = 60 };

struct sender {
  apr_pool_t *pool; /* not gmond's, which no other thread may touch */
  Ganglia_udp_send_channels channels;
  char *alias; /* "IP:name" under override_hostname, or NULL */
  unsigned sent;
};

sender *sender_new(cfg_t *gmond) {
  apr_pool_t *pool;
  if (apr_pool_create_unmanaged(&pool) != APR_SUCCESS)
    return NULL;
  sender *out = apr_palloc(pool, sizeof *out);
  if (!out) {
    apr_pool_destroy(pool);
    return NULL;
  }
  *out = (sender){pool, .channels = Ganglia_udp_send_channels_create(
                            (Ganglia_pool)pool, (Ganglia_gmond_config)gmond)};
  cfg_t *globals = cfg_getsec(gmond, "globals");
  const char *name = cfg_getstr(globals, "override_hostname");
  const char *ip = cfg_getstr(globals, "override_ip");
  if (name)
    out->alias = apr_pstrcat(pool, ip ? ip : name, ":", name, NULL);
  return out;
}

void sender_free(sender *out) {
  if (out)
    apr_pool_destroy(out->pool);
}

/* libganglia copies its arguments, but does not call them const. */
static void add_extra(Ganglia_metric message, const char *name,
                      const char *text) {
  if (text)
    Ganglia_metadata_add(message, (char *)name, (char *)text);
}

static int fill(Ganglia_metric message, const ganglia_metric *metric) {
  fst_word value;
  snprintf(value.text, sizeof value.text, "%.15g", metric->value);
  unsigned seconds = ceil(fst_seconds(metric->interval));
  return Ganglia_metric_set(
      message, (char *)metric->name, value.text, (char *)"double",
      (char *)metric->units.text,
      metric->is_counter ? GANGLIA_SLOPE_DERIVATIVE : GANGLIA_SLOPE_BOTH,
      seconds, FST_MAX(INTERVALS_OF_LIFE * seconds, SHORTEST_LIFE));
}

bool sender_send(sender *out, const ganglia_metric *metric) {
  if (++out->sent % METRICS_PER_PAUSE == 0)
    poll(NULL, 0, PAUSE_MS);
  Ganglia_metric message = Ganglia_metric_create((Ganglia_pool)out->pool);
  if (!message)
    return false;
  add_extra(message, "TITLE", metric->title);
  add_extra(message, "DESC", metric->description);
  add_extra(message, MGROUP, metric->group);
  add_extra(message, SPOOF_HOST, out->alias);
  bool sent = fill(message, metric) == 0 &&
              Ganglia_metric_send(message, out->channels) == 0;
  Ganglia_metric_destroy(message);
  return sent;
}

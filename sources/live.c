#include "sources/live.h"

#include "sources/prometheus/poller.h"

static const fst_poller_kind kinds[] = {
    {fst_ganglia_count, fst_ganglia_same, fst_ganglia_poll},
    {fst_prometheus_count, NULL, fst_prometheus_poll}};

fst_poller fst_live_sources(fst_dump_observer *observer) {
  return (fst_poller){kinds, FST_COUNT(kinds), observer};
}

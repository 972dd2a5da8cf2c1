/* Ganglia as a command's input: ganglia://ADDRESS[,ADDRESS][/CLUSTER], or a
 * file that holds one dump. */
#include "core/runtime/thread.h"
#include "sources/ganglia/peers.h"
#include "sources/ganglia/rates.h"

#include <poll.h>
#include <stdlib.h>

#define SCHEME "ganglia://"

typedef struct {
  fst_addresses addresses;
  fst_patterns named; /* by the path */
  const fst_patterns *clusters;
  fst_peers *peers;
  fst_dump *dump;   /* fetched, and not read yet */
  fst_time started; /* steady */
  fst_time newest;
  bool failing;
} grid;

static void close_grid(void *reader) {
  grid *from = reader;
  fst_dump_free(from->dump);
  fst_peers_free(from->peers);
  fst_patterns_release(&from->named);
  fst_addresses_release(&from->addresses);
  free(from);
}

static int copy_cluster(const fst_dump *dump, const fst_cluster *cluster,
                        fst_batch *to) {
  const fst_batch *from = dump->batch;
  for (size_t i = cluster->first; i < cluster->end; i++) {
    fst_sample sample = from->samples[i];
    int host = fst_batch_host(to, fst_names_get(from->hosts, sample.host));
    int series = fst_batch_series(
        to, fst_names_get(from->series, sample.series), &FST_PLAIN_GAUGE);
    sample.host = host;
    sample.series = series;
    if (host < 0 || series < 0 || fst_batch_add(to, sample) < 0)
      return -ENOMEM;
  }
  return 0;
}

static int take_dump(fst_source *source, grid *from, fst_error *error) {
  fst_dump *dump = from->dump;
  from->dump = NULL;
  bool wanted = dump->time > from->newest &&
                dump->time >= source->options.from &&
                dump->time <= source->options.to;
  from->newest = FST_MAX(from->newest, dump->time);
  int status = 0;
  for (size_t i = 0; wanted && i < dump->cluster_count && status == 0; i++)
    if (fst_patterns_select(from->clusters, dump->clusters[i].name))
      status = copy_cluster(dump, &dump->clusters[i], source->batch);
  fst_dump_free(dump);
  return status < 0 ? fst_fail_memory(error) : 0;
}

/* Returns 1 when the next fetch is due, or 0 if the time is up before that. */
static int await_turn(const fst_source *source, const grid *from,
                      fst_error *error) {
  fst_time span = source->options.ganglia.span;
  fst_time due = fst_steady_time() + fst_peers_pause(from->peers);
  if (due > from->started + span)
    return 0;
  int status = 0;
  for (fst_time now; status == 0 && (now = fst_steady_time()) < due;) {
    status = fst_source_tick(source, "polling",
                             (double)(now - from->started) / span, error);
    poll(NULL, 0, FST_MIN(due - now, FST_SECOND / 10));
  }
  return status < 0 ? status : 1;
}

/* What was gathered so far is worth more than an error. */
static void fetch_again(const fst_source *source, grid *from) {
  fst_error error;
  bool failing = fst_peers_fetch(from->peers, &from->dump, &error) < 0;
  if (failing && !from->failing)
    fst_log(&source->options.logger, FST_LOG_WARNING, "%s: %s; trying on",
            source->path, error.message);
  from->failing = failing;
}

static int read_grid(fst_source *source, fst_error *error) {
  grid *from = source->reader;
  int status = 0;
  while (status >= 0 && !source->batch->count) {
    if (from->dump)
      status = take_dump(source, from, error);
    else if (from->peers && (status = await_turn(source, from, error)) == 1)
      fetch_again(source, from);
    else
      break;
  }
  return FST_MIN(status, 0);
}

static int open_servers(fst_source *source, grid *from, fst_error *error) {
  const char *list = source->path + strlen(SCHEME);
  size_t length = strcspn(list, "/");
  int status = fst_addresses_add(&from->addresses, list, length, error);
  if (status == 0 && list[length] && list[length + 1]) {
    from->clusters = &from->named;
    status = fst_patterns_add(&from->named, list + length + 1, error);
  }
  if (status < 0)
    return status;
  from->started = fst_steady_time();
  from->peers = fst_peers_new(&(fst_peers_options){
      &from->addresses, source->options.ganglia.period, FST_GANGLIA_PATIENCE,
      source->options.cancel, source->options.logger});
  return from->peers ? fst_peers_fetch(from->peers, &from->dump, error)
                     : fst_fail_memory(error);
}

static ssize_t read_stream(void *stream, char *buffer, size_t size,
                           fst_error *error) {
  return fst_stream_read(stream, buffer, size, error);
}

static int open_file(fst_source *source, grid *from, fst_error *error) {
  int status = fst_dump_read(read_stream, source->stream, FST_DUMP_LIMITS,
                             &from->dump, error);
  if (status < 0 || (status = fst_dump_check_values(from->dump, error)) < 0)
    return status;
  fst_dump_report(from->dump, source->path, &source->options.logger);
  fst_dump_stamp(from->dump, source->interval);
  fst_rates none = {0};
  status = fst_rates_apply(&none, from->dump);
  fst_rates_release(&none);
  return status < 0 ? fst_fail_memory(error) : 0;
}

int fst_ganglia_open(fst_source *source, fst_error *error) {
  grid *from = source->reader = calloc(1, sizeof *from);
  source->read = read_grid;
  source->close = close_grid;
  if (!from)
    return fst_fail_memory(error);
  fst_ganglia_options *options = &source->options.ganglia;
  from->clusters = options->clusters ? options->clusters : &from->named;
  /* A short watch should still see several dumps. */
  if (options->period <= 0)
    options->period = options->span && options->span < FST_MINUTE
                          ? FST_SECOND
                          : FST_GMETAD_INTERVAL;
  source->interval = FST_MAX(options->period, FST_SECOND);
  int status = source->stream ? open_file(source, from, error)
                              : open_servers(source, from, error);
  return status < 0
             ? status
             : fst_dump_check_clusters(from->dump, from->clusters, error);
}

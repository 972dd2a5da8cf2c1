#include "sources/ganglia/peers.h"

#include "core/runtime/thread.h"
#include "sources/ganglia/rates.h"
#include "sources/io/pace.h"

#include <stdlib.h>

#define LONGEST_BACK_OFF (2 * FST_MINUTE)
#define COMPLAINT_GAP FST_HOUR

struct fst_peers {
  fst_peers_options options;
  fst_link **links; /* by address */
  size_t current;
  fst_time back_off; /* 0 while a server answers */
  fst_time newest;   /* the last dump's time */
  fst_pace pace;
  fst_rates rates;
  fst_time next_skip_complaint, next_move_complaint;
};

fst_peers *fst_peers_new(const fst_peers_options *options) {
  const fst_addresses *addresses = options->addresses;
  fst_peers *peers = malloc(sizeof *peers);
  if (!peers)
    return NULL;
  *peers = (fst_peers){.options = *options,
                       .links = FST_ARRAY(fst_link *, addresses->count)};
  bool made = peers->links;
  for (size_t i = 0; made && i < addresses->count; i++) {
    peers->links[i] =
        fst_link_new(&addresses->items[i], options->patience, options->cancel);
    made = peers->links[i];
  }
  if (made)
    return peers;
  fst_peers_free(peers);
  return NULL;
}

void fst_peers_free(fst_peers *peers) {
  if (!peers)
    return;
  for (size_t i = 0; peers->links && i < peers->options.addresses->count; i++)
    fst_link_free(peers->links[i]);
  free(peers->links);
  fst_rates_release(&peers->rates);
  free(peers);
}

static const char *name_of(const fst_peers *peers, size_t index) {
  return peers->options.addresses->items[index].text;
}

static bool is_due(fst_time *next_complaint) {
  fst_time now = fst_steady_time();
  if (now < *next_complaint)
    return false;
  *next_complaint = now + COMPLAINT_GAP;
  return true;
}

static ssize_t read_link(void *link, char *buffer, size_t size,
                         fst_error *error) {
  return fst_link_read(link, buffer, size, error);
}

/* A dump that is empty or cut short is a failure, and is given all the same. */
static int ask(fst_link *link, fst_dump **dump, fst_error *error) {
  int status = fst_link_open(link, error);
  if (status == 0)
    status = fst_dump_read(read_link, link, FST_DUMP_LIMITS, dump, error);
  fst_link_close(link);
  if (status == -ENODATA)
    fst_text_append(error->message, sizeof error->message,
                    "; gmetad answers only its trusted_hosts, and gmond only "
                    "whom its acl allows");
  if (status != 0)
    return status;
  return (*dump)->complete ? fst_dump_check_values(*dump, error)
                           : fst_fail(error, -EBADMSG, "its dump is not whole");
}

/* The first sound dump; or else the fullest, if any came. `failures` tells of
 * the servers that gave no sound one. */
static int ask_in_turn(fst_peers *peers, fst_dump **best, fst_error *failures) {
  size_t count = peers->options.addresses->count;
  size_t first = peers->current;
  int status = -ENODATA;
  for (size_t turn = 0; turn < count && status < 0; turn++) {
    size_t index = (first + turn) % count;
    fst_dump *dump = NULL;
    fst_error error;
    status = ask(peers->links[index], &dump, &error);
    if (status < 0)
      fst_text_append(failures->message, sizeof failures->message, "%s%s%s%s",
                      turn ? "; " : "", count > 1 ? name_of(peers, index) : "",
                      count > 1 ? ": " : "", error.message);
    bool better = dump && (status == 0 || !*best ||
                           dump->batch->count > (*best)->batch->count);
    fst_dump_free(better ? *best : dump);
    if (better) {
      *best = dump;
      peers->current = index;
    }
  }
  return status;
}

static int stamp(fst_peers *peers, fst_dump *dump) {
  if (dump->time == peers->newest)
    return 0;
  peers->newest = dump->time;
  /* A large grid may take longer to dump than we mean to wait between dumps. */
  fst_pace_note(&peers->pace, dump->time);
  fst_dump_stamp(dump,
                 fst_pace_interval(&peers->pace,
                                   FST_MAX(peers->options.period, FST_SECOND)));
  return fst_rates_apply(&peers->rates, dump) < 0 ? -ENOMEM : 1;
}

int fst_peers_fetch(fst_peers *peers, fst_dump **dump, fst_error *error) {
  const fst_logger *logger = &peers->options.logger;
  size_t before = peers->current;
  fst_dump *best = NULL;
  *error = (fst_error){""};
  int status = ask_in_turn(peers, &best, error);
  fst_time doubled = 2 * FST_MAX(peers->back_off, peers->options.period / 2);
  peers->back_off = best ? 0 : FST_MIN(doubled, LONGEST_BACK_OFF);
  if (!best || !best->batch->count) {
    fst_dump_free(best);
    return status;
  }
  const char *name = name_of(peers, peers->current);
  if (peers->current != before && is_due(&peers->next_move_complaint))
    fst_log(logger, FST_LOG_WARNING, "%s; asking %s instead", error->message,
            name);
  if (best->skipped.count && is_due(&peers->next_skip_complaint))
    fst_dump_report(best, name, logger);
  status = stamp(peers, best);
  if (status == 1)
    *dump = best;
  else
    fst_dump_free(best);
  return status < 0 ? fst_fail_memory(error) : status;
}

fst_time fst_peers_pause(const fst_peers *peers) {
  fst_time period = peers->options.period;
  /* In the middle of a period, so that jitter moves no dump to another step. */
  fst_time pause = period - (fst_wall_time() + period / 2) % period;
  return pause + FST_MAX(peers->back_off - period, 0) / period * period;
}

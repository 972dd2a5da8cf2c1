#include "sources/ganglia/link.h"

#include "core/base/array.h"
#include "core/runtime/thread.h"

#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* How often a wait looks whether it is cancelled. */
enum { SLICE_MS = 50, LOOKUP_SLICE_MS = 5 };

/* All that the resolver's thread touches. */
typedef struct {
  struct gaicb request;
  struct addrinfo hints;
  fst_address address;
  char port[8];
} lookup;

struct fst_link {
  const fst_address *address;
  fst_patience patience;
  const fst_cancel *cancel;
  lookup *pending; /* one that outlasted our patience is taken up next time */
  int socket;
  fst_time opened;
};

fst_link *fst_link_new(const fst_address *address, fst_patience patience,
                       const fst_cancel *cancel) {
  fst_link *link = malloc(sizeof *link);
  if (link)
    *link = (fst_link){address, patience, cancel, .socket = -1};
  return link;
}

static void end_lookup(fst_link *link) {
  if (link->pending->request.ar_result)
    freeaddrinfo(link->pending->request.ar_result);
  free(link->pending);
  link->pending = NULL;
}

void fst_link_free(fst_link *link) {
  if (!link)
    return;
  fst_link_close(link);
  /* A running lookup cannot be stopped, so it keeps its memory. */
  if (link->pending && gai_cancel(&link->pending->request) != EAI_NOTCANCELED)
    end_lookup(link);
  free(link);
}

void fst_link_close(fst_link *link) {
  if (link->socket >= 0)
    close(link->socket);
  link->socket = -1;
}

static int refuse(int code, fst_error *error) {
  char reason[128];
  return fst_fail(error, -code, "%s", strerror_r(code, reason, sizeof reason));
}

static int check_patience(const fst_link *link, fst_time waiting_since,
                          const char *awaited, fst_error *error) {
  fst_time now = fst_steady_time();
  if (fst_cancelled(link->cancel))
    return fst_fail(error, -ECANCELED, "the wait was cancelled");
  if (now - waiting_since > link->patience.silence)
    return fst_fail(error, -ETIMEDOUT, "%s was silent for %s", awaited,
                    fst_duration_text(link->patience.silence).text);
  if (now - link->opened > link->patience.total)
    return fst_fail(error, -ETIMEDOUT, "the answer took over %s",
                    fst_duration_text(link->patience.total).text);
  return 0;
}

static int await(const fst_link *link, short event, fst_error *error) {
  fst_time since = fst_steady_time();
  struct pollfd watched = {link->socket, event, 0};
  int status;
  do
    status = check_patience(link, since, "the server", error);
  while (status == 0 && poll(&watched, 1, SLICE_MS) <= 0);
  return status;
}

static int start_lookup(fst_link *link, fst_error *error) {
  lookup *asked = link->pending = malloc(sizeof *asked);
  if (!asked)
    return fst_fail_memory(error);
  *asked = (lookup){.request = {.ar_name = asked->address.host,
                                .ar_service = asked->port,
                                .ar_request = &asked->hints},
                    .hints = {.ai_socktype = SOCK_STREAM},
                    .address = *link->address};
  snprintf(asked->port, sizeof asked->port, "%u", link->address->port);
  struct gaicb *requests[] = {&asked->request};
  if (getaddrinfo_a(GAI_NOWAIT, requests, 1, NULL) == 0)
    return 0;
  end_lookup(link);
  return fst_fail(error, -EAGAIN, "cannot start to look up the name");
}

/* The caller frees `*found`. */
static int look_up(fst_link *link, struct addrinfo **found, fst_error *error) {
  struct addrinfo numeric = {.ai_socktype = SOCK_STREAM,
                             .ai_flags = AI_NUMERICHOST};
  char port[8];
  snprintf(port, sizeof port, "%u", link->address->port);
  if (getaddrinfo(link->address->host, port, &numeric, found) == 0)
    return 0;
  int status = link->pending ? 0 : start_lookup(link, error);
  int result = 0;
  while (status == 0 &&
         (result = gai_error(&link->pending->request)) == EAI_INPROGRESS) {
    poll(NULL, 0, LOOKUP_SLICE_MS);
    status = check_patience(link, link->opened, "the name server", error);
  }
  if (status < 0)
    return status;
  *found = link->pending->request.ar_result;
  link->pending->request.ar_result = NULL;
  end_lookup(link);
  return result ? fst_fail(error, -EHOSTUNREACH, "%s", gai_strerror(result))
                : 0;
}

static int connect_to(fst_link *link, const struct addrinfo *peer,
                      fst_error *error) {
  fst_link_close(link);
  link->socket =
      socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (link->socket < 0 ||
      (connect(link->socket, peer->ai_addr, peer->ai_addrlen) < 0 &&
       errno != EINPROGRESS))
    return refuse(errno, error);
  int status = await(link, POLLOUT, error);
  int failure = 0;
  socklen_t size = sizeof failure;
  getsockopt(link->socket, SOL_SOCKET, SO_ERROR, &failure, &size);
  return status == 0 && failure ? refuse(failure, error) : status;
}

int fst_link_open(fst_link *link, fst_error *error) {
  link->opened = fst_steady_time();
  struct addrinfo *found;
  int status = look_up(link, &found, error);
  if (status < 0)
    return status;
  const struct addrinfo *peer = found;
  do
    status = connect_to(link, peer, error);
  while (status < 0 && (peer = peer->ai_next));
  freeaddrinfo(found);
  return status;
}

ssize_t fst_link_read(fst_link *link, char *buffer, size_t size,
                      fst_error *error) {
  int status;
  while ((status = await(link, POLLIN, error)) == 0) {
    ssize_t count = recv(link->socket, buffer, size, 0);
    if (count >= 0 || errno != EAGAIN)
      return count < 0 ? refuse(errno, error) : count;
  }
  return status;
}

/* No client can tie the server up: its sockets never block, a request's size
 * and time are limited, and the stalest connection makes room for a new one. */
#include "cli/serve/http.h"

#include "core/base/array.h"
#include "core/runtime/thread.h"

#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CLIENTS = 256, SPARE_CLIENTS = 64, REQUEST_BYTES = 32 << 10 };
#define TIME_TO_ASK (10 * FST_SECOND)
#define TIME_TO_READ (60 * FST_SECOND)

typedef struct {
  int socket;
  fst_time since;    /* of its last whole request, or its start */
  fst_time deadline; /* 0: the slot is free */
  bool cut;
} client;

typedef struct {
  const serve_site *site;
  client clients[MOST_CLIENTS + SPARE_CLIENTS];
} server;

struct serve_request {
  struct MHD_Connection *connection;
};

static volatile sig_atomic_t stopping;

static void stop(int signal_number) { stopping = signal_number; }

const char *serve_parameter(const serve_request *request, const char *name) {
  return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND,
                                     name);
}

/* The library sees the end of the stream, and closes the connection. */
static void cut(client *each) {
  shutdown(each->socket, SHUT_RDWR);
  each->cut = true;
}

static void cut_clients(server *self) {
  fst_time now = fst_steady_time();
  client *stalest = NULL;
  size_t count = 0;
  for (size_t i = 0; i < FST_COUNT(self->clients); i++) {
    client *each = &self->clients[i];
    if (!each->deadline || each->cut)
      continue;
    if (each->deadline < now)
      cut(each);
    else if (!count++ || each->since < stalest->since)
      stalest = each;
  }
  if (count > MOST_CLIENTS)
    cut(stalest);
}

static void allow(client *each, fst_time time) {
  if (!each)
    return;
  each->since = fst_steady_time();
  each->deadline = each->since + time;
}

static client *client_of(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
      ->socket_context;
}

static void note_connection(void *context, struct MHD_Connection *connection,
                            void **slot,
                            enum MHD_ConnectionNotificationCode event) {
  server *self = context;
  if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
    if (*slot)
      *(client *)*slot = (client){0};
    return;
  }
  for (size_t i = 0; i < FST_COUNT(self->clients) && !*slot; i++)
    if (!self->clients[i].deadline) {
      self->clients[i].socket =
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
              ->connect_fd;
      *slot = &self->clients[i];
    }
  allow(*slot, TIME_TO_ASK);
  cut_clients(self);
}

static void note_completion(void *context, struct MHD_Connection *connection,
                            void **state, enum MHD_RequestTerminationCode why) {
  (void)context, (void)state;
  if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK)
    allow(client_of(connection), TIME_TO_ASK);
  else if (client_of(connection)) /* its socket is about to be closed */
    client_of(connection)->cut = true;
}

/* Takes the body. */
static enum MHD_Result respond(struct MHD_Connection *connection,
                               serve_reply reply, char *body, size_t size) {
  struct MHD_Response *response =
      MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE);
  if (!response) {
    free(body);
    return MHD_NO;
  }
  MHD_add_response_header(response, "Content-Type", reply.type);
  MHD_add_response_header(response, "Cache-Control", "no-store");
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  MHD_add_response_header(response, "Allow", "GET, HEAD");
  enum MHD_Result result =
      reply.status ? MHD_queue_response(connection, reply.status, response)
                   : MHD_NO;
  MHD_destroy_response(response);
  return result;
}

static enum MHD_Result
handle(void *context, struct MHD_Connection *connection, const char *path,
       const char *method, const char *version, const char *upload,
       size_t *upload_size, // NOLINT(readability-non-const-parameter):
                            // the library's type
       void **state) {
  (void)version, (void)upload;
  const serve_site *site = ((server *)context)->site;
  bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
  /* An answer at the first call would close the connection. */
  if (reads && !*state) {
    *state = context;
    return MHD_YES;
  }
  char *body;
  size_t size;
  FILE *file = *upload_size ? NULL : open_memstream(&body, &size);
  if (!file)
    return MHD_NO;
  serve_reply reply = {MHD_HTTP_METHOD_NOT_ALLOWED, "text/plain"};
  if (reads)
    reply =
        site->answer(site->context, path, &(serve_request){connection}, file);
  else
    fputs("This server is read-only.\n", file);
  bool failed = ferror(file);
  if (fclose(file) != 0 || failed)
    reply.status = 0;
  allow(client_of(connection), TIME_TO_READ);
  return respond(connection, reply, body, size);
}

static int listen_at(const struct addrinfo *at) {
  int listener =
      socket(at->ai_family, at->ai_socktype | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (listener < 0)
    return -errno;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(listener, at->ai_addr, at->ai_addrlen) == 0 &&
      listen(listener, SOMAXCONN) == 0)
    return listener;
  int status = -errno;
  close(listener);
  return status;
}

/* Returns the socket. */
static int open_listener(const fst_address *address, fst_error *error) {
  char port[8];
  snprintf(port, sizeof port, "%u", address->port);
  struct addrinfo *found;
  int code =
      getaddrinfo(address->host, port,
                  &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
  if (code)
    return fst_fail(error, -EINVAL, "cannot listen on %s: %s", address->text,
                    gai_strerror(code));
  int listener = -EADDRNOTAVAIL;
  for (const struct addrinfo *at = found; at && listener == -EADDRNOTAVAIL;
       at = at->ai_next)
    listener = listen_at(at);
  freeaddrinfo(found);
  return listener < 0 ? fst_fail(error, listener, "cannot listen on %s: %s",
                                 address->text, strerror(-listener))
                      : listener;
}

int serve_http(const fst_address *address, const serve_site *site,
               fst_error *error) {
  int listener = open_listener(address, error);
  if (listener < 0)
    return listener;
  server self = {.site = site};
  struct MHD_Daemon *daemon = MHD_start_daemon(
      MHD_USE_EPOLL, 0, NULL, NULL, handle, &self, MHD_OPTION_LISTEN_SOCKET,
      listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)FST_COUNT(self.clients),
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES,
      MHD_OPTION_NOTIFY_CONNECTION, note_connection, &self,
      MHD_OPTION_NOTIFY_COMPLETED, note_completion, NULL, MHD_OPTION_END);
  if (!daemon)
    return fst_fail(error, -EIO, "libmicrohttpd could not start");
  signal(SIGPIPE, SIG_IGN);
  signal(SIGINT, stop);
  signal(SIGTERM, stop);
  site->ready(site->context);
  while (!stopping) {
    MHD_run_wait(daemon, 500);
    cut_clients(&self);
  }
  MHD_stop_daemon(daemon);
  return 0;
}

/* fleetstate serve: the report's page, kept fresh, and /metrics. */
#include "cli/common/output.h"
#include "cli/report/report.h"
#include "cli/serve/http.h"
#include "cli/serve/metrics.h"
#include "core/runtime/thread.h"

#include <string.h>

enum { DEFAULT_PORT = 9104 };

static const cli_flag flags[] = {
    {"listen", "ADDRESS", "HOST:PORT or [IPv6]:PORT (default: 127.0.0.1:9104)",
     0},
    {"prefix", "PATH",
     "also answer under this path, for a proxy that does not strip it", 0},
    {"title", "TEXT", "what to call the page", 0},
    {0}};

typedef struct {
  report_daemon daemon;
  fst_address address;
  const char *prefix; /* without slashes at its ends */
  int prefix_length;
} site;

/* A daemon that cannot be read is something for the page to show. */
static serve_reply answer_page(site *self, const serve_request *request,
                               FILE *body) {
  bool bare = serve_parameter(request, "data");
  report_view view = {
      serve_parameter(request, "fleet"), serve_parameter(request, "slo"),
      serve_parameter(request, "host"), serve_parameter(request, "incident"),
      serve_parameter(request, "stamp")};
  fst_json *json = fst_json_new(false);
  if (!json)
    return (serve_reply){0};
  fst_error error;
  report_begin(self->daemon.args, NULL, json);
  fst_json_number(json, "served", fst_seconds(fst_wall_time()));
  if (report_daemon_describe(&self->daemon, &view, json, &error) < 0)
    report_describe_text(json, "error", error.message);
  fst_json_end_object(json);
  const char *document = fst_json_finish(json);
  if (document && bare)
    fputs(document, body);
  else if (document)
    report_write_page(document, body);
  fst_json_free(json);
  return (serve_reply){document ? 200 : 0,
                       bare ? "application/json" : "text/html; charset=utf-8"};
}

static serve_reply answer_metrics(site *self, FILE *body) {
  fst_error ignored;
  bool read = report_daemon_refresh(&self->daemon, &ignored) == 0;
  serve_metrics(read ? &self->daemon.present.content : &(cli_daemon){0}, body);
  return (serve_reply){200, "text/plain; version=0.0.4; charset=utf-8"};
}

static const char *without_prefix(const site *self, const char *path) {
  path += strspn(path, "/");
  if (strncmp(path, self->prefix, self->prefix_length) != 0)
    return path;
  const char *rest = path + self->prefix_length;
  return *rest && *rest != '/' ? path : rest + strspn(rest, "/");
}

static serve_reply answer(void *context, const char *path,
                          const serve_request *request, FILE *body) {
  site *self = context;
  path = without_prefix(self, path);
  if (!*path)
    return answer_page(self, request, body);
  if (strcmp(path, "metrics") == 0)
    return answer_metrics(self, body);
  fputs("There is only / and /metrics. Behind a proxy that keeps its path, use "
        "--prefix.\n",
        body);
  return (serve_reply){404, "text/plain"};
}

static void announce(void *context) {
  site *self = context;
  fst_error error;
  fst_logger logger = cli_logger();
  if (report_daemon_refresh(&self->daemon, &error) < 0)
    fst_log(&logger, FST_LOG_WARNING, "%s", error.message);
  printf("http://%s/%.*s%s\n", self->address.text, self->prefix_length,
         self->prefix, self->prefix_length ? "/" : "");
  fflush(stdout);
}

static int run(const cli_args *args, fst_error *error) {
  const char *listen = cli_value(args, "listen");
  const char *prefix = cli_value(args, "prefix");
  site self = {.daemon = {.args = args},
               .prefix = prefix ? prefix + strspn(prefix, "/") : ""};
  self.prefix_length = (int)strlen(self.prefix);
  while (self.prefix_length && self.prefix[self.prefix_length - 1] == '/')
    self.prefix_length--;
  listen = listen ? listen : "127.0.0.1";
  if (*listen == ':' || !listen[strspn(listen, "0123456789")])
    return fst_fail(error, CLI_USAGE,
                    "--listen needs a host and a port, such as 127.0.0.1:9104; "
                    "0.0.0.0:9104 or [::]:9104 is every network");
  if (fst_address_parse(listen, strlen(listen), DEFAULT_PORT, &self.address,
                        error) < 0)
    return CLI_USAGE;
  int status =
      serve_http(&self.address, &(serve_site){announce, answer, &self}, error);
  report_daemon_release(&self.daemon);
  return status;
}

const cli_command cli_serve = {
    .name = "serve",
    .operands = "",
    .summary = "Serve the running daemon's page, live, and /metrics",
    .details =
        "Prints its address, and serves until it is stopped. It only reads the "
        "daemon's DataDir. "
        "It has no passwords and no TLS: to share it, put a proxy in front.",
    .example = "serve --listen 127.0.0.1:9104",
    .flags = {flags, cli_daemon_flags},
    .run = run};

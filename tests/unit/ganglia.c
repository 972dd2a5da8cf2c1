/* What is too slow or too fine to see through a daemon: limits, patience and
 * backing off. */
#include "tests/unit/check.h"

#include "sources/ganglia/peers.h"
#include "sources/ganglia/rates.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define HEAD "<GANGLIA_XML>\n<CLUSTER NAME=\"shop\" LOCALTIME=\"1000\">\n"
#define HOST(name)                                                             \
  "<HOST NAME=\"" name "\">\n<METRIC NAME=\"m\" VAL=\"1\"/>\n</HOST>\n"
#define TAIL "</CLUSTER>\n</GANGLIA_XML>\n"

/* Gives `text` in packets, and then `filler` for ever if there is one. */
typedef struct {
  const char *text;
  size_t packet;
  const char *filler;
} wire;

static ssize_t receive(void *context, char *buffer, size_t size,
                       fst_error *error __attribute__((unused))) {
  wire *from = context;
  if (!*from->text && from->filler)
    from->text = from->filler;
  size = strnlen(from->text, FST_MIN(size, from->packet));
  memcpy(buffer, from->text, size);
  from->text += size;
  return size;
}

static fst_dump *read_dump(wire from, fst_dump_limits limits,
                           fst_error *error) {
  fst_dump *dump = NULL;
  fst_dump_read(receive, &from, limits, &dump, error);
  return dump;
}

TEST(packets_may_end_anywhere) {
  const char *text = HEAD HOST("a") HOST("b&c") HOST("d") TAIL;
  for (size_t packet = 1; packet <= strlen(text); packet++) {
    fst_error error;
    fst_dump *dump =
        read_dump((wire){text, packet, NULL}, FST_DUMP_LIMITS, &error);
    require(dump && dump->complete);
    assert_int_equal(dump->batch->count, 2);
    assert_int_equal(dump->skipped.count, 1);
    fst_dump_free(dump);
  }
}

TEST(a_cut_anywhere_keeps_the_whole_hosts) {
  const char whole[] = HEAD HOST("a") HOST("b") TAIL;
  for (size_t length = 0; length < sizeof whole - 2; length++) {
    char text[sizeof whole] = "";
    memcpy(text, whole, length);
    size_t hosts = 0;
    for (const char *at = text; (at = strstr(at, "</HOST>")); at++)
      hosts++;
    fst_error error;
    fst_dump *dump = read_dump((wire){text, 99, NULL}, FST_DUMP_LIMITS, &error);
    assert_int_equal(dump ? dump->batch->count : 0, hosts);
    assert_true(!dump || (!dump->complete && dump->skipped.count == 1));
    fst_dump_free(dump);
  }
}

/* gmond cuts a line at 1 kB, and goes on with the next tag. */
TEST(a_line_cut_by_gmond_costs_only_itself) {
  const char *text = HEAD "<HOST NAME=\"a\">\n"
                          "<METRIC NAME=\"long\" VAL=\"xx<EXTRA_DATA>\n"
                          "<EXTRA_ELEMENT VAL=\"xx</EXTRA_DATA>\n</METRIC>\n"
                          "<METRIC NAME=\"m\" VAL=\"1\">\n</METRIC>\n"
                          "</HOST>\n" HOST("b") TAIL;
  fst_error error;
  fst_dump *dump = read_dump((wire){text, 99, NULL}, FST_DUMP_LIMITS, &error);
  require(dump && dump->complete);
  assert_int_equal(dump->batch->count, 2);
  assert_int_equal(dump->skipped.count, 1);
  fst_dump_free(dump);
}

TEST(an_endless_answer_ends_at_a_limit) {
  fst_dump_limits limits = {2 << 20, 10};
  fst_error error;
  fst_dump *dump = read_dump((wire){HEAD, 99, HOST("a")}, limits, &error);
  require(dump && !dump->complete);
  assert_int_equal(dump->batch->count, 10);
  assert_non_null(strstr(dump->skipped.first, "over 10 values"));
  fst_dump_free(dump);
  assert_null(read_dump((wire){HEAD, 99, "aaaaaaaaaaaaaaaa"}, limits, &error));
  assert_string_equal(error.message, "the dump is over 2 MiB");
  assert_null(read_dump((wire){"", 99, "220 mail is ready\n"}, limits, &error));
  assert_string_equal(error.message, "this is not Ganglia's XML");
}

static double rate_at(fst_rates *rates, const char *slope, int time, int age,
                      double count) {
  char text[512];
  snprintf(text, sizeof text,
           "<GANGLIA_XML>\n<HOST NAME=\"a\" REPORTED=\"%d\">\n<METRIC "
           "NAME=\"m\" VAL=\"%f\" TN=\"%d\" SLOPE=\"%s\"/>\n</HOST>\n" TAIL,
           time, count, age, slope);
  fst_error error;
  fst_dump *dump = read_dump((wire){text, 99, NULL}, FST_DUMP_LIMITS, &error);
  require(dump && dump->batch->count == 1);
  assert_int_equal(fst_rates_apply(rates, dump), 0);
  double rate = dump->batch->samples[0].value.gauge;
  fst_dump_free(dump);
  return rate;
}

TEST(a_rate_goes_by_when_its_host_sent) {
  fst_rates rates = {0};
  assert_true(isnan(rate_at(&rates, "positive", 1000, 0, 1e9)));
  assert_near(rate_at(&rates, "positive", 1065, 5, 1e9 + 120), 2, 0);
  assert_near(rate_at(&rates, "positive", 1080, 19, 1e9 + 120), 2, 0);
  assert_near(rate_at(&rates, "positive", 1125, 5, 1e9 + 120), 0, 0);
  assert_true(isnan(rate_at(&rates, "positive", 1180, 0, 5)));
  assert_near(rate_at(&rates, "positive", 1190, 0, 105), 10, 0);
  assert_near(rate_at(&rates, "derivative", 1200, 0, 55), -5, 0);
  rate_at(&rates, "positive", 1210, 0, 0x1p32 - 3e7);
  assert_near(rate_at(&rates, "positive", 1220, 0, 0x1p32 - 1e7), 2e6, 0);
  assert_near(rate_at(&rates, "positive", 1230, 0, 1e7), 2e6, 0);
  fst_rates_release(&rates);
}

TEST(addresses_are_read_or_refused) {
  fst_addresses list = {0};
  fst_error error;
  const char *text = "head1, 10.0.0.1:80 [::1]:8651,[fe80::1%eth0]";
  require(fst_addresses_add(&list, text, strlen(text), &error) == 0);
  assert_int_equal(list.count, 4);
  assert_string_equal(list.items[0].text, "head1:8649");
  assert_int_equal(list.items[1].port, 80);
  assert_string_equal(list.items[2].host, "::1");
  assert_string_equal(list.items[3].text, "[fe80::1%eth0]:8649");
  const char *wrong[] = {"",    ":80", "a:",   "a:0",    "a:65536", "a:-1",
                         "::1", "[]",  "[::1", "[::1]x", "a/b",     "a:1:2"};
  for (size_t i = 0; i < FST_COUNT(wrong); i++)
    assert_int_equal(
        fst_addresses_add(&list, wrong[i], strlen(wrong[i]), &error), -EINVAL);
  fst_addresses_release(&list);
}

/* A port on loopback that refuses until it listens, and then never answers. */
static int bind_port(fst_addresses *addresses) {
  int port = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in place = {.sin_family = AF_INET,
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof place;
  require(bind(port, (struct sockaddr *)&place, size) == 0 &&
          getsockname(port, (struct sockaddr *)&place, &size) == 0);
  char text[32];
  int length =
      snprintf(text, sizeof text, "127.0.0.1:%u", ntohs(place.sin_port));
  fst_error error;
  require(fst_addresses_add(addresses, text, length, &error) == 0);
  return port;
}

TEST(a_dead_server_is_asked_ever_more_rarely) {
  fst_addresses addresses = {0};
  int port = bind_port(&addresses);
  fst_time period = 15 * FST_SECOND;
  fst_peers *peers = fst_peers_new(&(fst_peers_options){
      &addresses, period, .patience = FST_GANGLIA_PATIENCE});
  const int periods[] = {1, 2, 4, 8, 8};
  for (size_t i = 0; i < FST_COUNT(periods); i++) {
    fst_dump *dump;
    fst_error error;
    assert_int_equal(fst_peers_fetch(peers, &dump, &error), -ECONNREFUSED);
    assert_in_range(fst_peers_pause(peers), (periods[i] - 1) * period + 1,
                    periods[i] * period);
  }
  fst_peers_free(peers);
  fst_addresses_release(&addresses);
  close(port);
}

TEST(a_server_that_hangs_is_given_up) {
  fst_addresses addresses = {0};
  int port = bind_port(&addresses);
  require(listen(port, 4) == 0);
  const struct {
    fst_patience patience;
    bool cancelled;
    const char *cause;
  } cases[] = {{{20, FST_HOUR}, false, "the server was silent for"},
               {{FST_HOUR, 20}, false, "the answer took over"},
               {{FST_HOUR, FST_HOUR}, true, "cancelled"}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    fst_cancel cancel = {cases[i].cancelled};
    fst_peers *peers = fst_peers_new(&(fst_peers_options){
        &addresses, FST_SECOND, cases[i].patience, .cancel = &cancel});
    fst_dump *dump;
    fst_error error;
    assert_true(fst_peers_fetch(peers, &dump, &error) < 0);
    assert_non_null(strstr(error.message, cases[i].cause));
    fst_peers_free(peers);
  }
  fst_addresses_release(&addresses);
  close(port);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(packets_may_end_anywhere),
      cmocka_unit_test(a_cut_anywhere_keeps_the_whole_hosts),
      cmocka_unit_test(a_line_cut_by_gmond_costs_only_itself),
      cmocka_unit_test(an_endless_answer_ends_at_a_limit),
      cmocka_unit_test(a_rate_goes_by_when_its_host_sent),
      cmocka_unit_test(addresses_are_read_or_refused),
      cmocka_unit_test(a_dead_server_is_asked_ever_more_rarely),
      cmocka_unit_test(a_server_that_hangs_is_given_up)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

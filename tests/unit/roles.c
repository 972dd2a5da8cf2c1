#include "tests/unit/findings_rig.h"

#include "core/roles/familiar.h"
#include "core/roles/grouping.h"

static void expect_roles(const rig *fleet, const char *wanted) {
  const fst_role_list *roles = fst_roles_list(fleet->roles);
  char text[400] = "";
  for (size_t i = 0; i < roles->count; i++) {
    const fst_role *role = &roles->items[i];
    fst_text_append(text, sizeof text, "%s%s:%zu", i ? " " : "", role->name,
                    role->host_count);
    for (size_t j = 0; j < role->host_count; j++)
      assert_int_equal(roles->of_host[role->hosts[j]], i);
  }
  assert_string_equal(text, wanted);
}

static double level(size_t host, size_t metric, double day) {
  (void)host, (void)metric, (void)day;
  return 10;
}

TEST(a_stem_has_no_domain_number_or_generated_part) {
  static const char *const cases[][2] = {
      {"web7", "web"},
      {"web-03.example.com", "web"},
      {"web1:9100", "web"},
      {"prod-db2a", "prod-db"},
      {"k8s-node-4", "k8s-node"},
      {"s3proxy1", "s3proxy"},
      {"ip-10-0-3-17", "ip"},
      {"10.0.3.17:9100", ""},
      {"cache-b", "cache"},
      {"checkout-7d9f8b6c54-bxkqp", "checkout"},
      {"i-0a1b2c3d4e5f67890", "i"},
      {"rack4_disk11", "rack-disk"},
      {"--", ""},
      {"", ""}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    char stem[FST_ROLE_SIZE];
    fst_name_stem(cases[i][0], stem);
    assert_string_equal(stem, cases[i][1]);
  }
}

TEST(names_give_roles_at_once_and_role_lines_override_them) {
  rig fleet = {
      .hosts = {"db1", "db2", "mail", "pg-main", "web1", "web2", "web3"},
      .metrics = {"cpu"},
      .value = level};
  start(&fleet);
  step(&fleet);
  expect_roles(&fleet, "db:2 mail:1 pg-main:1 web:3");
  fleet.settings =
      "Role \"store\" \"/^db/\" \"pg-main\"\nRole \"/^(w)eb[12]/\"";
  restart(&fleet);
  run_until(&fleet, 0.1);
  expect_roles(&fleet, "mail:1 store:3 w:2 web:1");
  assert_false(fst_roles_list(fleet.roles)->items[1].learned);
  fleet.settings = "";
  restart(&fleet);
  run_until(&fleet, 0.2);
  expect_roles(&fleet, "db:2 mail:1 pg-main:1 web:3");
  stop(&fleet);
}

static double by_application(size_t host, size_t metric, double day) {
  (void)day;
  return metric == 0 || metric == 1 + host % 2 ? 10 : NAN;
}

TEST(nameless_hosts_are_told_apart_by_what_they_run) {
  rig fleet = {.hosts = {"10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.4",
                         "10.0.0.5", "10.0.0.6", "10.0.0.7"},
               .metrics = {"cpu/percent-user", "mysql-a/threads",
                           "nginx/nginx_requests"},
               .value = by_application};
  run_until(&fleet, 0.01);
  expect_roles(&fleet, "mysql:4 nginx:3");
  stop(&fleet);
}

static size_t heavy_hosts, heavy_metrics;

static double by_level(size_t host, size_t metric, double day) {
  (void)day;
  return host < heavy_hosts && metric < heavy_metrics ? 50 : 10;
}

TEST(levels_split_a_role_only_if_several_hosts_differ_in_several_metrics) {
  static const struct {
    size_t hosts, metrics;
    const char *roles;
  } cases[] = {
      {4, 2, "web:5 web+high-cpu:4"}, {2, 3, "web:9"}, {4, 1, "web:9"}};
  for (size_t i = 0; i < FST_COUNT(cases); i++) {
    heavy_hosts = cases[i].hosts;
    heavy_metrics = cases[i].metrics;
    rig fleet = {.hosts = {"web1", "web2", "web3", "web4", "web5", "web6",
                           "web7", "web8", "web9"},
                 .metrics = {"cpu", "disk_write", "net_out"},
                 .value = by_level,
                 .noise = 0.2};
    run_until(&fleet, 0.3);
    restart(&fleet);
    step(&fleet);
    expect_roles(&fleet, cases[i].roles);
    stop(&fleet);
  }
}

TEST(hosts_with_names_of_their_own_are_peers_if_they_behave_alike) {
  rig fleet = {.hosts = {"ares", "hera", "iris", "nike", "zeus"},
               .metrics = {"cpu", "net_out"},
               .value = level,
               .noise = 0.1};
  run_until(&fleet, 0.2);
  expect_roles(&fleet, "other:5");
  stop(&fleet);
}

TEST(stock_metrics_are_known_folded_or_not) {
  assert_string_equal(fst_familiar_find("disk/disk_octets:write").words,
                      "disk writes");
  assert_string_equal(fst_familiar_find("disk-sda/disk_octets:write").words,
                      "disk writes");
  assert_int_equal(fst_familiar_find("memory/memory-slab_recl").nature,
                   FST_NATURE_IDLE);
  assert_int_equal(fst_familiar_find("df/df_complex-free").nature,
                   FST_NATURE_SPARE);
  fst_familiar unknown = fst_familiar_find("statsd/gauge-queue");
  assert_null(unknown.words);
  assert_true(fst_familiar_find("cpu_user").rank < unknown.rank);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_stem_has_no_domain_number_or_generated_part),
      cmocka_unit_test(names_give_roles_at_once_and_role_lines_override_them),
      cmocka_unit_test(nameless_hosts_are_told_apart_by_what_they_run),
      cmocka_unit_test(
          levels_split_a_role_only_if_several_hosts_differ_in_several_metrics),
      cmocka_unit_test(
          hosts_with_names_of_their_own_are_peers_if_they_behave_alike),
      cmocka_unit_test(stock_metrics_are_known_folded_or_not)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

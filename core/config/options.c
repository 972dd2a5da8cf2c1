#include "core/config/options.h"

#include "core/config/config.h"

#include <strings.h>

#define YEARS(count) ((count)*365 * 86400.0)

#define FIELD(name) offsetof(fst_config, name)
static const fst_option plugin_options[] = {
    {"DataDir", FST_OPTION_STRING, FIELD(data_dir), FST_DATA_DIR,
     .help = "where models, status and requests are kept"},
    {"Synchronous", FST_OPTION_BOOL, FIELD(synchronous), "false",
     .help = "wait for training, so that the answers equal a replay's"},
    {"SaveInterval", FST_OPTION_DURATION, FIELD(save_interval), "10m", 0.01,
     YEARS(1), .help = "how often what was learned is saved"},
    {"MaxQueue", FST_OPTION_COUNT, FIELD(max_queue), "4000000", 1000, 1e9,
     .help = "the most values that may wait for the engine"},
    {"NotifyCommand", FST_OPTION_STRING, FIELD(notify_command),
     .help = "in gmond: a program that is run for each notification"},
    {"EventsURL", FST_OPTION_STRING, FIELD(events_url),
     .help = "in gmond: the address of ganglia-web's api/events.php"},
    {"Alertmanager", FST_OPTION_LINES, FIELD(alertmanagers),
     .read = fst_line_read_urls,
     .help = "the addresses of Alertmanagers, each of which gets every alert"},
    {"PageURL", FST_OPTION_URL, FIELD(page_url),
     .help = "where people reach \"fleetstate serve\", for links in alerts"},
    {"JournalAge", FST_OPTION_DURATION, FIELD(journal_age), "400d", 1,
     YEARS(100), .help = "how long incidents are kept"},
    {"JournalSize", FST_OPTION_COUNT, FIELD(journal_megabytes), "100", 1, 1e6,
     .help = "the most megabytes of incidents that are kept"},
    {0}};
#undef FIELD

#define FIELD(name) offsetof(fst_fleet_config, name)
static const fst_option fleet_options[] = {
    {"Host", FST_OPTION_PATTERNS, FIELD(hosts),
     .help = "the fleet's hosts; default: all"},
    {"Step", FST_OPTION_DURATION, FIELD(step), NULL, 0.01, YEARS(1),
     .help = "the length of a step; default: collectd's Interval"},
    {"Lateness", FST_OPTION_DURATION, FIELD(lateness), NULL, 0.01, YEARS(1),
     .help = "how long a step waits for values; default: two intervals"},
    {"Forget", FST_OPTION_DURATION, FIELD(forget), NULL, 1, YEARS(1),
     .help = "how long a silent host or series is remembered; default: an "
             "hour, or 12 steps if longer"},
    {"History", FST_OPTION_STRING, FIELD(history),
     .help = "an RRD tree, a csv tree or a CSV file to learn from at the "
             "first start"},
    {"HistoryCounters", FST_OPTION_CHOICE, FIELD(history_counters), "auto",
     .choices = "auto raw rates",
     .help = "what the counters of a csv tree hold"},
    {"Exclude", FST_OPTION_PATTERNS, FIELD(exclude),
     .help = "metrics to leave out"},
    {"Publish", FST_OPTION_PATTERNS, FIELD(publish),
     .help = "the metrics whose aggregates are published; default: all"},
    {"Maintenance", FST_OPTION_WINDOWS, FIELD(maintenance),
     .help = "times without alerts, labels or budget use"},
    {"Merge", FST_OPTION_PATTERNS, FIELD(merge),
     .help = "other daemons' fleets to take in"},
    {"Ganglia", FST_OPTION_ADDRESSES, FIELD(ganglia),
     .help = "host:port of a gmond or gmetad to poll; further ones stand in "
             "for it"},
    {"Cluster", FST_OPTION_PATTERNS, FIELD(clusters),
     .help = "the Ganglia clusters to take; default: all"},
    {"GangliaInterval", FST_OPTION_DURATION, FIELD(ganglia_interval), NULL,
     0.01, 86400,
     .help = "how often Ganglia is polled; default: Step, or 15s if shorter"},
    {"Role", FST_OPTION_LINES, FIELD(roles), .read = fst_line_read_role,
     .help = "a role's name and its hosts, or a regex whose group is the name; "
             "default: learned"},
    {"Calls", FST_OPTION_LINES, FIELD(calls), .read = fst_line_read_calls,
     .help = "a role or host, and those that it depends on"},
    {"MaxHosts", FST_OPTION_COUNT, FIELD(max_hosts), "200000", 1, 1e8,
     .help = "the most hosts that are followed"},
    {"MaxMetrics", FST_OPTION_COUNT, FIELD(max_metrics), "20000", 1, 1e6,
     .help = "the most metrics that are followed, after folding"},
    {"MaxSeries", FST_OPTION_COUNT, FIELD(max_series), "20000000", 1, 1e9,
     .help = "the most series that are followed"},
    {"MaxSLOs", FST_OPTION_COUNT, FIELD(max_slos), "500", 1, 10000,
     .help = "the most SLOs that templates make"},
    {"Seed", FST_OPTION_COUNT, FIELD(seed), "1", 0, 4294967295.0,
     .help = "starts the learners' random numbers"},
    {0}};
#undef FIELD

#define FIELD(name) offsetof(fst_fold_config, name)
static const fst_option fold_options[] = {
    {"Match", FST_OPTION_PATTERNS, FIELD(match),
     .help = "the series to fold into one metric, named after the block"},
    {"By", FST_OPTION_CHOICE, FIELD(by), "sum", .choices = "sum mean min max",
     .help = "how a host's series are combined"},
    {0}};
#undef FIELD

#define FIELD(name) offsetof(fst_slo_config, name)
static const fst_option slo_options[] = {
    {"Metric", FST_OPTION_STRING, FIELD(metric),
     .help = "the metric that is judged"},
    {"Bad", FST_OPTION_PATTERNS, FIELD(bad),
     .help = "the metrics that count the bad events of a ratio"},
    {"Good", FST_OPTION_PATTERNS, FIELD(good),
     .help = "the metrics that count its good events, in place of Bad"},
    {"Total", FST_OPTION_PATTERNS, FIELD(total),
     .help = "the metrics that count all its events"},
    {"Host", FST_OPTION_PATTERNS, FIELD(hosts),
     .help = "who reports it; default: the fleet's hosts"},
    {"Role", FST_OPTION_PATTERNS, FIELD(roles),
     .help = "the roles whose hosts are judged; default: all"},
    {"Statistic", FST_OPTION_STATISTIC, FIELD(statistic), "mean",
     .help = "what is judged across hosts: mean, min, max, sum, count, or a "
             "percentile "
             "such as p95"},
    {"Max", FST_OPTION_NUMBER, FIELD(max), NULL, -1e30, 1e30,
     .help = "a value above this is a violation"},
    {"Min", FST_OPTION_NUMBER, FIELD(min), NULL, -1e30, 1e30,
     .help = "a value below this is a violation"},
    {"Percentile", FST_OPTION_NUMBER, FIELD(percentile), NULL, 0.001, 99.999,
     .help = "the limit is this percentile of the metric's own past; "
             "under 50 it is a minimum"},
    {"Horizon", FST_OPTION_DURATION, FIELD(horizon), NULL, 0, YEARS(1),
     .help = "how far ahead the probability looks; default: 6 steps"},
    {"Scope", FST_OPTION_CHOICE, FIELD(scope), "fleet", .choices = "fleet host",
     .help = "one probability for the fleet, or one for each host"},
    {"Missing", FST_OPTION_CHOICE, FIELD(missing), "hold",
     .choices = "hold violation",
     .help = "what a step without the metric means"},
    {"Notify", FST_OPTION_CHOICE, FIELD(notify), "warnings",
     .choices = "warnings violations none",
     .help = "which changes are sent as notifications"},
    {"Classifier", FST_OPTION_CHOICE, FIELD(classifier), "auto",
     .choices = "auto nb tan aode fbn c45 svm boost",
     .help = "what learns the probability"},
    {"Hits", FST_OPTION_COUNT, FIELD(hits), "3", 1, 10000,
     .help = "the violating steps that make a FAILURE, and the good ones that "
             "end it"},
    {"Target", FST_OPTION_NUMBER, FIELD(target), NULL, 0.001, 99.99999,
     .help = "the percentage of steps, or of a ratio's events, that should be "
             "good; turns on the error "
             "budget"},
    {"BudgetPeriod", FST_OPTION_DURATION, FIELD(budget_period), "30d", 60,
     YEARS(1), .help = "the span that the error budget covers"},
    {"Exclude", FST_OPTION_PATTERNS, FIELD(exclude),
     .help = "metrics that are neither inputs nor causes"},
    {0}};
#undef FIELD

#define FIELD(name) offsetof(fst_prometheus_config, name)
static const fst_option prometheus_options[] = {
    {"HostLabel", FST_OPTION_STRING, FIELD(host_label), "instance",
     .help = "the label that names the host"},
    {"Query", FST_OPTION_LINES, FIELD(queries), .read = fst_line_read_query,
     .help =
         "a metric's name and its PromQL; default: a set for node_exporter"},
    {"Backfill", FST_OPTION_BOOL, FIELD(backfill), "true",
     .help = "learn from the server's past at the first start, if the fleet "
             "has no History"},
    {"User", FST_OPTION_STRING, FIELD(user),
     .help = "the user for basic authentication"},
    {"PasswordFile", FST_OPTION_STRING, FIELD(password_file),
     .help = "a file with that user's password"},
    {"TokenFile", FST_OPTION_STRING, FIELD(token_file),
     .help = "a file with a bearer token"},
    {"Header", FST_OPTION_LINES, FIELD(headers), .read = fst_line_read_header,
     .help = "a further HTTP header"},
    {"CACert", FST_OPTION_STRING, FIELD(ca_file),
     .help = "a file of trusted certificates; default: the system's"},
    {"ClientCert", FST_OPTION_STRING, FIELD(certificate_file),
     .help = "a file with the client's certificate"},
    {"ClientKey", FST_OPTION_STRING, FIELD(key_file),
     .help = "a file with that certificate's key"},
    {"VerifyPeer", FST_OPTION_BOOL, FIELD(verify), "true",
     .help = "check the server's certificate"},
    {"Timeout", FST_OPTION_DURATION, FIELD(timeout), "1m", 0.01, 3600,
     .help = "how long a query may take"},
    {0}};
#undef FIELD

#define FIELD(name) offsetof(fst_findings_config, name)
static const fst_option findings_options[] = {
    {"Enable", FST_OPTION_BOOL, FIELD(enable), "true",
     .help = "look for findings at all"},
    {"Notify", FST_OPTION_CHOICES, FIELD(notify),
     .choices = "filling growing odd unusual silent",
     .help = "the kinds that are sent as notifications; default: none"},
    {"Horizon", FST_OPTION_DURATION, FIELD(horizon), "2d", 1, YEARS(1),
     .help = "how far ahead a full resource is looked for"},
    {"Capacity", FST_OPTION_LINES, FIELD(capacities),
     .read = fst_line_read_capacity,
     .help = "metrics, and the value at which each is full"},
    {0}};
#undef FIELD

#define FIELD(name) offsetof(fst_states_config, name)
static const fst_option states_options[] = {
    {"Enable", FST_OPTION_BOOL, FIELD(enable), "true",
     .help = "learn states at all"},
    {"Step", FST_OPTION_DURATION, FIELD(step), NULL, 0.01, YEARS(1),
     .help = "the length of the states' step; default: 5m, or the fleet's "
             "Step if longer"},
    {"Window", FST_OPTION_DURATION, FIELD(window), "14d", 1, YEARS(10),
     .help = "the history that a model is built from"},
    {"Rebuild", FST_OPTION_DURATION, FIELD(rebuild), NULL, 1, YEARS(10),
     .help = "how often the model is built anew; default: 6h, or less often "
             "while nothing is new"},
    {"Notify", FST_OPTION_BOOL, FIELD(notify), "false",
     .help = "tell of an unknown state, and of a radical change of the model"},
    {"Stress", FST_OPTION_CHOICE, FIELD(stress), "sammon",
     .choices = "sammon sstress quadratic",
     .help = "the error that the 3-D embedding minimises"},
    {"Name", FST_OPTION_STATE_NAME, FIELD(names),
     .help = "a state's number, and your own name for it"},
    {0}};
#undef FIELD

const fst_option *fst_block_options(fst_block block) {
  static const fst_option *const tables[FST_BLOCK_COUNT] = {
      plugin_options,     fleet_options,    fold_options,   slo_options,
      prometheus_options, findings_options, states_options, fst_tuning_options};
  return tables[block];
}

const char *fst_block_name(fst_block block) {
  static const char *const names[FST_BLOCK_COUNT] = {
      "Plugin",     "Fleet",    "Fold",   "SLO",
      "Prometheus", "Findings", "States", "Tuning"};
  return names[block];
}

const fst_option *fst_option_find(fst_block block, const char *name) {
  for (const fst_option *row = fst_block_options(block); row->name; row++)
    if (strcasecmp(row->name, name) == 0)
      return row;
  return NULL;
}

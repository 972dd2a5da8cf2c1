#include "core/roles/familiar.h"

#include "core/base/array.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define WORK FST_NATURE_WORK
#define USE FST_NATURE_USE
#define SPARE FST_NATURE_SPARE
#define IDLE FST_NATURE_IDLE
#define NONE FST_UNIT_NONE
#define PERCENT FST_UNIT_PERCENT
#define BYTES FST_UNIT_BYTES
#define RATE FST_UNIT_BYTES_A_SECOND

/* The first match wins. Spaces part the patterns. */
static const struct {
  const char *patterns;
  const char *words;
  fst_nature nature;
  fst_unit unit;
  double least;
} stock[] = {
    {"cpu*/*-active cpu*/*-user cpu_user", "cpu", WORK, PERCENT, 2},
    {"cpu", "cpu", WORK, NONE, 0},
    {"memory/percent-used", "memory", USE, PERCENT, 2},
    {"memory/memory-used", "memory", USE, BYTES, 2e7},
    {"memory memory_used memory_kb", "memory", USE, NONE, 0},
    {"disk*/disk_octets:write", "disk writes", WORK, RATE, 2e5},
    {"disk*/disk_octets:read", "disk reads", WORK, RATE, 2e5},
    {"disk_write", "disk writes", WORK, NONE, 0},
    {"disk_read", "disk reads", WORK, NONE, 0},
    {"load/load*:shortterm load_one node_load1", "load", WORK, NONE, 0.3},
    {"interface*/if_octets:tx bytes_out", "traffic out", WORK, RATE, 2e5},
    {"interface*/if_octets:rx bytes_in", "traffic in", WORK, RATE, 2e5},
    {"net_out", "traffic out", WORK, NONE, 0},
    {"net_in", "traffic in", WORK, NONE, 0},
    {"cpu*/*-wait cpu_wio", "I/O wait", WORK, PERCENT, 2},
    {"cpu*/*-system cpu_system", "system cpu", WORK, PERCENT, 2},
    {"cpu*/*-steal cpu_steal", "stolen cpu", WORK, PERCENT, 2},
    {"disk*/disk_time:write", "disk write time", WORK, NONE, 1},
    {"disk*/disk_time:read", "disk read time", WORK, NONE, 1},
    {"df*/percent_bytes-used part_max_used", "disk space", USE, PERCENT, 2},
    {"df*/df_complex-used", "disk space", USE, BYTES, 2e7},
    {"disk_used", "disk space", USE, NONE, 0},
    {"df*/percent_inodes-used", "inode use", USE, PERCENT, 2},
    {"df*/df_inodes-used", "inode use", USE, NONE, 0},
    {"swap/percent-used", "swap", USE, PERCENT, 2},
    {"swap/swap-used", "swap", USE, BYTES, 2e7},
    {"swap/swap_io-*", "swapping", WORK, NONE, 10},
    {"conntrack/conntrack", "conntrack", WORK, NONE, 200},
    {"fhcount/file_handles-used", "file handles", USE, NONE, 200},
    {"interface*/if_errors:*", "network errors", WORK, NONE, 0.1},
    {"interface*/if_dropped:*", "dropped packets", WORK, NONE, 1},
    {"interface*/if_packets:tx pkts_out", "packets out", WORK, NONE, 100},
    {"interface*/if_packets:rx pkts_in", "packets in", WORK, NONE, 100},
    {"disk*/disk_ops:write", "write operations", WORK, NONE, 10},
    {"disk*/disk_ops:read", "read operations", WORK, NONE, 10},
    {"processes/ps_state-running proc_run", "running processes", WORK, NONE, 2},
    {"processes/ps_state-blocked", "blocked processes", WORK, NONE, 2},
    {"processes/fork_rate", "forks", WORK, NONE, 5},
    {"processes/ps_state-zombies", "zombies", USE, NONE, 5},
    {"load/load*:midterm load_five node_load5", "load", WORK, NONE, 0.3},
    {"load/load*:longterm load_fifteen node_load15", "load", WORK, NONE, 0.3},
    {"processes-*/ps_rss processes-*/ps_vm processes-*/ps_data "
     "memory/memory-slab_unrecl node_memory_AnonPages_bytes",
     NULL, USE, BYTES, 2e7},
    {"cpu*/*-idle cpu_idle cpu_aidle *[-_]free *[-_]available *-unused "
     "node_*[Aa]vail*_bytes node_*[Ff]ree_bytes",
     NULL, SPARE, NONE, 0},
    {"*[-_]cached *-buffered mem_buffers *-slab_recl *-reserved *uptime* "
     "boottime heartbeat gmond_started entropy/* users/* irq/* cpufreq/* "
     "*-max *_total cpu_num cpu_speed node_memory_* node_*time_seconds",
     NULL, IDLE, NONE, 0}};

static bool matches(const char *patterns, const char *name) {
  while (*patterns) {
    char pattern[64];
    size_t length = strcspn(patterns, " ");
    memcpy(pattern, patterns, length);
    pattern[length] = '\0';
    if (fnmatch(pattern, name, 0) == 0)
      return true;
    patterns += length + (patterns[length] == ' ');
  }
  return false;
}

fst_familiar fst_familiar_find(const char *metric) {
  /* "disk_write[sda]" is of that nature, but only its name tells the disk. */
  char plain[640];
  size_t length = strcspn(metric, "[");
  snprintf(plain, sizeof plain, "%.*s", (int)length, metric);
  for (unsigned i = 0; i < FST_COUNT(stock); i++)
    if (matches(stock[i].patterns, plain)) {
      const char *words = metric[length] ? NULL : stock[i].words;
      return (fst_familiar){words, stock[i].nature, stock[i].unit,
                            stock[i].least, words ? i : FST_COUNT(stock) + i};
    }
  return (fst_familiar){.rank = FST_COUNT(stock)};
}

fst_word fst_unit_text(fst_unit unit, double value) {
  fst_word word;
  if (unit == FST_UNIT_NONE)
    return fst_number_text(value);
  if (unit == FST_UNIT_PERCENT) {
    snprintf(word.text, sizeof word.text,
             fabs(value) < 9.95 ? "%.2g%%" : "%.0f%%", fmin(value, 1e9));
    return word;
  }
  static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
  size_t prefix = 0;
  for (; fabs(value) >= 999.5 && prefix + 1 < FST_COUNT(prefixes); prefix++)
    value /= 1000;
  snprintf(word.text, sizeof word.text, "%.3g %sB%s", value, prefixes[prefix],
           unit == FST_UNIT_BYTES ? "" : "/s");
  return word;
}

size_t fst_application_length(const char *metric) {
  static const char general[] =
      "cpu* mem memory load* disk* df swap* interface bytes pkts net* proc* "
      "part irq "
      "entropy users uptime conntrack contextswitch fhcount sensors thermal "
      "vmem tcpconns ntpd chrony smart numa hugepages battery boottime node";
  char family[40];
  size_t length = strcspn(metric, "-/_:.");
  if (!metric[length] || length >= sizeof family)
    return 0;
  memcpy(family, metric, length);
  family[length] = '\0';
  return matches(general, family) ? 0 : length;
}

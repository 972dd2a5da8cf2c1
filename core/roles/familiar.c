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
} stock[] = {
    {"cpu/*-active cpu/*-user cpu_user", "cpu", WORK, PERCENT},
    {"cpu", "cpu", WORK, NONE},
    {"memory/percent-used", "memory", USE, PERCENT},
    {"memory/memory-used", "memory", USE, BYTES},
    {"memory memory_used memory_kb", "memory", USE, NONE},
    {"disk/disk_octets:write", "disk writes", WORK, RATE},
    {"disk/disk_octets:read", "disk reads", WORK, RATE},
    {"disk_write", "disk writes", WORK, NONE},
    {"disk_read", "disk reads", WORK, NONE},
    {"load/load*:shortterm load_one", "load", WORK, NONE},
    {"interface/if_octets:tx bytes_out", "traffic out", WORK, RATE},
    {"interface/if_octets:rx bytes_in", "traffic in", WORK, RATE},
    {"net_out", "traffic out", WORK, NONE},
    {"net_in", "traffic in", WORK, NONE},
    {"cpu/*-wait cpu_wio", "I/O wait", WORK, PERCENT},
    {"cpu/*-system cpu_system", "system cpu", WORK, PERCENT},
    {"cpu/*-steal cpu_steal", "stolen cpu", WORK, PERCENT},
    {"disk/disk_time:write", "disk write time", WORK, NONE},
    {"disk/disk_time:read", "disk read time", WORK, NONE},
    {"df/percent_bytes-used part_max_used", "disk space", USE, PERCENT},
    {"df/df_complex-used", "disk space", USE, BYTES},
    {"disk_used", "disk space", USE, NONE},
    {"df/percent_inodes-used", "inode use", USE, PERCENT},
    {"df/df_inodes-used", "inode use", USE, NONE},
    {"swap/percent-used", "swap", USE, PERCENT},
    {"swap/swap-used", "swap", USE, BYTES},
    {"swap/swap_io-*", "swapping", WORK, NONE},
    {"conntrack/conntrack", "conntrack", WORK, NONE},
    {"fhcount/file_handles-used", "file handles", USE, NONE},
    {"interface/if_errors:*", "network errors", WORK, NONE},
    {"interface/if_dropped:*", "dropped packets", WORK, NONE},
    {"interface/if_packets:tx pkts_out", "packets out", WORK, NONE},
    {"interface/if_packets:rx pkts_in", "packets in", WORK, NONE},
    {"disk/disk_ops:write", "write operations", WORK, NONE},
    {"disk/disk_ops:read", "read operations", WORK, NONE},
    {"processes/fork_rate", "forks", WORK, NONE},
    {"processes/ps_state-zombies", "zombies", USE, NONE},
    {"load/load*:midterm load_five", "load", WORK, NONE},
    {"load/load*:longterm load_fifteen", "load", WORK, NONE},
    {"processes-*/ps_rss processes-*/ps_vm processes-*/ps_data "
     "memory/memory-slab_unrecl",
     NULL, USE, BYTES},
    {"cpu/*-idle cpu_idle cpu_aidle *[-_]free *[-_]available *-unused", NULL,
     SPARE, NONE},
    {"*[-_]cached *-buffered mem_buffers *-slab_recl *-reserved *uptime* "
     "boottime heartbeat gmond_started entropy/* users/* irq/* cpufreq/* "
     "*-max mem_total swap_total disk_total cpu_num cpu_speed",
     NULL, IDLE, NONE}};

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
  for (unsigned i = 0; i < FST_COUNT(stock); i++)
    if (matches(stock[i].patterns, metric))
      return (fst_familiar){stock[i].words, stock[i].nature, stock[i].unit,
                            stock[i].words ? i : FST_COUNT(stock) + i};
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
      "cpu* mem* load* disk* df swap* interface bytes pkts net* proc* part irq "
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

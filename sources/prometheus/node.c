/* The built-in queries. With collectd's names they are folded as its series
 * are, and findings know their capacities. See fst_query_text for the {{...}}
 * in the PromQL. */
#include "sources/prometheus/query.h"

#define ROW(name, promql)                                                      \
  { name, promql, true }
#define RATE(counter) "{{rate}}(" counter "[{{window}}])"
#define CPU(modes)                                                             \
  "100 * avg by ({{host}}, mode) "                                             \
  "(" RATE("node_cpu_seconds_total{mode=~\"" modes "\"}") ")"
#define MEMORY(part) "node_memory_" part "_bytes"

/* Those in memory or in images cannot fill a disk, or are always full. */
#define FILES(part)                                                            \
  "node_filesystem_" part "{fstype!~\"tmpfs|ramfs|devtmpfs|rootfs|overlay|"    \
  "squashfs|erofs|iso9660|nsfs|fuse.(lxcfs|portal|snapfuse|gvfsd-fuse)\"}"
#define DISK(part) RATE("node_disk_" part "_total{device!~\"sr[0-9]+\"}")
#define DISK_TIME(time, operations)                                            \
  "1000 * " DISK(time) " / clamp_min(" DISK(operations) ", 0.001)"

/* Containers' traffic also passes through a real interface. */
#define NETWORK(part)                                                          \
  RATE("node_network_" part "_total{device!~\"lo|(veth|docker|br-|virbr|cali|" \
       "cni|flannel|lxc|tap|vnet|ifb|dummy).*\"}")
#define PRESSURE(what)                                                         \
  "100 * " RATE("node_pressure_" what "_waiting_seconds_total")

const fst_query fst_node_queries[] = {
    ROW("cpu/percent-{{mode}}", CPU("user|system|softirq|steal|idle")),
    ROW("cpu/percent-wait", CPU("iowait")),
    ROW("load/load:shortterm", "node_load1"),
    ROW("processes/ps_state-running", "node_procs_running"),
    ROW("processes/ps_state-blocked", "node_procs_blocked"),
    ROW("processes/fork_rate", RATE("node_forks_total")),
    ROW("contextswitch/contextswitch", RATE("node_context_switches_total")),
    ROW("pressure/percent-cpu", PRESSURE("cpu")),
    ROW("pressure/percent-io", PRESSURE("io")),
    ROW("pressure/percent-memory", PRESSURE("memory")),

    ROW("memory/memory-used", MEMORY("MemTotal") " - " MEMORY("MemAvailable")),
    ROW("memory/memory-available", MEMORY("MemAvailable")),
    ROW("memory/memory-free", MEMORY("MemFree")),
    ROW("memory/memory-cached", MEMORY("Cached")),
    ROW("memory/memory-buffered", MEMORY("Buffers")),
    ROW("swap/swap-used",
        "(" MEMORY("SwapTotal") " > 0) - " MEMORY("SwapFree")),
    ROW("swap/swap-free",
        MEMORY("SwapFree") " and " MEMORY("SwapTotal") " > 0"),
    ROW("swap/swap_io-out", RATE("node_vmstat_pswpout")),
    ROW("vmem/vmpage_faults:majflt", RATE("node_vmstat_pgmajfault")),

    ROW("df-{{mountpoint}}/df_complex-free", FILES("avail_bytes")),
    ROW("df-{{mountpoint}}/df_complex-used",
        FILES("size_bytes") " - " FILES("free_bytes")),
    ROW("df-{{mountpoint}}/df_inodes-free",
        FILES("files_free") " unless " FILES("files") " == 0"),
    ROW("df-{{mountpoint}}/df_inodes-used",
        "(" FILES("files") " > 0) - " FILES("files_free")),

    ROW("disk-{{device}}/disk_octets:read", DISK("read_bytes")),
    ROW("disk-{{device}}/disk_octets:write", DISK("written_bytes")),
    ROW("disk-{{device}}/disk_ops:read", DISK("reads_completed")),
    ROW("disk-{{device}}/disk_ops:write", DISK("writes_completed")),
    ROW("disk-{{device}}/disk_time:read",
        DISK_TIME("read_time_seconds", "reads_completed")),
    ROW("disk-{{device}}/disk_time:write",
        DISK_TIME("write_time_seconds", "writes_completed")),
    ROW("disk-{{device}}/disk_io_time:io_time",
        "1000 * " DISK("io_time_seconds")),

    ROW("interface-{{device}}/if_octets:rx", NETWORK("receive_bytes")),
    ROW("interface-{{device}}/if_octets:tx", NETWORK("transmit_bytes")),
    ROW("interface-{{device}}/if_packets:rx", NETWORK("receive_packets")),
    ROW("interface-{{device}}/if_packets:tx", NETWORK("transmit_packets")),
    ROW("interface-{{device}}/if_errors:rx", NETWORK("receive_errs")),
    ROW("interface-{{device}}/if_errors:tx", NETWORK("transmit_errs")),
    ROW("interface-{{device}}/if_dropped:rx", NETWORK("receive_drop")),
    ROW("interface-{{device}}/if_dropped:tx", NETWORK("transmit_drop")),
    ROW("tcpconns/tcp_connections-ESTABLISHED", "node_netstat_Tcp_CurrEstab"),
    ROW("protocols-Tcp/protocol_counter-RetransSegs",
        RATE("node_netstat_Tcp_RetransSegs")),

    ROW("fhcount/file_handles-used", "node_filefd_allocated"),
    ROW("fhcount/file_handles-max", "node_filefd_maximum"),
    ROW("conntrack/conntrack", "node_nf_conntrack_entries"),
    ROW("conntrack/conntrack-max", "node_nf_conntrack_entries_limit")};

const size_t fst_node_query_count = FST_COUNT(fst_node_queries);

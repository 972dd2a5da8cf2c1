#include "cli/common/input.h"
#include "cli/common/output.h"

static int print_frame(void *context, const fst_frame *frame) {
  bool *started = context;
  if (!*started)
    puts("time,metric,hosts,mean,deviation");
  *started = true;
  fst_word time = fst_epoch_text(frame->start);
  for (size_t i = 0; i < frame->metric_count; i++) {
    const fst_metric *metric = &frame->metrics[i];
    if (!metric->hosts)
      continue;
    printf("%s,", time.text);
    cli_csv_text(stdout, metric->name);
    printf(",%zu,", metric->hosts);
    cli_csv_number(stdout, metric->mean);
    putchar(',');
    cli_csv_number(stdout, metric->deviation);
    putchar('\n');
  }
  return 0;
}

static int run(const cli_args *args, fst_error *error) {
  cli_input *input;
  int status = cli_input_open(args, true, &input, error);
  if (status < 0)
    return status;
  bool started = false;
  status = cli_input_frames(input, print_frame, &started, error);
  cli_input_free(input);
  return status;
}

const cli_command cli_aggregate = {
    .name = "aggregate",
    .operands = "INPUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print each step's host count, mean and deviation as CSV",
    .example = "aggregate /var/lib/collectd/rrd --step 5m --from -1d",
    .flags = {cli_input_flags, cli_range_flags},
    .run = run};

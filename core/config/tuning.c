#include "core/config/tuning.h"

#include "core/config/options.h"

#define FIELD(name) offsetof(fst_tuning, name)

const fst_option fst_tuning_options[] = {
    {"WarningUpper", FST_OPTION_NUMBER, FIELD(warning_upper), "0.7", 0, 1,
     .help = "the smoothed probability that raises the warning"},
    {"WarningLower", FST_OPTION_NUMBER, FIELD(warning_lower), "0.21", 0, 1,
     .help = "the smoothed probability that ends the warning"},
    {"WarningTrend", FST_OPTION_NUMBER, FIELD(warning_trend), "0.55", 0, 1,
     .help = "the probability at which a rising trend raises the warning"},
    {"WarningLength", FST_OPTION_COUNT, FIELD(warning_length), "10", 1,
     FST_MOST_WARNING_LENGTH,
     .help = "how many probabilities are smoothed and tested for a trend"},
    {"WarningAlpha", FST_OPTION_NUMBER, FIELD(warning_alpha), "0.0002", 0, 1,
     .help = "the significance of the test for a trend"},
    {"WarningDecay", FST_OPTION_NUMBER, FIELD(warning_decay), "0.2", 0, 1,
     .help =
         "in smoothing, a probability's weight as a share of the next one's"},
    {"WarningHold", FST_OPTION_COUNT, FIELD(warning_hold), "1", 1, 10000,
     .help = "how many calm steps in a row end the warning, for every 6 steps "
             "of the horizon"},
    {"Bins", FST_OPTION_COUNT, FIELD(bins), "5", 2, 16,
     .help = "the levels of a metric in the Bayesian classifiers"},
    {"WarningSamples", FST_OPTION_COUNT, FIELD(warning_samples), "50", 3, 500,
     .help = "the most recent steps in which causes are sought"},
    {"ReferenceSamples", FST_OPTION_COUNT, FIELD(reference_samples), "50", 3,
     500, .help = "the compliant steps that they are compared with"},
    {0}};

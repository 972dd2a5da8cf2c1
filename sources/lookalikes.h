/* Names that look alike, but count as two hosts or two metrics. */
#pragma once

#include "sources/reader.h"

/* Logs one warning for the source's hosts and one for its metrics, if need be.
 */
void fst_lookalikes_report(const fst_source *source);

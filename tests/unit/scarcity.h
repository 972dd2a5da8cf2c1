/* Makes our own allocations fail. Link with $(scarcity_flags). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void scarcity_fail_nth(size_t nth);
void scarcity_fail_one_in(size_t odds, uint64_t seed);

/* Says whether any has failed. */
bool scarcity_end(void);

/* Around a test's own work. */
void scarcity_pause(void);
void scarcity_resume(void);

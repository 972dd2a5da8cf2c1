/* collectd's interface for plugins. */
#pragma once

/* In this order: the first sets up the C library for the second. */
#include <collectd.h>

#include <plugin.h>

#define PLUGIN_NAME "fleetstate"

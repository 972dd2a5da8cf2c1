/* Simulated Linux servers, as collectd names their series. A value depends on
 * the host, the series and the step alone, so any part can be made again. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SERVER_SERIES = 100, SERVER_NAME_SIZE = 32 };

/* Every type has one source, which the aggregation plugin insists on. */
typedef struct {
  const char *plugin;
  const char *type;
  char plugin_instance[SERVER_NAME_SIZE];
  char type_instance[SERVER_NAME_SIZE];
  bool derive;
  double level;    /* at a load of 1 */
  double response; /* how much of it follows the load, from 0 to 1 */
} server_series;

/* The last one is curl-shop/response_time, which passes 0.2 in the rush hours
 * that end every 40 steps. */
void server_list_series(server_series series[SERVER_SERIES]);

void server_name(size_t host, char name[SERVER_NAME_SIZE]);

typedef struct {
  uint64_t step;
  double load;
  double work; /* the sum of the loads so far */
} server_moment;

/* Start the moment at zero, and call this before each step. */
void server_advance(server_moment *moment);

/* A gauge's value, or a counter's total. */
double server_value(const server_series *series, size_t host, size_t index,
                    const server_moment *moment);

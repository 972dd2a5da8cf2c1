/* Labels the points "x y z" on standard input, for comparing with others.
 * Usage: dbscan RADIUS MIN_POINTS */
#include "core/learn/cluster/dbscan.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_POINTS = 20000 };

int main(int argc, char **argv) {
  static fst_point points[MOST_POINTS];
  static uint32_t labels[MOST_POINTS];
  if (argc != 3)
    return 2;
  size_t count = 0;
  for (char line[200]; count < MOST_POINTS && fgets(line, sizeof line, stdin);
       count++) {
    char *rest = line;
    for (size_t axis = 0; axis < 3; axis++)
      points[count].at[axis] = strtof(rest, &rest);
  }
  fst_dbscan dbscan;
  int status = fst_dbscan_prepare(&dbscan, points, count,
                                  strtoul(argv[2], NULL, 10), NULL);
  if (!status)
    status = fst_dbscan_label(&dbscan, strtod(argv[1], NULL), labels, NULL);
  fst_dbscan_release(&dbscan);
  for (size_t i = 0; i < count; i++)
    printf("%u\n", labels[i]);
  return status < 0;
}

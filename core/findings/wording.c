#include "core/findings/detectors.h"

#include "core/frame/metric_name.h"

#include <math.h>
#include <stdio.h>

const char *fst_metric_label(const fst_tracks *tracks, uint32_t metric) {
  const char *words = tracks->metrics[metric].familiar.words;
  return words ? words : fst_metric_short(fst_names_get(tracks->names, metric));
}

bool fst_label_is_plural(const fst_tracks *tracks, uint32_t metric) {
  const char *words = tracks->metrics[metric].familiar.words;
  return words && (words[strlen(words) - 1] == 's' || strstr(words, "packets"));
}

const char *fst_view_instance(const fst_view *view, size_t host,
                              const char *metric) {
  int index = fst_frame_find_metric(view->frame, metric);
  const fst_cell *cell =
      index < 0 ? NULL : fst_host_cell(&view->frame->hosts[host], index);
  /* Any core may be the busiest. */
  return cell && strncmp(metric, "cpu", 3) != 0
             ? fst_frame_instance(view->frame, cell)
             : "";
}

fst_word fst_ratio_text(double ratio) {
  fst_word word;
  snprintf(word.text, sizeof word.text, ratio < 9.95 ? "%.2gx" : "%.0fx",
           fmin(ratio, 1e9));
  return word;
}

fst_word fst_moment_text(fst_time time, fst_time now) {
  static const char *const days[] = {"Thursday", "Friday", "Saturday",
                                     "Sunday",   "Monday", "Tuesday",
                                     "Wednesday"};
  fst_word full = fst_time_text(time), word = {""};
  fst_time ago = now / FST_DAY - time / FST_DAY;
  if (ago > 6)
    fst_text_append(word.text, sizeof word.text, "%.11s", full.text);
  else if (ago > 0)
    fst_text_append(word.text, sizeof word.text, "%s ",
                    days[time / FST_DAY % 7]);
  fst_text_append(word.text, sizeof word.text, "%.5s UTC", full.text + 11);
  return word;
}

fst_word fst_peers_text(const fst_role *role) {
  fst_word word = {""};
  if (strcmp(role->name, "other") == 0 || strlen(role->name) > 30 ||
      role->guessed || strstr(role->name, "host"))
    fst_text_append(word.text, sizeof word.text, "hosts of its role");
  else
    fst_text_append(word.text, sizeof word.text, "%s hosts", role->name);
  return word;
}

/* helm_program.h: running helm in a folder of its own, and the cache of pulled charts. */
#pragma once

#include "agent/render/helm.h"

/* Where pulled charts are, and the daemon's work folders. */
const char *helm_folder(Arena *arena, const char *cache);

/* Makes an empty folder in `parent`, and removes those that killed processes have left. */
[[nodiscard]] Error *helm_work_folder_make(Arena *arena, const char *parent,
                                           const char **out_folder);
/* Removes *folder, which may be nullptr. */
void helm_work_folder_remove(const char **folder);
#define AUTO_WORK_FOLDER CLEANUP(helm_work_folder_remove)

/* Runs helm in `folder` and appends what it prints. Its failure is an ERROR_INVALID. */
[[nodiscard]] Error *helm_run(Arena *arena, const Helm *helm, const char *folder,
                              const Vector *arguments, Buffer *out);

/* Where the chart of a `helmCharts` entry with a `repo` is, once it is pulled. */
const char *helm_pulled_folder(Arena *arena, const Helm *helm, const Node *chart);
/* Refuses an entry that names anything but a chart on a server. */
[[nodiscard]] Error *helm_check_pull(const Node *chart);
/* Fills that folder, whole or not at all. It needs the network. */
[[nodiscard]] Error *helm_pull(Arena *arena, const Helm *helm, const Node *chart);

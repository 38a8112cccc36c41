/* process.h: starting and ending a child process. Most callers want child.h instead. */
#pragma once

#include <sys/types.h>

#include "agent/system/child.h"
#include "transform/base/arena.h"

/* Starts the program with `standard` as its stdin, stdout and stderr. Of the options, those about
 * input, time and output are not used. */
[[nodiscard]] Error *process_spawn(const ChildOptions *options, const int standard[3],
                                   pid_t *out_pid);
/* Waits for the process to end, kills the rest of its group, and returns its wait status. */
int process_wait(pid_t pid);
/* Kills its group without waiting: a process that is stuck on a dead disk is reaped later. */
void process_abandon(pid_t pid);
/* The path of a program in PATH, for the caller to free; nullptr if there is none. */
char *process_find_program(const char *name);
/* For syncctl: the syncd that was installed with it, or else the bare name, for PATH. */
const char *process_find_syncd(Arena *arena);

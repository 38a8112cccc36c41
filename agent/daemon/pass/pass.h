/* pass.h: one attempt to bring an app to a commit: render, apply, wait for health, prune. */
#pragma once

#include "agent/daemon/app.h"

/* Replaces the app's pass with one for its source's commit, or for the one that it is pinned to. */
void pass_start(App *app);
void pass_stop(App *app);
/* Moves on, if what the pass waited for has happened. */
void pass_advance(Pass *pass);
/* Something in the cluster has changed, so a failed pass need not wait for its retry. */
void pass_nudge(Pass *pass);

/* Each of these accepts nullptr. */
/* Whether it is at work, or worth waiting for. */
bool pass_is_busy(const Pass *pass);
/* Whether it has yet to reach the pruning. */
bool pass_is_before_prune(const Pass *pass);
bool pass_is_writing(const Pass *pass);
/* What it is waiting for, or nullptr. */
const char *pass_message(const Pass *pass);
/* Adds the namespaces (strings) of its render. Returns false if that is not known yet. */
bool pass_namespaces(const Pass *pass, Arena *arena, Vector *out_namespaces);

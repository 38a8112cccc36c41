/* call.h: one request of protocol.h, from its arrival to its answer. */
#pragma once

#include "agent/daemon/app.h"

typedef struct Call Call;

/* Gives the result once the call's apps have come to rest. */
typedef Error *CallConclusion(Call *call, Node **out_result);

/* Whoever carries the lines. Both borrow the node, and neither frees the call. */
typedef struct {
    void (*progress)(void *context, const Node *line);
    void (*answer)(void *context, const Node *line);
    void *context;
} CallLine;

struct Call {
    Daemon *daemon;
    CallLine line;
    Arena arena;
    const Node *request;
    int file;        /* One that came with the request, or -1. The call closes it. */
    const char *app; /* The full name of the request's app; nullptr: all. */
    Node *memo;      /* For the verb's own use. */
    /* A verb that has not answered when it returns sets either `conclude` or the next two. */
    CallConclusion *conclude;
    bool is_impatient; /* It concludes after the next review, at rest or not. */
    void *job;
    void (*cancel)(void *job);
    bool is_answered;
    Timer election_timer;
    unsigned election_waits;
};

/* Runs the request. Without `may_change`, only a ping is allowed. */
void call_begin(Call *call, const char *text, size_t length, bool may_change);
/* Cancels its job. Work that it asked of an app goes on. */
void call_clear(Call *call);

/* Takes over `error`; `result` counts only without one. The ledger is committed first. */
void call_answer(Call *call, Error *error, const Node *result);
/* A field of the request, or nullptr. */
const char *call_text(const Call *call, const char *key);
/* Whether the app is the call's own, or one of its descendants. */
bool call_concerns(const Call *call, const App *app);

/* The daemon's news, for each call in hand. */
void call_note_progress(Call *call, const App *app, const char *text);
void call_note_review(Call *call);

/* queue.h: which request may leave next. It does no I/O and owns no ticket.
 * A window bounds the requests in flight, and follows the server's health. Groups take turns,
 * and each gets its share of the window even while another's requests hang. */
#pragma once

#include <sys/queue.h>

#include "transform/base/common.h"

typedef struct Lane Lane;

/* A request's place in the queue. {} is in no queue. */
typedef struct Ticket {
    TAILQ_ENTRY(Ticket) link;
    Lane *lane;
    bool running;
    void *owner;
} Ticket;

/* It must not move. */
typedef struct {
    TAILQ_HEAD(, Lane) lanes;
    size_t lane_count;
    size_t running;
    double window;
    bool cautious;    /* The server has pushed back, so the window grows slowly. */
    size_t calm_down; /* Answers still to come from before the window was last halved. */
    uint64_t shortest_wait;
} Queue;

/* The group of the requests that go first. */
extern const char queue_urgent_group;

void queue_init(Queue *queue);
/* A retry goes to the front of its group. */
void queue_add(Queue *queue, Ticket *ticket, const void *group, bool retry);
/* Marks a ticket as running and returns it, or nullptr if none may leave now. */
Ticket *queue_next(Queue *queue);
/* Takes out a waiting or running ticket. One that is in no queue is accepted. */
void queue_remove(Queue *queue, Ticket *ticket);
bool ticket_is_waiting(const Ticket *ticket);

/* Adapts the window to an answer that took `wait` microseconds. */
void queue_note_answer(Queue *queue, uint64_t wait, bool throttled);

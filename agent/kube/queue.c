#include "agent/kube/queue.h"

#include <stdlib.h>

#include "agent/system/timer.h"

enum {
    FIRST_WINDOW = 16,
    WIDEST_WINDOW = 32,
    NARROWEST_WINDOW = 2,
    URGENT_SHARE = 8,
};
/* An answer this much later than the quickest has stood in the server's own queue. */
static const uint64_t tolerable_delay = 500 * MILLISECONDS;

const char queue_urgent_group;

struct Lane {
    TAILQ_ENTRY(Lane) link;
    const void *group;
    TAILQ_HEAD(, Ticket) waiting;
    size_t running;
};

void queue_init(Queue *queue) {
    *queue = (Queue){.window = FIRST_WINDOW, .shortest_wait = UINT64_MAX};
    TAILQ_INIT(&queue->lanes);
}

static Lane *find_lane(const Queue *queue, const void *group) {
    Lane *lane;
    TAILQ_FOREACH(lane, &queue->lanes, link)
    if (lane->group == group)
        break;
    return lane;
}

void queue_add(Queue *queue, Ticket *ticket, const void *group, bool retry) {
    Lane *lane = find_lane(queue, group);
    if (!lane) {
        lane = NEW(Lane);
        lane->group = group;
        TAILQ_INIT(&lane->waiting);
        TAILQ_INSERT_TAIL(&queue->lanes, lane, link);
        queue->lane_count++;
    }
    ticket->lane = lane;
    ticket->running = false;
    if (retry)
        TAILQ_INSERT_HEAD(&lane->waiting, ticket, link);
    else
        TAILQ_INSERT_TAIL(&lane->waiting, ticket, link);
}

static bool may_send(const Queue *queue, const Lane *lane) {
    size_t window = (size_t)queue->window;
    if (TAILQ_EMPTY(&lane->waiting))
        return false;
    if (queue->running < window)
        return true;
    if (lane->group == &queue_urgent_group)
        return lane->running < URGENT_SHARE;
    return lane->running < window / queue->lane_count && queue->running < 2 * window;
}

static Lane *next_lane(const Queue *queue) {
    Lane *lane = find_lane(queue, &queue_urgent_group);
    if (lane && may_send(queue, lane))
        return lane;
    TAILQ_FOREACH(lane, &queue->lanes, link)
    if (may_send(queue, lane))
        break;
    return lane;
}

Ticket *queue_next(Queue *queue) {
    Lane *lane = next_lane(queue);
    if (!lane)
        return nullptr;
    Ticket *ticket = TAILQ_FIRST(&lane->waiting);
    TAILQ_REMOVE(&lane->waiting, ticket, link);
    ticket->running = true;
    lane->running++;
    queue->running++;
    TAILQ_REMOVE(&queue->lanes, lane, link);
    TAILQ_INSERT_TAIL(&queue->lanes, lane, link);
    return ticket;
}

void queue_remove(Queue *queue, Ticket *ticket) {
    Lane *lane = TAKE(ticket->lane);
    if (!lane)
        return;
    if (ticket->running) {
        lane->running--;
        queue->running--;
    } else {
        TAILQ_REMOVE(&lane->waiting, ticket, link);
    }
    if (lane->running > 0 || !TAILQ_EMPTY(&lane->waiting))
        return;
    TAILQ_REMOVE(&queue->lanes, lane, link);
    queue->lane_count--;
    free(lane);
}

bool ticket_is_waiting(const Ticket *ticket) {
    return ticket->lane && !ticket->running;
}

void queue_note_answer(Queue *queue, uint64_t wait, bool throttled) {
    if (queue->calm_down > 0) {
        queue->calm_down--;
        return;
    }
    if (wait < queue->shortest_wait)
        queue->shortest_wait = wait;
    if (throttled) {
        queue->window /= 2;
        queue->cautious = true;
        queue->calm_down = queue->running > 0 ? queue->running - 1 : 0;
    } else if (wait > queue->shortest_wait + tolerable_delay) {
        queue->window -= 0.5;
    } else {
        queue->window += queue->cautious ? 1 / queue->window : 1;
    }
    if (queue->window < NARROWEST_WINDOW)
        queue->window = NARROWEST_WINDOW;
    if (queue->window >= WIDEST_WINDOW) {
        queue->window = WIDEST_WINDOW;
        queue->cautious = false;
    }
}

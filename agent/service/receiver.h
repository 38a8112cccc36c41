/* receiver.h: delivers one receiver's outbox, in order and at least once, through outages. */
#pragma once

#include "agent/config/config.h"
#include "store/store.h"

typedef struct Receiver Receiver;

/* Borrows all three. `name` keys its outbox and appears in the log. */
Receiver *receiver_new(Store *store, const char *name, const NotificationConfig *config);
/* What was not delivered stays in the outbox. */
void receiver_free(Receiver *receiver);

void receiver_queue(Receiver *receiver, const char *body);
/* Whether it is delivering, rather than idle or waiting to retry. */
bool receiver_is_busy(const Receiver *receiver);

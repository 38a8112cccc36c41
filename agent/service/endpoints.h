/* endpoints.h: what `listen` serves: /metrics, /healthz, /readyz and /webhook. */
#pragma once

#include "agent/daemon/daemon.h"
#include "agent/service/metrics.h"
#include "agent/service/server.h"

/* Borrows both. */
typedef struct {
    Daemon *daemon;
    Metrics *metrics;
    bool has_settled; /* Every app has had its first attempt. */
} Endpoints;

/* Its context is an Endpoints. */
ServerHandler endpoints_answer;

/* engine.h: one libcurl multi handle, and so one set of connections, on the event loop. */
#pragma once

#include <curl/curl.h>

#include "transform/base/common.h"

typedef struct Engine Engine;

/* `owner` is the transfer's CURLOPT_PRIVATE. It must remove the transfer. */
typedef void EngineCallback(void *owner, CURLcode result);

Engine *engine_new(EngineCallback *on_finished);
/* Gives up the handle: the engine closes its connections and frees itself once it is empty. */
void engine_retire(Engine *engine);

void engine_add(Engine *engine, CURL *transfer);
void engine_remove(Engine *engine, CURL *transfer);
size_t engine_load(const Engine *engine);

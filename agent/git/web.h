/* web.h: blocking HTTP requests with a source's credentials, for workers. */
#pragma once

#include "agent/config/source.h"
#include "agent/git/url.h"

typedef struct Web Web;
typedef Error *WebSink(void *context, const char *bytes, size_t length);

typedef struct {
    const char *url;
    const char *const *headers; /* Ends with nullptr. May be nullptr. */
    const Buffer *body;         /* nullptr for a GET. */
    const char *answer_type;    /* The Content-Type that the answer must have, or nullptr. */
    WebSink *sink;              /* Gets the body of a successful answer as it arrives. */
    void *context;
} WebRequest;

/* The credentials go to the server of `url` and to no other. The arena holds the result. */
[[nodiscard]] Error *web_open(Arena *arena, const SourceConfig *source, const Url *url,
                              Web **out_web);
void web_close(Web *web);
/* Follows the redirects of a GET, but never from HTTPS to HTTP. */
[[nodiscard]] Error *web_send(Web *web, const WebRequest *request);
/* Where the last request ended up. */
const char *web_final_url(const Web *web);

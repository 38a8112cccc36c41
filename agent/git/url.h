/* url.h: the forms in which git names a repository. Results live in the arena. */
#pragma once

#include "transform/base/arena.h"
#include "transform/base/error.h"

typedef enum {
    URL_LOCAL, /* A path, or file:// */
    URL_HTTP,
    URL_HTTPS,
    URL_SSH, /* ssh://, or user@host:path */
} UrlScheme;

typedef struct {
    UrlScheme scheme;
    const char *user;     /* Decoded; may be nullptr. */
    const char *password; /* Decoded; may be nullptr. */
    const char *host;     /* In lower case, without brackets; "" for a local one. */
    unsigned port;        /* 0: the scheme's own. */
    const char *path;     /* Decoded, except for HTTP, where it includes the query. */
} Url;

/* Refuses other schemes, and anything that ssh or a shell could take for more than a name. */
[[nodiscard]] Error *url_parse(Arena *arena, const char *text, Url *out_url);
/* Undoes percent escapes, except that of a NUL. */
char *url_decode(Arena *arena, const char *text, size_t length);
/* The offset at which the path begins. */
size_t url_path_start(const char *url);
/* An HTTP URL without its user and password. */
char *url_http_text(Arena *arena, const Url *url);
/* For messages: any text that may be a URL, without credentials or query, and safe to print. */
char *url_redact(Arena *arena, const char *text);
/* Whether credentials for `trusted` may go to `other`: the same server, or its HTTPS form. */
bool url_same_server(const Url *trusted, const Url *other);
/* Resolves a submodule's "./x" or "../x" as git does. Other text is returned as it is.
 * nullptr if it climbs out of the base's path. */
const char *url_resolve(Arena *arena, const char *base, const char *text);

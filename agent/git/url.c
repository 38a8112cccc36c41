#include "agent/git/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "transform/base/text.h"

enum {
    HIGHEST_PORT = 65535
};

static const struct {
    const char *prefix;
    UrlScheme scheme;
} schemes[] = {
    {"https://", URL_HTTPS}, {"http://", URL_HTTP},  {"ssh://", URL_SSH},
    {"git+ssh://", URL_SSH}, {"file://", URL_LOCAL},
};

static const unsigned default_ports[] = {[URL_HTTP] = 80, [URL_HTTPS] = 443, [URL_SSH] = 22};

char *url_decode(Arena *arena, const char *text, size_t length) {
    char *decoded = arena_alloc(arena, length + 1);
    char *next = decoded;
    for (size_t i = 0; i < length; i++) {
        bool is_escape = text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
                         isxdigit((unsigned char)text[i + 2]);
        long byte = is_escape ? strtol((char[]){text[i + 1], text[i + 2], 0}, nullptr, 16) : 0;
        *next++ = (char)(byte ? byte : text[i]);
        i += byte ? 2 : 0;
    }
    return decoded;
}

static bool has_control(const char *text) {
    for (; text && *text; text++)
        if (iscntrl((unsigned char)*text))
            return true;
    return false;
}

static bool is_plain_name(const char *name, const char *punctuation) {
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(punctuation, *at))
            return false;
    return name[0] && name[0] != '-';
}

static Error *parse_host(char *host, Url *url) {
    char *port = strchr(host, ':');
    char *bracket = host[0] == '[' ? strchr(host, ']') : nullptr;
    if (bracket) {
        host++;
        *bracket = '\0';
        port = bracket[1] ? bracket + 1 : nullptr;
    }
    if (port) {
        char *end = nullptr;
        unsigned long number = strtoul(port + 1, &end, 10);
        if (*port != ':' || !isdigit((unsigned char)port[1]) || *end || number > HIGHEST_PORT)
            return error_new(ERROR_INVALID, "its port is not a number up to %d", HIGHEST_PORT);
        url->port = (unsigned)number;
        *port = '\0';
    }
    for (char *at = host; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    url->host = host;
    return is_plain_name(host, "._-:") ? nullptr
                                       : error_new(ERROR_INVALID, "its host is not a name");
}

static Error *parse_authority(Arena *arena, const char *text, size_t length, Url *url) {
    char *authority = arena_copy(arena, text, length);
    char *at = strrchr(authority, '@');
    if (!at)
        return parse_host(authority, url);
    size_t user_length = strcspn(authority, ":");
    if (authority + user_length < at)
        url->password = url_decode(arena, authority + user_length + 1,
                                   (size_t)(at - authority) - user_length - 1);
    else
        user_length = (size_t)(at - authority);
    url->user = url_decode(arena, authority, user_length);
    return parse_host(at + 1, url);
}

static Error *parse_after_scheme(Arena *arena, const char *rest, Url *url) {
    size_t length = strcspn(rest, "/?#");
    const char *path = rest + length;
    bool is_http = url->scheme == URL_HTTP || url->scheme == URL_HTTPS;
    url->path = is_http ? arena_strdup(arena, path) : url_decode(arena, path, strlen(path));
    if (url->scheme == URL_SSH && text_starts_with(url->path, "/~"))
        url->path++;
    if (url->scheme != URL_LOCAL)
        return parse_authority(arena, rest, length, url);
    if (length > 0 && !text_starts_with(rest, "localhost/"))
        return error_new(ERROR_INVALID, "file:// must be followed by an absolute path");
    return nullptr;
}

/* The colon of host:path, or nullptr if the text is a plain path. */
static const char *find_scp_colon(const char *text) {
    const char *bracket = strstr(text, "]:");
    const char *colon = bracket ? bracket + 1 : strchr(text, ':');
    return colon && colon < text + strcspn(text, "/") ? colon : nullptr;
}

static Error *parse_parts(Arena *arena, const char *text, Url *url) {
    for (size_t i = 0; i < ARRAY_LENGTH(schemes); i++) {
        size_t length = strlen(schemes[i].prefix);
        if (strncasecmp(text, schemes[i].prefix, length) == 0) {
            url->scheme = schemes[i].scheme;
            return parse_after_scheme(arena, text + length, url);
        }
    }
    const char *colon = find_scp_colon(text);
    url->path = arena_strdup(arena, colon ? colon + 1 : text);
    if (!colon)
        return nullptr;
    if (colon[1] == ':' || text_starts_with(colon, "://"))
        return error_new(ERROR_INVALID, "only https, http, ssh and file are supported");
    url->scheme = URL_SSH;
    return parse_authority(arena, text, (size_t)(colon - text), url);
}

static Error *check_parts(const Url *url) {
    if (has_control(url->path) || has_control(url->user) || has_control(url->password))
        return error_new(ERROR_INVALID, "it holds a control character");
    if (url->path[0] == '-')
        return error_new(ERROR_INVALID, "its path begins with a dash");
    if (!url->path[0] && (url->scheme == URL_SSH || url->scheme == URL_LOCAL))
        return error_new(ERROR_INVALID, "it has no path");
    if (url->scheme == URL_SSH && url->user && !is_plain_name(url->user, "._-@+"))
        return error_new(ERROR_INVALID, "its user is not a name");
    return nullptr;
}

Error *url_parse(Arena *arena, const char *text, Url *out_url) {
    Url url = {.host = "", .path = ""};
    Error *error = parse_parts(arena, text, &url);
    if (!error)
        error = check_parts(&url);
    if (error)
        return error_wrap(error, "the URL %s is refused", url_redact(arena, text));
    *out_url = url;
    return nullptr;
}

char *url_http_text(Arena *arena, const Url *url) {
    const char *host = strchr(url->host, ':') ? arena_format(arena, "[%s]", url->host) : url->host;
    const char *port = url->port ? arena_format(arena, ":%u", url->port) : "";
    return arena_format(arena, "%s://%s%s%s", url->scheme == URL_HTTPS ? "https" : "http", host,
                        port, url->path);
}

char *url_redact(Arena *arena, const char *text) {
    AUTO_BUFFER Buffer shown = {};
    const char *rest = strstr(text, "://");
    const char *colon = strchr(text, ':');
    if (rest) {
        rest += strlen("://");
        text_append_printable(&shown, text, (size_t)(rest - text));
    }
    /* The last "@" of all, since a password may hold an unescaped "/". */
    const char *at = strrchr(text, '@');
    bool has_credentials = at && (rest ? at >= rest && rest[0] != '/' : colon && colon < at);
    const char *start = has_credentials ? at + 1 : rest ? rest : text;
    text_append_printable(&shown, start, rest ? strcspn(start, "?") : strlen(start));
    return arena_strdup(arena, buffer_text(&shown));
}

static unsigned port_of(const Url *url) {
    return url->port ? url->port : default_ports[url->scheme];
}

bool url_same_server(const Url *trusted, const Url *other) {
    if (trusted->scheme == URL_LOCAL || !text_equal(trusted->host, other->host))
        return false;
    if (trusted->scheme == URL_HTTP && other->scheme == URL_HTTPS)
        return port_of(trusted) == default_ports[URL_HTTP] &&
               port_of(other) == default_ports[URL_HTTPS];
    return trusted->scheme == other->scheme && port_of(trusted) == port_of(other);
}

size_t url_path_start(const char *url) {
    const char *scheme_end = strstr(url, "://");
    if (scheme_end) {
        const char *authority = scheme_end + strlen("://");
        return (size_t)(authority - url) + strcspn(authority, "/");
    }
    const char *colon = find_scp_colon(url);
    return colon ? (size_t)(colon + 1 - url) : 0;
}

const char *url_resolve(Arena *arena, const char *base, const char *text) {
    if (!text_starts_with(text, "./") && !text_starts_with(text, "../"))
        return text;
    size_t root = url_path_start(base);
    size_t end = strlen(base);
    while (end > root && base[end - 1] == '/')
        end--;
    for (; text_starts_with(text, "./") || text_starts_with(text, "../");
         text = strchr(text, '/') + 1) {
        if (text[1] == '/')
            continue;
        if (end == root)
            return nullptr;
        const char *slash = memrchr(base + root, '/', end - root);
        end = slash ? (size_t)(slash - base) : root;
    }
    const char *separator = end == root && base[root] != '/' && base[root] ? "" : "/";
    return arena_format(arena, "%.*s%s%s", (int)end, base, separator, text);
}

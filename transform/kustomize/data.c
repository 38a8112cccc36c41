/* data.c: the keys and values of a generated ConfigMap or Secret. */
#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/edit/value.h"
#include "transform/kustomize/steps.h"

enum {
    BASE64_LINE = 70
};

typedef struct {
    const Layer *layer;
    Node *object;
    bool is_secret;
} Filler;

typedef struct {
    const char *key;
    size_t key_length;
    const char *value;
    size_t length;
    Origin origin;
    bool decrypted;
} Pair;

/* Long values are broken into lines, each with its newline, and those count in the hash. */
static void encode(Buffer *out, const char *bytes, size_t length) {
    AUTO_BUFFER Buffer encoded = {};
    base64_encode(&encoded, bytes, length);
    for (size_t at = 0; at < encoded.length; at += BASE64_LINE) {
        size_t left = encoded.length - at;
        buffer_append(out, encoded.data + at, left < BASE64_LINE ? left : BASE64_LINE);
        if (encoded.length >= BASE64_LINE)
            buffer_append_char(out, '\n');
    }
}

static Error *add_pair(const Filler *filler, const Pair *pair) {
    Arena *arena = filler->layer->arena;
    const char *key = arena_copy(arena, pair->key, pair->key_length);
    if (strlen(key) != pair->key_length)
        return error_hint(error_at(&pair->origin, "a key cannot hold a NUL character"),
                          "If the file is UTF-16, save it as UTF-8.");
    const Node *other = NODE_GET(filler->object, "data", key);
    other = other ? other : NODE_GET(filler->object, "binaryData", key);
    if (other)
        return error_at(&pair->origin, "the key %s is repeated; %s has it too",
                        pair->decrypted ? "on this line" : key,
                        render_place(filler->layer->render, &other->origin));
    bool is_binary = !filler->is_secret && !utf8_is_valid(pair->value, pair->length);
    Node *map = node_ensure(arena, filler->object, is_binary ? "binaryData" : "data", NODE_MAP,
                            &filler->object->origin);
    Node *field = value_field(arena, map, key, &pair->origin);
    if (is_binary || filler->is_secret) {
        AUTO_BUFFER Buffer encoded = {};
        encode(&encoded, pair->value, pair->length);
        node_set_scalar(arena, field, NODE_STRING, encoded.data, encoded.length, nullptr);
    } else {
        node_set_scalar(arena, field, NODE_STRING, pair->value, pair->length, nullptr);
    }
    value_style_as_data(field);
    if (pair->decrypted)
        node_mark_secret(field);
    return nullptr;
}

static Error *read_input(const Layer *layer, const char *path, const Node *asker, Text *text,
                         bool *out_decrypted) {
    TRY(layer_read(layer, path, asker, text));
    const BuildHooks *hooks = &layer->build->options->hooks;
    if (!hooks->decrypt_file)
        return nullptr;
    return hooks->decrypt_file(hooks->context, text->start.file, &text->bytes, out_decrypted);
}

/* A shell would read these otherwise, but kustomize takes the rest of the line as it is. */
static void warn_of_env_surprises(Render *render, const Pair *pair) {
    if (pair->length == 0)
        return;
    char last = pair->value[pair->length - 1];
    const char *kept = nullptr;
    if (memchr(pair->value, '\r', pair->length))
        kept = "a carriage return, which does not end a line";
    else if (memmem(pair->value, pair->length, " #", 2))
        kept = "the comment";
    else if (last == ' ' || last == '\t')
        kept = "the blanks at its end";
    else if (pair->length > 1 && last == *pair->value && (last == '"' || last == '\''))
        kept = "its quotes";
    if (kept)
        render_warn(render, &pair->origin, "the value keeps %s", kept);
}

/* Unicode's white space, such as the no-break space of text that was pasted from a web page. */
static const char *skip_blanks(const char *at, const char *end) {
    static const char blanks[] =
        " \t\v\f\r" NEXT_LINE "\u00A0\u1680\u2000\u2001\u2002\u2003\u2004"
        "\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000";
    while (at < end) {
        uint32_t character = 0;
        size_t size = utf8_decode(at, (size_t)(end - at), &character);
        if (!memmem(blanks, strlen(blanks), at, size))
            break;
        at += size;
    }
    return at;
}

static Error *add_env_line(const Filler *filler, const char *line, const char *end, Pair pair) {
    if (!utf8_is_valid(line, (size_t)(end - line)))
        return error_at(&pair.origin, "the line is not UTF-8");
    if (end > line && end[-1] == '\r')
        end--;
    line = skip_blanks(line, end);
    if (line < end && *line == '#' && memchr(line, '\r', (size_t)(end - line)))
        render_warn(filler->layer->render, &pair.origin,
                    "the comment goes on after a carriage return, which does not end a line");
    if (line >= end || *line == '#' || *line == '=')
        return nullptr;
    const char *sign = memchr(line, '=', (size_t)(end - line));
    pair.key = line;
    pair.key_length = (size_t)((sign ? sign : end) - line);
    pair.value = sign ? sign + 1 : end;
    pair.length = (size_t)(end - pair.value);
    warn_of_env_surprises(filler->layer->render, &pair);
    return add_pair(filler, &pair);
}

static Error *add_env_file(const Filler *filler, const Node *path) {
    AUTO_TEXT Text text = {};
    Pair pair = {};
    TRY(read_input(filler->layer, path->text, path, &text, &pair.decrypted));
    const char *line = buffer_text(&text.bytes);
    const char *end = line + text.bytes.length;
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    for (pair.origin = text.start; line < end; pair.origin.line++) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        TRY(add_env_line(filler, line, newline ? newline : end, pair));
        line = newline ? newline + 1 : end;
    }
    return nullptr;
}

static Error *add_literal(const Filler *filler, const Node *literal) {
    const char *sign = strchr(literal->text, '=');
    if (!sign || sign == literal->text)
        return error_at(&literal->origin, "a literal must be KEY=VALUE");
    Pair pair = {.key = literal->text,
                 .key_length = (size_t)(sign - literal->text),
                 .value = sign + 1,
                 .origin = literal->origin,
                 .decrypted = node_holds_secret(literal)};
    pair.length = literal->length - pair.key_length - 1;
    char first = *pair.value;
    if (pair.length >= 2 && (first == '"' || first == '\'') &&
        pair.value[pair.length - 1] == first) {
        pair.value++;
        pair.length -= 2;
    }
    return add_pair(filler, &pair);
}

static Error *add_file(const Filler *filler, const Node *entry) {
    const char *sign = strchr(entry->text, '=');
    if (sign && (sign == entry->text || !sign[1] || strchr(sign + 1, '=')))
        return error_at(&entry->origin, "a file must be PATH or KEY=PATH, with one \"=\" at most");
    const char *slash = strrchr(entry->text, '/');
    Pair pair = {.key = slash && !sign ? slash + 1 : entry->text};
    pair.key_length = strcspn(pair.key, "=");
    AUTO_TEXT Text text = {};
    TRY(read_input(filler->layer, sign ? sign + 1 : entry->text, entry, &text, &pair.decrypted));
    pair.value = buffer_text(&text.bytes);
    pair.length = text.bytes.length;
    pair.origin = text.start;
    return add_pair(filler, &pair);
}

Error *data_fill(const Layer *layer, const Node *entry, Node *object) {
    Filler filler = {layer, object, text_equal(NODE_TEXT(object, "kind"), "Secret")};
    NODE_EACH (path, node_find(entry, "envs"))
        TRY(add_env_file(&filler, path));
    if (*NODE_TEXT(entry, "env"))
        TRY(add_env_file(&filler, node_find(entry, "env")));
    NODE_EACH (literal, node_find(entry, "literals"))
        TRY(add_literal(&filler, literal));
    NODE_EACH (file, node_find(entry, "files"))
        TRY(add_file(&filler, file));
    return nullptr;
}

#include "agent/render/sops_keys.h"

#include <ctype.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

static const char *const harmless_keys[] = {
    "lastmodified",
    "mac",
    "mac_only_encrypted",
    "version",
    "shamir_threshold",
    "encrypted_regex",
    "encrypted_suffix",
    "encrypted_comment_regex",
    "unencrypted_regex",
    "unencrypted_suffix",
    "unencrypted_comment_regex",
    nullptr,
};

/* Returns how many keys it copied. */
static size_t copy_age_keys(Arena *arena, const Node *from, Node *to) {
    NODE_EACH (key, node_find(from, "age")) {
        Node *copy = node_append_map(arena, node_put_list(arena, to, "age"));
        node_put_string(arena, copy, "recipient", NODE_TEXT(key, "recipient"));
        node_put_string(arena, copy, "enc", NODE_TEXT(key, "enc"));
    }
    return node_count(node_find(to, "age"));
}

Error *sops_keys_vet_section(Arena *arena, const Node *section, Node **out_section) {
    Node *vetted = node_new(arena, NODE_MAP, nullptr);
    NODE_EACH (value, section)
        if (node_text(value) && text_in(value->key, harmless_keys))
            node_put(arena, vetted, value->key, node_clone(arena, value));
    size_t keys = copy_age_keys(arena, section, vetted);
    NODE_EACH (group, node_find(section, "key_groups"))
        keys += copy_age_keys(arena, group,
                              node_append_map(arena, node_put_list(arena, vetted, "key_groups")));
    if (keys == 0)
        return error_hint(error_new(ERROR_INVALID, "it is encrypted for no age key"),
                          "syncd uses neither PGP nor a key service. Add an age recipient to "
                          ".sops.yaml, and run `sops updatekeys` on the file.");
    *out_section = vetted;
    return nullptr;
}

/* Go's JSON reader matches keys whatever their case, and takes a long s for an s. */
static bool reads_as_sops(const char *key) {
    for (const char *letter = "sops"; *letter; letter++) {
        if (*letter == 's' && text_starts_with(key, "ſ"))
            key += strlen("ſ");
        else if (tolower((unsigned char)*key++) != *letter)
            return false;
    }
    return !*key;
}

Error *sops_keys_refuse_lookalikes(const Node *document) {
    NODE_EACH (value, document)
        if (reads_as_sops(value->key))
            return error_new(ERROR_INVALID, "it has a second sops section");
    return nullptr;
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

Error *sops_keys_vet_yaml(Arena *arena, const char *text, const Node *section, Buffer *out) {
    Node *vetted = nullptr;
    TRY(sops_keys_vet_section(arena, section, &vetted));
    bool in_section = false;
    for (const char *line = text; *line; line = next_line(line)) {
        in_section = text_starts_with(line, "sops:") || (in_section && strchr(" \r\n", *line));
        if (text_starts_with(line, "sops:"))
            buffer_format(out, "sops: %s\n", json_text(arena, vetted, 0));
        else if (!in_section)
            buffer_append(out, line, (size_t)(next_line(line) - line));
    }

    /* YAML has other ways to write a key, so see what the text now says. */
    Vector documents = {};
    TRY(yaml_parse(arena, nullptr, buffer_text(out), out->length, 0, &documents));
    VECTOR_EACH (const Node, document, &documents)
        if (!node_equal(node_find(document, "sops"), vetted))
            return error_new(ERROR_INVALID, "its sops section is not laid out as sops writes it");
    return nullptr;
}

/* Every key is an item of a list. In INI, a value in three quotes goes on for several lines. */
void sops_keys_vet_flat(const char *text, Buffer *out) {
    bool in_dropped_value = false;
    for (const char *line = text; *line; line = next_line(line)) {
        AUTO_FREE char *copy = must_format("%.*s", (int)strcspn(line, "\r\n"), line);
        bool is_other_key = text_contains(copy, "__list_") &&
                            !text_starts_with(copy, "sops_age__list_") &&
                            !text_starts_with(copy, "age__list_");
        if (!is_other_key && !in_dropped_value)
            buffer_format(out, "%s\n", copy);
        else if (text_contains(copy, "\"\"\""))
            in_dropped_value = !in_dropped_value;
    }
}

#include "agent/render/sops.h"

#include <string.h>

#include "agent/render/sops_keys.h"
#include "agent/system/heartbeat.h"
#include "transform/base/text.h"
#include "transform/flux/documents.h"
#include "transform/tree/json.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

#define CIPHERTEXT_MARK "ENC[AES256_GCM,data:"
#define DECRYPT_SWITCH "kustomize.toolkit.fluxcd.io/decrypt"

bool sops_is_encrypted(const Node *document) {
    return node_text(NODE_GET(document, "sops", "mac")) != nullptr;
}

static Error *run(const Sops *sops, const Buffer *document, SopsFormat format, Buffer *out) {
    Sha256 question = digest_sha256(document->data, document->length);
    question.bytes[0] ^= (uint8_t)format;
    if (results_find(sops->results, &question, out))
        return nullptr;
    heartbeat();
    TRY(keyholder_decrypt(sops->keyholder, buffer_bytes(document), format, out));
    results_keep(sops->results, &question, buffer_bytes(out));
    return nullptr;
}

/* Copies the encrypted values under `node`, in their places, and lists the originals in order.
 * Returns nullptr if there are none. A value is bound to its keys, but not to its place in a list.
 */
static Node *copy_ciphertexts(Arena *arena, Node *node, Vector *out_originals) {
    if (node_is_scalar(node)) {
        if (!text_starts_with(node_text(node), CIPHERTEXT_MARK))
            return nullptr;
        vector_push(arena, out_originals, node);
        return node_new_string(arena, node->text, nullptr);
    }
    Node *copy = node_new(arena, node->kind, nullptr);
    NODE_EACH (child, node) {
        Node *part = copy_ciphertexts(arena, child, out_originals);
        if (part && node_is_map(node))
            node_put(arena, copy, child->key, part);
        else if (part)
            node_append(arena, copy, part);
    }
    return node_count(copy) > 0 ? copy : nullptr;
}

/* sops turns a comment inside a list into an item. */
static void remove_comments(Node *node) {
    for (size_t i = node_count(node); i-- > 0;) {
        Node *child = node_at(node, i);
        const char *text = node_text(child);
        if (text_starts_with(text, CIPHERTEXT_MARK) && text_ends_with(text, ",type:comment]"))
            node_remove(child);
        else
            remove_comments(child);
    }
}

static void list_scalars(Arena *arena, Node *node, Vector *out_scalars) {
    if (node_is_scalar(node))
        vector_push(arena, out_scalars, node);
    NODE_EACH (child, node)
        list_scalars(arena, child, out_scalars);
}

static Error *decrypt_document(const Sops *sops, Node *document) {
    Arena *arena = sops->arena;
    Node *section = nullptr;
    TRY(yaml_resolve(arena, node_find(document, "sops"), RESOLVE_ONLY));
    TRY(sops_keys_vet_section(arena, node_find(document, "sops"), &section));
    node_remove(node_find(document, "sops"));
    TRY(sops_keys_refuse_lookalikes(document));
    remove_comments(document);
    Vector originals = {};
    Node *request = copy_ciphertexts(arena, document, &originals);
    if (!request)
        return nullptr;

    /* Everything in the request is encrypted, whatever rule chose it. */
    for (size_t i = node_count(section); i-- > 0;)
        if (text_contains(node_at(section, i)->key, "encrypted"))
            node_remove(node_at(section, i));
    node_put_string(arena, section, "encrypted_regex", ".*");
    node_put(arena, request, "sops", section);

    AUTO_BUFFER Buffer text = {};
    AUTO_BUFFER Buffer answer = {};
    json_write(&text, request, 0);
    TRY(run(sops, &text, SOPS_JSON, &answer));
    Node *plain = nullptr;
    AUTO_ERROR Error *unreadable = json_parse(arena, buffer_text(&answer), answer.length, &plain);
    Vector values = {};
    list_scalars(arena, plain, &values);
    if (unreadable || values.count != originals.count)
        return error_new(ERROR_INVALID, "sops did not answer with the values that it was given");

    for (size_t i = 0; i < values.count; i++) {
        Node *value = node_clone(arena, values.items[i]);
        value->style = value->kind == NODE_STRING ? STYLE_QUOTED : 0;
        Node *original = originals.items[i];
        Origin writer = original->origin;
        writer.step = "decryption";
        node_assign(arena, original, value, &writer);
        node_mark_secret(original);
    }
    return nullptr;
}

Error *sops_decrypt_document(const Sops *sops, Node *document) {
    if (!sops_is_encrypted(document) || flux_switch_is_disabled(document, DECRYPT_SWITCH))
        return nullptr;
    return error_locate(error_wrap(decrypt_document(sops, document), "cannot decrypt"),
                        &document->origin);
}

static bool is_json_text(const char *text) {
    return text[strspn(text, " \t\r\n\xEF\xBB\xBF")] == '{';
}

/* The first document of an encrypted YAML, JSON or binary file; nullptr for any other file. */
static Node *encrypted_document(Arena *arena, const Buffer *content) {
    Vector documents = {};
    AUTO_ERROR Error *error =
        yaml_parse(arena, nullptr, buffer_text(content), content->length, 0, &documents);
    Node *first = !error && documents.count > 0 ? documents.items[0] : nullptr;
    return sops_is_encrypted(first) ? first : nullptr;
}

static bool is_encrypted_flat(const char *text, SopsFormat *out_format) {
    bool is_dotenv = text_contains(text, "\nsops_mac=" CIPHERTEXT_MARK);
    *out_format = is_dotenv ? SOPS_DOTENV : SOPS_INI;
    return is_dotenv || text_contains(text, "\n[sops]");
}

/* Leaves `out` empty for a file that is not encrypted. */
static Error *vet_file(Arena *arena, const char *name, const Buffer *content,
                       SopsFormat *out_format, Buffer *out) {
    const char *text = buffer_text(content);
    if (!text_contains(text, CIPHERTEXT_MARK))
        return nullptr;
    if (is_encrypted_flat(text, out_format)) {
        sops_keys_vet_flat(text, out);
        return nullptr;
    }
    Node *document = encrypted_document(arena, content);
    Node *section = node_find(document, "sops");
    if (!document)
        return nullptr;
    if (!is_json_text(text)) {
        *out_format = SOPS_YAML;
        return sops_keys_vet_yaml(arena, text, section, out);
    }
    bool wraps_bytes = node_count(document) == 2 && node_text(node_find(document, "data"));
    *out_format = wraps_bytes && !text_ends_with(name, ".json") ? SOPS_BINARY : SOPS_JSON;
    node_remove(section);
    TRY(sops_keys_refuse_lookalikes(document));
    TRY(sops_keys_vet_section(arena, section, &section));
    node_put(arena, document, "sops", section);
    json_write(out, document, 0);
    return nullptr;
}

Error *sops_decrypt_file(const Sops *sops, const char *name, Buffer *content, bool *out_decrypted) {
    SopsFormat format = SOPS_BINARY;
    AUTO_BUFFER Buffer vetted = {};
    TRY(error_wrap(vet_file(sops->arena, name, content, &format, &vetted), "cannot decrypt %s",
                   name));
    *out_decrypted = vetted.length > 0;
    if (!*out_decrypted)
        return nullptr;
    buffer_set_length(content, 0);
    return error_wrap(run(sops, &vetted, format, content), "cannot decrypt %s", name);
}

static bool is_core_kind(const Node *object, const char *kind) {
    return text_equal(NODE_TEXT(object, "apiVersion"), "v1") &&
           text_equal(NODE_TEXT(object, "kind"), kind);
}

Error *sops_decrypt_secret_data(const Sops *sops, Node *object) {
    if (!is_core_kind(object, "Secret") || flux_switch_is_disabled(object, DECRYPT_SWITCH))
        return nullptr;
    NODE_EACH (value, node_find(object, "data")) {
        AUTO_BUFFER Buffer content = {};
        bool decrypted = false;
        const char *name = value->flags & NODE_SECRET_KEY ? "a value" : value->key;
        if (node_text(value) && base64_decode(&content, value->text, value->length))
            TRY(error_locate(sops_decrypt_file(sops, name, &content, &decrypted), &value->origin));
        if (!decrypted)
            continue;
        AUTO_BUFFER Buffer encoded = {};
        base64_encode(&encoded, content.data, content.length);
        node_set_string(sops->arena, value, buffer_text(&encoded), nullptr);
    }
    return nullptr;
}

static const Node *find_ciphertext(const Node *secret) {
    NODE_EACH (value, node_find(secret, "stringData"))
        if (text_contains(node_text(value), CIPHERTEXT_MARK))
            return value;
    NODE_EACH (value, node_find(secret, "data")) {
        AUTO_BUFFER Buffer decoded = {};
        const char *text = node_text_or_empty(value);
        if (base64_decode(&decoded, text, strlen(text)))
            text = buffer_text(&decoded);
        if (text_contains(text, CIPHERTEXT_MARK))
            return value;
    }
    return nullptr;
}

Error *sops_refuse_encrypted(const Node *object, bool app_decrypts) {
    bool is_secret = is_core_kind(object, "Secret");
    const Node *evidence = nullptr;
    if (sops_is_encrypted(object) && (is_secret || is_core_kind(object, "ConfigMap")))
        evidence = object;
    else if (is_secret && !flux_switch_is_disabled(object, DECRYPT_SWITCH))
        evidence = find_ciphertext(object);
    if (!evidence)
        return nullptr;
    return error_hint(error_at(&evidence->origin, "%s %s is still encrypted with SOPS",
                               NODE_TEXT(object, "kind"), NODE_TEXT(object, "metadata", "name")),
                      app_decrypts
                          ? "A value can be decrypted only in a file with its sops section."
                          : "Give the app a decryption section with an age key.");
}

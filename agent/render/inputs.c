#include "agent/render/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "agent/git/tree.h"
#include "transform/base/digest.h"

/* An entry is a question, a path, and a hash of the answer. Of the path it holds only how much it
 * shares with the one before, and the rest. */
typedef enum {
    QUESTION_KIND,
    QUESTION_CONTENT,
    QUESTION_NAMES,
} Question;

typedef struct {
    Source source;
    Source *tree;
    Buffer *record;
    Buffer last_path;
} Recorder;

static uint64_t hash_kind(SourceKind kind, const Buffer *link_target) {
    return digest_quick(buffer_text(link_target), link_target->length) + kind;
}

static uint64_t hash_names(const Vector *names) {
    uint64_t sum = 0;
    VECTOR_EACH (const char, name, names)
        sum += digest_quick(name, strlen(name));
    return sum;
}

static Error *ask(Source *tree, Question question, const char *path, uint64_t *out_hash) {
    AUTO_BUFFER Buffer target = {};
    SourceKind kind = SOURCE_ABSENT;
    const char *id = nullptr;
    Vector names = {};
    switch (question) {
    case QUESTION_KIND:
        TRY(tree->type->inspect(tree, path, &kind, &target));
        *out_hash = hash_kind(kind, &target);
        break;
    case QUESTION_CONTENT:
        TRY(tree_source_id(tree, &tree->arena, path, &id));
        *out_hash = digest_quick(id, strlen(id));
        break;
    case QUESTION_NAMES:
        TRY(tree->type->list(tree, &tree->arena, path, &names));
        *out_hash = hash_names(&names);
        break;
    }
    return nullptr;
}

static void note(Recorder *self, Question question, const char *path, uint64_t hash) {
    size_t shared = 0;
    while (path[shared] && path[shared] == buffer_text(&self->last_path)[shared])
        shared++;
    pack_number(self->record, question);
    pack_number(self->record, shared);
    pack_text(self->record, path + shared);
    pack_hash(self->record, hash);
    buffer_set_length(&self->last_path, shared);
    buffer_append_text(&self->last_path, path + shared);
}

static Error *inspect(Source *source, const char *path, SourceKind *out_kind, Buffer *out_target) {
    Recorder *self = (Recorder *)source;
    TRY(self->tree->type->inspect(self->tree, path, out_kind, out_target));
    note(self, QUESTION_KIND, path, hash_kind(*out_kind, out_target));
    return nullptr;
}

static Error *read_file(Source *source, const char *path, Buffer *out) {
    Recorder *self = (Recorder *)source;
    uint64_t hash = 0;
    TRY(ask(self->tree, QUESTION_CONTENT, path, &hash));
    note(self, QUESTION_CONTENT, path, hash);
    return self->tree->type->read(self->tree, path, out);
}

static Error *list(Source *source, Arena *arena, const char *path, Vector *out_names) {
    Recorder *self = (Recorder *)source;
    TRY(self->tree->type->list(self->tree, arena, path, out_names));
    note(self, QUESTION_NAMES, path, hash_names(out_names));
    return nullptr;
}

static void release(Source *source) {
    buffer_clear(&((Recorder *)source)->last_path);
    free(source);
}

Source *inputs_record(Source *tree, Buffer *record) {
    static const SourceType type = {inspect, read_file, list, release};
    Recorder *self = NEW(Recorder);
    *self = (Recorder){.source.type = &type, .tree = tree, .record = record};
    return &self->source;
}

bool inputs_match(Source *tree, Bytes record) {
    Unpacker in = {.rest = record};
    AUTO_BUFFER Buffer path = {};
    while (unpack_has_more(&in)) {
        Question question = (Question)unpack_number(&in);
        uint64_t shared = unpack_number(&in);
        if (shared > path.length)
            return false;
        buffer_set_length(&path, shared);
        buffer_append_text(&path, unpack_text(&in));
        uint64_t hash = 0;
        AUTO_ERROR Error *error = ask(tree, question, buffer_text(&path), &hash);
        if (error || hash != unpack_hash(&in))
            return false;
    }
    return record.length > 0 && !in.failed;
}

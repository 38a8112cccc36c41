#include "agent/git/refs.h"

#include <ctype.h>
#include <string.h>

#include "agent/git/semver.h"
#include "transform/base/text.h"

bool is_object_id(const char *text, size_t shortest) {
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    return !text[length] && length >= shortest && length <= ID_LENGTH;
}

bool ref_name_is_valid(const char *name) {
    for (const char *at = name; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr(" ~^:?*[\\", *at))
            return false;
    static const char *const forbidden[] = {"..", "//", "/.", "@{", ".lock/"};
    for (size_t i = 0; i < ARRAY_LENGTH(forbidden); i++)
        if (text_contains(name, forbidden[i]))
            return false;
    return name[0] && !strchr("/.-", name[0]) && !strchr("/.", name[strlen(name) - 1]) &&
           !text_ends_with(name, ".lock") && utf8_is_valid(name, strlen(name));
}

Ref *ref_new(Arena *arena, const char *name, const char *id) {
    Ref *ref = ARENA_NEW(arena, Ref);
    char *lower = arena_strdup(arena, id);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    *ref = (Ref){.name = arena_strdup(arena, name), .id = lower};
    return ref;
}

Ref *ref_parse(Arena *arena, const char *line, size_t length) {
    if (length <= ID_LENGTH + 1 || line[ID_LENGTH] != ' ')
        return nullptr;
    AUTO_FREE char *id = must_format("%.*s", ID_LENGTH, line);
    AUTO_FREE char *name = must_format("%.*s", (int)length - ID_LENGTH - 1, line + ID_LENGTH + 1);
    name[strcspn(name, " \n")] = '\0';
    return is_object_id(id, ID_LENGTH) && ref_name_is_valid(name) ? ref_new(arena, name, id)
                                                                  : nullptr;
}

bool ref_matches(const char *name, const char *const *patterns) {
    for (; *patterns; patterns++) {
        size_t length = strcspn(*patterns, "*");
        if (strncmp(name, *patterns, length) == 0 && ((*patterns)[length] || !name[length]))
            return true;
    }
    return false;
}

const Ref *refs_find(const Vector *refs, const char *name) {
    VECTOR_EACH (const Ref, ref, refs)
        if (text_equal(ref->name, name))
            return ref;
    return nullptr;
}

bool ref_is_default(const SourceRef *wanted) {
    return !wanted->commit && !wanted->name && !wanted->semver && !wanted->tag && !wanted->branch;
}

/* nullptr for a range. */
static const char *full_name(Arena *arena, const SourceRef *wanted) {
    if (wanted->name || wanted->semver)
        return wanted->name;
    if (wanted->tag)
        return arena_format(arena, TAG_PREFIX "%s", wanted->tag);
    return wanted->branch ? arena_format(arena, BRANCH_PREFIX "%s", wanted->branch) : "HEAD";
}

const char *const *ref_patterns(Arena *arena, const SourceRef *wanted) {
    Vector patterns = {};
    const char *name = full_name(arena, wanted);
    unsigned long long major = 0;
    if (name) {
        vector_push(arena, &patterns, name);
    } else if (semver_range_major(wanted->semver, &major)) {
        vector_push(arena, &patterns, arena_format(arena, TAG_PREFIX "%llu*", major));
        vector_push(arena, &patterns, arena_format(arena, TAG_PREFIX "v%llu*", major));
    } else {
        for (const char *first = "v0123456789"; *first; first++)
            vector_push(arena, &patterns, arena_format(arena, TAG_PREFIX "%c*", *first));
    }
    vector_push(arena, &patterns, nullptr);
    return (const char *const *)patterns.items;
}

const Ref *refs_choose(Arena *arena, const Vector *refs, const SourceRef *wanted) {
    const char *name = full_name(arena, wanted);
    if (name)
        return refs_find(refs, name);
    const size_t skipped = strlen(TAG_PREFIX);
    const Ref *best = nullptr;
    VECTOR_EACH (const Ref, ref, refs) {
        if (!text_starts_with(ref->name, TAG_PREFIX) ||
            !semver_matches(wanted->semver, ref->name + skipped))
            continue;
        if (!best || semver_compare(ref->name + skipped, best->name + skipped) > 0)
            best = ref;
    }
    return best;
}

const char *ref_describe(Arena *arena, const SourceRef *wanted) {
    if (wanted->commit)
        return arena_format(arena, "commit %s", wanted->commit);
    if (wanted->name)
        return arena_format(arena, "ref %s", wanted->name);
    if (wanted->semver)
        return arena_format(arena, "tag in the range %s", wanted->semver);
    if (wanted->tag)
        return arena_format(arena, "tag %s", wanted->tag);
    return wanted->branch ? arena_format(arena, "branch %s", wanted->branch) : "default branch";
}

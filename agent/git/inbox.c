/* The offers that bundles make, in an inbox or handed in by `syncctl import`.
 * No list of files is kept: a bundle whose commits are in the mirror has been taken in. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "agent/git/attempt.h"
#include "agent/git/bundle.h"
#include "agent/git/files.h"
#include "agent/git/submodule.h"
#include "agent/system/heartbeat.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

typedef struct {
    const char *path;
    const char *label; /* For messages. */
    BundleHeader header;
    const Ref *ref; /* The one that the source follows, or nullptr. */
    bool is_stored;
    bool settled; /* Storing it has been tried. */
} Bundle;

Error *inbox_list(Arena *arena, const char *folder, Vector *out_paths) {
    Error *error = folder_list_files(arena, folder, out_paths);
    return error_as(error_wrap(error, "the inbox is not available"), ERROR_TRANSIENT);
}

static Bundle *bundle_new(Arena *arena, const char *path) {
    AUTO_BUFFER Buffer name = {};
    text_append_printable(&name, basename(path), strlen(basename(path)));
    Bundle *bundle = ARENA_NEW(arena, Bundle);
    *bundle = (Bundle){.path = path, .label = arena_format(arena, "bundle %s", buffer_text(&name))};
    return bundle;
}

/* A bundle has a HEAD only if it was asked for one. */
static const Ref *choose_default_branch(const Vector *refs) {
    const Ref *only = nullptr;
    size_t count = 0;
    VECTOR_EACH (const Ref, ref, refs) {
        if (text_starts_with(ref->name, BRANCH_PREFIX)) {
            only = ref;
            count++;
        }
    }
    const Ref *main_branch = refs_find(refs, BRANCH_PREFIX "main");
    return count == 1 ? only : main_branch ? main_branch : refs_find(refs, BRANCH_PREFIX "master");
}

static Error *read_header(Attempt *attempt, Bundle *bundle, int file) {
    TRY(bundle_read_header(attempt->arena, file, &bundle->header));
    const SourceRef *wanted = &attempt->source->ref;
    if (wanted->commit)
        return nullptr;
    bundle->ref = refs_choose(attempt->arena, &bundle->header.refs, wanted);
    if (!bundle->ref && ref_is_default(wanted))
        bundle->ref = choose_default_branch(&bundle->header.refs);
    return nullptr;
}

/* The commit alone is not enough: a faulty bundle may have brought it without its files. */
static bool is_whole(const Attempt *attempt, const Ref *ref) {
    const char *commit = nullptr;
    AUTO_ERROR Error *error = mirror_find_commit(attempt->mirror, attempt->arena, ref->id, &commit);
    if (!error && !mirror_is_ancestor(attempt->mirror, commit, attempt->current))
        error = mirror_check_files(attempt->mirror, commit, attempt->current);
    return !error;
}

static bool look_in_mirror(const Attempt *attempt, const Bundle *bundle) {
    if (bundle->ref)
        return is_whole(attempt, bundle->ref);
    VECTOR_EACH (const Ref, ref, &bundle->header.refs)
        if (!mirror_has(attempt->mirror, ref->id))
            return false;
    return true;
}

static bool is_in_mirror(const Attempt *attempt, Bundle *bundle) {
    bundle->is_stored = bundle->is_stored || look_in_mirror(attempt, bundle);
    return bundle->is_stored;
}

static Error *check_prerequisites(const Attempt *attempt, const Bundle *bundle) {
    const char *missing = bundle_missing_prerequisite(&bundle->header, attempt->mirror);
    if (!missing)
        return nullptr;
    Error *error =
        error_new(ERROR_INVALID, "its prerequisite, commit %s, is missing here", missing);
    return bundle->ref || attempt->source->ref.commit ? attempt_suggest_bundle(attempt, error)
                                                      : error;
}

static Error *store(Attempt *attempt, Bundle *bundle, int file) {
    if (is_in_mirror(attempt, bundle))
        return nullptr;
    TRY(check_prerequisites(attempt, bundle));
    TRY(bundle_store(file, &bundle->header, attempt->mirror, &attempt->result.bytes_received));
    if (!is_in_mirror(attempt, bundle))
        return error_new(ERROR_INVALID, "it lacks commits or files that it should hold");
    return nullptr;
}

static bool serves_submodule(Attempt *attempt, const Bundle *bundle, const char *commit) {
    Vector submodules = {};
    if (mirror_has(attempt->mirror, commit))
        error_free(submodules_list(attempt->arena, attempt->mirror, commit, &submodules));
    VECTOR_EACH (const char, submodule, &submodules) {
        VECTOR_EACH (const Ref, ref, &bundle->header.refs) {
            const char *tip = nullptr;
            error_free(mirror_find_commit(attempt->mirror, attempt->arena, ref->id, &tip));
            if (tip && (mirror_is_ancestor(attempt->mirror, submodule, tip) ||
                        mirror_is_ancestor(attempt->mirror, tip, submodule)))
                return true;
        }
    }
    return false;
}

/* With allowRewind, what arrived last wins, so the mirror keeps a ref for each bundle it saw. */
static bool is_stale(Attempt *attempt, const Bundle *bundle) {
    if (!attempt->source->allow_rewind || attempt->request->bundle)
        return false;
    const char *name = arena_format(attempt->arena, "refs/bundles/%016" PRIx64,
                                    digest_quick(bundle->path, strlen(bundle->path)));
    vector_push(attempt->arena, &attempt->bundle_refs,
                ref_new(attempt->arena, name, bundle->ref->id));
    const Ref *seen = refs_find(&attempt->earlier_bundle_refs, name);
    return seen && text_equal(seen->id, bundle->ref->id);
}

/* For a bundle whose objects are in the mirror. */
static Error *make_offer(Attempt *attempt, const Bundle *bundle) {
    if (bundle->ref) {
        if (is_stale(attempt, bundle))
            vector_push(attempt->arena, &attempt->spares, bundle->ref->id);
        else
            attempt_offer(attempt, bundle->ref, bundle->label, true);
        return nullptr;
    }
    VECTOR_EACH (const Ref, ref, &bundle->header.refs)
        vector_push(attempt->arena, &attempt->spares, ref->id);
    if (attempt->source->ref.commit || serves_submodule(attempt, bundle, attempt->current))
        return nullptr;
    const Ref *first = bundle->header.refs.items[0];
    return attempt_suggest_bundle(attempt,
                                  error_new(ERROR_INVALID, "it holds %s, but no %s", first->name,
                                            ref_describe(attempt->arena, &attempt->source->ref)));
}

static Error *offer_pinned_commit(Attempt *attempt) {
    const char *commit = attempt->source->ref.commit;
    if (commit && !mirror_has(attempt->mirror, commit))
        return error_new(ERROR_NOT_FOUND, "no bundle has brought commit %s", commit);
    if (commit)
        attempt_offer(attempt, ref_new(attempt->arena, "", commit), "ref.commit", false);
    return nullptr;
}

Error *gather_from_import(Attempt *attempt) {
    const FetchRequest *request = attempt->request;
    Bundle *bundle = bundle_new(attempt->arena, request->bundle_name ? request->bundle_name : "");
    Error *error = read_header(attempt, bundle, *request->bundle);
    if (!error)
        error = store(attempt, bundle, *request->bundle);
    if (!error)
        error = make_offer(attempt, bundle);
    return error ? error_wrap(error, "%s", bundle->label) : offer_pinned_commit(attempt);
}

typedef Error *BundleStep(Attempt *attempt, Bundle *bundle, int file);

static Error *with_file(Attempt *attempt, Bundle *bundle, BundleStep *step) {
    heartbeat();
    AUTO_CLOSE int file = open(bundle->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_as(error_from_errno("cannot open it"), ERROR_INVALID);
    return step(attempt, bundle, file);
}

/* One bad file does not keep the others out. */
static Error *note_failure(Attempt *attempt, const Bundle *bundle, Error *error) {
    error = error_wrap(error, "%s", bundle->label);
    if (!error || error->kind == ERROR_SYSTEM)
        return error;
    attempt_note(attempt, "%s", error->message);
    error_free(error);
    return nullptr;
}

static Error *read_bundles(Attempt *attempt, Vector *out_bundles) {
    Vector paths = {};
    TRY(inbox_list(attempt->arena, attempt->source->inbox, &paths));
    VECTOR_EACH (const char, path, &paths) {
        Bundle *bundle = bundle_new(attempt->arena, path);
        AUTO_ERROR Error *error = with_file(attempt, bundle, read_header);
        if (!error)
            vector_push(attempt->arena, out_bundles, bundle);
        else if (error->kind != ERROR_NOT_FOUND || text_ends_with(path, ".bundle"))
            TRY(note_failure(attempt, bundle, TAKE(error)));
    }
    return nullptr;
}

/* Each pass stores the bundles that the one before has made usable. */
static Error *store_usable(Attempt *attempt, const Vector *bundles) {
    for (bool progressed = true; progressed;) {
        progressed = false;
        VECTOR_EACH (Bundle, bundle, bundles) {
            if (bundle->settled || is_in_mirror(attempt, bundle) ||
                bundle_missing_prerequisite(&bundle->header, attempt->mirror))
                continue;
            bundle->settled = progressed = true;
            TRY(note_failure(attempt, bundle, with_file(attempt, bundle, store)));
        }
    }
    return nullptr;
}

Error *gather_from_inbox(Attempt *attempt) {
    Vector bundles = {};
    TRY(read_bundles(attempt, &bundles));
    TRY(store_usable(attempt, &bundles));
    attempt->bundle_refs = (Vector){};
    VECTOR_EACH (Bundle, bundle, &bundles) {
        if (is_in_mirror(attempt, bundle))
            TRY(note_failure(attempt, bundle, make_offer(attempt, bundle)));
        else if (!bundle->settled)
            TRY(note_failure(attempt, bundle, check_prerequisites(attempt, bundle)));
    }
    return attempt->source->url ? nullptr : offer_pinned_commit(attempt);
}

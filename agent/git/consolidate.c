/* The part of upkeep.h that keeps the number of packs small.
 *
 * Each fetch adds a pack. When there are enough, they are merged into one, which is then sealed:
 * its .keep file holds its place in a sequence. A sealed pack refers only to itself and to earlier
 * ones, so a merge can stop at the first object that it finds in them. A sealed pack joins a merge
 * once the newer ones come to half its size, so an object is rewritten a logarithmic number of
 * times, and not at every merge. */
#include <git2/sys/odb_backend.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/files.h"
#include "agent/git/pack.h"
#include "agent/git/seed.h"
#include "agent/git/upkeep.h"
#include "agent/system/file.h"
#include "transform/base/text.h"

enum {
    UNSEALED_LIMIT = 12,
    SEAL_LIMIT = 32,
};

typedef struct {
    const char *stem; /* The path without its extension. */
    off_t size;
    unsigned long seal; /* 0 for a seed, and ULONG_MAX for a pack that is not sealed. */
} Pack;

typedef struct {
    Vector all; /* Seeds, then sealed packs in order, then the others. */
    size_t seeds;
    size_t closed; /* How many, from the first, refer to no later one. */
} Packs;

void mirror_sweep(Mirror *mirror) {
    AUTO_ARENA Arena arena = {};
    const Vector stems = pack_folder_list(&arena, mirror->pack_folder);
    Vector paths = {};
    error_free(folder_list_files(&arena, mirror->pack_folder, &paths));
    VECTOR_EACH (const char, path, &paths) {
        const char *extension = strchr(basename(path), '.');
        if (!TEXT_IS_ONE_OF(extension, ".pack", ".idx", ".keep") ||
            !vector_contains_text(&stems, arena_copy(&arena, path, (size_t)(extension - path))))
            unlink(path);
    }
}

static unsigned long read_seal(Arena *arena, const char *stem) {
    AUTO_BUFFER Buffer text = {};
    error_free(file_read(arena_format(arena, "%s.keep", stem), SEAL_LIMIT, &text));
    unsigned long seal = strtoul(buffer_text(&text), nullptr, 10);
    return seal > 0 || text_equal(buffer_text(&text), SEED_MARK) ? seal : ULONG_MAX;
}

static int compare_seals(const void *left, const void *right) {
    unsigned long left_seal = ((const Pack *)left)->seal;
    unsigned long right_seal = ((const Pack *)right)->seal;
    return (left_seal > right_seal) - (left_seal < right_seal);
}

static Packs list_packs(const Mirror *mirror, Arena *arena) {
    Packs packs = {};
    const Vector stems = pack_folder_list(arena, mirror->pack_folder);
    VECTOR_EACH (const char, stem, &stems) {
        struct stat facts = {};
        stat(arena_format(arena, "%s.pack", stem), &facts);
        Pack *pack = ARENA_NEW(arena, Pack);
        *pack = (Pack){.stem = stem, .size = facts.st_size, .seal = read_seal(arena, stem)};
        vector_push(arena, &packs.all, pack);
    }
    vector_sort(&packs.all, compare_seals);
    VECTOR_EACH (const Pack, pack, &packs.all) {
        if (pack->seal != 0 && pack->seal != packs.closed + 1)
            break;
        packs.seeds += pack->seal == 0;
        packs.closed++;
    }
    return packs;
}

bool mirror_is_fragmented(Mirror *mirror) {
    AUTO_ARENA Arena arena = {};
    const Packs packs = list_packs(mirror, &arena);
    return packs.all.count - packs.closed > UNSEALED_LIMIT ||
           (packs.all.count == 1 && packs.closed == 0);
}

static Error *write_seal(Arena *arena, const char *stem, size_t seal) {
    const char *text = arena_format(arena, "%zu\n", seal);
    return file_replace(arena_format(arena, "%s.keep", stem), text, strlen(text),
                        S_IRUSR | S_IWUSR);
}

static size_t count_packs_to_leave(const Packs *packs) {
    off_t merged = 0;
    size_t count = packs->all.count;
    for (; count > packs->seeds; count--) {
        const Pack *pack = packs->all.items[count - 1];
        if (count <= packs->closed && pack->size > 2 * merged)
            break;
        merged += pack->size;
    }
    return count;
}

static Error *open_first_packs(Arena *arena, const Vector *packs, size_t count, git_odb **out_odb) {
    if (git_odb_new(out_odb) < 0)
        return library_error(ERROR_SYSTEM, "cannot open the packs");
    for (size_t i = 0; i < count; i++) {
        const char *index = arena_format(arena, "%s.idx", ((const Pack *)packs->items[i])->stem);
        git_odb_backend *backend = nullptr;
        if (git_odb_backend_one_pack(&backend, index) < 0 ||
            git_odb_add_backend(*out_odb, backend, 1) < 0)
            return library_error(ERROR_CORRUPT, "cannot open %s", index);
    }
    return nullptr;
}

/* Seals go first, so that a power cut never leaves two packs with one number. */
static void remove_packs(Arena *arena, const Vector *packs, size_t first, const char *spared) {
    static const char *const extensions[] = {"keep", "idx", "pack"};
    for (size_t kind = 0; kind < ARRAY_LENGTH(extensions); kind++) {
        for (size_t i = packs->count; i-- > first;) {
            const Pack *pack = packs->items[i];
            if (!text_equal(pack->stem, spared))
                unlink(arena_format(arena, "%s.%s", pack->stem, extensions[kind]));
        }
    }
}

Error *mirror_consolidate(Mirror *mirror, const Vector *roots, const Vector *spares) {
    AUTO_ARENA Arena arena = {};
    const Packs packs = list_packs(mirror, &arena);
    if (packs.all.count == 1) /* The first fetch has nothing else to refer to. */
        return write_seal(&arena, ((const Pack *)packs.all.items[0])->stem, 1);

    size_t left = count_packs_to_leave(&packs);
    AUTO_GIT(odb) git_odb *known = nullptr;
    TRY(open_first_packs(&arena, &packs.all, left, &known));
    AUTO_PACK_PLAN PackPlan plan = {
        .from = mirror->repository, .known = known, .may_be_shallow = true};
    VECTOR_EACH (const char, id, roots)
        TRY(pack_plan_add(&plan, id));
    VECTOR_EACH (const char, id, spares)
        error_free(pack_plan_add(&plan, id));
    AUTO_PACK_RECEIVER PackReceiver receiver = pack_receiver_for(mirror);
    TRY(pack_plan_write(&plan, &receiver));

    const char *merged = receiver.indexer ? arena_format(&arena, "%s/pack-%s", mirror->pack_folder,
                                                         git_indexer_name(receiver.indexer))
                                          : nullptr;
    remove_packs(&arena, &packs.all, left, merged);
    return merged ? write_seal(&arena, merged, left + 1) : nullptr;
}

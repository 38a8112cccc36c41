/* The part of upkeep.h that keeps the number of packs small.
 *
 * Each fetch adds a pack. When there are enough, they are merged into one, which is then sealed:
 * its .keep file holds its place in a sequence. A sealed pack refers only to itself and to earlier
 * ones, so a merge can stop at the first object that it finds in them. A sealed pack joins a merge
 * once the newer ones come to half its size, so an object is rewritten a logarithmic number of
 * times, and not at every merge. */
#include <dirent.h>
#include <git2/sys/odb_backend.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/pack.h"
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
    long seal; /* 0: not sealed. */
} Pack;

static Vector list_files(const Mirror *mirror, Arena *arena) {
    Vector paths = {0};
    DIR *folder = opendir(mirror->pack_folder);
    if (!folder)
        return paths;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            vector_push(arena, &paths,
                        arena_format(arena, "%s/%s", mirror->pack_folder, entry->d_name));
    closedir(folder);
    return paths;
}

static const char *stem_of(Arena *arena, const char *path) {
    return arena_copy(arena, path, (size_t)(strrchr(path, '.') - path));
}

static bool is_part_of_pack(Arena *arena, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    if (!text_starts_with(name, "pack-") ||
        !TEXT_IS_ONE_OF(strchr(name, '.'), ".pack", ".idx", ".keep"))
        return false;
    const char *stem = stem_of(arena, path);
    return access(arena_format(arena, "%s.pack", stem), F_OK) == 0 &&
           access(arena_format(arena, "%s.idx", stem), F_OK) == 0;
}

void mirror_sweep(Mirror *mirror) {
    AUTO_ARENA Arena arena = {0};
    Vector paths = list_files(mirror, &arena);
    VECTOR_EACH (const char, path, &paths)
        if (!is_part_of_pack(&arena, path))
            unlink(path);
}

static long read_seal(Arena *arena, const char *stem) {
    AUTO_BUFFER Buffer text = {0};
    AUTO_ERROR Error *error = file_read(arena_format(arena, "%s.keep", stem), SEAL_LIMIT, &text);
    long seal = error ? 0 : strtol(buffer_text(&text), NULL, 10);
    return seal > 0 ? seal : 0;
}

static int compare_sealed_first(const void *left, const void *right) {
    unsigned long left_place = (unsigned long)((const Pack *)left)->seal - 1;
    unsigned long right_place = (unsigned long)((const Pack *)right)->seal - 1;
    return (left_place > right_place) - (left_place < right_place);
}

/* Returns the packs in the order of their seals, and how many of them form an unbroken sequence. */
static Vector list_packs(const Mirror *mirror, Arena *arena, size_t *out_sealed) {
    Vector packs = {0};
    Vector paths = list_files(mirror, arena);
    VECTOR_EACH (const char, path, &paths) {
        struct stat facts;
        if (!text_ends_with(path, ".pack") || stat(path, &facts) < 0)
            continue;
        Pack *pack = ARENA_NEW(arena, Pack);
        pack->stem = stem_of(arena, path);
        pack->size = facts.st_size;
        pack->seal = read_seal(arena, pack->stem);
        vector_push(arena, &packs, pack);
    }
    vector_sort(&packs, compare_sealed_first);
    *out_sealed = 0;
    VECTOR_EACH (const Pack, pack, &packs)
        if (pack->seal == (long)*out_sealed + 1)
            ++*out_sealed;
    return packs;
}

bool mirror_is_fragmented(Mirror *mirror) {
    AUTO_ARENA Arena arena = {0};
    size_t sealed = 0;
    size_t count = list_packs(mirror, &arena, &sealed).count;
    return count - sealed > UNSEALED_LIMIT || (count == 1 && sealed == 0);
}

static Error *write_seal(Arena *arena, const char *stem, size_t seal) {
    const char *text = arena_format(arena, "%zu\n", seal);
    return file_replace(arena_format(arena, "%s.keep", stem), text, strlen(text),
                        S_IRUSR | S_IWUSR);
}

static size_t count_packs_to_leave(const Vector *packs, size_t sealed) {
    off_t merged = 0;
    size_t count = packs->count;
    for (; count > 0; count--) {
        const Pack *pack = packs->items[count - 1];
        if (count <= sealed && pack->size > 2 * merged)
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
        git_odb_backend *backend = NULL;
        if (git_odb_backend_one_pack(&backend, index) < 0 ||
            git_odb_add_backend(*out_odb, backend, 1) < 0)
            return library_error(ERROR_CORRUPT, "cannot open %s", index);
    }
    return NULL;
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
    AUTO_ARENA Arena arena = {0};
    size_t sealed = 0;
    Vector packs = list_packs(mirror, &arena, &sealed);
    if (packs.count == 1) /* The first fetch has nothing else to refer to. */
        return write_seal(&arena, ((const Pack *)packs.items[0])->stem, 1);

    size_t left = count_packs_to_leave(&packs, sealed);
    AUTO_GIT(odb) git_odb *known = NULL;
    TRY(open_first_packs(&arena, &packs, left, &known));
    AUTO_PACK_PLAN PackPlan plan = {
        .from = mirror->repository, .known = known, .may_be_shallow = true};
    VECTOR_EACH (const char, id, roots)
        TRY(pack_plan_add(&plan, id));
    VECTOR_EACH (const char, id, spares)
        error_free(pack_plan_add(&plan, id));
    TRY(pack_plan_write(&plan, mirror));

    const char *merged = plan.builder ? arena_format(&arena, "%s/pack-%s", mirror->pack_folder,
                                                     git_packbuilder_name(plan.builder))
                                      : NULL;
    remove_packs(&arena, &packs, left, merged);
    return merged ? write_seal(&arena, merged, left + 1) : NULL;
}

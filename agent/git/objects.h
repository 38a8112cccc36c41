/* objects.h: libgit2 as this folder uses it. Nothing outside agent/git includes this. */
#pragma once

#include <git2.h>

#include "agent/git/mirror.h"
#include "transform/base/map.h"

enum {
    TREE_DEPTH_LIMIT = 512
};

struct Mirror {
    char *folder;
    char *pack_folder;
    git_odb *odb;
    git_repository *repository;
};

/* AUTO_GIT(tree) git_tree *tree = nullptr; */
#define AUTO_GIT(type) CLEANUP(type##_release)
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is part of a name.
#define DEFINE_RELEASE(type)                                                                       \
    static inline void type##_release(git_##type **object) {                                       \
        git_##type##_free(*object);                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)
DEFINE_RELEASE(blob)
DEFINE_RELEASE(commit)
DEFINE_RELEASE(object)
DEFINE_RELEASE(odb)
DEFINE_RELEASE(odb_object)
DEFINE_RELEASE(packbuilder)
DEFINE_RELEASE(reference)
DEFINE_RELEASE(reference_iterator)
DEFINE_RELEASE(repository)
DEFINE_RELEASE(revwalk)
DEFINE_RELEASE(tag)
DEFINE_RELEASE(tree)
DEFINE_RELEASE(tree_entry)
DEFINE_RELEASE(treebuilder)

/* Starts and tunes the library, once. */
void library_start(void);
/* Ends the message with the library's last error. */
Error *library_error(ErrorKind kind, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
/* The same for a failed write: ERROR_SYSTEM if the host is to blame, else `kind`. */
Error *library_write_error(ErrorKind kind, const char *doing) __attribute__((returns_nonnull));
/* The ERROR_CORRUPT for an object that cannot be read. */
Error *object_error(const git_oid *id) __attribute__((returns_nonnull));

/* Text that is no id gives the null id, which names no object. */
git_oid id_from_text(const char *text);
const char *id_to_text(Arena *arena, const git_oid *id);
/* Does not look for packs that appeared since the database was opened. */
bool odb_has(git_odb *odb, const git_oid *id);
[[nodiscard]] Error *commit_load(git_repository *repository, const char *id,
                                 git_commit **out_commit);
[[nodiscard]] Error *commit_load_tree(git_repository *repository, const char *id,
                                      git_tree **out_tree);

/* The set of objects that a walk has met. {} is empty. */
typedef struct {
    Arena arena;
    Map members;
} IdSet;

/* Returns whether the id is new to the set. */
bool id_set_add(IdSet *set, const git_oid *id);
void id_set_clear(IdSet *set);
#define AUTO_ID_SET CLEANUP(id_set_clear)

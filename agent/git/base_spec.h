/* base_spec.h: how a kustomization names a remote base or file, and where its copy is kept. */
#pragma once

#include "transform/base/arena.h"
#include "transform/base/error.h"

/* An HTTP URL can be either, and only the server can tell. Strings live in the arena. */
typedef struct {
    const char *file_url; /* nullptr if it cannot be a plain file. */
    const char *file_name;
    const char *repository;
    const char *path; /* Inside the repository; may be "". */
    const char *ref;  /* nullptr: the default branch. */
    bool submodules;
    bool looks_like_git;
} BaseSpec;

/* Reads kustomize's forms, such as github.com/org/repo/dir?ref=v1 and ssh://host/repo.git//dir. */
[[nodiscard]] Error *base_spec_parse(Arena *arena, const char *text, BaseSpec *out_spec);
/* The folders of the two kinds of copy. All bases in one repository and ref share one. */
const char *base_spec_repository_folder(Arena *arena, const char *cache, const BaseSpec *spec);
const char *base_spec_file_folder(Arena *arena, const char *cache, const BaseSpec *spec);

typedef struct {
    const char *folder;
    const char *path; /* Of the base or file, inside the folder. */
    const char *name; /* Of the folder, for messages: a URL without credentials. */
} BaseCopy;

/* Returns whether the cache has a copy. */
bool base_spec_find_copy(Arena *arena, const char *cache, const BaseSpec *spec, BaseCopy *out_copy);

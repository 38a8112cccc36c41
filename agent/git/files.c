#include "agent/git/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

static int compare_texts(const void *left, const void *right) {
    return strcmp(left, right);
}

Error *folder_list_files(Arena *arena, const char *folder, Vector *out_paths) {
    DIR *entries = opendir(folder);
    if (!entries)
        return error_from_errno("cannot open %s", folder);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *path = arena_format(arena, "%s/%s", folder, entry->d_name);
        struct stat facts;
        if (entry->d_name[0] != '.' && stat(path, &facts) == 0 && S_ISREG(facts.st_mode))
            vector_push(arena, out_paths, path);
    }
    closedir(entries);
    vector_sort(out_paths, compare_texts);
    return nullptr;
}

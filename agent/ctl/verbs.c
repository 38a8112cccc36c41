#include "agent/ctl/verbs.h"

#include "transform/base/text.h"

const Verb verb_table[] = {
    {0},
};

Error *verb_find(const char *name, const Verb **out_verb) {
    NearMiss search = {.wanted = name};
    for (const Verb *verb = verb_table; verb->name; verb++) {
        if (text_equal(verb->name, name)) {
            *out_verb = verb;
            return NULL;
        }
        near_miss_offer(&search, verb->name);
    }
    Error *error = error_new(ERROR_USAGE, "unknown command \"%s\"", name);
    if (search.best)
        return error_hint(error, "Did you mean \"%s\"?", search.best);
    return error_hint(error, "Run \"syncctl --help\" for the list.");
}

/* pass_trailers.c: acts on the Syncd-Prune trailers of the commits that a pass has brought. */
#include "agent/daemon/pass/pass_state.h"
#include "agent/daemon/pass/recall.h"
#include "agent/daemon/prune/prune.h"
#include "transform/base/text.h"

/* A child's last part is enough where no other app has it. */
static App *app_named_by(const PruneTrailer *trailer, Daemon *daemon) {
    AUTO_FREE char *ending = must_format("/%s", trailer->app);
    App *found = nullptr;
    size_t matches = 0;
    VECTOR_EACH (App, app, &daemon->apps) {
        if (text_equal(app->record.name, trailer->app))
            return app;
        if (text_ends_with(app->record.name, ending)) {
            found = app;
            matches++;
        }
    }
    return matches == 1 ? found : nullptr;
}

void pass_honour_trailers(Pass *pass) {
    App *app = pass->app;
    VECTOR_EACH (const PruneTrailer, trailer, &pass->rendering->prune_trailers) {
        App *named = app_named_by(trailer, app->daemon);
        bool is_newest = text_equal(trailer->commit, pass->commit);
        if (named == app && is_newest)
            prune_confirm_absent(app, &pass->targets);
        else if (named == app)
            recall_trailer(app, trailer->commit);
        else if (named && (text_equal(named->record.source, app->record.source) ||
                           app_is_within(named, app)))
            named->is_named_by_trailer = true;
    }
}

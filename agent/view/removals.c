#include "agent/view/views.h"
#include "agent/view/words.h"

static const char *label_of(Page *page, const Node *finding) {
    const char *path = NODE_TEXT(finding, "path");
    return arena_format(&page->arena, "%s%s%s", NODE_TEXT(finding, "object"), *path ? " " : "",
                        path);
}

static void write_outcome(Page *page, const Node *document, const char *noun) {
    const Node *remaining = node_find(document, "remaining");
    Map left = {};
    NODE_EACH (finding, remaining)
        map_put(&page->arena, &left, label_of(page, finding), finding);
    size_t done = 0;
    NODE_EACH (finding, node_find(document, "items")) {
        if (map_get(&left, label_of(page, finding)))
            continue;
        page_paragraph(page, 0, STYLE_BAD, "- %s", label_of(page, finding));
        done++;
    }
    NODE_EACH (finding, remaining)
        write_finding(page, 0, finding);
    page_paragraph(page, 0, STYLE_BOLD, "%s: %s removed, %zu left.", NODE_TEXT(document, "app"),
                   counted(page, done, noun), node_count(remaining));
}

static void write_removals(Page *page, const Node *document, const char *verb, const char *noun) {
    const char *app = NODE_TEXT(document, "app");
    const Node *items = node_find(document, "items");
    if (node_count(items) == 0) {
        page_paragraph(page, 0, STYLE_PLAIN, "%s has no %ss.", app, noun);
    } else if (node_bool(node_find(document, "confirmed"), false)) {
        write_outcome(page, document, noun);
    } else {
        NODE_EACH (finding, items)
            write_finding(page, 0, finding);
        page_write(page, STYLE_PLAIN, "\n");
        page_paragraph(page, 0, STYLE_BOLD, "To remove %s: syncctl %s %s --confirm",
                       counted(page, node_count(items), noun), verb, app);
    }
}

void view_held_prunes(Page *page, const Node *document) {
    write_removals(page, document, "prune", "held object");
}

void view_leftovers(Page *page, const Node *document) {
    write_removals(page, document, "adopt", "leftover");
}

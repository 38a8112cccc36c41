#include "agent/view/views.h"
#include "agent/view/words.h"

void view_holds(Page *page, const Node *document) {
    NODE_EACH (hold, node_find(document, "holds"))
        page_paragraph(page, 0, STYLE_PLAIN, "Holding %s %s of app %s; the hold ends %s.",
                       NODE_TEXT(hold, "object"), NODE_TEXT(hold, "path"), NODE_TEXT(hold, "app"),
                       relative_time(page, node_find(hold, "until")));
}

void view_released_holds(Page *page, const Node *document) {
    const Node *holds = node_find(document, "holds");
    if (node_count(holds) == 0)
        page_write(page, STYLE_PLAIN, "Nothing was held there.\n");
    NODE_EACH (hold, holds)
        page_paragraph(page, 0, STYLE_PLAIN, "Released %s %s; it follows git again.",
                       NODE_TEXT(hold, "object"), NODE_TEXT(hold, "path"));
}

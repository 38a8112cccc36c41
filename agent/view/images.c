#include "agent/view/images.h"

#include <string.h>

#include "transform/edit/images.h"

void image_list_add(Arena *arena, Node *document, const Node *object) {
    Node *list = node_ensure(arena, document, "images", NODE_LIST, nullptr);
    AUTO_VECTOR Vector found = {};
    images_find(nullptr, object, &found);
    VECTOR_EACH (const Node, node, &found) {
        const char *image = node_holds_secret(node) ? "(secret)" : node_text_or_empty(node);
        size_t place = 0;
        while (place < node_count(list) && strcmp(node_text(node_at(list, place)), image) < 0)
            place++;
        if (image[0] && strcmp(node_text_or_empty(node_at(list, place)), image) != 0)
            node_insert(arena, list, place, node_new_string(arena, image, nullptr));
    }
}

void view_images(Page *page, const Node *document) {
    NODE_EACH (image, node_find(document, "images"))
        page_write(page, STYLE_PLAIN, "%s\n", page_one_line(page, node_text(image)));
}

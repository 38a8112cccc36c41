#include "transform/edit/images.h"

#include <string.h>

#include "transform/base/regex.h"
#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static const char tag_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.{}-";
static const char tag_pattern[] = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

void images_find(Arena *arena, const Node *object, Vector *out_nodes) {
    bool holds_images =
        node_is_list(object) && TEXT_IS_ONE_OF(object->key, "containers", "initContainers",
                                               "ephemeralContainers", "volumes");
    NODE_EACH (child, object) {
        const Node *image = holds_images ? node_find(child, "image") : nullptr;
        if (image && text_equal(object->key, "volumes"))
            image = node_find(image, "reference");
        if (image && image->kind == NODE_STRING && image->length > 0)
            vector_push(arena, out_nodes, image);
        images_find(arena, child, out_nodes);
    }
}

/* kustomize visits a field once in its own search, and once for each field spec. */
typedef struct {
    Node *node;
    size_t visits;
} ImageField;

typedef struct {
    Arena *arena;
    Vector *fields;
} Search;

static Error *add_field(const Search *search, Node *node) {
    if (!node_is_scalar(node))
        return value_expected(node, "a string");
    VECTOR_EACH (ImageField, field, search->fields) {
        if (field->node == node) {
            field->visits++;
            return nullptr;
        }
    }
    ImageField *field = ARENA_NEW(search->arena, ImageField);
    *field = (ImageField){node, 1};
    vector_push(search->arena, search->fields, field);
    return nullptr;
}

static Error *add_configured_field(const FieldEdit *edit, Node *field) {
    return add_field(edit->context, field);
}

/* kustomize's own search, which is narrower than images_find() and refuses odd containers. */
static Error *add_container_images(const Node *node, const Search *search) {
    bool holds_containers =
        node->kind == NODE_LIST && TEXT_IS_ONE_OF(node->key, "containers", "initContainers");
    NODE_EACH (child, node) {
        if (holds_containers && !node_is_map(child) && !node_is_nothing(child))
            return value_expected(child, "a map");
        Node *image = holds_containers ? node_find(child, "image") : nullptr;
        if (image)
            TRY(add_field(search, image));
        if (child->kind >= NODE_MAP)
            TRY(add_container_images(child, search));
    }
    return nullptr;
}

typedef struct {
    const Node *entry;
    const char *name;
    size_t name_length;
    Regex *pattern; /* nullptr if dots are the name's only special characters. */
} Rule;

static Error *read_rule(Arena *arena, const Node *entry, Rule *rule) {
    *rule = (Rule){.entry = entry, .name = NODE_TEXT(entry, "name")};
    rule->name_length = strlen(rule->name);
    if (regex_has_only_dots(rule->name))
        return nullptr;
    /* Go lets a leading "*" repeat the "^", so that `name: "*"` matches every image. */
    const char *pattern = ARENA_JOIN(arena, "(?:^)", rule->name, tag_pattern);
    return error_locate(regex_compile(arena, pattern, 0, &rule->pattern), &entry->origin);
}

static const char *skip_tag(const char *text, const char *lead) {
    if (!text_starts_with(text, lead))
        return text;
    text += strlen(lead);
    return text + strspn(text, tag_characters);
}

static bool rule_matches(const Rule *rule, const Node *image) {
    if (rule->pattern)
        return regex_matches(rule->pattern, image->text);
    if (image->length < rule->name_length)
        return false;
    /* Backwards, since the images of one site differ at their ends. */
    for (size_t at = rule->name_length; at-- > 0;)
        if (rule->name[at] != image->text[at] && rule->name[at] != '.')
            return false;
    return !*skip_tag(skip_tag(image->text + rule->name_length, ":"), "@sha256:");
}

typedef struct {
    const char *name;
    const char *tag;
    const char *digest;
} Image;

static Image split_image(Arena *arena, const char *text) {
    char *name = arena_strdup(arena, text);
    char *slash = strchr(name, '/');
    char *path = slash ? slash : name; /* A colon before it belongs to the registry's port. */
    char *at_sign = strchr(path, '@');
    if (at_sign)
        *at_sign = '\0';
    char *colon = strchr(path, ':');
    if (colon)
        *colon = '\0';
    return (Image){name, colon ? colon + 1 : "", at_sign ? at_sign + 1 : ""};
}

/* A later visit changes something only if `newName` has a tag of its own, and still matches. */
static void apply_rule(Arena *arena, const Node *entry, Node *field, bool is_first_visit) {
    Image image = split_image(arena, field->text);
    Image wanted = {NODE_TEXT(entry, "newName"), NODE_TEXT(entry, "newTag"),
                    NODE_TEXT(entry, "digest")};
    const char *suffix = NODE_TEXT(entry, "tagSuffix");
    if (*wanted.tag || *wanted.digest)
        image = (Image){image.name, wanted.tag, wanted.digest};
    else if (*suffix && is_first_visit)
        image = (Image){image.name, ARENA_JOIN(arena, image.tag, suffix), ""};
    const char *text =
        ARENA_JOIN(arena, *wanted.name ? wanted.name : image.name, *image.tag ? ":" : "", image.tag,
                   *image.digest ? "@" : "", image.digest);
    value_set_untyped(arena, field, text, entry);
}

/* Each of many components may set one image, so the fields are kept until another step edits. */
static Error *find_fields(Render *render, Resource *resource, const Node *cause,
                          const Vector *specs) {
    if (resource->images.valid && resource->images.specs == specs->items)
        return nullptr;
    resource->images.fields.count = 0;
    Search search = {render->arena, &resource->images.fields};
    TRY(add_container_images(resource->root, &search));
    FieldEdit edit = {
        .edit = add_configured_field, .cause = cause, .render = render, .context = &search};
    TRY(fields_edit(resource, specs, &edit));
    resource->images.specs = specs->items;
    resource->images.valid = true;
    return nullptr;
}

static void change_images(ResourceSet *set, Resource *resource, const Rule *rules, size_t count) {
    VECTOR_EACH (ImageField, field, &resource->images.fields) {
        for (const Rule *rule = rules; rule < rules + count; rule++) {
            for (size_t i = 0; i < field->visits && rule_matches(rule, field->node); i++) {
                apply_rule(set->render->arena, rule->entry, field->node, i == 0);
                resource_set_edited(set, resource);
            }
        }
    }
}

Error *transform_images(ResourceSet *set, const Vector *entries, const Vector *specs) {
    if (entries->count == 0)
        return nullptr;
    Rule *rules = ARENA_ARRAY(set->render->arena, Rule, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        TRY(read_rule(set->render->arena, entries->items[i], &rules[i]));
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        if (text_equal(resource->id.gvk.kind, "CustomResourceDefinition"))
            continue;
        TRY(find_fields(set->render, resource, rules->entry, specs));
        change_images(set, resource, rules, entries->count);
    }
    return nullptr;
}

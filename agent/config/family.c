#include "agent/config/family.h"

#include "transform/base/text.h"
#include "transform/flux/documents.h"

enum {
    DEPTH_LIMIT = 16,
    MEMBER_LIMIT = 5000,
};

typedef struct Entry Entry;
struct Entry {
    FamilyMember member;
    const Entry *parent;  /* nullptr for the root. */
    const Node *document; /* nullptr for the root. */
    unsigned depth;
    bool rendered;
    bool guessed; /* Nothing says that its sourceRef is its parent's source. */
};

typedef struct {
    const Node *document;
    FluxSource source;
    const char *refusal;
    bool is_bootstrap; /* It stands for the root's source, wherever that now is. */
} Repository;

typedef struct {
    Arena *arena;
    const FamilyQuery *query;
    Vector entries;
    Map entries_by_name;
    Map repositories; /* By full name. */
    Family family;
} Resolver;

static void add_note(Resolver *self, const Entry *entry, Error *error) {
    FamilyNote *note = ARENA_NEW(self->arena, FamilyNote);
    *note = (FamilyNote){entry->member.config.name, arena_strdup(self->arena, error->message)};
    vector_push(self->arena, &self->family.notes, note);
    error_free(error);
}

/* Keeps the first reason. `error` may be nullptr. */
static void refuse(Arena *arena, const char **refusal, Error *error) {
    if (error && !*refusal)
        *refusal = arena_strdup(arena, error->message);
    error_free(error);
}

static Error *defined_twice(const Node *first, const Node *second) {
    return error_at(&second->origin, "this %s is already defined at %s:%u",
                    NODE_TEXT(second, "kind"), first->origin.file ? first->origin.file : "",
                    first->origin.line);
}

static const char *full_name(const Resolver *self, ObjectReference identity) {
    return flux_full_name(self->arena, self->query->root->name, &identity);
}

static void add_repository(Resolver *self, const Node *document) {
    const char *name = full_name(self, flux_identity(document));
    Repository *repository = map_get(&self->repositories, name);
    if (repository) {
        if (!node_equal(node_find(repository->document, "spec"), node_find(document, "spec")))
            refuse(self->arena, &repository->refusal,
                   defined_twice(repository->document, document));
        return;
    }
    repository = ARENA_NEW(self->arena, Repository);
    repository->document = document;
    refuse(self->arena, &repository->refusal,
           flux_read_git_repository(self->arena, name, document, &repository->source));
    map_put(self->arena, &self->repositories, name, repository);
}

static Repository *repository_of(const Resolver *self, const Node *kustomization) {
    return map_get(&self->repositories, full_name(self, flux_source_reference(kustomization)));
}

/* `flux bootstrap` names both of its documents after Flux's namespace. */
static bool is_bootstrap_reference(const Node *kustomization) {
    ObjectReference source = flux_source_reference(kustomization);
    return text_equal(source.name, source.namespace) &&
           (text_equal(source.name, "flux-system") ||
            (text_equal(source.name, flux_identity(kustomization).name) &&
             text_ends_with(kustomization->origin.file, "gotk-sync.yaml")));
}

/* Whether the Kustomization would render the root's own folder again. */
static bool is_root_itself(const Resolver *self, const Entry *entry) {
    bool has_path = !entry->member.refusal || !text_equal(entry->member.config.path, ".");
    if (entry->depth != 1 || !has_path ||
        !text_equal(entry->member.config.path, self->query->root->path))
        return false;
    const Repository *repository = repository_of(self, entry->document);
    ObjectReference source = flux_source_reference(entry->document);
    return !repository || is_bootstrap_reference(entry->document) ||
           text_equal(repository->source.source.url, self->query->source->url) ||
           (!text_equal(self->query->root->path, ".") &&
            text_equal(source.name, flux_identity(entry->document).name));
}

static void absorb_into_root(Resolver *self, const Entry *entry) {
    Repository *repository = repository_of(self, entry->document);
    if (repository)
        repository->is_bootstrap = true;
    NODE_EACH (field, node_find(entry->document, "spec"))
        if (!TEXT_IS_ONE_OF(field->key, "path", "sourceRef", "interval", "retryInterval") &&
            !node_find(self->query->root->definition, field->key) &&
            !(text_equal(field->key, "prune") && node_bool(field, true)))
            add_note(self, entry->parent,
                     error_at(&field->origin,
                              "this Kustomization is the app itself, so its %s counts only if the "
                              "configuration file has it too",
                              field->key));
}

static void add_kustomization(Resolver *self, const Entry *parent, const Node *document) {
    Entry *entry = ARENA_NEW(self->arena, Entry);
    *entry = (Entry){.parent = parent, .document = document, .depth = parent->depth + 1};
    FamilyMember *member = &entry->member;
    Error *error =
        flux_read_kustomization(self->arena, &parent->member.config, document, &member->config);
    if (!member->config.name) {
        add_note(self, parent, error);
        return;
    }
    refuse(self->arena, &member->refusal, error);
    if (is_root_itself(self, entry)) {
        absorb_into_root(self, entry);
        return;
    }

    const Entry *namesake = map_get(&self->entries_by_name, member->config.name);
    if (namesake) {
        if (namesake != parent) /* A Kustomization may well render its own document. */
            add_note(self, parent, defined_twice(namesake->document, document));
        return;
    }
    if (entry->depth > DEPTH_LIMIT || self->entries.count > MEMBER_LIMIT)
        refuse(self->arena, &member->refusal,
               error_at(&document->origin, "an app expands to at most %d levels and %d apps",
                        DEPTH_LIMIT, MEMBER_LIMIT));
    vector_push(self->arena, &self->entries, entry);
    map_put(self->arena, &self->entries_by_name, member->config.name, entry);
}

/* An account's limits would mean nothing if its app could reach into other namespaces. */
static bool is_allowed(Resolver *self, const Entry *parent, const Node *document) {
    const AppConfig *app = &parent->member.config;
    const char *own = app->namespace ? app->namespace : "default";
    if (!app->service_account || text_equal(flux_identity(document).namespace, own))
        return true;
    add_note(self, parent,
             error_at(&document->origin,
                      "this %s is refused: an app with a service account may define it only in the "
                      "namespace %s",
                      NODE_TEXT(document, "kind"), own));
    return false;
}

static void read_documents(Resolver *self, Entry *entry) {
    /* An app that is refused now keeps the children of its last render. */
    const Vector *documents =
        self->query->documents_of(self->query->context, entry->member.config.name);
    entry->rendered = documents != nullptr;
    if (!documents)
        return;
    VECTOR_EACH (const Node, document, documents)
        if (document_type(document) == DOCUMENT_GIT_REPOSITORY && is_allowed(self, entry, document))
            add_repository(self, document);
    VECTOR_EACH (const Node, document, documents)
        if (document_type(document) == DOCUMENT_KUSTOMIZATION && is_allowed(self, entry, document))
            add_kustomization(self, entry, document);
}

/* Then the root's mirror, with its credentials and its inbox, serves as well. */
static bool is_same_as(const FluxSource *flux, const SourceConfig *root) {
    const SourceRef *ref = &flux->source.ref;
    return text_equal(flux->source.url, root->url) && !flux->signers.name &&
           text_equal(ref->branch, root->ref.branch) && text_equal(ref->tag, root->ref.tag) &&
           text_equal(ref->semver, root->ref.semver) && text_equal(ref->name, root->ref.name) &&
           text_equal(ref->commit, root->ref.commit);
}

static void choose_source(Resolver *self, Entry *entry) {
    FamilyMember *member = &entry->member;
    const Repository *repository = repository_of(self, entry->document);
    if (!repository) {
        member->source = entry->parent->member.source;
        member->config.source = entry->parent->member.config.source;
        member->config.source_ignore = entry->parent->member.config.source_ignore;
        member->undefined_source = full_name(self, flux_source_reference(entry->document));
        entry->guessed = !is_bootstrap_reference(entry->document);
        return;
    }
    member->config.source_ignore = repository->source.ignore;
    if (repository->is_bootstrap || is_same_as(&repository->source, self->query->source)) {
        member->config.source = self->query->root->source;
        return;
    }
    if (repository->refusal) {
        member->refusal = member->refusal ? member->refusal : repository->refusal;
        return;
    }
    member->source = &repository->source;
    member->config.source = repository->source.source.name;
}

static void refuse_cycles(Resolver *self) {
    Vector apps = {};
    VECTOR_EACH (Entry, entry, &self->entries)
        if (entry->parent && !entry->member.refusal && entry->member.config.depends_on.count > 0)
            vector_push(self->arena, &apps, &entry->member.config);
    for (;;) {
        const AppConfig *culprit = nullptr;
        Error *error = app_configs_check_cycles(&apps, &culprit);
        if (!error)
            return;
        Entry *entry = map_get(&self->entries_by_name, culprit->name);
        refuse(self->arena, &entry->member.refusal, error);
        vector_remove(&apps, culprit);
    }
}

Family family_resolve(Arena *arena, const FamilyQuery *query) {
    Resolver self = {.arena = arena, .query = query};
    Entry *root = ARENA_NEW(arena, Entry);
    root->member.config = *query->root;
    vector_push(arena, &self.entries, root);
    VECTOR_EACH (Entry, entry, &self.entries)
        read_documents(&self, entry);

    bool more_may_come = false;
    VECTOR_EACH (Entry, entry, &self.entries) {
        if (entry == root)
            continue;
        choose_source(&self, entry);
        const FamilyMember *member = &entry->member;
        more_may_come |= !entry->rendered && !entry->guessed && !member->source &&
                         !member->refusal && !member->config.suspend &&
                         member->config.depends_on.count == 0;
        vector_push(arena, &self.family.members, member);
    }
    VECTOR_EACH (Entry, entry, &self.entries)
        entry->member.source_in_doubt = entry->guessed && more_may_come && !entry->rendered;
    refuse_cycles(&self);
    return self.family;
}

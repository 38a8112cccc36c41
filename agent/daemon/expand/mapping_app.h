/* mapping_app.h: one ResourceSync as an app. Its Renderer gives the mapper's body in place of a
 * render from git, and asks for a pass whenever that body changes. */
#pragma once

#include "agent/daemon/app.h"
#include "agent/daemon/cluster.h"
#include "agent/mapping/mapper.h"

/* It belongs to its app from mapping_app_install() on. */
typedef struct {
    Arena arena;
    AppConfig config;
    ResourceSync sync;
    const char *reader; /* Whom to impersonate in the parent's cluster. */
    uint64_t digest;    /* Of its document, lines included. */
    Error *refusal;     /* Why the document cannot run. */
    /* The cluster of each end, or the one that holds the end's kubeconfig. */
    Cluster *source_cluster;
    Cluster *target_cluster;

    App *app; /* nullptr for a preview. */
    Mapper *mapper;
    Vector jobs;
    /* Runs from a write until the watch shows it, so that the next sync of a chain has begun
     * before this one is at rest. */
    Timer echo;
    bool target_seen;
    bool has_news; /* It has asked for a pass, which has not begun. */
} MappingApp;

/* Borrows nothing. `config.cluster` names the cluster that it writes to. */
MappingApp *mapping_app_new(const App *parent, const Node *document);
/* Whether the app of its name already runs just this. */
bool mapping_app_is_running(const MappingApp *mapping, const App *parent);
/* A preview takes no part in the chains and cycles of the others. */
void mapping_app_follow_ends(MappingApp *mapping, bool is_preview);
/* nullptr is accepted. */
void mapping_app_free(MappingApp *mapping);
/* Makes it the definition of the app of its name. */
void mapping_app_install(MappingApp *mapping, const App *parent, Cluster *cluster);

extern const Renderer mapping_renderer;

/* nullptr for any other app. */
MappingApp *mapping_app_of(const App *app);
void mapping_app_report_target(const MappingApp *mapping);
void mapping_app_note_write(MappingApp *mapping);

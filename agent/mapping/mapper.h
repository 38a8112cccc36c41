/* mapper.h: one running ResourceSync. It watches both ends, and says what the target should hold.
 * It never writes: its owner applies the result, as it would a render. */
#pragma once

#include "agent/config/sinker.h"
#include "agent/kube/remote.h"

typedef struct Mapper Mapper;

typedef enum {
    MAPPER_WAITING, /* An end has not been read yet. */
    MAPPER_READY,
    MAPPER_UNREACHABLE, /* An end cannot be read at present. */
    MAPPER_MISSING,     /* The source object, or a field that is mapped, does not exist. */
    MAPPER_CYCLE,       /* What it writes would come back to what it reads. */
    MAPPER_FAILED,      /* The mappings do not fit the objects, or a kubeconfig is refused. */
} MapperState;

/* All of it is borrowed until the mapper is stopped. */
typedef struct {
    const char *name;
    const ResourceSync *sync;
    /* The cluster of each end or, for an end with a kubeconfig, the one that holds the Secret. */
    KubeAccess source_cluster;
    KubeAccess target_cluster;
    const char *impersonate; /* In those clusters; may be nullptr. */
    bool is_preview;         /* Its result is never applied, so it feeds no other mapper. */
    /* Called when the result may have changed. It must not stop a mapper. */
    void (*on_change)(void *context);
    /* Called from the loop when there is news of the target, whatever its effect. */
    void (*on_target_seen)(void *context);
    void *context;
} MapperOptions;

Mapper *mapper_start(const MapperOptions *options);
/* nullptr is accepted. */
void mapper_stop(Mapper *mapper);

typedef struct {
    MapperState state;
    Node *body;   /* If it is ready: with origins and secret marks, in the arena. */
    Error *error; /* Unless it is waiting or ready. The caller owns it. It quotes no value. */
} MapperResult;

/* Works it out afresh, from the ends as they were last seen. */
MapperResult mapper_evaluate(Mapper *mapper, Arena *arena);
/* Sets *out_object if it is MAPPER_READY: to the target as last seen, or to nullptr. */
MapperState mapper_read_target(const Mapper *mapper, Arena *arena, Node **out_object);

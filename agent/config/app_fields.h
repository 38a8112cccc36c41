/* app_fields.h: the keys of an app, in the configuration file and in a Flux Kustomization. */
#pragma once

#include "agent/config/app.h"
#include "agent/config/field.h"

/* Both describe an AppConfig. The first has the keys that only the operator may set. */
extern const Field configured_app_fields[];
extern const Field flux_app_fields[];

/* Readers that other tables share. */
FieldReader read_reference;  /* ObjectReference, by `fields` */
FieldReader check_variables; /* A map from variable names to scalars. */
/* Describes an ObjectReference that has only a name. */
extern const Field local_reference_fields[];

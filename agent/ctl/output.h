/* output.h: what syncctl prints. Results go to stdout and messages to stderr. */
#pragma once

#include "agent/ctl/command.h"
#include "agent/view/page.h"
#include "transform/tree/node.h"

/* Prints "syncctl: message" on stderr, made safe for terminals. */
void output_message(const char *format, ...) PRINTF_LIKE(1);
/* Prints a document: as JSON with -o json, else through `view`. */
void output_document(const Command *command, const Node *document, View *view);
void output_json(const Node *document, unsigned json_flags);

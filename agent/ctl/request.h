/* request.h: asking syncd to do something (agent/daemon/control/protocol.h). With no daemon
 * running, a syncd is started for the one request. Nodes live in the command's arena. */
#pragma once

#include "agent/ctl/command.h"
#include "agent/view/page.h"

/* `app` may be nullptr. */
Node *request_new(const Command *command, const char *verb, const char *app);
/* Adds what --revision or --local says. */
[[nodiscard]] Error *request_put_revision(const Command *command, Node *request);
/* Shows progress on stderr, and waits for the result. */
[[nodiscard]] Error *request_send(const Command *command, const Node *request, Node **out_result);
/* The same, with an open file that syncd is to read. */
[[nodiscard]] Error *request_send_file(const Command *command, const Node *request, int file,
                                       Node **out_result);
/* Also prints the result. */
[[nodiscard]] Error *request_show(const Command *command, const Node *request, View *view,
                                  Node **out_result);
/* The running daemon's answer to a ping, or nullptr if it gives none promptly. */
Node *request_ping(const Command *command);

/* webhook.h: whether a push notice comes from a git server that knows our secret. */
#pragma once

#include "agent/config/source.h"
#include "agent/service/server.h"

/* Accepts the proofs of GitHub, GitLab and Gitea (Forgejo's is the same). ERROR_DENIED if the
 * request has no right one; any other Error is about our own secret. */
[[nodiscard]] Error *webhook_verify(const ServerRequest *request, const Credential *secret);

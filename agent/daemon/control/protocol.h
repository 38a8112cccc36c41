/* protocol.h: what syncctl and syncd say to each other.
 *
 * A client connects to CONTROL_SOCKET_NAME in the state folder, or runs `syncd --serve-stdio`,
 * and writes one line of JSON. It gets any number of {"app": ..., "progress": "text"} lines,
 * then one last line: {"result": DOCUMENT} or {"error": "text", "usage": true or false}.
 *
 *   "verb"     Other fields                            Result
 *   ping                                               {"fault": "why the ledger is unusable"}
 *   sync       app?                                    STATUS
 *   rollback   app, revision?                          STATUS
 *   suspend    app                                     STATUS
 *   resume     app                                     STATUS
 *   hold       object, namespace?, app?, path, seconds {"holds": [HOLD]}
 *   release    object, namespace?, app?, path?         {"holds": [HOLD]}, those that were ended
 *   diff       app?, revision? or local?               DIFF
 *   images     app?, revision? or local?               IMAGES
 *   import     source?, name, and an open file         IMPORTED
 *   prune      app, confirm?                           REMOVALS
 *   adopt      app, confirm?                           REMOVALS
 *
 * "object" is KIND/NAME as the user typed it, and "local" is an absolute path.
 *
 * STATUS     The document of store/status.h for the apps concerned, once they have come to rest.
 * HOLD       {"app", "object", "path", "until": Unix seconds}
 * DIFF       {"apps": [{"name", "revision", "error"?, "findings": [FINDING], "objects": [
 *              {"object": "Deployment/shop/web", "action", "reason"?, "file"?, "line"?,
 *               "leaves": [{"path", "change", "live"?, "wanted"?, "file"?, "line"?, "step"?}]}]}]}
 *            "action" is create, update, delete, release or hold (a held deletion, with its
 *            "reason"); "change" is add, change or remove. Values are text, with secrets masked.
 *            An app differs if it has objects. FINDING is as in STATUS.
 * IMAGES     {"images": [...], "apps": [{"name", "revision"?, "images"}], "skipped": [app]}
 * IMPORTED   {"source", "revision", "subject", "moved", "notes"}, once the apps have come to rest.
 * REMOVALS   {"app", "confirmed", "items": [FINDING], "remaining": [FINDING]}: the HeldPrune or
 *            Leftover findings before the call, and those that are left after it.
 */
#pragma once

#define CONTROL_SOCKET_NAME "control.sock"

enum {
    CONTROL_REQUEST_LIMIT = 64 * 1024
};

"""The API server's own record of what the agent asked of it."""
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

WRITE_VERBS = {"create", "update", "patch", "delete", "deletecollection"}


@dataclass
class Request:
    verb: str
    uri: str
    resource: str
    namespace: str
    name: str
    user: str
    code: Optional[int] = None  # None until the answer has begun.

    @property
    def is_write(self):
        return self.verb in WRITE_VERBS and "dryRun=" not in self.uri

    def __repr__(self):
        return f"{self.verb} {self.uri} ({self.code})"


class Audit:
    """The requests since the last mark(). Each is logged before it is served, so none is late."""

    def __init__(self, path: Path):
        self.path = path
        self.mark()

    def mark(self):
        self.offset = self.path.stat().st_size if self.path.exists() else 0

    def requests(self):
        requests = {}
        for event in self._events():
            if event["stage"] == "RequestReceived":
                target = event.get("objectRef", {})
                requests[event["auditID"]] = Request(
                    event["verb"], event["requestURI"], target.get("resource", ""),
                    target.get("namespace", ""), target.get("name", ""), event["user"]["username"])
            elif event["auditID"] in requests:
                requests[event["auditID"]].code = event.get("responseStatus", {}).get("code")
        return list(requests.values())

    def writes(self):
        """Dry runs are not writes."""
        return [request for request in self.requests() if request.is_write]

    def _events(self):
        if not self.path.exists():
            return []
        with self.path.open("rb") as log:
            log.seek(self.offset)
            lines = log.read().split(b"\n")[:-1]
        # A mark may fall inside a line, and a killed server may leave half of one.
        return [json.loads(line) for line in lines
                if line.startswith(b'{"kind":"Event"') and line.count(b'{"kind":"Event"') == 1]

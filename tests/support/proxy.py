"""A proxy on loopback in front of the real API server, to inject faults."""
import contextlib
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from support.kube import connect


def status_document(code, reason=""):
    return {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code,
            "reason": reason, "message": f"injected {code}"}


class Exchange(BaseHTTPRequestHandler):
    """One connection, and on it the current request. A fault ends it by one of the last methods."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def is_watch(self):
        return "watch" in parse_qs(urlsplit(self.path).query)

    @property
    def is_write(self):
        return self.command != "GET" and "dryRun=" not in self.path

    def handle(self):
        self.upstream = connect(self.server.cluster, timeout=None)
        with contextlib.closing(self.upstream), contextlib.suppress(OSError):
            super().handle()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.handler(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    def ask_server(self):
        """Passes the request on, and returns the response without relaying it."""
        headers = {key: value for key, value in self.headers.items() if key != "Accept-Encoding"}
        self.upstream.request(self.command, self.path, self.body or None, headers)
        return self.upstream.getresponse()

    def forward(self):
        response = self.ask_server()
        if self.is_watch and response.status == 200:
            self._relay_watch(response)
        else:
            self.answer(response.status, response.read(), {
                key: value for key, value in response.getheaders()
                if key.lower() in ("content-type", "etag", "retry-after", "warning")})

    def answer(self, code, body=None, headers=None):
        if not isinstance(body, bytes):
            body = json.dumps(body or status_document(code)).encode()
        self.send_response(code)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body)

    def cut(self):
        self.close_connection = True
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self.connection, socket.SHUT_RDWR)

    def freeze(self):
        """Says nothing until the client gives up."""
        self.rfile.read()
        self.cut()

    def send_event(self, line):
        with self.server.lock:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))

    def _relay_watch(self, response):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.is_muted = False
        self.server.watches.add(self)
        try:
            for line in response:
                if not self.is_muted:
                    self.send_event(line)
            self.send_event(b"")
        finally:
            self.server.watches.discard(self)


class FaultProxy(ThreadingHTTPServer):
    """Serves while in a `with`. Each request goes to `handler`, which by default forwards it."""
    request_queue_size = 256

    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.cluster = cluster
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.handler = Exchange.forward
        self.watches = set()
        self.lock = threading.Lock()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cluster.certificate, cluster.key)
        self.socket = context.wrap_socket(self.socket, server_side=True,
                                          do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.end_watches()

    def handle_error(self, *_):
        """Cut connections are this server's daily work."""

    def heal(self):
        self.handler = Exchange.forward

    def inject(self, fault, when=lambda exchange: True, times=None):
        """Calls fault(exchange) for the next `times` requests that match, or for all of them.
        Returns a list that gains the path of each."""
        hits = []

        def handler(exchange):
            with self.lock:
                is_hit = (times is None or len(hits) < times) and when(exchange)
                if is_hit:
                    hits.append(exchange.path)
            (fault if is_hit else Exchange.forward)(exchange)

        self.handler = handler
        return hits

    def mute_watches(self):
        """The open watches lose their events from now on."""
        for watch in list(self.watches):
            watch.is_muted = True

    def end_watches(self, last_bytes=b""):
        for watch in list(self.watches):
            self.watches.discard(watch)
            with contextlib.suppress(OSError):
                if last_bytes:
                    watch.send_event(last_bytes)
            watch.cut()

    def expire_watches(self):
        event = {"type": "ERROR", "object": status_document(410, "Expired")}
        self.end_watches(json.dumps(event).encode() + b"\n")

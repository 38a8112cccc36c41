"""The real `git http-backend` on loopback, with TLS 1.3, passwords, and faults on demand."""
import base64
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.host import direct_environment
from support.repository import GIT_SETTINGS


class Authority:
    """A private certificate authority, whose certificates name 127.0.0.1."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.certificate, self.key = self._make("authority")

    def issue(self, name):
        """Returns the paths of the certificate and its key."""
        return self._make(name, "-CA", self.certificate, "-CAkey", self.key, "-addext",
                          "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:false")

    def issue_for_the_future(self, name):
        """A certificate as a machine sees it whose clock has fallen back by years."""
        certificate, key = self.issue(name)
        request, settings, index = (self.folder / f"{name}.{end}" for end in ("csr", "cnf", "txt"))
        index.write_text("")
        settings.write_text(f"[ca]\ndefault_ca = ca\ndatabase = {index}\nrand_serial = yes\n"
                            "default_md = sha256\npolicy = any\n[any]\ncommonName = supplied\n")
        self._openssl("req", "-new", "-key", key, "-subj", "/CN=127.0.0.1", "-out", request)
        self._openssl("ca", "-batch", "-config", settings, "-cert", self.certificate, "-keyfile",
                      self.key, "-outdir", self.folder, "-in", request, "-out", certificate,
                      "-startdate", "21000101000000Z", "-enddate", "21010101000000Z")
        return certificate, key

    def _make(self, name, *options):
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        self._openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                      "-nodes", "-subj", f"/CN={name}", "-keyout", key, "-out", certificate,
                      *options)
        return certificate, key

    @staticmethod
    def _openssl(*arguments):
        subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True)


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@dataclass
class Exchange:
    method: str
    path: str
    authorization: str
    body: bytes
    answer_size: int = 0


class GitHttpServer:
    """Serves the repositories under `root`. Set its attributes to change how it behaves."""

    def __init__(self, root: Path, certificate=None, client_authority=None):
        self.root = root
        self.authorization = None  # The header that it demands.
        self.redirect_to = None  # Another server's URL.
        self.old_protocol = False
        self.files = {}  # Path to bytes, served as they are.
        self.deliver = None  # deliver(exchange, body, write) takes over the sending of a body.
        self.exchanges = []
        self.closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.minimum_version = ssl.TLSVersion.TLSv1_3
            context.load_cert_chain(*certificate)
            if client_authority:
                context.load_verify_locations(client_authority)
                context.verify_mode = ssl.CERT_REQUIRED
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def fetches(self):
        return [exchange for exchange in self.exchanges if b"want " in exchange.body]

    def stall(self, _exchange, body, write):
        write(body[:len(body) // 2])
        self.closed.wait()

    @staticmethod
    def trickle(exchange, body, write):
        """Takes two seconds over a pack."""
        pieces = 10 if b"want " in exchange.body else 1
        size = len(body) // pieces + 1
        for start in range(0, len(body), size):
            time.sleep(0.2 if pieces > 1 else 0)
            write(body[start:start + size])


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Clients that hang up or fail the handshake are part of the tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        exchange = Exchange(self.command, self.path, self.headers.get("Authorization"), body)
        owner.exchanges.append(exchange)
        if owner.authorization not in (None, exchange.authorization):
            status, headers, answer = 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        elif owner.redirect_to:
            status, headers, answer = 302, {"Location": owner.redirect_to + self.path}, b""
        elif self.path in owner.files:
            status, headers, answer = 200, {}, owner.files[self.path]
        else:
            status, headers, answer = self.run_backend(owner, body)
        exchange.answer_size = len(answer)
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(answer)}.items():
            self.send_header(key, value)
        self.end_headers()
        if owner.deliver:
            self.close_connection = True
            owner.deliver(exchange, answer, self.wfile.write)
        else:
            self.wfile.write(answer)

    do_POST = do_GET

    def end_headers(self):
        if self.server.owner.deliver:
            self.send_header("Connection", "close")
        super().end_headers()

    def run_backend(self, owner, body):
        path, _, query = self.path.partition("?")
        environment = {
            **direct_environment(), **GIT_SETTINGS, "GIT_PROJECT_ROOT": str(owner.root),
            "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "test", "REQUEST_METHOD": self.command,
            "PATH_INFO": path, "QUERY_STRING": query, "CONTENT_LENGTH": str(len(body)),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": "" if owner.old_protocol else self.headers.get("Git-Protocol", "")}
        output = subprocess.run(["git", "http-backend"], input=body, env=environment,
                                capture_output=True).stdout
        head, _, answer = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        headers.pop("Content-Length", None)
        return int(headers.pop("Status", "200").split()[0]), headers, answer

"""An admission webhook on loopback, for one namespace."""
import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def webhook_configuration(kind, cluster, namespace, port, resource):
    """`kind` is "Mutating" or "Validating"."""
    authority = base64.b64encode(cluster.certificate.read_bytes()).decode()
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": f"{kind}WebhookConfiguration",
        "metadata": {"name": namespace},
        "webhooks": [{
            "name": f"{namespace}.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": f"https://127.0.0.1:{port}/", "caBundle": authority},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": [resource],
                       "operations": ["CREATE", "UPDATE"]}]}]}


class ReviewHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        patch = json.dumps(self.server.mutate(request["object"])).encode()
        review["response"] = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch",
                              "patch": base64.b64encode(patch).decode()}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class MutatingWebhook(ThreadingHTTPServer):
    """Serves while in a `with`. `mutate` takes an object and returns a JSON patch."""

    def __init__(self, kube, resource, mutate):
        super().__init__(("127.0.0.1", 0), ReviewHandler)
        self.mutate = mutate
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(kube.cluster.certificate, kube.cluster.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        kube.apply(webhook_configuration("Mutating", kube.cluster, kube.namespace,
                                         self.server_port, resource))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

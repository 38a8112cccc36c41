"""A small API client with an administrator's rights, on one kept-alive connection.

A `target` is a manifest, or "Kind/name", or "Kind/namespace/name". Where a namespaced kind is
given no namespace, the client's own is meant.
"""
import contextlib
import http.client
import json
import ssl
import subprocess
from urllib.parse import quote, urlencode

from support.host import PATIENCE, direct_environment, wait_until

DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class ApiError(Exception):
    def __init__(self, code, body):
        super().__init__(f"{code}: {body}")
        self.code = code


def connect(cluster, timeout=PATIENCE):
    return http.client.HTTPSConnection(
        "127.0.0.1", cluster.port, timeout=timeout,
        context=ssl.create_default_context(cafile=cluster.certificate))


class Kube:
    def __init__(self, cluster, namespace):
        self.cluster = cluster
        self.namespace = namespace
        self._kinds = []
        self._authorization = {"Authorization": f"Bearer {cluster.tokens['admin']}"}
        self._connection = connect(cluster)

    def send(self, method, path, body=None, content_type="application/json",
             accept="application/json"):
        """Returns the status code and the bytes of the answer."""
        headers = {**self._authorization, "Content-Type": content_type, "Accept": accept}
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        try:
            return self._exchange(method, path, payload, headers)
        except OSError:  # The server has restarted since the last request.
            return self._exchange(method, path, payload, headers)

    def request(self, method, path, body=None, **options):
        """Returns the decoded answer, or raises ApiError."""
        code, answer = self.send(method, path, body, **options)
        if code >= 300:
            raise ApiError(code, answer.decode())
        return json.loads(answer)

    def get(self, target):
        """Returns None when the object, or its kind, does not exist."""
        try:
            return self.request("GET", self.path(target))
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def exists(self, target):
        """An object that is only waiting for its finalizers counts as deleted."""
        live = self.get(target)
        return live is not None and "deletionTimestamp" not in live["metadata"]

    def uid(self, target):
        return self.request("GET", self.path(target))["metadata"]["uid"]

    def data(self, name):
        """A ConfigMap's data, or None when it does not exist."""
        live = self.get(f"ConfigMap/{name}")
        return live and live.get("data", {})

    def managers(self, target):
        return {entry["manager"] for entry in self.get(target)["metadata"].get("managedFields", [])}

    def list(self, kind, namespace=None):
        return self.request("GET", self._collection(kind, None, namespace))["items"]

    def names(self, kind, namespace=None):
        return {item["metadata"]["name"] for item in self.list(kind, namespace)}

    @contextlib.contextmanager
    def watch(self, live):
        """Gives the lines of a watch on one object, from the version given."""
        query = urlencode({"watch": 1, "resourceVersion": live["metadata"]["resourceVersion"],
                           "fieldSelector": f"metadata.name={live['metadata']['name']}"})
        with contextlib.closing(connect(self.cluster)) as connection:
            connection.request("GET", f"{self.path(live).rsplit('/', 1)[0]}?{query}",
                               headers=self._authorization)
            yield connection.getresponse()

    def create(self, manifest, manager="kubectl-create"):
        collection = self.path(manifest).rsplit("/", 1)[0]
        return self.request("POST", f"{collection}?{urlencode({'fieldManager': manager})}",
                            manifest)

    def apply(self, manifest, manager="kubectl", force=True):
        """A server-side apply."""
        query = urlencode({"fieldManager": manager, "force": str(force).lower()})
        return self.request("PATCH", f"{self.path(manifest)}?{query}", manifest,
                            content_type="application/apply-patch+yaml")

    def patch(self, target, patch, manager="kubectl-patch", subresource=""):
        """A dict is a merge patch, and a list a JSON patch."""
        style = "merge" if isinstance(patch, dict) else "json"
        path = f"{self.path(target)}/{subresource}".rstrip("/")
        return self.request("PATCH", f"{path}?{urlencode({'fieldManager': manager})}", patch,
                            content_type=f"application/{style}-patch+json")

    def set_status(self, target, status):
        return self.patch(target, {"status": status}, "kube-controller-manager", "status")

    def finish_rollout(self, target):
        """Writes the status of a rolled-out Deployment, since no kubelet runs."""
        live = self.get(target)
        counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        return self.set_status(target, {
            "observedGeneration": live["metadata"]["generation"],
            **{count: live["spec"]["replicas"] for count in counts},
            "conditions": [
                {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]})

    def delete(self, target):
        return self.request("DELETE", self.path(target), {"propagationPolicy": "Background"})

    def create_namespace(self, name):
        return self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def install_crd(self, crd):
        """Applies it, and waits until its kind is served."""
        self.apply(crd)
        spec = crd["spec"]
        version = f"{spec['group']}/{spec['versions'][0]['name']}"
        wait_until(lambda: self._find_kind(spec["names"]["kind"], version), "the CRD")

    def token(self, service_account):
        """Makes a ServiceAccount with no rights, and returns a token of it."""
        account = {"apiVersion": "v1", "kind": "ServiceAccount",
                   "metadata": {"name": service_account}}
        self.apply(account)
        return self.request("POST", f"{self.path(account)}/token", {"spec": {}})["status"]["token"]

    def kubectl(self, *arguments, stdin=None):
        """Runs the real kubectl, for tests in which its own behaviour is the point."""
        result = subprocess.run(
            ["kubectl", f"--kubeconfig={self.cluster.admin_kubeconfig}",
             f"--cache-dir={self.cluster.folder / 'kubectl-cache'}",
             f"--namespace={self.namespace}", *map(str, arguments)],
            input=stdin, capture_output=True, text=True, env=direct_environment())
        assert result.returncode == 0, result.stderr
        return result.stdout

    def path(self, target):
        if isinstance(target, dict):
            kind, version, metadata = target["kind"], target["apiVersion"], target["metadata"]
            namespace, name = metadata.get("namespace"), metadata["name"]
        else:
            kind, *place, name = target.split("/")
            version, namespace = None, place[0] if place else None
        return f"{self._collection(kind, version, namespace)}/{quote(name, safe='')}"

    def _exchange(self, method, path, payload, headers):
        try:
            self._connection.request(method, path, payload, headers)
            response = self._connection.getresponse()
            return response.status, response.read()
        except OSError:
            self._connection.close()
            raise

    def _collection(self, kind, api_version, namespace):
        found = self._find_kind(kind, api_version)
        if not found:
            raise ApiError(404, f"the server has no kind {kind}")
        api_version, resource = found
        prefix = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if resource["scope"] == "Namespaced":
            prefix += f"/namespaces/{namespace or self.namespace}"
        return f"{prefix}/{resource['resource']}"

    def _find_kind(self, kind, api_version):
        def matches():
            return [(version, resource) for version, resource in self._kinds
                    if resource["responseKind"]["kind"] == kind and api_version in (None, version)]

        # A custom kind may have been defined again since, in this test's own group.
        if not any(api_version or "example.com" not in version or self.namespace in version
                   for version, _ in matches()):
            self._kinds = [*self._discover("/api"), *self._discover("/apis")]
        # Many tests define a Widget: the one in this test's own group comes first.
        return min(matches(), key=lambda match: self.namespace not in match[0], default=None)

    def _discover(self, path):
        for group in self.request("GET", path, accept=DISCOVERY)["items"]:
            for version in group["versions"]:
                api_version = f"{group['metadata'].get('name', '')}/{version['version']}"
                for resource in version.get("resources", []):
                    if "responseKind" in resource:
                        yield api_version.lstrip("/"), resource

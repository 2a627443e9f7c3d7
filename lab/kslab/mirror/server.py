"""Serves the mirror on the controller's address: files, a registry, and its token service."""

import base64
import json
import os
import select
import shutil
import socket
import ssl
import subprocess
import time
import uuid
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from .. import linux
from ..common import LabError, run, write
from ..model import FRONT, GATEWAY, Folder

ADDRESS = FRONT.ipv4(GATEWAY)
REGISTRY_PORT = 5000
# Only the proxy knows this name, so it can be made the only way to the mirror.
PROXIED_NAME = "mirror.test"
PROXY_PORT = 3128
SERVICE = "lab-registry"
TOKEN_SECONDS = 300
# A cluster made of exactly what the mirror holds. demo/bundle cuts it off at `fileMirror`.
SPEC = """\
apiVersion: kspray/v1
metadata:
  name: demo
versions:
  kubernetes: {kubernetes}
  containerd: {containerd}
  etcd: {etcd}
  runc: {runc}
  cniPlugins: {cni}
networking:
{network}
  coreDNS:
    image: registry.k8s.io/coredns/coredns:v{coredns}
# The nodes share the machine's disk, of which the kubelet would want 15% free.
nodeGroups:
  kube_node:
    kubelet: &evicts
      evictionHard:
        nodefs.available: 100Mi
        imagefs.available: 100Mi
  kube_control_plane:
    kubelet: *evicts
fileMirror: {files}
imageContentSources:
  - source: registry.k8s.io
    mirrors: ["{registry}"]
  - source: docker.io
    mirrors: ["{registry}"]
  - source: ghcr.io
    mirrors: ["{registry}"]
"""
# flannel is the default, so the spec only names the lab's builds of it.
NETWORKS = {
    "kubenet": "  networkType: kubenet",
    "flannel": """\
  flannel:
    image: ghcr.io/flannel-io/flannel:lab
    cniPluginImage: ghcr.io/flannel-io/flannel-cni-plugin:lab""",
}


@dataclass(frozen=True)
class Mirror:
    parts: list[Path]
    network: str
    tls: bool
    login: str | None

    def write_files(self, lab: Folder) -> None:
        folder = lab.path / "mirror"
        versions: dict[str, str] = {}
        for part in self.parts:
            for name in ("files", "registry"):
                shutil.copytree(
                    part / name, folder / name, copy_function=_share, dirs_exist_ok=True
                )
            versions = json.loads((part / "versions.json").read_text()) | versions
        scheme = "https" if self.tls else "http"
        registry = f"{'' if self.tls else 'http://'}{ADDRESS}:{REGISTRY_PORT}"
        files, network = f"{scheme}://{ADDRESS}", NETWORKS[self.network]
        spec = SPEC.format(files=files, registry=registry, network=network, **versions)
        write(folder / "cluster.yaml", spec)
        _make_certificates(folder)

        http: dict[str, object] = {"addr": f"{ADDRESS}:{REGISTRY_PORT}", "secret": lab.name}
        if self.tls:
            http["tls"] = {"certificate": f"{folder}/server.crt", "key": f"{folder}/server.key"}
        token = {
            "realm": f"{scheme}://{ADDRESS}/token",
            "service": SERVICE,
            "issuer": SERVICE,
            "rootcertbundle": f"{folder}/ca.crt",
        }
        storage = {"filesystem": {"rootdirectory": f"{folder}/registry"}}
        config = {"version": 0.1, "storage": storage, "http": http, "auth": {"token": token}}
        write(folder / "registry.yml", json.dumps(config))

    def start(self, lab: Folder) -> None:
        folder = lab.path / "mirror"
        with (folder / "registry.log").open("w") as log:
            command = [f"{self.parts[0]}/docker-registry", "serve", f"{folder}/registry.yml"]
            registry = subprocess.Popen(command, stdout=log, stderr=log, env={})

        handler = partial(_Handler, directory=str(folder / "files"))
        with _Server((ADDRESS, 443 if self.tls else 80), handler) as server:
            server.folder, server.login = folder, self.login
            if self.tls:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(folder / "server.crt", folder / "server.key")
                server.socket = context.wrap_socket(
                    server.socket, True, do_handshake_on_connect=False
                )
            linux.fork(partial(server.serve, "files.log"))
        if self.tls:
            with _Server((ADDRESS, PROXY_PORT), _Proxy) as proxy:
                proxy.folder = folder
                linux.fork(partial(proxy.serve, "proxy.log"))

        while registry.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex((ADDRESS, REGISTRY_PORT)) == 0:
                    return
            time.sleep(0.02)
        raise LabError(f"the registry did not start:\n{(folder / 'registry.log').read_text()}")


def _share(source: str, target: str) -> None:
    """Small files are copies, so that a test may spoil a checksum without harm to the cache."""
    Path(target).unlink(missing_ok=True)
    if os.path.getsize(source) < 65536:
        shutil.copy(source, target)
    else:
        os.symlink(source, target)


def _make_certificates(folder: Path) -> None:
    def certificate(name: str, *options: str | Path) -> None:
        files = ["-keyout", f"{folder}/{name}.key", "-out", f"{folder}/{name}.crt"]
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "365"]
        run(*request, "-subj", f"/CN=lab mirror {name}", *files, *options)

    certificate("ca", "-addext", "keyUsage=keyCertSign")
    certificate(
        *["server", "-CA", f"{folder}/ca.crt", "-CAkey", f"{folder}/ca.key"],
        *["-addext", "basicConstraints=CA:FALSE"],
        *["-addext", f"subjectAltName=IP:{ADDRESS},DNS:controller,DNS:{PROXIED_NAME}"],
    )


def _signed_token(folder: Path, scopes: list[str]) -> str:
    """A JSON Web Token that allows pulling, signed with the server's key."""

    def encoded(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    certificate = ssl.PEM_cert_to_DER_cert((folder / "server.crt").read_text())
    header = {"typ": "JWT", "alg": "RS256", "x5c": [base64.b64encode(certificate).decode()]}
    names = [scope.split(":")[1] for scope in scopes if scope.startswith("repository:")]
    now = int(time.time())
    claims = {
        "iss": SERVICE,
        "aud": SERVICE,
        "sub": "",
        "jti": uuid.uuid4().hex,
        "iat": now,
        "nbf": now,
        "exp": now + TOKEN_SECONDS,
        "access": [{"type": "repository", "name": name, "actions": ["pull"]} for name in names],
    }
    text = b".".join(encoded(json.dumps(part).encode()) for part in (header, claims))
    sign = ["openssl", "dgst", "-sha256", "-sign", f"{folder}/server.key"]
    return (text + b"." + encoded(subprocess.check_output(sign, input=text))).decode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    folder: Path
    login: str | None

    def server_bind(self) -> None:
        # The default also looks up the address's name, and no name server is in reach.
        self.socket.bind(self.server_address)

    def serve(self, log: str) -> int:
        os.dup2(os.open(self.folder / log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
        self.serve_forever()
        return 0


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: _Server

    def do_POST(self) -> None:
        """Tells containerd, as registries without OAuth do, to ask for its token with GET."""
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send_error(HTTPStatus.NOT_FOUND)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        login = self.server.login
        if login and url.path.startswith(("/token", "/private/")):
            expected = f"Basic {base64.b64encode(login.encode()).decode()}"
            if self.headers["Authorization"] != expected:
                self.send_error(HTTPStatus.UNAUTHORIZED)
                return
        if url.path != "/token":
            super().do_GET()
            return
        token = _signed_token(self.server.folder, parse_qs(url.query).get("scope", []))
        body = json.dumps({"token": token, "expires_in": TOKEN_SECONDS}).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class _Proxy(BaseHTTPRequestHandler):
    """Tunnels to the mirror, and to nothing else."""

    def do_CONNECT(self) -> None:
        host, _, port = self.path.rpartition(":")
        if host not in (PROXIED_NAME, ADDRESS) or port not in ("443", str(REGISTRY_PORT)):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        with socket.create_connection((ADDRESS, int(port))) as far:
            self.send_response(HTTPStatus.OK)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (end := select.select(list(other), [], [])[0][0]).recv(1 << 20):
                other[end].sendall(data)

"""The HTTP and HTTPS server of cases/http.yml. It runs on a lab's controller."""

import base64
import gzip
import hashlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ADDRESS = "10.77.0.1"
PAYLOAD = b"payload\n"
LOGIN = "Basic " + base64.b64encode(b"ann:hushhush").decode()


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        echo = {
            "method": self.command,
            "body": body.decode(),
            "type": self.headers["Content-Type"],
            "token": self.headers["X-Token"],
            "peer": self.client_address[0],
        }
        sums = f"00  other\n{hashlib.sha256(PAYLOAD).hexdigest()}  file\n"
        challenge = (401, {"WWW-Authenticate": 'Basic realm="test"'}, b"")
        as_json = {"Content-Type": "application/json", "Set-Cookie": "session=abc; Path=/"}
        routes: dict[str, tuple[int, dict[str, str], bytes]] = {
            "/file": (200, {}, PAYLOAD),
            "/named": (200, {"Content-Disposition": 'attachment; filename="offered.txt"'}, PAYLOAD),
            "/gzip": (200, {"Content-Encoding": "gzip"}, gzip.compress(PAYLOAD)),
            "/large": (200, {}, PAYLOAD * 2**20),
            "/cut": (200, {"Content-Length": "100"}, PAYLOAD),
            "/sums": (200, {}, sums.encode()),
            "/authority": (200, {}, Path("ca.pem").read_bytes()),
            "/client": (200, {}, Path("server.pem").read_bytes() + Path("server.key").read_bytes()),
            "/redirect": (302, {"Location": "/file"}, b""),
            "/private": (200, {}, PAYLOAD) if self.headers["Authorization"] == LOGIN else challenge,
            "/echo": (200, as_json, json.dumps(echo).encode()),
        }
        status, headers, content = routes.get(self.path.split("?")[0], (404, {}, b"missing\n"))
        self.send_response(status)
        for name, value in {"Content-Length": str(len(content)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = answer


def certificate(name: str, *options: str) -> None:
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([*request, *files, "-subj", f"/CN={name}", *options], check=True)


certificate("ca")
certificate(
    "server",
    *["-CA", "ca.pem", "-CAkey", "ca.key"],
    *["-addext", f"subjectAltName=IP:{ADDRESS}", "-addext", "basicConstraints=CA:FALSE"],
)
for port, client_certificate in ((8443, ssl.CERT_NONE), (8444, ssl.CERT_REQUIRED)):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("server.pem", "server.key")
    tls.load_verify_locations("ca.pem")
    tls.verify_mode = client_certificate
    secure = ThreadingHTTPServer((ADDRESS, port), Handler)
    secure.socket = tls.wrap_socket(secure.socket, server_side=True)
    threading.Thread(target=secure.serve_forever).start()
plain = ThreadingHTTPServer((ADDRESS, 8080), Handler)
print("ready", flush=True)
plain.serve_forever()

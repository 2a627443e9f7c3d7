# The host asks a server of its own, which answers with what it was sent.
equipped: true
fixture: |
  echo old >old
  cat >/srv/server.py <<'END'
  import base64, gzip, http.server, json
  class Handler(http.server.BaseHTTPRequestHandler):
      def do_GET(self):
          told = {name: self.headers[name] for name in ("Authorization", "X-Own") if name in self.headers}
          if self.path == "/agent": told["agent"] = self.headers["User-Agent"]
          body, status, headers = json.dumps(told).encode(), 200, {"Content-Type": "application/json", "Set-Cookie": "a=1"}
          if self.path == "/moved": status, headers = 302, {"Location": "/"}
          if self.path == "/packed": body, headers = gzip.compress(b"plain", mtime=0), {"Content-Encoding": "gzip"}
          self.send_response_only(status)
          for name, value in {**headers, "Content-Length": len(body)}.items(): self.send_header(name, value)
          self.end_headers()
          if self.command == "GET": self.wfile.write(body)
      do_HEAD = do_GET
  http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
  END
  setsid python3 /srv/server.py </dev/null >/dev/null 2>&1 &
  until python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8000))' 2>/dev/null; do sleep 0.1; done
ignore: [elapsed, src]
cases:
  get: {get_url: {url: "http://127.0.0.1:8000/", dest: "{{ d }}/new", owner: ops, group: ops, mode: "0640", tmp_dest: "{{ d }}", use_proxy: false, selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}}
  get_forced: {get_url: {url: "http://127.0.0.1:8000/agent", dest: "{{ d }}/old", force: true, backup: true, http_agent: own, headers: {X-Own: a}}, unlike: [check]}
  get_login: {get_url: {url: "http://127.0.0.1:8000/", dest: "{{ d }}/new", url_username: u, url_password: unsaid, force_basic_auth: true}}
  get_moved: {get_url: {url: "http://127.0.0.1:8000/moved", dest: "{{ d }}/new", headers: {X-Own: a}, unredirected_headers: [X-Own]}}
  get_packed: {get_url: {url: "http://127.0.0.1:8000/packed", dest: "{{ d }}/new", decompress: false}, after: gzip -dc <new >plain; rm new, ignore: [checksum_src, checksum_dest, md5sum]}
  uri: {uri: {url: "http://127.0.0.1:8000/agent", http_agent: own, force: true, timeout: 5, use_proxy: false, validate_certs: false}}
  uri_saved: {uri: {url: "http://127.0.0.1:8000/", dest: "{{ d }}/new", owner: ops, group: ops, mode: "0640", selevel: s0, serole: object_r, setype: etc_t, seuser: system_u, unsafe_writes: true}, unlike: [again]}
  uri_removes: {uri: {url: "http://127.0.0.1:8000/", removes: "{{ d }}/absent"}}
  uri_moved: {uri: {url: "http://127.0.0.1:8000/moved", headers: {X-Own: a}, unredirected_headers: [X-Own]}}
  uri_packed: {uri: {url: "http://127.0.0.1:8000/packed", decompress: true, return_content: true}}

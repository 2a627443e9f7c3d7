- change: {get_url: {url: 'http://10.77.0.1:8080/file', dest: /tmp/a file, mode: '0750', owner: ops}}
  state: test "$(cat '/tmp/a file') $(stat -c %U:%a '/tmp/a file')" = 'payload ops:750'
  that: [r.status_code == 200, r.size == 8]
- change:
    get_url:
      url: http://10.77.0.1:8080/redirect
      dest: /tmp/summed
      checksum: sha256:d4e4877bac978b7952f0d544fc52ebff5411d351d129f1f056fa43f11da9af2b
  state: grep payload /tmp/summed
- prepare: echo stale >/tmp/summed
- change:
    get_url: {url: 'http://10.77.0.1:8080/file', dest: /tmp/summed, checksum: 'sha256:http://10.77.0.1:8080/sums', backup: true}
  state: grep payload /tmp/summed; grep stale /tmp/summed.*~
- change: {get_url: {url: 'http://10.77.0.1:8080/named', dest: /opt}}
  state: grep payload /opt/offered.txt
  that: [r.dest == '/opt/offered.txt']
- change: {get_url: {url: 'http://10.77.0.1:8080/gzip', dest: /tmp/unpacked}}
  state: grep payload /tmp/unpacked
- change: {get_url: {url: 'http://10.77.0.1:8080/large', dest: /tmp/large, timeout: 120}}
  state: test "$(grep -c payload /tmp/large)" = 1048576
- change: {get_url: {url: 'file:///etc/passwd', dest: /tmp/local}}
  state: cmp /etc/passwd /tmp/local
- change:
    get_url: {url: 'http://10.77.0.1:8080/private', dest: /tmp/private, url_username: ann, url_password: hushhush}
  state: grep payload /tmp/private
- refuse: {get_url: {url: 'http://10.77.0.1:8080/file', dest: /tmp/wrong, checksum: 'md5:00000000000000000000000000000000'}}
  says: did not match
  state: test ! -e /tmp/wrong
- refuse: {get_url: {url: 'http://10.77.0.1:8080/missing', dest: /tmp/missing}}
  says: Request failed
  that: [r.status_code == 404]
- refuse: {get_url: {url: 'http://10.77.0.1:8080/cut', dest: /tmp/cut}}
  says: ''
  state: test ! -e /tmp/cut
- refuse: {get_url: {url: 'http://10.77.0.1:8080/file', dest: /nowhere/file}}
  says: does not exist
- refuse: {get_url: {url: 'https://10.77.0.1:8443/file', dest: /tmp/secure}}
  says: certificate
- change: {get_url: {url: 'https://10.77.0.1:8443/file', dest: /tmp/secure, validate_certs: false}}
  state: grep payload /tmp/secure
- change: {get_url: {url: 'http://10.77.0.1:8080/authority', dest: /tmp/ca.pem}}
  state: grep CERTIFICATE /tmp/ca.pem
  ignore: [checksum_dest, checksum_src, md5sum, size]
- keep: {uri: {url: 'https://10.77.0.1:8443/file', ca_path: /tmp/ca.pem, return_content: true}}
  that: ["r.content | trim == 'payload'", r.content_length == '8']
- keep:
    uri: {url: 'http://10.77.0.1:8080/echo?a=1', method: POST, body: {é: [1]}, body_format: json, headers: {X-Token: t0ken}}
  that:
    - r.json.method == 'POST' and r.json.token == 't0ken' and r.json.type == 'application/json'
    - "r.json.body | from_json == {'é': [1]}"
    - r.json.peer != '10.77.0.1'
    - r.cookies.session == 'abc'
- keep:
    uri: {url: 'http://10.77.0.1:8080/echo', method: PUT, body: {a: b c, d: [1, 2]}, body_format: form-urlencoded}
  that: [r.json.body == 'a=b+c&d=1&d=2']
- keep: {uri: {url: 'http://10.77.0.1:8080/echo', method: POST, src: /tmp/summed, remote_src: true}}
  that: [r.json.body | trim == 'payload']
- keep:
    uri:
      url: http://10.77.0.1:8080/echo
      method: POST
      body_format: form-multipart
      body: {note: {content: hello, filename: a.txt}}
  that:
    - r.json.type is match('multipart/form-data; boundary=')
    - r.json.body is search('(?s)a.txt.*hello')
  ignore: [content_length, json]
- keep: {uri: {url: 'http://10.77.0.1:8080/file', method: HEAD}}
  that: [r.status == 200]
- keep: {uri: {url: 'http://10.77.0.1:8080/redirect'}}
  that: [r.redirected, "r.url == 'http://10.77.0.1:8080/file'"]
- keep: {uri: {url: 'http://10.77.0.1:8080/redirect', follow_redirects: none, status_code: 302}}
  that: ["r.location == 'http://10.77.0.1:8080/file'"]
- keep: {uri: {url: 'http://10.77.0.1:8080/private', user: ann, password: hushhush, force_basic_auth: true}}
- keep: {uri: {url: 'http://10.77.0.1:8080/private', status_code: [200, 401]}}
  that: [r.status == 401]
- keep: {uri: {url: 'http://10.77.0.1:8080/missing', creates: /etc}}
- refuse: {uri: {url: 'http://10.77.0.1:8080/missing', return_content: true}}
  says: 'Status code was 404 and not [200]: HTTP Error 404: Not Found'
- refuse: {uri: {url: 'http://10.77.0.1:8081/'}}
  says: Status code was -1
- keep: {wait_for: {host: 10.77.0.1, port: 8080}}
- keep: {wait_for: {port: 22, search_regex: 'SSH-(?P<version>[\d.]+)'}}
  that: [r.match_groupdict.version == '2.0']
  ignore: [match_groupdict, match_groups]
- keep: {wait_for: {port: 8081, state: stopped}}
- keep: {wait_for: {port: 8081, state: drained}}
- keep: {wait_for: {path: /tmp/summed, search_regex: ^pay(.*)}}
  that: ["r.match_groups == ['load']"]
- keep: {wait_for: {path: /tmp/nothing, state: absent}}
- refuse: {wait_for: {port: 8081, timeout: 1}}
  says: Timeout when waiting for 127.0.0.1:8081
- keep: {wait_for_connection: {}}
- prepare: echo 'machine 10.77.0.1 login ann password hushhush' >/root/.netrc; chmod 600 /root/.netrc
- probe: {uri: {url: 'http://10.77.0.1:8080/private', use_netrc: false, status_code: 401}}
- probe: {get_url: {url: 'http://10.77.0.1:8080/private', dest: /tmp/by-netrc, use_netrc: false}}
- probe: {uri: {url: 'http://10.77.0.1:8080/private', use_netrc: true}}
- probe: {get_url: {url: 'http://10.77.0.1:8080/client', dest: /tmp/client.pem}}
  ignore: [checksum_dest, checksum_src, md5sum, size]
- probe: {uri: {url: 'https://10.77.0.1:8444/file', validate_certs: false}}
- probe: {uri: {url: 'https://10.77.0.1:8444/file', validate_certs: false, client_cert: /tmp/client.pem, client_key: /tmp/client.pem}}
- probe:
    get_url:
      url: https://10.77.0.1:8444/file
      dest: /tmp/by-certificate
      validate_certs: false
      client_cert: /tmp/client.pem
      client_key: /tmp/client.pem
      ciphers: [ECDHE-RSA-AES128-GCM-SHA256]
- probe: {uri: {url: 'https://10.77.0.1:8443/file', validate_certs: false, ciphers: [NO-SUCH-CIPHER]}}
- probe: {uri: {url: 'http://localhost/', unix_socket: /run/nothing.sock}}
- probe: {uri: {url: 'http://10.77.0.1:8080/missing', status_code: 404}}

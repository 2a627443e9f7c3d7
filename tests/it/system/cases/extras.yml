- change: {locale_gen: {name: de_DE}}
  state: locale -a | grep -x de_DE; grep '^de_DE ISO' /etc/locale.gen
  unlike: [check]
- change: {locale_gen: {name: [de_DE], state: absent}}
  state: test -z "$(locale -a | grep de_DE)"
  unlike: [check]
- keep: {locale_gen: {name: C.UTF-8}}
- refuse: {locale_gen: {name: xx_XX.UTF-8}}
  says: not available
- prepare: cp /usr/bin/true /usr/local/bin/server
- change: {capabilities: {path: /usr/local/bin/server, capability: cap_net_bind_service=ep}}
  state: getcap /usr/local/bin/server | grep cap_net_bind_service=ep
  ignore: [stdout]
- change: {capabilities: {path: /usr/local/bin/server, capability: cap_net_bind_service, state: absent}}
  state: test -z "$(getcap /usr/local/bin/server | grep cap_)"
  ignore: [stdout]
- prepare: |
    gpg --batch --passphrase '' --quick-generate-key kspray ed25519 sign never
    gpg --export --armor >/srv/key.asc
    mkdir /srv/signed
    cd /srv/signed
    : >Packages
    printf 'Date: %s\nSHA256:\n %s 0 Packages\n' "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" | gpg --clearsign >InRelease
    gpgconf --kill all
    echo 'deb file:/srv/signed ./' >/etc/apt/sources.list.d/signed.list
    printf '#!/bin/sh\nrm -f /var/lib/apt/lists/*signed*; apt-get update --error-on=any\n' >/usr/local/bin/trusts
    chmod +x /usr/local/bin/trusts
- change: {apt_key: {file: /srv/key.asc}}
  state: trusts
  ignore: [after, before, fp, id, key_id, short_id]
- change: {apt_key: {id: '{{ last.id }}', state: absent}}
  state: if trusts; then false; fi
  ignore: [after, before, fp, id, key_id, short_id]
- prepare: sed -i 's,deb,deb [signed-by=/etc/apt/keyrings/own.gpg],' /etc/apt/sources.list.d/signed.list
- change: {apt_key: {url: 'file:///srv/key.asc', keyring: /etc/apt/keyrings/own.gpg}}
  state: trusts
  ignore: [after, before, fp, id, key_id, short_id]
- refuse: {apt_key: {data: no key}}
  says: key
- prepare: rm /etc/apt/sources.list.d/signed.list
- change: {deb822_repository: {name: signed, uris: 'file:/srv/signed', suites: ./, signed_by: 'file:///srv/key.asc'}}
  state: trusts | grep signed
- keep: {slurp: {src: /srv/key.asc}}
  ignore: [content]
- change: {deb822_repository: {name: signed, uris: 'file:/srv/signed', suites: ./, signed_by: '{{ last.content | b64decode }}'}}
  state: grep BEGIN /etc/apt/sources.list.d/signed.sources; trusts | grep signed
  ignore: [repo]
- prepare: |
    mkdir /srv/wheels
    cd /tmp
    for version in 1.0 2.0; do
        info=ks_pkg-$version.dist-info
        mkdir $info
        printf 'Metadata-Version: 2.1\nName: ks_pkg\nVersion: %s\n' $version >$info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$info/WHEEL
        printf '%s,,\n' $info/METADATA $info/WHEEL $info/RECORD ks_pkg.py >$info/RECORD
        echo "print($version)" >ks_pkg.py
        python3 -m zipfile -c /srv/wheels/ks_pkg-$version-py3-none-any.whl $info ks_pkg.py
    done
    rm ks_pkg.py
    printf '[global]\nno-index = true\nfind-links = /srv/wheels\n' >/etc/pip.conf
    echo 'ks-pkg<2' >/srv/requirements.txt
- change: {pip: {name: ks-pkg, version: '1.0', virtualenv: /opt/env, virtualenv_command: python3 -m venv}}
  state: /opt/env/bin/python -m ks_pkg | grep 1.0
- change: {pip: {name: KS_pkg, state: latest, virtualenv: /opt/env}}
  state: /opt/env/bin/python -m ks_pkg | grep 2.0
- change: {pip: {requirements: /srv/requirements.txt, executable: /opt/env/bin/pip}}
  state: /opt/env/bin/python -m ks_pkg | grep 1.0
- keep: {pip: {name: 'ks-pkg>=0.5,<3', virtualenv: /opt/env}}
- change: {pip: {name: ks-pkg, state: absent, virtualenv: /opt/env}}
  state: test -z "$(/opt/env/bin/python -m ks_pkg)"
- refuse: {pip: {name: nowhere, virtualenv: /opt/env}}
  says: No matching distribution
- prepare: mkdir /srv/project; cp /srv/requirements.txt /srv/project/wanted.txt
- probe:
    pip:
      requirements: wanted.txt
      chdir: /srv/project
      virtualenv: /opt/shared
      virtualenv_command: python3 -m venv --without-pip
      virtualenv_site_packages: true
      umask: '0027'
      extra_args: --no-compile
  show: grep system-site /opt/shared/pyvenv.cfg; stat -c %a /opt/shared/lib/*/site-packages/ks_pkg.py
- probe: {pip: {name: ks-pkg, virtualenv: /opt/other, virtualenv_command: python3 -m venv, virtualenv_python: python3}}
- probe: {pip: {name: ks-pkg}}
  unlike: [check]
- probe: {pip: {name: ks-pkg, break_system_packages: true}}
  show: python3 -m ks_pkg
- probe: {pip: {name: ks-pkg, state: forcereinstall, break_system_packages: true}}
  unlike: [check]
- probe: {pip: {name: /srv/project, editable: true, break_system_packages: true}}
  unlike: [check]
- probe: {apt_key: {file: /srv/key.asc, validate_certs: false}}
  that: [r.after | length > r.before | length, r.fp == r.key_id, r.short_id in r.fp]
  ignore: [after, before, fp, id, key_id, short_id]
- probe: {apt_key: {id: 0123456789ABCDEF, keyserver: 'hkp://127.0.0.1:1'}}
  unlike: [check]
- prepare: |
    mkdir -p /srv/flags/parts
    cd /srv/flags
    echo a | tee assembled blocks copied file lines replaced parts/one
    tar -cf parts.tar -C parts one
    chattr +d parts.tar
- probe: {assemble: {src: /srv/flags/parts, dest: /srv/flags/assembled, attributes: +d}}
  unlike: [again]
- probe: {blockinfile: {path: /srv/flags/blocks, block: b, attributes: +d}}
  unlike: [again]
- probe: {copy: {dest: /srv/flags/copied, content: b, attributes: +d}}
  unlike: [again]
- probe: {file: {path: /srv/flags/file, attributes: +d}}
  unlike: [again]
- probe: {get_url: {url: 'file:///srv/flags/file', dest: /srv/flags/fetched, attributes: +d}}
  unlike: [again]
- probe: {lineinfile: {path: /srv/flags/lines, line: b, attributes: +d}}
  unlike: [again]
- probe: {replace: {path: /srv/flags/replaced, regexp: a, replace: b, attributes: +d}}
  unlike: [again]
- probe: {template: {src: inventory.yaml, dest: /srv/flags/rendered, attributes: +d}}
  ignore: [checksum, md5sum, size]
  unlike: [again]
- probe: {unarchive: {src: /srv/flags/parts.tar, dest: /srv/flags, remote_src: true, attributes: +d}}
  ignore: [size, extract_results]
  unlike: [check, again]
- probe: {yum_repository: {name: flagged, description: x, baseurl: 'file:///x', reposdir: /srv/flags, attributes: +d}}
  show: cd /srv/flags; lsattr -l -d * | grep No_Dump | cut -d ' ' -f 1
  unlike: [again]
# Without `+`, on a file system that sets no attributes of its own, Ansible's second run changes nothing either.
- prepare: mkdir /run/flags; cd /run/flags; echo a | tee blocks file lines replaced
- probe: {assemble: {src: /srv/flags/parts, dest: /run/flags/assembled, attributes: d}}
- probe: {blockinfile: {path: /run/flags/blocks, block: b, attributes: d}}
- probe: {copy: {dest: /run/flags/copied, content: b, attributes: d}}
- probe: {file: {path: /run/flags/file, attributes: d}}
- probe: {get_url: {url: 'file:///srv/flags/file', dest: /run/flags/fetched, attributes: d}}
- prepare: |
    touch -d 2020-01-01 /srv/flags/file
    systemd-run python3 -m http.server -b 127.0.0.1 -d /srv/flags 8099
    curl -s --retry 30 --retry-connrefused --retry-delay 1 127.0.0.1:8099
- probe: {uri: {url: 'http://127.0.0.1:8099/file', dest: /run/flags/asked, attributes: d, force: true}}
  ignore: [changed]
- probe: {lineinfile: {path: /run/flags/lines, line: b, attributes: d}}
- probe: {replace: {path: /run/flags/replaced, regexp: a, replace: b, attributes: d}}
- probe: {template: {src: inventory.yaml, dest: /run/flags/rendered, attributes: d}}
  ignore: [checksum, md5sum, size]
- probe: {unarchive: {src: /srv/flags/parts.tar, dest: /run/flags, remote_src: true, attributes: d}}
  ignore: [size, extract_results]
  unlike: [check]
- probe: {yum_repository: {name: flagged, description: x, baseurl: 'file:///x', reposdir: /run/flags, attributes: d}}
  show: cd /run/flags; lsattr -d *
- probe: {group: {name: near, gid: 4300, local: true}}
- probe: {user: {name: lou, uid: 4400, group: near, local: true}}
  show: getent passwd lou; getent group near
- prepare: echo 'tmpfs /mnt tmpfs size=4m 0 0' >>/etc/fstab; mount /mnt
- probe: {mount_facts: {fstypes: [tmpfs], devices: [tmpfs], sources: [static]}}
- probe: {hostname: {name: renamed.example.test}}
  show: uname -n; cat /etc/hostname
- probe: {hostname: {name: plain, use: alpine}}
  show: uname -n; cat /etc/hostname
  unlike: [show]
- prepare: mkdir -p /run/tree/inner; echo a >/run/tree/inner/file
- probe: {file: {path: /run/tree, recurse: true, attributes: d}}
  ignore: [size]
  show: lsattr -R /run/tree
- probe: {copy: {src: /run/tree, dest: /run/copied/, remote_src: true, attributes: d}}
  ignore: [changed_files, checksum, md5sum, size, gid, group, mode, owner, state, uid]
  show: lsattr /run/copied/tree/inner

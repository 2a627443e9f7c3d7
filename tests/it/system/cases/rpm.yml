# Ansible would take this Debian host for one without dnf.
- keep: {set_fact: {ansible_pkg_mgr: dnf, cacheable: true}}
- prepare: |
    mkdir -p /srv/rpms /etc/yum.repos.d /etc/dnf/vars /etc/rpm /var/lib/rpm
    echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
    echo 9 >/etc/dnf/vars/releasever
    build() {
        printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: test\nLicense: none\nBuildArch: noarch\n%s\n%%description\n%%files\n' \
            "$1" "$2" "${3-}" >/tmp/test.spec
        rpmbuild --quiet -bb --define '_rpmdir /srv/rpms' /tmp/test.spec
    }
    build ks-app 1.0 'Requires: ks-lib'
    build ks-app 2.0 'Requires: ks-lib'
    build ks-lib 1.0
    build ks-tool 1.0 'Provides: ks-virtual'
    createrepo_c /srv/rpms
    rpm --initdb
    gpg --batch --passphrase '' --quick-generate-key kspray rsa2048 sign never
    gpg --export --armor >/srv/key.asc
    gpgconf --kill all
- change: {rpm_key: {key: /srv/key.asc}}
  state: rpm -q gpg-pubkey
- refuse: {rpm_key: {key: /etc/passwd}}
  says: key
- change: {rpm_key: {key: /srv/key.asc, state: absent}}
  state: test -z "$(rpm -qa gpg-pubkey)"
- change:
    yum_repository: {name: local, description: Local, baseurl: 'file:///srv/rpms', gpgcheck: false, priority: 5, exclude: [a, b]}
  state: dnf repolist | grep local
- change: {yum_repository: {name: other, file: local, description: Other, baseurl: ['file:///a', 'file:///b'], enabled: false}}
  state: dnf repolist --disabled | grep other; grep '^\[local' /etc/yum.repos.d/local.repo
- keep: {dnf: {name: ks-app-1.0}, check_mode: true, changed_when: false}
  that: ["r.results == ['Installed: ks-app-1.0-1.noarch', 'Installed: ks-lib-1.0-1.noarch']"]
- change: {dnf: {name: ks-app-1.0}}
  state: rpm -q ks-app-1.0 ks-lib
- keep: {yum: {name: [ks-app, ks-lib], update_cache: true}}
- keep: {dnf: {list: updates}}
  that: ["r.results[0].nevra == '0:ks-app-2.0-1.noarch'"]
- change: {dnf: {name: '*', state: latest}}
  state: rpm -q ks-app-2.0
  that: ["r.results == ['Installed: ks-app-2.0-1.noarch', 'Removed: ks-app-1.0-1.noarch']"]
- keep: {dnf: {name: ks-app-1.0}}
- change: {dnf: {name: ks-app-1.0, allow_downgrade: true}}
  state: rpm -q ks-app-1.0
- change: {package: {name: [ks-app, ks-virtual], state: latest, use: dnf}}
  state: rpm -q ks-app-2.0 ks-tool
- keep: {package_facts: {manager: rpm}}
  that: ["r.ansible_facts.packages['ks-app'][0].release == '1'"]
- change: {dnf: {name: ks-app, state: absent}}
  state: test -z "$(rpm -qa ks-app)"; rpm -q ks-lib
  ignore: [results]
- change: {dnf: {autoremove: true}}
  state: test -z "$(rpm -qa ks-lib)"
- change: {dnf: {name: ks-*, state: absent}}
  state: test -z "$(rpm -qa)"
  ignore: [results]
- refuse: {dnf: {name: /srv/rpms/noarch/ks-lib-1.0-1.noarch.rpm}}
  says: GPG
- change: {dnf: {name: /srv/rpms/noarch/ks-lib-1.0-1.noarch.rpm, disable_gpg_check: true}}
  state: rpm -q ks-lib
  ignore: [results]
- refuse: {dnf: {name: nowhere}}
  says: nowhere
- prepare: rpm -e ks-lib; printf '[main]\nexclude=ks-tool\n' >/srv/dnf.conf
- probe: {dnf: {name: ks-tool, exclude: ks-t*}}
- probe: {dnf: {name: ks-tool, conf_file: /srv/dnf.conf}}
- probe: {dnf: {name: ks-tool, conf_file: /srv/dnf.conf, disable_excludes: main, lock_timeout: 5, use_backend: dnf4}}
- probe: {dnf: {name: ks-app, disablerepo: local}}
- probe: {dnf: {name: ks-app, state: latest, update_only: true}}
  ignore: [results]
- probe: {dnf: {name: ks-app-1.0, disablerepo: '*', enablerepo: local, best: true, install_weak_deps: false, update_cache: true}}
  show: rpm -qa | sort
- probe: {dnf: {name: '*', state: latest, security: true}}
- probe: {dnf: {name: '*', state: latest, bugfix: true, cacheonly: true}}
  show: rpm -qa | sort
- probe: {dnf: {name: ks-app, state: latest, download_only: true, download_dir: /srv/got}}
  show: ls /srv/got; rpm -q ks-app
  ignore: [results]
- probe:
    dnf: {name: ks-app, state: latest, nobest: true, allowerasing: true, sslverify: false, validate_certs: false, enable_plugin: a, disable_plugin: b}
- probe: {dnf: {name: nowhere, skip_broken: true}}
  ignore: [results]
- probe: {dnf: {name: ks-lib, installroot: /srv/root, releasever: '9'}}
  show: rpm --root /srv/root -qa; rpm -e ks-app ks-tool
  unlike: [check, first, show, again]
- prepare: mkdir /srv/made
- probe: {dnf: {name: ks-lib, installroot: /srv/made, releasever: '9'}}
  show: rpm --root /srv/made -qa
- probe: {dnf: {list: repos}}
- probe: {rpm_key: {key: /srv/key.asc, fingerprint: '0000000000000000000000000000000000000000', validate_certs: false}}
- change: {yum_repository: {name: local, state: absent}}
  state: test "$(grep -F '[' /etc/yum.repos.d/local.repo)" = '[other]'
- change: {zypper_repository: {name: local, repo: 'dir:/srv/rpms', disable_gpg_check: true, priority: 50}}
  state: zypper repos -p | grep 'local.*50'
  unlike: [check]
- change: {zypper: {name: ks-app=1.0, update_cache: true}}
  state: rpm -q ks-app-1.0
- change: {zypper: {name: ks-app, state: latest}}
  state: rpm -q ks-app-2.0
- change: {zypper: {name: [ks-app, ks-tool], state: absent}}
  state: test -z "$(rpm -qa ks-app)"
- refuse: {zypper: {name: nowhere}}
  says: nowhere
- change: {zypper_repository: {name: local, state: absent}}
  state: test ! -e /etc/zypp/repos.d/local.repo
  unlike: [check]

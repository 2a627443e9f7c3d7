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
    build ks-broken 1.0 'Requires: nothing-has-this'
    createrepo_c /srv/rpms
    rpm --initdb
    rm /etc/dnf/libdnf5-plugins/local.conf
    printf '[local]\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo
    printf '[main]\nexclude=ks-tool\n' >/srv/dnf.conf
- keep: {dnf5: {name: ks-app-1.0}, check_mode: true, changed_when: false}
- change: {dnf5: {name: ks-app-1.0, auto_install_module_deps: false}}
  state: rpm -q ks-app-1.0 ks-lib
- keep: {dnf5: {name: [ks-app, ks-lib], update_cache: true}}
- keep: {dnf5: {list: updates}}
- keep: {dnf5: {list: installed}}
- keep: {dnf5: {list: ks-tool}}
- keep: {dnf5: {list: repos}}
  that: ["r.results == [{'repoid': 'local', 'state': 'enabled'}]"]
  ignore: [results]
- probe: {dnf5: {name: '*', state: latest, security: true}}
- keep: {dnf5: {name: '*', state: latest, bugfix: true, cacheonly: true}}
- probe: {dnf5: {name: ks-app, state: latest, download_only: true, download_dir: /srv/got}}
  show: ls /srv/got; rpm -q ks-app
  ignore: [results]
- change: {dnf5: {name: '*', state: latest}}
  state: rpm -q ks-app-2.0
- keep: {dnf5: {name: ks-app-1.0}}
- change: {dnf5: {name: ks-app-1.0, allow_downgrade: true}}
  state: rpm -q ks-app-1.0
  ignore: [results]
- change: {dnf: {name: [ks-app, ks-virtual], state: latest, use_backend: dnf5}}
  state: rpm -q ks-app-2.0 ks-tool
  ignore: [results]
- change: {dnf5: {name: ks-app, state: absent}}
  state: test -z "$(rpm -qa ks-app)"; rpm -q ks-lib
- change: {dnf5: {autoremove: true}}
  state: test -z "$(rpm -qa ks-lib)"
- change: {dnf5: {name: ks-*, state: absent}}
  state: test -z "$(rpm -qa)"
- refuse: {dnf5: {name: /srv/rpms/noarch/ks-lib-1.0-1.noarch.rpm}}
  says: ks-lib
- change: {dnf5: {name: /srv/rpms/noarch/ks-lib-1.0-1.noarch.rpm, disable_gpg_check: true}}
  state: rpm -q ks-lib
- refuse: {dnf5: {name: nowhere}}
  says: nowhere
  that: ["r.failures == ['No package nowhere available.']"]
- refuse: {dnf5: {name: ks-tool, exclude: ks-t*}}
  says: ks-tool
- refuse: {dnf5: {name: ks-tool, conf_file: /srv/dnf.conf}}
  says: ks-tool
- refuse: {dnf5: {name: ks-app, disablerepo: local}}
  says: ks-app
- probe: {dnf5: {name: ks-tool, conf_file: /srv/dnf.conf, disable_excludes: main, lock_timeout: 5}}
- keep: {dnf5: {name: ks-app, state: latest, update_only: true}}
  ignore: [results]
- probe: {dnf5: {name: ks-app-1.0, disablerepo: '*', enablerepo: local, best: true, install_weak_deps: false}}
  show: rpm -qa | sort
- probe:
    dnf5: {name: ks-app, state: latest, nobest: true, allowerasing: true, sslverify: false, validate_certs: false}
- keep: {dnf5: {name: ks-app, enable_plugin: appstream, disable_plugin: expired-pgp-keys}}
- keep: {dnf5: {name: 'zz*', state: latest, update_only: true}}
  unlike: [first]
- keep: {dnf5: {name: ks-broken, skip_broken: true}}
  ignore: [results]
- probe: {dnf5: {name: nowhere, skip_broken: true}}
- prepare: mkdir -p /srv/root/etc; cp -r /etc/yum.repos.d /srv/root/etc
- probe: {dnf5: {name: ks-lib, installroot: /srv/root, releasever: '9'}}
  show: rpm --root /srv/root -qa

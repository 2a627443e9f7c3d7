- prepare: |
    mkdir -p /srv/debs /srv/loose
    build() {
        mkdir -p "/tmp/$2/DEBIAN" "/tmp/$2/etc"
        printf 'Package: %s\nVersion: %s\nArchitecture: all\nSection: misc\nMaintainer: kspray\nDescription: test\n%b' \
            "$2" "$3" "${4-}" >"/tmp/$2/DEBIAN/control"
        echo "$3" >"/tmp/$2/etc/$2.conf"
        echo "/etc/$2.conf" >"/tmp/$2/DEBIAN/conffiles"
        dpkg-deb -Znone -b "/tmp/$2" "/srv/$1/$2_$3.deb"
    }
    build debs ks-app 1.0 'Depends: ks-lib\nRecommends: ks-extra\n'
    build debs ks-app 2.0 'Depends: ks-lib\nRecommends: ks-extra\n'
    build debs ks-lib 1.0
    build debs ks-extra 1.0
    build debs ks-tool 1.0 'Provides: ks-virtual\n'
    build debs ks-tool 1.1 'Provides: ks-virtual\n'
    build loose ks-loose 1.0 'Depends: ks-extra\n'
    build loose ks-loose 0.9
    cd /srv/debs
    for deb in *.deb; do
        dpkg-deb -f "$deb"
        printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$deb" "$(stat -c %s "$deb")" "$(sha256sum <"$deb" | cut -c-64)"
    done >Packages
    printf '#!/bin/sh\ndpkg-query -W -f "\\${db:Status-Status} \\${Version}" "$1" | grep -x "installed ${2-.*}"\n' >/usr/local/bin/has
    chmod +x /usr/local/bin/has
- change: {apt_repository: {repo: 'deb [trusted=yes] file:/srv/debs ./', filename: local}}
  state: grep -Fx 'deb [trusted=yes] file:/srv/debs ./' /etc/apt/sources.list.d/local.list; apt-cache show ks-app
- keep: {apt: {update_cache: true, cache_valid_time: 3600}}
  that: [not r.cache_updated]
- change: {apt: {name: ks-app=1.*, install_recommends: false}}
  state: has ks-app 1.0; has ks-lib; test ! -e /etc/ks-extra.conf
- keep: {apt: {name: ks-app}}
- change: {dpkg_selections: {name: ks-app, selection: hold}}
  state: apt-mark showhold | grep ks-app
  that: [r.before == 'install']
- keep: {apt: {upgrade: dist}}
- refuse: {apt: {name: ks-app=2.0}}
  says: Held packages
- change: {dpkg_selections: {name: ks-app, selection: install}}
  state: test -z "$(apt-mark showhold)"
- change: {apt: {name: ks-app, state: latest}}
  state: has ks-app 2.0
- refuse: {apt: {name: ks-app=1.0}}
  says: downgrade
- change: {apt: {name: ks-app=1.0, allow_downgrade: true}}
  state: has ks-app 1.0
- change: {apt: {name: ks-app>=1.5}}
  state: has ks-app 2.0
- keep: {apt: {name: ks-app=1.0, state: absent, clean: true}}
- keep: {package_facts: {}}
  that: ["r.ansible_facts.packages['ks-app'][0].version == '2.0'"]
- change: {package: {name: ks-app, state: absent}}
  state: test -z "$(has ks-app)"; test -e /etc/ks-app.conf
- change: {apt: {name: ks-app, state: absent, purge: true}}
  state: test ! -e /etc/ks-app.conf
- change: {apt: {autoremove: true, purge: true}}
  state: test ! -e /etc/ks-lib.conf
- keep: {apt: {name: nowhere, state: absent}}
- keep: {apt: {name: ks-tool, only_upgrade: true, state: latest}}
- refuse: {apt: {name: ks.tool}}
  says: No package matching
- refuse: {apt: {name: nowhere}}
  says: No package matching 'nowhere' is available
- change: {package: {name: [ks-tool=1.0], state: present, update_cache: true}}
  state: has ks-tool 1.0
  ignore: [cache_updated]
- keep: {apt: {name: ks-virtual}}
- change: {apt: {upgrade: true, policy_rc_d: 101}}
  state: has ks-tool 1.1; test ! -e /usr/sbin/policy-rc.d
- change: {apt: {deb: /srv/loose/ks-loose_1.0.deb}}
  state: has ks-loose; has ks-extra
- refuse: {apt: {deb: /srv/loose/ks-loose_0.9.deb}}
  says: later version
# A package that a task names must outlive the one that pulled it in.
- change: {apt: {name: ks-app}}
  state: has ks-lib
- keep: {apt: {name: ks-lib}}
  state: apt-mark showmanual | grep ks-lib
- change: {apt: {name: ks-*, state: absent, purge: true}}
  state: test -z "$(ls /etc | grep ^ks-)"
- change: {apt: {name: ks-l*}}
  state: has ks-lib
- refuse: {apt_repository: {repo: 'deb file:/srv/nowhere ./', update_cache_retries: 1}}
  says: Failed to update apt cache
  state: test -z "$(grep -r nowhere /etc/apt)"
- change: {apt_repository: {repo: 'deb [trusted=yes] file:/srv/debs ./', state: absent}}
  state: test ! -e /etc/apt/sources.list.d/local.list
- change: {apt_repository: {repo: 'deb http://example.test/linux/debian stable main', update_cache: false}}
  state: grep stable /etc/apt/sources.list.d/example_test_linux_debian.list
- change: {apt_repository: {repo: 'deb  http://example.test/linux/debian stable main', update_cache: false, state: absent}}
  state: test -z "$(ls /etc/apt/sources.list.d)"
  unlike: [check, first, state, again]
- prepare: rm -f /etc/apt/sources.list.d/*
- change: {deb822_repository: {name: My_Local repo, uris: 'file:/srv/debs', suites: ./, trusted: true, by_hash: false, pdiffs: false, architectures: [amd64, all]}}
  state: apt-get update; apt-cache show ks-tool | grep Filename
- change: {deb822_repository: {name: My_Local repo, state: absent}}
  state: test -z "$(ls /etc/apt/sources.list.d)"
  ignore: [key_filename]
- change: {debconf: {name: ks-app, question: ks-app/colour, value: deep blue, vtype: string}}
  state: debconf-show ks-app | grep 'colour. deep blue'
- change: {debconf: {name: ks-app, question: ks-app/on, value: true, vtype: boolean}}
  state: debconf-show ks-app | grep 'on. true'
- change: {debconf: {name: ks-app, question: ks-app/many, value: [b, a], vtype: multiselect}}
  state: debconf-show ks-app | grep 'many. b, a'
- change: {debconf: {name: ks-app, question: ks-app/word, value: hushhush, vtype: password}}
  state: grep hushhush /var/cache/debconf/passwords.dat
  ignore: [current, previous]
  unlike: [again]
- keep: {debconf: {name: ks-app}}
  that: ["r.current['ks-app/colour'] == 'deep blue'"]
- probe:
    deb822_repository:
      name: whole
      types: [deb, deb-src]
      uris: ['file:/srv/a', 'file:/srv/b']
      suites: [one, two]
      components: [main, contrib]
      languages: [en, de]
      targets: [Packages]
      enabled: false
      allow_insecure: true
      allow_weak: false
      allow_downgrade_to_insecure: false
      check_date: false
      check_valid_until: true
      date_max_future: 10
      inrelease_path: /srv/InRelease
      include: [a, b]
      install_python_debian: false
      mode: '0600'
  show: cd /etc/apt/sources.list.d; stat -c '%n %a' *; cat *
- probe: {deb822_repository: {name: whole, uris: 'file:/srv/a', suites: ./, enabled: false, exclude: [c]}}
- probe: {deb822_repository: {name: whole, state: absent}}
  show: ls /etc/apt/sources.list.d
  ignore: [key_filename]
- probe:
    apt_repository:
      repo: deb [trusted=yes] file:/srv/debs ./
      codename: other
      mode: '0640'
      install_python_apt: false
      validate_certs: false
      update_cache_retry_max_delay: 1
  show: cd /etc/apt/sources.list.d; stat -c '%n %a' *; cat *
- probe: {apt: {name: ks-app=1.0, force_apt_get: true, lock_timeout: 5, auto_install_module_deps: false, allow_unauthenticated: true}}
  show: dpkg-query -W 'ks-*'
- prepare: echo mine >/etc/ks-app.conf; apt-mark hold ks-app
- probe: {apt: {name: ks-app=2.0, allow_change_held_packages: true, dpkg_options: force-confnew}}
  show: dpkg-query -W ks-app; cat /etc/ks-app.conf
- probe: {apt: {name: ks-app=1.0, force: true}}
  show: dpkg-query -W ks-app
- probe: {apt: {name: ks-tool, default_release: nowhere}}
- prepare: |
    apt-mark unhold ks-app
    mkdir -p /tmp/rival/DEBIAN
    printf 'Package: ks-rival\nVersion: 1\nArchitecture: all\nMaintainer: kspray\nDescription: test\nConflicts: ks-app\n' >/tmp/rival/DEBIAN/control
    cd /srv/debs
    dpkg-deb -Znone -b /tmp/rival rival.deb
    { dpkg-deb -f rival.deb; printf 'Filename: ./rival.deb\nSize: %s\nSHA256: %s\n\n' "$(stat -c %s rival.deb)" "$(sha256sum <rival.deb | cut -c-64)"; } >>Packages
- probe: {apt: {name: ks-rival, fail_on_autoremove: true, update_cache: true, update_cache_retries: 1, update_cache_retry_max_delay: 1}}
  show: dpkg-query -W ks-app
- probe: {apt: {name: ks-rival}}
  show: ls /etc/ks-*; has ks-rival
- probe: {apt: {autoclean: true}}
- probe: {apt: {clean: true}}
  ignore: [msg]
- probe: {apt: {state: fixed}}
- probe: {apt: {name: '*', state: latest}}
- probe: {apt: {name: ks-lib, state: latest}}
- probe: {apt: {name: []}}
- probe: {apt: {name: ks-rival, state: absent, autoremove: true}}
- probe: {debconf: {name: ks-app, question: ks-app/later, value: x, vtype: string, unseen: true}}
  show: debconf-show ks-app | sort
- probe: {package_facts: {manager: [apt], strategy: all}}

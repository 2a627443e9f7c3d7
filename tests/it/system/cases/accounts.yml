- change: {group: {name: crew, gid: 4100}}
  state: getent group crew | grep :4100
  that: [r.gid == 4100, r.state == 'present']
- change: {group: {name: crew, gid: 4101}}
  state: getent group crew | grep :4101
- change: {group: {name: daemons, system: true}}
  state: test "$(getent group daemons | cut -d':' -f3)" -lt 1000
- change:
    user: {name: ann, uid: 4200, comment: "Änn O'Neil", groups: [crew, adm], shell: /bin/bash}
  state: |
    test "$(getent passwd ann)" = "ann:x:4200:4200:Änn O'Neil:/home/ann:/bin/bash"
    test "$(id -Gn ann)" = 'ann adm crew'
    test "$(stat -c %U /home/ann/.profile)" = ann
  that: [r.uid == 4200, r.home == '/home/ann', "r.groups == ('adm,crew' if ansible_version.minor >= 22 else 'crew,adm')"]
- change: {user: {name: ann, groups: daemons, append: true}}
  state: id -Gn ann | grep crew | grep daemons
- change: {user: {name: ann, groups: ''}}
  state: test "$(id -Gn ann)" = ann
- change: {user: {name: ann, group: crew, home: /srv/ann, move_home: true, shell: /bin/sh}}
  state: test -f /srv/ann/.profile; test ! -e /home/ann; test "$(id -gn ann)" = crew
- change: {user: {name: ann, password: $6$salt$hushhush}}
  state: grep -F 'ann:$6$salt$hushhush:' /etc/shadow
  that: [r.password == 'NOT_LOGGING_PASSWORD']
- keep: {user: {name: ann, password: $6$salt$other, update_password: on_create}}
- change: {user: {name: ann, password_lock: true}}
  state: grep -F 'ann:!$6$salt$' /etc/shadow
- change: {user: {name: ann, password_lock: false}}
  state: grep -F 'ann:$6$salt$' /etc/shadow
- change:
    user: {name: ann, expires: 1924992000, password_expire_max: 90, password_expire_min: 2}
  state: grep '^ann:.*:2:90:7::22280:' /etc/shadow
- change: {user: {name: ann, expires: -1}}
  state: grep '^ann:.*:7:::$' /etc/shadow
- change:
    user: {name: ann, generate_ssh_key: true, ssh_key_type: ed25519, ssh_key_passphrase: hushhush}
  state: |
    ssh-keygen -y -P hushhush -f /srv/ann/.ssh/id_ed25519
    test "$(stat -c %U:%a /srv/ann/.ssh/id_ed25519)" = ann:600
  that: [r.ssh_public_key is match('ssh-ed25519 '), r.ssh_key_file == '/srv/ann/.ssh/id_ed25519']
- change:
    user: {name: etcd, system: true, create_home: false, home: /var/lib/etcd, shell: /usr/sbin/nologin}
  state: test "$(id -u etcd)" -lt 1000; test ! -e /var/lib/etcd
- change: {user: {name: etcd}}
  state: test "$(stat -c %U /var/lib/etcd)" = etcd
- keep: {user: {name: etcd, password: ''}}
  state: grep '^etcd:!:' /etc/shadow
- change: {user: {name: daemons, system: true, password: '*'}}
  state: grep '^daemons:\*:' /etc/shadow
- refuse: {user: {name: bob, groups: nowhere}}
  says: Group nowhere does not exist
- refuse: {group: {name: crew, state: absent}}
  says: primary group
- change: {user: {name: ann, state: absent, remove: true}}
  state: test ! -e /srv/ann; test -z "$(getent passwd ann)"
  ignore: [stderr]
- change: {group: {name: crew, state: absent}}
  state: test -z "$(getent group crew)"
- change: {openssh_keypair: {path: /root/key, type: ed25519, comment: first}}
  state: ssh-keygen -lf /root/key.pub | grep 'first (ED25519)'; test "$(stat -c %a /root/key)" = 600
  that: [r.size == 256, r.fingerprint is match('SHA256:')]
- change: {openssh_keypair: {path: /root/key, type: ed25519, comment: second}}
  state: grep ' second$' /root/key.pub
- change: {openssh_keypair: {path: /root/key, type: ecdsa, size: 384, owner: ops}}
  state: grep nistp384 /root/key.pub; test "$(stat -c %U /root/key)" = ops
- refuse: {openssh_keypair: {path: /root/key, type: ed25519, regenerate: fail}}
  says: type
- change: {openssh_keypair: {path: /root/key, state: absent}}
  state: test ! -e /root/key; test ! -e /root/key.pub
  ignore: [comment, fingerprint, public_key]
- probe: {user: {name: sue, uid: 4500, seuser: staff_u}}
- probe: {stat: {path: /etc/passwd, get_selinux_context: true}}
  ignore: [stat]

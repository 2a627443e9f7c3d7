- change: {group: {name: near, gid: 4300, local: true}}
  state: grep '^near:x:4300:' /etc/group
- change: {group: {name: near, gid: 4301, local: true}}
  state: grep '^near:x:4301:' /etc/group
- change:
    user: {name: lou, uid: 4400, comment: Lou, groups: [near], password: $6$salt$hushhush, local: true}
  state: |
    grep '^lou:x:4400:[0-9]*:Lou:/home/lou:' /etc/passwd
    grep -F 'lou:$6$salt$hushhush:' /etc/shadow
    grep '^near:.*lou' /etc/group
    test -d /home/lou
- change: {user: {name: lou, group: near, groups: adm, shell: /bin/sh, password_expire_max: 90, local: true}}
  state: |
    test "$(id -Gn lou)" = 'near adm'
    grep '^near:x:4301:$' /etc/group
    grep '^lou:.*:90:' /etc/shadow
- change: {user: {name: lou, password_lock: true, local: true}}
  state: grep -F 'lou:!$6$salt$' /etc/shadow
- refuse: {user: {name: max, uid_min: 5000, local: true}}
  says: uid_min
- change: {user: {name: lou, state: absent, remove: true, local: true}}
  state: test ! -e /home/lou; test -z "$(getent passwd lou)"
- change: {group: {name: near, state: absent, local: true}}
  state: test -z "$(getent group near)"

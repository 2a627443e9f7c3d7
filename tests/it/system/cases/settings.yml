- change: {sysctl: {name: net.ipv4.ip_default_ttl, value: 70, sysctl_file: /etc/sysctl.d/90-test.conf}}
  state: grep -x net.ipv4.ip_default_ttl=70 /etc/sysctl.d/90-test.conf; grep 70 /proc/sys/net/ipv4/ip_default_ttl
- change: {sysctl: {name: net.ipv4.ip_local_port_range, value: 20000 50000, sysctl_set: true, reload: false}}
  state: grep ^20000.50000 /proc/sys/net/ipv4/ip_local_port_range; grep '^net.*=20000 50000' /etc/sysctl.conf
- change: {sysctl: {name: net.ipv4.conf.all.log_martians, value: true}}
  state: grep 1 /proc/sys/net/ipv4/conf/all/log_martians
- prepare: echo 0 >/proc/sys/net/ipv4/conf/all/log_martians
- change: {sysctl: {name: net.ipv4.conf.all.log_martians, value: 1}}
  state: grep 1 /proc/sys/net/ipv4/conf/all/log_martians
- change: {sysctl: {name: net.ipv4.conf.all.log_martians, state: absent}}
  state: test -z "$(grep '^net.*martians' /etc/sysctl.conf)"
- change: {sysctl: {name: net.unknown, value: 1, ignoreerrors: true, sysctl_file: /etc/sysctl.d/91.conf}}
  state: grep net.unknown=1 /etc/sysctl.d/91.conf
- prepare: printf '# a=0\nb = 2\na = 1\r\na=3\n' >/etc/mixed.conf
- keep: {sysctl: {name: b, value: 2, sysctl_file: /etc/mixed.conf, reload: false}}
- keep: {sysctl: {name: c, state: absent, sysctl_file: /etc/mixed.conf, reload: false}}
- change: {sysctl: {name: a, value: 1, sysctl_file: /etc/mixed.conf, reload: false}}
  state: printf '# a=0\nb=2\na=1\n' | cmp - /etc/mixed.conf
- change: {sysctl: {name: a, state: absent, sysctl_file: /etc/mixed.conf, reload: false}}
  state: printf '# a=0\nb=2\n' | cmp - /etc/mixed.conf
- refuse: {sysctl: {name: net.unheard, value: 1, sysctl_set: true, sysctl_file: /etc/sysctl.d/92.conf}}
  says: net.unheard
- change: {mount: {path: /mnt/my data, src: tmpfs, fstype: tmpfs, opts: size=4m, state: mounted}}
  state: grep -Fx 'tmpfs /mnt/my\040data tmpfs size=4m 0 0' /etc/fstab; mountpoint '/mnt/my data'
- change: {mount: {path: /mnt/my data, src: tmpfs, fstype: tmpfs, opts: 'size=8m,noexec', state: mounted}}
  state: findmnt '/mnt/my data' | grep noexec.*8192k
- keep: {mount_facts: {fstypes: [tmpfs], devices: [tmpfs], sources: [static]}}
  that: ["r.ansible_facts.mount_points['/mnt/my data'].size_total == 8388608"]
- change: {mount: {path: /mnt/my data, state: unmounted}}
  state: grep data /etc/fstab; test -z "$(findmnt '/mnt/my data')"
- change: {mount: {path: /mnt/my data, state: absent}}
  state: test ! -e '/mnt/my data'; test -z "$(grep data /etc/fstab)"
- change: {mount: {path: /mnt/bound, src: /etc/ssh, fstype: none, opts: bind, state: mounted}}
  state: test -e /mnt/bound/sshd_config
- change: {mount: {path: /mnt/bound, state: absent}}
  state: test ! -e /mnt/bound; test -e /etc/ssh/sshd_config
- change: {mount: {path: none, src: /swapfile, fstype: swap, opts: sw, state: present}}
  state: grep '^/swapfile none swap sw' /etc/fstab
- change: {mount: {name: none, fstype: swap, state: absent}}
  state: test -z "$(grep swap /etc/fstab)"
- repeat: {mount: {path: /mnt/brief, src: tmpfs, fstype: tmpfs, state: ephemeral}}
  state: mountpoint /mnt/brief; test -z "$(grep brief /etc/fstab)"
- refuse: {mount: {path: /mnt/bad, src: /dev/nothing, fstype: ext4, state: mounted}}
  says: /mnt/bad
  state: test -z "$(grep bad /etc/fstab)"
# Test hosts cannot load modules, so this one is built in.
- prepare: |
    mkdir -p "/lib/modules/$(uname -r)"
    echo kernel/net/built-in.ko >"/lib/modules/$(uname -r)/modules.builtin"
- change: {modprobe: {name: built-in, params: size=1, persistent: present}}
  state: grep -x built-in /etc/modules-load.d/built-in.conf; grep -x 'options built-in size=1' /etc/modprobe.d/built-in.conf
- prepare: printf 'options built_in old=1\noptions other a=1' >/etc/modprobe.d/a:b.conf; echo ' built_in#why' >/etc/modules-load.d/a:b.conf
- change: {modprobe: {name: built-in, params: size=2, persistent: present}}
  state: test "$(cat /etc/modprobe.d/built-in.conf /etc/modprobe.d/a:b.conf)" = "$(printf 'options built-in size=2\n#options built_in old=1\noptions other a=1')"
- change: {modprobe: {name: built-in, persistent: absent}}
  state: test "$(grep -h '^[^#]' /etc/modprobe.d/built-in.conf /etc/modprobe.d/a:b.conf /etc/modules-load.d/built-in.conf /etc/modules-load.d/a:b.conf)" = 'options other a=1'
- refuse: {modprobe: {name: nowhere}}
  says: nowhere
- change: {hostname: {name: renamed.example.test}}
  state: test "$(uname -n) $(cat /etc/hostname)" = 'renamed.example.test renamed.example.test'
  that: [r.ansible_facts.ansible_hostname == 'renamed']
- change: {hostname: {name: plain, use: alpine}}
  state: test "$(uname -n) $(cat /etc/hostname)" = 'plain plain'
- change: {timezone: {name: Asia/Tokyo}}
  state: test "$(date +%Z) $(timedatectl show --value -p Timezone)" = 'JST Asia/Tokyo'
- refuse: {timezone: {name: Mars/Olympus}}
  says: not available
- change: {alternatives: {name: answer, path: /usr/bin/true, link: /usr/local/bin/answer, priority: 10}}
  state: answer
- change:
    alternatives:
      name: answer
      path: /usr/bin/false
      state: present
      priority: 20
      subcommands: [{name: answer-help, link: /usr/local/bin/answer-help, path: /usr/bin/env}]
  state: answer; update-alternatives --list answer | grep false
- change: {alternatives: {name: answer, path: /usr/bin/false, state: auto}}
  state: test "$(readlink -f /usr/local/bin/answer-help)" = /usr/bin/env
- change: {alternatives: {name: answer, path: /usr/bin/false, state: absent}}
  state: answer
- refuse: {alternatives: {name: answer, path: /usr/bin/nothing}}
  says: does not exist
- change: {pam_limits: {domain: '*', limit_type: soft, limit_item: nofile, value: 4096, comment: many}}
  state: grep -P '^\*\tsoft\tnofile\t4096\t#many$' /etc/security/limits.conf
- keep: {pam_limits: {domain: '*', limit_type: soft, limit_item: nofile, value: 1024, use_max: true}}
- change: {pam_limits: {domain: '*', limit_type: soft, limit_item: nofile, value: 1024}}
  state: grep -P '^\*\tsoft\tnofile\t1024\t#many$' /etc/security/limits.conf
- prepare: |
    mkdir -p /etc/selinux/targeted/policy
    printf '# Settings\nSELINUX=enforcing\nSELINUXTYPE=default\n' >/etc/selinux/config
- change: {selinux: {state: permissive, policy: targeted}}
  state: test "$(grep -v '#' /etc/selinux/config | xargs)" = 'SELINUX=permissive SELINUXTYPE=targeted'
  that: [r.reboot_required]
- change: {selinux: {state: disabled}}
  state: grep -x SELINUX=disabled /etc/selinux/config
  that: [not r.reboot_required]
- change: {apt_repository: {repo: 'deb [arch=amd64 trusted=yes] https://me:pw@example.test/linux/debian stable main', update_cache: false}}
  state: grep me:pw /etc/apt/sources.list.d/example_test_linux_debian.list

- prepare: |
    cat >/etc/systemd/system/nap.service <<'UNIT'
    [Service]
    ExecStart=/bin/sleep 9000
    ExecReload=/bin/touch /run/nap-reloaded
    [Install]
    WantedBy=multi-user.target
    UNIT
    printf '[Service]\nType=oneshot\nExecStart=/bin/false\n' >/etc/systemd/system/broken.service
    cat >/etc/init.d/elder <<'SCRIPT'
    #!/bin/sh
    ### BEGIN INIT INFO
    # Provides: elder
    # Default-Start: 2 3 4 5
    # Default-Stop: 0 1 6
    ### END INIT INFO
    case $1 in
    start) touch /run/elder ;;
    stop) rm -f /run/elder ;;
    status) [ -e /run/elder ] || exit 3 ;;
    esac
    SCRIPT
    chmod +x /etc/init.d/elder
- keep: {systemd_service: {daemon_reload: true}}
- prepare: sed -i 's/^\[Service\]/[Unit]\nDescription=Reread\n&/' /etc/systemd/system/nap.service
- keep: {service: {daemon_reload: true}}
  state: systemctl show nap | grep -x NeedDaemonReload=no; systemctl show nap | grep -x Description=Reread
- change: {systemd_service: {name: nap, state: started, enabled: true}}
  state: systemctl is-active nap; systemctl is-enabled nap
  that: [r.status.ActiveState == 'inactive', r.state == 'started', r.enabled]
- prepare: systemctl show -P MainPID nap >/run/nap-pid
- repeat: {service: {name: nap, state: restarted}}
  state: test "$(systemctl show -P MainPID nap)" != "$(cat /run/nap-pid)"
- repeat: {systemd: {name: nap.service, state: reloaded}}
  state: test -e /run/nap-reloaded
- keep: {service_facts: {}}
  that:
    - r.ansible_facts.services['nap.service'].state == 'running'
    - r.ansible_facts.services['nap.service'].status == 'enabled'
- change: {service: {name: nap, state: stopped, enabled: false}}
  state: test "$(systemctl is-active nap) $(systemctl is-enabled nap)" = 'inactive disabled'
- change: {systemd_service: {name: cron, masked: true, state: stopped}}
  state: test "$(systemctl is-active cron) $(systemctl is-enabled cron)" = 'inactive masked'
- change: {systemd_service: {name: cron, masked: false, state: started, enabled: true}}
  state: systemctl is-active cron; systemctl is-enabled cron
- keep: {systemd_service: {name: systemd-journald, enabled: true}}
- keep: {systemd_service: {name: systemd-journald, enabled: false}}
  unlike: [first]
- keep: {systemd_service: {name: sshd, enabled: true}}
- keep: {systemd_service: {name: nowhere}}
  that: [r.status.LoadState == 'not-found']
- refuse: {service: {name: nowhere, state: started}}
  says: Could not find the requested service nowhere
- refuse: {systemd_service: {name: nowhere, state: stopped}}
  says: Could not find the requested service nowhere
- refuse: {systemd_service: {name: broken, state: started}}
  says: Unable to start service broken
- change: {sysvinit: {name: elder, state: started, enabled: true}}
  state: test -e /run/elder; ls /etc/rc2.d/S*elder
  ignore: [enabled, state, status]
  unlike: [again]
- change: {sysvinit: {name: elder, state: stopped, enabled: false}}
  state: test ! -e /run/elder; ls /etc/rc2.d/K*elder
  ignore: [enabled, state, status]
  unlike: [state]
- change: {service: {name: elder, state: started, enabled: true}}
  state: test -e /run/elder; ls /etc/rc2.d/S*elder
- prepare: |
    sed -i 's,^case,echo "$*" >>/run/elder-calls\n&,' /etc/init.d/elder
    printf '#!/bin/sh\ntail -n "$1" /run/elder-calls | grep -v ^status; : >/run/elder-calls\n' >/usr/local/bin/calls
    chmod +x /usr/local/bin/calls
    systemctl daemon-reload
- probe: {sysvinit: {name: elder, state: restarted, sleep: 0, arguments: a b}}
  show: calls 9
  ignore: [enabled, state, status]
- probe: {sysvinit: {name: elder, state: stopped, daemonize: true}}
  show: calls 9
  ignore: [enabled, state, status]
  unlike: [again]
- probe: {sysvinit: {name: elder, state: started, pattern: systemd-journald}}
  show: calls 9
  ignore: [enabled, state, status]
  unlike: [show]
- probe: {sysvinit: {name: elder, enabled: false, runlevels: [3, 5]}}
  show: echo /etc/rc[2-5].d/*elder
  ignore: [enabled, state, status]
- probe: {sysvinit: {name: elder, state: reloaded}}
  show: calls 9
  ignore: [enabled, state, status]
  unlike: [show]
- probe: {service: {name: elder, state: restarted, use: sysvinit, arguments: c, sleep: 0}}
  show: calls 9
  ignore: [enabled, state, status]
- probe: {service: {name: nap, state: started, pattern: nothing, runlevel: default, sleep: 1, arguments: x}}
  show: systemctl is-active nap
- probe: {systemd_service: {daemon_reexec: true}}
- probe: {systemd_service: {name: nap, state: stopped, no_block: true, scope: system}}
  unlike: [again]
- prepare: ln -s /dev/zero /etc/systemd/system/multi-user.target.wants/nap.service
- probe: {systemd_service: {name: nap, enabled: true, force: true}}
  show: readlink /etc/systemd/system/multi-user.target.wants/nap.service
- probe: {systemd_service: {name: nowhere, masked: true}}
  show: readlink /etc/systemd/system/nowhere.service
- prepare: |
    printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=default.target\n' >/etc/systemd/user/own.service
    printf '#!/bin/sh\necho "$*" >>/srv/shutdown-calls; date +%%N >/srv/boot\n' >/srv/shutdown
    chmod +x /srv/shutdown
    echo first >/srv/boot
- probe: {systemd_service: {name: own, enabled: true, scope: global}}
  show: ls /etc/systemd/user/default.target.wants
- probe:
    reboot:
      search_paths: [/srv]
      msg: back soon
      pre_reboot_delay: 61
      post_reboot_delay: 1
      connect_timeout: 20
      reboot_timeout: 60
      boot_time_command: cat /srv/boot
      test_command: test -e /srv/boot
  show: sed 's/-- //' /srv/shutdown-calls; rm /srv/shutdown-calls
- probe: {reboot: {reboot_command: /srv/shutdown at once, boot_time_command: cat /srv/boot}}
  show: tail -n 1 /srv/shutdown-calls
- probe: {reboot: {search_paths: [/nowhere]}}
- probe: {mount_facts: {include_aggregate_mounts: true, mount_binary: mount, on_timeout: ignore, timeout: 30}}

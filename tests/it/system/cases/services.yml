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
- change: {sysvinit: {name: elder, state: stopped, enabled: false}}
  state: test ! -e /run/elder; ls /etc/rc2.d/K*elder
- change: {service: {name: elder, state: started, enabled: true}}
  state: test -e /run/elder; ls /etc/rc2.d/S*elder

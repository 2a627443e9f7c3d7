- change:
    iptables: {chain: INPUT, protocol: tcp, source: '!192.0.2.0/24', destination_port: 8081, ctstate: [NEW], jump: DROP, comment: it's "closed"}
  state: iptables -S INPUT | grep '! -s 192.0.2.0/24 -p tcp .*8081 .*NEW .*closed.* -j DROP'
- change:
    iptables: {chain: INPUT, action: insert, rule_num: 1, protocol: udp, destination_ports: [53, '5000:5010'], in_interface: eth0, jump: ACCEPT}
  state: iptables -S INPUT 1 | grep 53,5000:5010
- change: {iptables: {chain: GUARD, chain_management: true}}
  state: iptables -S GUARD
- change:
    iptables:
      chain: GUARD
      protocol: tcp
      src_range: 192.0.2.1-192.0.2.9
      syn: negate
      source_port: 9
      limit: 2/second
      limit_burst: 20
      reject_with: tcp-reset
  state: iptables -S GUARD | grep 'src-range .* --limit-burst 20 -j REJECT --reject-with tcp-reset'
- change:
    iptables: {chain: GUARD, protocol: tcp, tcp_flags: {flags: [ALL], flags_set: [SYN, FIN]}, jump: DROP}
  state: iptables -S GUARD | grep ' FIN,SYN -j DROP'
- change:
    iptables: {table: nat, chain: PREROUTING, protocol: tcp, match: tcp, destination_port: 81, jump: REDIRECT, to_ports: 8081}
  state: iptables -t nat -S | grep 'to-ports 8081'
- change: {iptables: {chain: INPUT, ip_version: both, protocol: tcp, destination_port: 444, jump: ACCEPT}}
  state: iptables -S | grep 444; ip6tables -S | grep 444
- change: {iptables: {chain: INPUT, protocol: tcp, destination_port: 444, jump: ACCEPT, state: absent}}
  state: test -z "$(iptables -S | grep 444)"
- change: {iptables: {chain: FORWARD, policy: DROP}}
  state: iptables -S | grep -e '-P FORWARD DROP'
- repeat: {iptables: {chain: GUARD, flush: true}}
  state: test "$(iptables -S GUARD)" = '-N GUARD'
- change: {iptables: {chain: GUARD, chain_management: true, state: absent}}
  state: test -z "$(iptables -S | grep GUARD)"
- refuse: {iptables: {chain: NOWHERE, jump: ACCEPT}}
  says: chain
- repeat: {iptables: {flush: true}}
  state: test -z "$(iptables -S | grep -e -A)"
- probe: {iptables: {chain: OUTPUT, destination: '!192.0.2.1', out_interface: eth0, uid_owner: ops, jump: ACCEPT, wait: 5, numeric: true}}
- probe: {iptables: {chain: OUTPUT, dst_range: 192.0.2.1-192.0.2.9, gid_owner: '!adm', jump: ACCEPT}}
- probe: {iptables: {chain: INPUT, protocol: icmp, icmp_type: echo-request, jump: LOG, log_prefix: 'ping: ', log_level: info}}
- probe: {iptables: {chain: INPUT, source: 192.0.2.2, log_prefix: bare}}
  ignore: [rule]
- probe: {iptables: {chain: INPUT, source: 192.0.2.3, fragment: 'true', jump: DROP}}
  unlike: [first, again]
- probe: {iptables: {chain: INPUT, source: 192.0.2.4, set_counters: 1 2, jump: DROP}}
  unlike: [first, again]
- probe: {iptables: {table: mangle, chain: INPUT, source: 192.0.2.9, set_dscp_mark_class: CS1, jump: DSCP}}
- probe: {iptables: {chain: NEXT, chain_management: true}}
- probe: {iptables: {chain: INPUT, source: 192.0.2.5, goto: NEXT}}
- probe: {iptables: {chain: INPUT, match_set: nowhere, match_set_flags: src, jump: DROP}}
- probe: {iptables: {chain: INPUT, ip_version: ipv6, protocol: ipv6-icmp, icmp_type: echo-request, jump: ACCEPT}}
  show: iptables -S | grep -v '192.0.2.[34]/'; ip6tables -S
- probe: {iptables: {table: nat, chain: PREROUTING, protocol: tcp, destination_port: 82, jump: DNAT, to_destination: '192.0.2.1:80'}}
- probe: {iptables: {table: nat, chain: POSTROUTING, source: 192.0.2.0/24, jump: SNAT, to_source: 192.0.2.1}}
  show: iptables -t nat -S
- probe: {iptables: {table: mangle, chain: OUTPUT, destination: 192.0.2.1, set_dscp_mark: 8, jump: DSCP}}
- probe: {iptables: {table: mangle, chain: OUTPUT, destination: 192.0.2.2, set_dscp_mark_class: CS1}}
  unlike: [check, first, again]
- probe: {iptables: {table: mangle, chain: PREROUTING, source: 192.0.2.6, jump: TEE, gateway: 192.0.2.7}}
  show: iptables -t mangle -S | grep -v 192.0.2.2/

- community.general.read_csv: {path: /srv/bench/ports.csv, key: name}
  register: ports
- community.general.interfaces_file: {dest: /srv/bench/interfaces, iface: eth0, option: mtu, value: "1400"}
- community.general.pamd:
    path: /etc/pam.d
    name: su
    type: session
    control: required
    module_path: pam_limits.so
    state: args_present
    module_arguments: debug
- note: {path: "/srv/bench/note-{{ item }}", text: "{{ ports.dict.api.port }}"}

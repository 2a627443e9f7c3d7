- community.general.read_csv: {path: /srv/bench/ports.csv, key: name}
  register: ports
- community.general.python_requirements_info:
- community.general.pamd:
    path: /etc/pam.d
    name: su
    type: session
    control: required
    module_path: pam_limits.so
    state: args_present
    module_arguments: debug
- note: {path: "/srv/bench/note-{{ item }}", text: "{{ ports.dict.api.port }}"}

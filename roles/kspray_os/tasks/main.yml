- name: Let the spec's SSH keys log in
  authorized_key:
    user: "{{ cluster_survey.login }}"
    key: "{{ cluster.sshKeys | join('\n') }}"
  when: cluster.sshKeys | length > 0

- name: Set up the proxy and the trusted authorities
  import_tasks: access.yml

- name: Create the user that runs etcd
  user:
    name: etcd
    system: true
    home: /var/lib/etcd
    create_home: false
    shell: /usr/sbin/nologin
  when: cluster_node.etcd

- name: Put the cluster's data on the installation disk
  import_tasks: disk.yml
  when: cluster.installationDisk is not none

- name: Install missing tools
  package:
    name: "{{ cluster_survey.lacks }}"
    update_cache: true
  when: cluster_survey.lacks | length > 0

- name: Set up the firewall
  import_tasks: firewall.yml

- name: Prepare a Kubernetes node
  when: cluster_node.controlPlane or cluster_node.worker
  block:
    - name: Install the running kernel's other modules
      package:
        name: "{{ cluster_survey.modulesPackage }}"
        update_cache: true
      when: cluster_survey.lacksModules | intersect(cluster.kernelModules) | length > 0 and cluster_survey.modulesPackage is not none

    # Before containerd's role, since the package brings a configuration of its own.
    - name: Install Docker
      package:
        name: "{{ cluster.runtime.dockerPackage or cluster_node.dockerPackage }}"
        update_cache: "{{ not cluster_survey.member }}"
      when: cluster.runtime.installDocker and cluster_node.dockerPackage is not none

    - name: Set the kernel's modules and parameters
      cluster_files:
        files:
          - { path: /etc/modules-load.d/kspray.conf, template: modules.conf.j2 }
          - { path: /etc/sysctl.d/99-zz-kspray.conf, template: sysctl.conf.j2 }
          - { path: /etc/NetworkManager/conf.d/kspray.conf, template: NetworkManager.conf.j2 }

    - name: Apply them
      cluster_step:
        name: kernel
        inputs: [/etc/modules-load.d/kspray.conf, /etc/sysctl.d/99-zz-kspray.conf, /etc/NetworkManager/conf.d/kspray.conf]
        check: grep -qx 1 /proc/sys/net/ipv4/ip_forward
        run: |
          {% if not cluster_node.userNamespace %}
          modprobe -a $(grep -v '^#' /etc/modules-load.d/kspray.conf)
          {% endif %}
          sysctl -q -p /etc/sysctl.d/99-zz-kspray.conf
          {% if cluster_node.networkManager %}
          systemctl reload NetworkManager
          {% endif %}

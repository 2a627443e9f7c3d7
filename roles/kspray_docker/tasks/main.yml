- name: Install cri-dockerd
  cluster_programs:
    names: [cri-dockerd]

- name: Configure Docker and cri-dockerd
  cluster_files:
    files:
      - { path: /etc/systemd/system/docker.service.d/kspray.conf, template: docker.conf.j2 }
      - { path: /etc/systemd/system/cri-dockerd.service }

# The service takes its socket from systemd, so that comes first.
- name: Run Docker
  cluster_step:
    name: docker
    restarts: docker.service
    inputs: [/etc/systemd/system/docker.service.d/kspray.conf, "{{ cluster_node.trustFile }}"]
    check: |
      systemctl is-active docker.service
      dockerd --version | grep -E 'version {{ cluster.versions.docker }}\b'
    run: |
      dockerd --version | grep -qE 'version {{ cluster.versions.docker }}\b' || {
        echo "the spec asks for Docker {{ cluster.versions.docker }}, but this is $(dockerd --version)" >&2
        exit 1
      }
      systemctl daemon-reload
      systemctl enable --quiet docker.socket docker.service
      systemctl restart docker.socket
      systemctl restart docker.service
    ready: docker info
    logs: journalctl --no-pager --lines 20 --unit docker

- name: Run cri-dockerd
  cluster_service:
    name: cri-dockerd.service
    inputs: ["{{ cluster_node.binDir }}/cri-dockerd"]

- name: Load the images
  cluster_images:

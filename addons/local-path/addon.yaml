# The storage class `local-path`: each volume is a folder on the node that first uses it.
images:
  provisioner: docker.io/rancher/local-path-provisioner:v0.0.37
  helper: docker.io/library/busybox:1.37.0
settings:
  path: /var/lib/local-path
  # Whether claims that name no class get this one.
  default: true
manifests: [provisioner.yaml.j2]
ready: [kube-system/deployment/local-path]

# Keeps `apiServer.virtualAddress` on one control-plane host whose API server works.
images:
  vip: ghcr.io/kube-vip/kube-vip:v1.2.3
settings:
  # By default, that of the default route.
  interface: ""
manifests: [kube-vip.yaml.j2]
ready: [kube-system/daemonset/api-address]

# Gives each Service of type LoadBalancer an address, which one node announces on its network.
images:
  vip: ghcr.io/kube-vip/kube-vip:v1.2.3
  allocator: ghcr.io/kube-vip/kube-vip-cloud-provider:v0.0.12
settings:
  # Free addresses on the nodes' network, as FIRST-LAST. It may be a list of such ranges.
  addresses:
  # By default, that of the default route.
  interface: ""
manifests: [allocator.yaml.j2, kube-vip.yaml.j2]
ready: [kube-system/deployment/load-balancer-allocator, kube-system/daemonset/load-balancer]

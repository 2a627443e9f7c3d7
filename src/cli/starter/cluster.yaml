# The cluster's spec. Everything but apiVersion is optional.
#   kspray cluster show -i inventory.yaml     checks it, and prints it with every default
#   kspray cluster schema                     describes every field
#   kspray run -i inventory.yaml              builds the cluster, or brings it in line
apiVersion: kspray/v1
metadata:
  name: kubernetes

## Puts api.NAME.BASEDOMAIN in the API certificate.
# baseDomain: example.com

# versions:
#   kubernetes: 1.36.4

## A running cluster cannot change its network type or its ranges.
# networking:
#   networkType: flannel  # or kubenet, calico, cilium, none
#   clusterNetwork:
#     - { cidr: 10.244.0.0/16, hostPrefix: 24 }
#   serviceNetwork: [10.96.0.0/16]

# apiServer:
#   certSANs: [k8s.example.com]
#   extraArgs: { event-ttl: 2h }

## By the inventory's groups.
# nodeGroups:
#   kube_node:
#     labels: { example.com/tier: general }
#     kubelet:
#       systemReserved: { cpu: 200m, memory: 512Mi }

# proxy:
#   httpsProxy: http://proxy.example.com:3128
#   noProxy: .example.com

# imageContentSources:
#   - source: docker.io
#     mirrors: [registry.example.com/docker]

## Applied in order of priority. Each has a url or an inlineManifest.
# extraManifests:
#   - name: team
#     inlineManifest: |
#       apiVersion: v1
#       kind: Namespace
#       metadata: { name: team }

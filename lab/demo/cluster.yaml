# With no versions named, kspray takes its defaults from the official releases.
apiVersion: kspray/v1
metadata:
  name: demo
# The nodes share the machine's disk, of which the kubelet would want 15% free.
nodeGroups:
  kube_node:
    kubelet: &evicts
      evictionHard:
        nodefs.available: 100Mi
        imagefs.available: 100Mi
  kube_control_plane:
    kubelet: *evicts

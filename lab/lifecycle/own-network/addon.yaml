# The least that is a pod network: a bridge on each node, and routes to the others.
network: true
images: { tools: busybox }
settings: { routes: true }
manifests: [agent.yaml.j2]
ready: [kube-system/daemonset/own-network]

# The figures behind `kubectl top` and the autoscalers. This release needs Kubernetes 1.34 or later.
images:
  server: registry.k8s.io/metrics-server/metrics-server:v0.9.0
manifests: [metrics-server.yaml.j2]
ready: [kube-system/deployment/metrics-server, apiservice/v1beta1.metrics.k8s.io]

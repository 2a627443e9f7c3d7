# Data to keep, a Service that should never fail, and a login for the client that watches both.
apiVersion: v1
kind: Secret
metadata: { name: data }
stringData: { word: kept }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: poller }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reader }
rules: [{ apiGroups: [""], resources: [secrets], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader }
subjects:
  - { kind: ServiceAccount, name: poller }
  - { kind: Group, name: readers }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  selector: { app: web }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec:
  minAvailable: 1
  selector: { matchLabels: { app: web } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata:
      labels: { app: web }
    spec:
      terminationGracePeriodSeconds: 8
      containers:
        - name: httpd
          image: busybox
          imagePullPolicy: Never
          # As process 1 it ignores SIGTERM, so it serves until kube-proxy has let go of it.
          command: [sh, -c, "hostname >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"]
          readinessProbe:
            tcpSocket: { port: 8080 }
            periodSeconds: 5
            timeoutSeconds: 10

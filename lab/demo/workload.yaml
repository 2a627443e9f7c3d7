# A web server behind a Service, and a client. checks.sh fills in their nodes.
apiVersion: v1
kind: Namespace
metadata:
  name: evidence
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: workload
  namespace: evidence
---
apiVersion: v1
kind: Pod
metadata:
  name: server
  namespace: evidence
  labels:
    app: web
spec:
  nodeSelector:
    kubernetes.io/hostname: SERVER_NODE
  serviceAccountName: workload
  terminationGracePeriodSeconds: 0
  containers:
    - name: httpd
      image: lab.test/library/busybox:latest
      imagePullPolicy: Never
      command: [sh, -c, 'echo "hello from $NODE" >/tmp/index.html && exec httpd -f -p 8080 -h /tmp']
      env:
        - name: NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: evidence
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: v1
kind: Pod
metadata:
  name: client
  namespace: evidence
spec:
  nodeSelector:
    kubernetes.io/hostname: CLIENT_NODE
  tolerations:
    - operator: Exists
  serviceAccountName: workload
  terminationGracePeriodSeconds: 0
  containers:
    - name: idle
      image: lab.test/library/busybox:latest
      imagePullPolicy: Never
      command: [sleep, "86400"]

# What corporate.rs adds to the mirror's own spec.
baseDomain: example.com
licence: { env: CORPORATE_LICENCE }
sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f operator
proxy:
  httpsProxy: http://10.77.0.1:3128
additionalTrustBundle: { file: ca.crt }
registryLogins:
  - { registry: "mirror.test:5000", username: reader, password: s3cret }
containerd:
  logLevel: warn
apiServer:
  port: 8443
  certSANs: [k8s.example.com]
  image: mirror.test:5000/kube-apiserver:v1.34.3
  extraArgs: { event-ttl: 2h }
  extraVolumes:
    - { name: notes, hostPath: /usr/share, mountPath: /notes, readonly: true }
  oidc: { issuerURL: "https://id.example.com", clientID: kubernetes, ca: { file: ca.crt } }
scheduler:
  extraArgs: { v: 2 }
etcd:
  dataDir: /srv/etcd
  quota: 3Gi
extraManifests:
  # It comes before its definition.
  - name: widget
    priority: 1
    template: true
    inlineManifest: |
      apiVersion: example.com/v1
      kind: Widget
      metadata: { name: first }
      licence: {{ cluster.licence | to_json }}
  - name: definition
    priority: 2
    url: https://mirror.test/private/definition.yaml
    extraHeaders: { Authorization: Basic cmVhZGVyOnMzY3JldA== }
  - name: workload
    priority: 3
    inlineManifest: |
      apiVersion: v1
      kind: Service
      metadata: { name: web }
      spec: { selector: { app: web }, ipFamilyPolicy: RequireDualStack, ports: [{ port: 80, targetPort: 8080 }] }
      ---
      apiVersion: v1
      kind: Pod
      metadata: { name: web, labels: { app: web } }
      spec:
        containers:
          - name: web
            image: busybox
            command: [sh, -c, echo hello >/tmp/index.html && exec httpd -f -p 8080 -h /tmp]
      ---
      apiVersion: v1
      kind: Pod
      metadata: { name: client }
      spec:
        nodeName: head
        containers: [{ name: client, image: busybox, command: [sleep, "86400"] }]

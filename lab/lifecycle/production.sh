# shellcheck shell=bash disable=SC2034,SC2016
# What a team adds before it trusts a cluster. Steps that need the built-in add-ons' programs are left out without.

hosts=(a:node b:node c:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(install hardened cis oidc addons prune bundle keys drill shutdown failover)
api=10.77.0.100 issuer=https://10.77.0.1:8443
PATH=${project:?}/bin:$PATH

has_addons() { [ -d "${folder:?}/mirror/registry/docker/registry/v2/repositories/kube-vip" ]; }
outside() { "${lab:?}" exec "${name:?}" -- "$@"; }
object() { echo "{apiVersion: v1, kind: $1, metadata: {name: $2${3:+, namespace: $3}}${4:+, $4}}"; }

# chart FOLDER VERSION
chart() {
    mkdir -p "$1/templates"
    echo "{apiVersion: v2, name: ${1##*/}, version: $2}" >"$1/Chart.yaml"
    echo 'word: unset' >"$1/values.yaml"
    cat >"$1/templates/pod.yaml" <<'END'
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}, annotations: {word: "{{ .Values.word }} {{ .Chart.Version }}"}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: idle, image: "registry.k8s.io/pause:3.10"}]}
END
}

publish_charts() {
    local version repository=$folder/mirror/files/charts
    mkdir -p bin "$repository"
    tar -C bin --strip-components 1 -xzf "$folder"/mirror/files/get.helm.sh/*.tar.gz
    for version in 1.0.0 1.1.0; do
        chart source/far $version
        helm package source/far --destination "$repository" >/dev/null
    done
    helm repo index "$repository"
}

step_install() {
    inventory "a b c" ""
    publish_charts
    chart near 0.1.0
    mkdir -p addons/own
    echo '{settings: {word: }, manifests: [own.yaml.j2]}' >addons/own/addon.yaml
    object ConfigMap own default 'data: {word: "{{ addon.settings.word }}"}' >addons/own/own.yaml.j2
    cat >>cluster.yaml <<END
charts:
  - {name: near, chart: near, values: {word: hello}}
  - {name: far, chart: far, repository: "http://10.77.0.1/charts", version: 1.0.0, namespace: shop, priority: 1}
extraManifests:
  - {name: inner, inlineManifest: '$(object Secret inner team)'}
  - {name: team, priority: 1, inlineManifest: '$(object Namespace team)'}
  - {name: borrowed, inlineManifest: '$(object Namespace kube-public)'}
apiServer:
  oidc: {issuerURL: "$issuer", clientID: demo, usernameClaim: email, groupsClaim: groups, ca: {file: $folder/mirror/ca.crt}}
$(! has_addons || echo "  virtualAddress: $api")
addons:
  own: {settings: {word: mine}}
END
    ! has_addons || cat >>cluster.yaml <<END
  metrics-server:
  local-path: {images: {helper: busybox}}
  load-balancer: {settings: {addresses: 10.77.0.200-10.77.0.209}}
END
    succeeds run
    says 'NetworkPolicy is not enforced'
    is_settled
    write_data
}

status_of() { on a "curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:6443$1"; }

step_hardened() {
    ! kubectl run mighty --image busybox --privileged 2>last.log || fail "a privileged pod was admitted"
    says 'violates PodSecurity "baseline'
    [ "$(status_of /readyz) $(status_of /version)" = "200 401" ] || fail "more than health is open to all"
    kubectl exec deployment/web -- grep -q '^Seccomp:.2' /proc/1/status || fail "a pod has no seccomp profile"
    on a 'grep -rqsx 4096 /sys/fs/cgroup --include pids.max' || fail "no pod has a limit of processes"
    on a '! openssl s_client -connect 127.0.0.1:6443 -tls1_2 -cipher ECDHE-ECDSA-AES128-SHA </dev/null >/dev/null 2>&1' || fail "a weak cipher is taken"
    on a 'cd /etc/kubernetes; test ! -e super-admin.conf; test -z "$(find pki ! -user root)"' || fail "a key is out of place"
    on a '! openssl x509 -in /etc/kubernetes/pki/apiserver-kubelet-client.crt -noout -subject | grep masters'
}

# kube-bench looks for etcd's pod, and is told of its unit.
step_cis() {
    local programs=${KSPRAY_LAB_PROGRAMS:-}
    [ -x "$programs/kube-bench" ] || { left_out="KSPRAY_LAB_PROGRAMS has no kube-bench" && return; }
    tar -C "$programs" -c kube-bench kube-bench-cfg | on a tar -C /root -xo
    on a 'cd /root; sed -i "s|/etc/etcd/etcd.conf|/etc/systemd/system/etcd.service|" kube-bench-cfg/config.yaml
        KUBECONFIG=/etc/kubernetes/admin.conf ./kube-bench run --config-dir kube-bench-cfg --benchmark cis-1.12 --noremediations' >last.log
    ! grep -E '^\[(FAIL\]|WARN\].*\(Automated\))' last.log || fail "a scored check does not hold"
    says '^\[PASS\] 1.1.19 '
    echo "  $(sed -n '/Summary total/,$p' last.log | grep checks | xargs)"
}

encoded() { basenc --base64url --wrap 0 | tr -d =; }

step_oidc() {
    local signed server
    mkdir -p issuer/.well-known
    openssl genrsa -out signer.key 2048 2>/dev/null
    echo "{\"issuer\": \"$issuer\", \"jwks_uri\": \"$issuer/keys\"}" >issuer/.well-known/openid-configuration
    echo "{\"keys\": [{\"kty\": \"RSA\", \"e\": \"AQAB\", \"n\": \"$(openssl rsa -in signer.key -noout -modulus | cut -d = -f 2 | basenc --base16 -d | encoded)\"}]}" >issuer/keys
    outside env -C issuer timeout 300 openssl s_server -quiet -WWW -accept 8443 -cert "$folder/mirror/server.crt" -key "$folder/mirror/server.key" >/dev/null 2>&1 &
    server=$!
    signed=$(printf '{"alg": "RS256"}' | encoded).$(printf '{"iss": "%s", "aud": "demo", "exp": %s, "email": "dev@example.org", "groups": ["devs"]}' $issuer $(($(date +%s) + 900)) | encoded)
    signed=$signed.$(printf %s "$signed" | openssl dgst -sha256 -sign signer.key -binary | encoded)
    eventually on a "kubectl --server https://127.0.0.1:6443 --certificate-authority /etc/kubernetes/pki/ca.crt --token $signed auth whoami | xargs | grep 'dev@example.org.*devs'"
    kill $server
}

step_addons() {
    has_addons || { left_out="the mirror has no add-ons" && return; }
    kubectl top nodes | grep -q '^a ' || fail "there are no metrics"
    kubectl expose deployment web --name outer --type LoadBalancer --port 80 --target-port 8080 >/dev/null
    eventually outside curl -fsS --max-time 3 --noproxy '*' http://10.77.0.200/
    object PersistentVolumeClaim disk default 'spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}' | kubectl apply --filename - >/dev/null
    object Pod writer default 'spec: {restartPolicy: Never, volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}], containers: [{name: it,
        image: busybox, imagePullPolicy: Never, command: [touch, /disk/written], volumeMounts: [{name: disk, mountPath: /disk}]}]}' | kubectl apply --filename - >/dev/null
    kubectl wait --timeout 120s --for 'jsonpath={.status.phase}=Succeeded' pod/writer >/dev/null
    on "$(kubectl get pod writer --output 'jsonpath={.spec.nodeName}')" 'test -f /var/lib/local-path/*/written'
}

word() { kubectl get deployment "$@" --output 'jsonpath={.metadata.annotations.word}'; }

step_prune() {
    [ "$(word near), $(word far --namespace shop)" = "hello 0.1.0, unset 1.0.0" ] || fail "the charts are not as the spec says"
    kubectl get secret inner --namespace team >/dev/null
    sed -i '/name: near\|name: inner\|name: team\|name: borrowed\|^  own:/d; s/version: 1.0.0/version: 1.1.0/' cluster.yaml
    succeeds run
    [ "$(word far --namespace shop)" = "unset 1.1.0" ] || fail "the chart was not upgraded"
    [ -z "$(kubectl get --ignore-not-found --output name deployment/near namespace/team configmap/own)" ] || fail "something was not pruned"
    kubectl get namespace kube-public >/dev/null
    is_settled
}

step_bundle() {
    succeeds bundle -o bundle.tar
    tar -xOf bundle.tar index.json >last.log
    says 'the chart far 1.1.0'
    says 'pause:3.10 for'
    says 'get.helm.sh'
    rm bundle.tar
}

step_keys() {
    local before
    before=$(on a cat /etc/kubernetes/pki/sa.key)
    polled c succeeds run rotate-keys --yes
    [ "$(on a cat /etc/kubernetes/pki/sa.key)" != "$before" ] || fail "the signing key is the old one"
    on a 'kspray-etcdctl get /registry/secrets/default/data | grep -aq secretbox:v1:key2:' || fail "a Secret is under the old key"
    read_data c
    is_settled
}

step_drill() {
    local before
    succeeds run backup -e backup_file=backup.tar.gz
    before=$(started a etcd kubelet)
    succeeds run restore --drill -e backup_file=backup.tar.gz
    says 'The backup restores: .* 3 nodes'
    [ "$(started a etcd kubelet && on a 'ls /var/tmp | grep drill || true')" = "$before" ] || fail "the drill has left a trace"
    on a 'kspray-etcd snapshot' | head -c 100000 >cut.db || true
    ! "$lab" exec "$name" -- "${kspray:?}" run restore --drill -i hosts.ini -e backup_file=cut.db >last.log 2>&1 || fail "half a snapshot has passed"
}

step_shutdown() {
    kubectl run leaver --image busybox --image-pull-policy Never --overrides '{"spec": {"nodeName": "c"}}' -- sh -c 'trap "exit 0" TERM; sleep 1d & wait' >/dev/null
    kubectl wait --timeout 60s --for condition=Ready pod/leaver >/dev/null
    on c systemctl reboot || true
    kubectl wait --timeout 120s --for 'jsonpath={.status.phase}=Succeeded' pod/leaver >/dev/null || fail "the pod was not asked to end"
    eventually on c 'test -z "$(systemctl list-jobs --no-legend)"'
    eventually is_healthy
}

step_failover() {
    has_addons || { left_out="the mirror has no add-ons" && return; }
    local holder began
    holder=$(kubectl get lease api-address --namespace kube-system --output 'jsonpath={.spec.holderIdentity}')
    on "$holder" ip link set eth0 down
    began=$(date +%s%3N)
    until outside kubectl --kubeconfig .kspray/admin.conf --request-timeout 1s get nodes >/dev/null 2>&1; do
        [ $(($(date +%s%3N) - began)) -lt 120000 ] || fail "$api has not moved"
    done
    echo "  the API answered at $api again after $(($(date +%s%3N) - began)) ms"
}

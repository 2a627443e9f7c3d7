# shellcheck shell=bash disable=SC2034
# What an earlier release left behind: its cluster, backup and bundle. KSPRAY_RELEASED names its binary.

hosts=(a:node w:node)
versions=1.32.3,1.33.4,1.34.3
steps=(released take_over restore upgrade)

step_released() {
    local kspray=${KSPRAY_RELEASED:?}
    inventory a w
    echo 'apiServer: {extraArgs: {runtime-config: admissionregistration.k8s.io/v1beta1=true}}' >>cluster.yaml
    succeeds bundle -o bundle.tar
    succeeds run --bundle bundle.tar
    write_data
    kubectl apply --filename - >/dev/null 2>&1 <<END
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: early}, spec: {policyName: none, validationActions: [Warn]}}
END
    succeeds run backup -e backup_file=backup.tar.gz
}

step_take_over() {
    succeeds run --bundle bundle.tar
    kubectl run mighty --image busybox --privileged --dry-run=server >/dev/null || fail "the cluster was hardened unasked"
    kubectl logs deployment/web >/dev/null 2>&1 || fail "the API server cannot reach a kubelet"
    read_data w
    is_settled
}

step_restore() {
    kubectl delete secret data >/dev/null
    succeeds run restore --drill -e backup_file=backup.tar.gz
    succeeds run restore -e backup_file=backup.tar.gz --bundle bundle.tar --yes
    read_data w
}

step_upgrade() {
    want_version kubernetes '1.34.3\n  through: [1.33.4]'
    succeeds run upgrade
    says 'early uses admissionregistration.k8s.io/v1beta1, which 1.34 removes'
    [ "$(kubectl get nodes --no-headers | grep -c ' Ready .* v1.34.3')" = 2 ] || fail "not every node is ready on 1.34.3"
    read_data w
}

# shellcheck shell=sh
# A new cluster gives admin.conf no rights. A login in system:masters does that, and is thrown away.

list_objects clusterrolebinding/kubeadm:cluster-admins >/dev/null 2>&1 || (
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
    pki=/etc/kubernetes/pki
    openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -subj /O=system:masters/CN=kspray-founder 2>/dev/null |
        openssl x509 -req -days 1 -set_serial "0x$(openssl rand -hex 16)" -CA $pki/ca-signer.crt -CAkey $pki/ca.key -out certificate 2>/dev/null
    bind_admins --server "https://${api:?}" --certificate-authority $pki/ca.crt --client-certificate certificate --client-key key
)

# shellcheck shell=sh
# Succeeds when the static pods of $node answer, and are those of the manifests, not older ones.

as_host "https://${api:?}/readyz"
served=$(timeout $((5 * ${patience:?})) openssl s_client -connect "$api" </dev/null 2>/dev/null | openssl x509)
[ "$served" = "$(openssl x509 -in /etc/kubernetes/pki/apiserver.crt)" ] || { echo "the API server has its former certificate" && exit 1; }
for port in 10257 10259; do
    # Their certificates are self-signed, and only this host reaches them.
    curl -fsS --max-time $((5 * patience)) --insecure "https://127.0.0.1:$port/healthz"
done

running=$(for_each pods '<{.metadata.annotations.kspray/revision}>' --namespace kube-system --field-selector "spec.nodeName=${node:?}" \
    --kubeconfig /etc/kubernetes/scheduler.conf --server "https://$api" --request-timeout $((10 * patience))s)
# A new node has no older pods, and its kubelet may take seconds before it tries to register again.
[ "$running" ] || exit 0
for component in kube-apiserver kube-controller-manager kube-scheduler; do
    revision=$(sed -n 's|.* kspray/revision: ||p' "/etc/kubernetes/manifests/$component.yaml")
    case $running in
    *"$revision"*) ;;
    *) echo "the kubelet has not started the new $component" && exit 1 ;;
    esac
done

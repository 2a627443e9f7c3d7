# shellcheck shell=sh
# The kubelet prefers the login that it last rotated to the one in kubelet.conf. So a new one from the
# controller, which may be of a new authority, takes that place.

store=/var/lib/kubelet/pki
login=$(sed -En 's/.*"client-(certificate|key)-data": "([^"]*)".*/\2/p' /etc/kubernetes/kubelet.conf | base64 -d)
if [ "$login" != "$(cat $store/kubelet-client-first.pem 2>/dev/null)" ] && echo "$login" | openssl x509 -checkend 0 >/dev/null; then
    mkdir -p $store
    (umask 077 && printf '%s\n' "$login" >$store/kubelet-client-first.pem)
    ln -sf $store/kubelet-client-first.pem $store/kubelet-client-current.pem
fi

# The kubelet asks for each next login with the one in its kubeconfig, so that must be the current one.
sed -E "s#\"(client-(certificate|key))-data\": \"[^\"]*#\"\\1\": \"$store/kubelet-client-current.pem#" \
    /etc/kubernetes/kubelet.conf >$store/../login.conf

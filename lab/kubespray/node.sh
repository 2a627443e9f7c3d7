# shellcheck shell=sh
# Kubespray's `cni` network is the user's own. This is a bridge on each node.
set -e
mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-bridge.conflist <<END
{"cniVersion": "1.0.0", "name": "own", "plugins": [{"type": "bridge", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.233.6$(($(tr -dc 0-9 </etc/hostname) + 3)).0/24"}}]}
END

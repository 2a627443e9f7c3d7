# shellcheck shell=bash disable=SC2034
# A pod network that kspray does not know, as one folder beside the spec.

hosts=(a:node w:node)
versions=$(cat "${here:?}/../demo/kubernetes-version")
steps=(broken mended)

step_broken() {
    inventory a w
    mkdir addons
    cp -r "$here/own-network" addons
    echo 'addons: {own-network: {settings: {routes: false}}}' >>cluster.yaml
    exits 4 run
    says 'is a pod network, and the cluster has another'
    sed -i 's/networkType: .*/networkType: none/' cluster.yaml
    exits 2 run
    says 'a pod on .a. .* cannot reach the pods on .w.'
}

step_mended() {
    sed -i 's/routes: false/routes: true/' cluster.yaml
    succeeds run
    write_data
    read_data w
    is_settled
}

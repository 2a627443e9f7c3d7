# shellcheck shell=sh
# Restores the snapshot on stdin, and starts etcd on it in a network of its own.
set -e
umask 077
scratch=$(mktemp -d /var/tmp/kspray-drill.XXXXXX) member=
trap '[ -z "$member" ] || { kill "$member"; wait; }; rm -rf "$scratch"' EXIT
trap 'exit 1' TERM HUP PIPE
cd "$scratch"
cat >snapshot.db
etcdutl snapshot restore snapshot.db --data-dir data >log 2>&1 || { tail -n 5 log >&2 && exit 1; }
unshare --net sh -c 'ip link set lo up && exec etcd --data-dir data --listen-client-urls unix://client:0 --advertise-client-urls unix://client:0' >log 2>&1 </dev/null &
member=$!

get() { etcdctl --endpoints unix://client:0 --dial-timeout 60s --command-timeout 10m get --prefix "$@"; }
get / --keys-only >keys || { tail -n 5 log >&2 && exit 1; }
count() { grep -c "^/[^/]*/$1/" keys || true; }
[ "$(count namespaces)" != 0 ] || { echo "it holds no Kubernetes cluster" >&2 && exit 1; }

prefix=$(sed -n 's|/namespaces/kube-system$||p' keys)
get "$prefix/secrets/" --print-value-only >secrets
# shellcheck disable=SC2013 # these names have no spaces
for name in $(LC_ALL=C grep -aoE '^k8s:enc:[a-z]+:v[0-9]:[^:]+' secrets | cut -d : -f 5 | sort -u); do
    case " ${key_names?} " in *" $name "*) ;; *) echo "Secrets are under the key $name, which is not there" >&2 && exit 1 ;; esac
done
echo "The backup restores: $(grep -c . keys) objects, with $(count namespaces) namespaces, $(count minions) nodes and $(count secrets) Secrets."

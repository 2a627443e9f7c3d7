//! Resolving, from YAML text to values and problems.

use serde_json::json;

use super::*;
use crate::hosts::Roles;
use kspray_data::{Source, yaml};

pub fn document(text: &str) -> Result<Document> {
    let source = Source::keep(
        "cluster.yaml",
        format!("apiVersion: kspray/v1\n{text}"),
        false,
    );
    Document::new(yaml::parse(source)?, &Default::default())
}

fn networks(text: &str) -> Vec<ipnet::IpNet> {
    text.split(' ').map(|word| word.parse().unwrap()).collect()
}

/// `a` has every role and `b` is a worker. Each has a default route on one network of two.
pub fn site() -> (Vec<Host>, HashMap<String, Survey>) {
    let members = [
        ("a", Roles::ALL, 1),
        (
            "b",
            Roles {
                worker: true,
                ..Roles::default()
            },
            2,
        ),
    ];
    let each = members.into_iter().map(|(name, roles, last)| {
        let addresses = networks(&format!(
            "192.168.56.{last}/24 10.0.0.{last}/24 fd00::{last}/64"
        ));
        let survey = Survey {
            default_address: Some(addresses[1].addr()),
            addresses,
            has_etcd_data: true,
            ..Survey::default()
        };
        (
            Host {
                name: name.into(),
                groups: vec!["all".into(), format!("only_{name}")],
                roles,
                ..Host::default()
            },
            (name.to_owned(), survey),
        )
    });
    each.unzip()
}

pub fn resolved(text: &str, applied: Option<&Cluster>) -> Result<Cluster> {
    let (hosts, surveys) = site();
    cluster(&document(text)?, &hosts, &surveys, applied)
}

#[test]
fn fills_defaults_and_takes_given_values() {
    for (text, pointer, expected) in [
        ("", "/versions/kubernetes", json!("1.36.4")),
        ("", "/networking/networkType", json!("flannel")),
        ("", "/networking/dnsAddresses/0", json!("10.96.0.10")),
        ("", "/nodes/b/address", json!("10.0.0.2")),
        ("networking:\nversions:\n", "/name", json!("kubernetes")),
        (
            "versions: {kubernetes: v1.33.4}",
            "/images/sandbox",
            json!("registry.k8s.io/pause:3.10"),
        ),
        (
            "metadata: {name: Prod}\nbaseDomain: example.com.",
            "/domain",
            json!("prod.example.com"),
        ),
        (
            "networking: {networkType: Kubenet}",
            "/networking/networkType",
            json!("kubenet"),
        ),
        (
            "networking: {serviceNetwork: [172.30.0.0/16]}",
            "/networking/apiAddresses/0",
            json!("172.30.0.1"),
        ),
        (
            "networking: {machineNetwork: [{cidr: 192.168.56.0/24}]}",
            "/nodes/b/address",
            json!("192.168.56.2"),
        ),
        (
            "networking: {serviceNetwork: ['fd00:9::/112']}",
            "/nodes/b/address",
            json!("fd00::2"),
        ),
        (
            "networking: {serviceNetwork: ['fd00:9::/112', 10.9.0.0/20]}",
            "/networking/dnsAddresses",
            json!(["fd00:9::a", "10.9.0.10"]),
        ),
        (
            "networking: {serviceNetwork: [10.9.0.0/20, 'fd00:9::/112']}",
            "/controllerManager/extraArgs/node-cidr-mask-size-ipv6",
            json!("64"),
        ),
        (
            "networking: {coreDNS: {enabled: no}, hostResolver: {enabled: yes}}",
            "/networking/hostResolver/enabled",
            json!(false),
        ),
        (
            "networking: {networkType: cilium, cilium: {version: v1.19.0}}",
            "/images/cilium",
            json!("quay.io/cilium/cilium:v1.19.0"),
        ),
        (
            "apiServer: {endpoint: 'https://API.example.com:443'}",
            "/apiEndpoint",
            json!("api.example.com:443"),
        ),
        (
            "apiServer: {endpoint: 'fd00::9', certSANs: '*.example.com'}",
            "/certSANs",
            json!(["fd00::9", "*.example.com"]),
        ),
        (
            "versions: {kubernetes: 1.33.4}\napiServer: {extraArgs: {feature-gates: A=true}}",
            "/apiServer/extraArgs/feature-gates",
            json!("A=true,APIServerTracing=false"),
        ),
        (
            "versions: {kubernetes: 1.33.4}\napiServer: {extraArgs: {feature-gates: APIServerTracing=true}}",
            "/apiServer/extraArgs/feature-gates",
            json!("APIServerTracing=true"),
        ),
        (
            "versions: {kubernetes: 1.34.3}\napiServer: {extraArgs: {feature-gates: A=true}}",
            "/apiServer/extraArgs/feature-gates",
            json!("A=true"),
        ),
        (
            "apiServer: {extraArgs: {--profiling: true}}",
            "/apiServer/extraArgs/profiling",
            json!("true"),
        ),
        (
            "apiServer: {oidc: {issuerURL: 'https://id.example.com', clientID: 007}}",
            "/apiServer/authentication/jwt/0/issuer/audiences/0",
            json!("007"),
        ),
        (
            "apiServer: {audit: {enabled: false}}",
            "/apiServer/extraVolumes",
            json!([]),
        ),
        (
            "scheduler: {extraVolumes: [{name: a, hostPath: /a, mountPath: /b, readonly: true}]}",
            "/scheduler/extraVolumes/0/readOnly",
            json!(true),
        ),
        (
            "etcd: {quota: 4Gi}",
            "/etcd/extraArgs/quota-backend-bytes",
            json!("4294967296"),
        ),
        (
            "versions: {kubernetes: 1.36.4}",
            "/versions/containerd",
            json!("2.3.4"),
        ),
        (
            "containerRuntime: Docker\nversions: {docker: 20.10}",
            "/versions/docker",
            json!("20.10"),
        ),
        (
            "containerRuntime: docker\nversions: {docker: v18.09.3}",
            "/runtime/installContainerd",
            json!(true),
        ),
        (
            "containerRuntime: docker\nversions: {docker: 18.06.1-ce}",
            "/runtime/installContainerd",
            json!(false),
        ),
        (
            "containerRuntime: crio\ncriSocket: /run/crio/crio.sock",
            "/runtime/installContainerd",
            json!(false),
        ),
        (
            "platform:\n  openstack:",
            "/platform/openstack",
            json!({"createStorageClass": true, "configDrive": false}),
        ),
        (
            "platform: {openstack: {cloudController: {leaderElection: false}}}",
            "/platform/cloudController/args",
            json!({"cluster-name": "kubernetes", "leader-elect": "true", "node-status-update-frequency": "60m"}),
        ),
        (
            "nodeGroups: {all: {labels: {a: 1, b: x}}, only_b: {labels: {a: 2}}}",
            "/nodes/b/labels",
            json!({"a": "2", "b": "x"}),
        ),
        (
            "nodeGroups: {only_b: {taints: 'gpu:noschedule'}}",
            "/nodes/a/taints",
            json!([]),
        ),
        (
            "nodeGroups: {all: {kubelet: {evictionHard: {memory.available: 1Gi}}}}",
            "/nodes/b/kubelet/evictionHard/nodefs.available",
            json!("10%"),
        ),
        (
            "extraImages: [busybox]",
            "/images/extra/0",
            json!("docker.io/library/busybox:latest"),
        ),
    ] {
        assert_eq!(
            json!(resolved(text, None).unwrap()).pointer(pointer),
            Some(&expected),
            "{text}"
        );
    }
}

#[test]
fn reports_problems_on_their_line() {
    for (text, words) in [
        (
            "networking: {networktype: kubenet}",
            "no field `networking.networktype`",
        ),
        ("networking: {networkType: weave}", "cannot be `weave`"),
        (
            "networking: {serviceNetwork: 10.0.0.0/16}",
            "must be a list",
        ),
        (
            "versions: {kubernetes: 1.34}",
            "not the version of a release",
        ),
        ("versions: {kubernetes: 1.31.0}", "too old"),
        ("metadata: {name: a_b}", "not a DNS name"),
        ("networking: {serviceNetwork: [10.96.0.1/16]}", "host bits"),
        (
            "networking: {serviceNetwork: ['fd00:9::/108'], clusterNetwork: [{cidr: 10.9.0.0/16}]}",
            "address families",
        ),
        (
            "networking: {serviceNetwork: [10.8.0.0/16, 10.9.0.0/16]}",
            "more than one IPv4",
        ),
        (
            "networking: {machineNetwork: [{cidr: 10.0.0.0/8}]}",
            "overlaps the machine network",
        ),
        (
            "networking: {coreDNS: {upstreams: 127.0.0.53}}",
            "cannot ask",
        ),
        ("versions: {kubernetes: 1.40.0}", "no containerd version"),
        ("sshKey: ssh-ed25519 AAAA", "not an SSH public key"),
        (
            "apiServer: {extraArgs: {tls_cert_file: /x}}",
            "cannot set `tls-cert-file`",
        ),
        ("apiServer: {port: 10250}", "cannot have port"),
        (
            "apiServer: {oidc: {issuerURL: 'http://x', clientID: a}}",
            "only over HTTPS",
        ),
        (
            "scheduler: {extraVolumes: [{name: a, hostPath: /a}]}",
            "mountPath` is missing",
        ),
        ("etcd: {dataDir: /var/lib}", "cannot have all of"),
        ("etcd: {dataDir: '/a b'}", "cannot be `/a b`"),
        (
            "etcd: {external: {endpoints: 'https://e:2379'}}",
            "the group `etcd` has hosts",
        ),
        ("containerRuntime: docker", "version is required"),
        ("containerRuntime: crio", "needs its CRI socket"),
        ("platform: {aws: {}, azure: {}}", "at most one platform"),
        (
            "credentialsMode: Mint\nplatform: {azure: {}}",
            "cannot be Mint on azure",
        ),
        (
            "credentialsMode: Manual\nplatform: {openstack: {}}",
            "cannot be Manual on openstack",
        ),
        ("proxy: {noProxy: example.com}", "at least one of"),
        (
            "proxy: {httpProxy: 'http://p', noProxy: 'a_b'}",
            "neither a domain",
        ),
        ("additionalTrustBundle: hello", "PEM"),
        ("extraManifests: [{name: a}]", "exactly one of"),
        (
            "extraManifests: [{name: a, inlineManifest: 'a: 1'}]",
            "lacks `apiVersion`",
        ),
        ("nodeGroups: {all: {taints: [gpu]}}", "not a taint"),
        (
            "nodeGroups: {all: {kubelet: {evictionSoft: {memory.available: 1Gi}}}}",
            "no grace period",
        ),
        (
            "bootstrapInPlace: {installationDisk: /dev/vdb}",
            "exactly one host",
        ),
        ("networking: {serviceNetwork: [10.244.1.0/24]}", "overlaps"),
        (
            "networking: {clusterNetwork: [{cidr: 10.9.0.0/24}]}",
            "1 /24 subnets for 2 nodes",
        ),
        (
            "networking: {clusterNetwork: [{cidr: 10.9.0.0/25}]}",
            "cannot be split",
        ),
        (
            "networking: {clusterNetwork: [{cidr: 10.9.0.0/16, hostPrefix: 300}]}",
            "cannot be 300",
        ),
        (
            "networking: {clusterNetwork: [{cidr: 10.0.0.0/16}]}",
            "the address of `a`",
        ),
        ("extraImages: ['a b']", "not an image"),
        ("fileMirror: mirror.example.com", "not a web address"),
    ] {
        let error = resolved(text, None).unwrap_err();
        assert!(error.message.contains(words), "{text}: {error}");
        assert_eq!(error.place.map(|place| place.line), Some(2), "{text}");
    }
}

#[test]
fn reports_every_problem_at_once() {
    assert_eq!(
        resolved(
            "a: 1\nnetworking: {dnsDomain: [c], serviceNetwork: [[], 10.244.0.0/16]}",
            None
        )
        .unwrap_err()
        .into_each()
        .count(),
        3
    );
}

#[test]
fn keeps_what_was_applied_over_defaults() {
    let text = "versions: {kubernetes: 1.32.3, runc: 1.3.0}\nnetworking: {networkType: kubenet, serviceNetwork: [10.5.0.0/20]}";
    let applied = resolved(text, None).unwrap();
    let stored: Cluster = serde_json::from_value(json!(applied)).unwrap();
    assert_eq!(resolved("", Some(&stored)).unwrap(), applied);
}

#[test]
fn a_cloud_controller_moves_only_with_the_kubernetes_series() {
    let spec = |version| format!("platform: {{azure: {{}}}}\nversions: {{kubernetes: {version}}}");
    let mut applied = resolved(&spec("1.33.1"), None).unwrap();
    let older = "example.com/older-default:v1.33.0";
    let parts = &mut applied.settings.images.parts;
    parts.insert("cloudController".into(), older.into());
    let (hosts, mut surveys) = site();
    (surveys.values_mut()).for_each(|survey| survey.has_etcd_data = false);
    let image = |version| {
        let document = document(&spec(version)).unwrap();
        let next = cluster(&document, &hosts, &surveys, Some(&applied)).unwrap();
        next.settings.images.parts["cloudController"].clone()
    };
    assert_eq!(image("1.33.4"), older);
    assert!(image("1.34.3").ends_with("azure-cloud-controller-manager:v1.34.9"));
}

#[test]
fn refuses_to_renumber_only_a_live_cluster() {
    let applied = resolved("", None).unwrap();
    let text = "networking: {serviceNetwork: [10.5.0.0/20]}";
    assert!(
        resolved(text, Some(&applied))
            .unwrap_err()
            .message
            .contains("`networking.serviceNetwork` of a running cluster")
    );

    let (hosts, mut surveys) = site();
    surveys
        .values_mut()
        .for_each(|survey| survey.has_etcd_data = false);
    cluster(&document(text).unwrap(), &hosts, &surveys, Some(&applied)).unwrap();
}

#[test]
fn a_limited_run_takes_other_hosts_from_the_applied_spec() {
    let (hosts, mut surveys) = site();
    surveys.remove("a");
    let limited = |applied| cluster(&Document::default(), &hosts, &surveys, applied);
    assert!(limited(None).unwrap_err().message.contains("`a` is new"));
    let applied = resolved("", None).unwrap();
    assert_eq!(limited(Some(&applied)).unwrap(), applied);
}

#[test]
fn takes_the_network_that_hosts_share() {
    for (of_a, of_b, expected) in [
        ("10.0.0.1/24 10.1.0.1/24", "10.1.0.2/24", "10.1.0.1"),
        (
            "10.0.0.1/24 192.168.56.1/24",
            "10.0.0.1/24 192.168.56.2/24",
            "192.168.56.1",
        ),
        ("172.20.0.1/24 10.0.0.1/32", "10.0.0.2/32", "10.0.0.1"),
    ] {
        let (hosts, mut surveys) = site();
        surveys.get_mut("a").unwrap().addresses = networks(of_a);
        surveys.get_mut("b").unwrap().addresses = networks(of_b);
        let cluster = cluster(&Document::default(), &hosts, &surveys, None).unwrap();
        assert_eq!(cluster.nodes["a"].address.to_string(), expected);
    }
}

#[test]
fn completes_no_proxy_and_applies_the_trust_policy() {
    let spec = "baseDomain: example.com\nproxy: {httpProxy: 'http://proxy', noProxy: ['a.example, *.b.example', 192.0.2.0/24]}";
    let proxy = resolved(spec, None)
        .unwrap()
        .settings
        .confidential
        .access
        .proxy
        .unwrap();
    assert_eq!(proxy.http_proxy.as_deref(), Some("http://proxy:80"));
    let expected = "a.example,.b.example,192.0.2.0/24,localhost,127.0.0.1,::1,.svc,10.244.0.0/16,10.96.0.0/16,.kubernetes.example.com,.cluster.local,a,b,10.0.0.1,10.0.0.2";
    assert_eq!(proxy.no_proxy.join(","), expected);

    let pem = json!(
        rcgen::generate_simple_self_signed(["ca".to_owned()])
            .unwrap()
            .cert
            .pem()
    );
    for (more, is_installed) in [
        ("", false),
        ("additionalTrustBundlePolicy: Always", true),
        (spec, true),
    ] {
        let access = resolved(&format!("additionalTrustBundle: {pem}\n{more}"), None)
            .unwrap()
            .settings
            .confidential
            .access;
        assert_eq!(
            access.additional_trust_bundle.is_some(),
            is_installed,
            "{more}"
        );
    }
}

#[test]
fn a_change_moves_only_its_components_digest() {
    let before = resolved("", None).unwrap().digests;
    let mut after = resolved("scheduler: {extraArgs: {v: 2}}", None)
        .unwrap()
        .digests;
    after.retain(|name, digest| before[name] != *digest);
    assert_eq!(Vec::from_iter(after.keys()), ["scheduler"]);
}

#[test]
fn preflight_reports_all_of_a_new_host_and_nothing_of_a_member() {
    let (hosts, mut surveys) = site();
    for survey in surveys.values_mut() {
        survey.hostname = "twin".into();
    }
    let a = surveys.get_mut("a").unwrap();
    (a.listening, a.clock_skew, a.memory_mib, a.free_disk_mib) =
        (vec![22, 2379], -90, Some(900), Some(100));
    let count = |spec, surveys: &_| {
        cluster(&document(spec).unwrap(), &hosts, surveys, None)
            .map_or_else(|error| error.into_each().count(), |_| 0)
    };
    assert_eq!(count("", &surveys), 5);
    assert_eq!(
        count("preflight: {ignore: [Memory, hostname]}", &surveys),
        3
    );
    surveys
        .values_mut()
        .for_each(|survey| survey.cluster_id = Some("ours".into()));
    assert_eq!(count("", &surveys), 0);
}

//! Which host holds which key, under the names that kubeadm uses.

use std::net::{Ipv4Addr, SocketAddr};

use super::certificate::Authority::{self, Cluster, Etcd, FrontProxy};
use super::certificate::{Request, Usage};
use super::{Pki, kubeconfig};
use crate::resolve::{Node, Settings};
use kspray_data::Result;

const ADMINS: &str = "kubeadm:cluster-admins";
const PUBLIC: u32 = 0o644;
const PRIVATE: u32 = 0o600;

pub struct HostFile {
    /// Below /etc/kubernetes.
    pub path: String,
    pub content: String,
    /// The group has the same name.
    pub owner: &'static str,
    pub mode: u32,
}

impl HostFile {
    /// All in `pki` is root's, so a key of another user lies here, and `path` is a link to it.
    pub fn place_apart(&self) -> Option<String> {
        let name = self.path.strip_prefix("pki/")?.replace('/', "-");
        (self.owner != "root").then(|| format!("keys/{name}"))
    }
}

pub struct WantedLeaf {
    pub name: &'static str,
    pub request: Request,
    form: Form,
}

impl WantedLeaf {
    /// The file that holds its certificate, below /etc/kubernetes.
    pub fn path(&self) -> String {
        match self.form {
            Form::Files(_) => format!("pki/{}.crt", self.name),
            Form::Kubeconfig(_) => format!("{}.conf", self.name),
        }
    }
}

enum Form {
    /// `pki/NAME.crt` and `pki/NAME.key`, with this owner.
    Files(&'static str),
    /// `NAME.conf`, for this API server.
    Kubeconfig(SocketAddr),
}

pub fn admin() -> Request {
    Request::client(Cluster, "kubernetes-admin", Some(ADMINS))
}

pub fn leaves(settings: &Settings, node: &Node) -> Vec<WantedLeaf> {
    let balancer =
        || Form::Kubeconfig((Ipv4Addr::LOCALHOST, settings.identity.balancer_port).into());
    // These two must not be newer than their API server, so they use their own host's.
    let local = || Form::Kubeconfig((node.address, settings.identity.api_port).into());
    let root = || Form::Files("root");
    let own = || {
        [node.name.clone()]
            .into_iter()
            .chain(node.addresses().map(|address| address.to_string()))
    };
    let with_loopback = || own().chain(["localhost".into(), "127.0.0.1".into()]);
    let mut leaves = Vec::new();
    let mut add = |name, request, form| {
        leaves.push(WantedLeaf {
            name,
            request,
            form,
        })
    };

    // Checks the API's health, and fetches the host's renewed certificates.
    let user = format!("kspray:{}", node.name);
    let host = Request::client(Cluster, &user, Some("kspray:hosts"));
    add("host-client", host, Form::Files("kspray-health"));
    if node.roles.etcd {
        let member = || Request::server(Etcd, Usage::Both, &node.name, with_loopback());
        add("etcd/server", member(), Form::Files("etcd"));
        add("etcd/peer", member(), Form::Files("etcd"));
        let checker = Request::client(Etcd, "kube-etcd-healthcheck-client", None);
        add("etcd/healthcheck-client", checker, root());
    }
    if node.roles.control_plane {
        let names = with_loopback()
            .chain(api_names(settings))
            .chain(settings.identity.cert_sans.iter().cloned())
            .chain(node.public_address.map(|address| address.to_string()));
        let server = Request::server(Cluster, Usage::Server, "kube-apiserver", names);
        add("apiserver", server, root());
        let to_kubelets = Request::client(Cluster, "kube-apiserver-kubelet-client", Some(ADMINS));
        add("apiserver-kubelet-client", to_kubelets, root());
        let to_etcd = Request::client(Etcd, "kube-apiserver-etcd-client", None);
        add("apiserver-etcd-client", to_etcd, root());
        let proxy = Request::client(FrontProxy, "front-proxy-client", None);
        add("front-proxy-client", proxy, root());
        let manager = Request::client(Cluster, "system:kube-controller-manager", None);
        add("controller-manager", manager, local());
        let scheduler = Request::client(Cluster, "system:kube-scheduler", None);
        add("scheduler", scheduler, local());
        add("admin", admin(), balancer());
    }
    if node.roles.runs_kubelet() {
        let user = format!("system:node:{}", node.name);
        let login = Request::client(Cluster, &user, Some("system:nodes"));
        add("kubelet", login, balancer());
        let server = Request::server(Cluster, Usage::Server, &user, own());
        add("kubelet-server", server, root());
    }
    leaves
}

fn api_names(settings: &Settings) -> impl Iterator<Item = String> {
    let (networking, domain) = (&settings.networking, &settings.identity.domain);
    let in_cluster = format!(".default.svc.{}", networking.dns_domain);
    let suffixes = ["", ".default", ".default.svc", &in_cluster];
    let names = suffixes.map(|suffix| format!("kubernetes{suffix}"));
    names
        .into_iter()
        .chain(networking.api_addresses.iter().map(ToString::to_string))
        .chain(domain.iter().map(|domain| format!("api.{domain}")))
}

impl Pki {
    /// All that one host needs, and no more. The cluster's id comes first, to claim the host.
    pub fn files(&self, settings: &Settings, node: &Node) -> Result<Vec<HostFile>> {
        let roles = node.roles;
        let mut files = Vec::new();
        let mut add = |path: &str, content: &str, owner, mode| {
            files.push(HostFile {
                path: path.into(),
                content: content.into(),
                owner,
                mode,
            });
        };
        add("pki/cluster-id", &format!("{}\n", self.id), "root", PUBLIC);
        let trusted: [(Authority, _); 3] = [
            (Cluster, true),
            (Etcd, roles.uses_etcd()),
            (FrontProxy, roles.control_plane),
        ];
        for (authority, _) in trusted.into_iter().filter(|(_, is_trusted)| *is_trusted) {
            let (name, pair) = (authority.stem(), self.authority(authority)?);
            let certificates = self.trusted(authority)?;
            add(&format!("pki/{name}.crt"), &certificates, "root", PUBLIC);
            if roles.control_plane {
                add(&format!("pki/{name}.key"), &pair.key, "root", PRIVATE);
            }
        }
        if roles.control_plane {
            // ca.crt holds two authorities during a rotation, and the controller manager signs with one.
            let signer = self.authority(Cluster)?;
            add("pki/ca-signer.crt", &signer.certificate, "root", PUBLIC);
            add("pki/sa.key", &self.service_account_key, "root", PRIVATE);
            let verifiers = self.service_account_verifiers()?;
            add("pki/sa.pub", &verifiers, "root", PUBLIC);
            let encryption = self.encryption_config();
            add("pki/encryption.yaml", &encryption, "root", PRIVATE);
        }
        for leaf in leaves(settings, node) {
            let pair = &self.leaf(&node.name, leaf.name)?.pair;
            match leaf.form {
                Form::Files(owner) => {
                    add(&leaf.path(), &pair.certificate, "root", PUBLIC);
                    add(&format!("pki/{}.key", leaf.name), &pair.key, owner, PRIVATE);
                }
                Form::Kubeconfig(server) => {
                    let servers = [("kubernetes".to_owned(), server.to_string())];
                    let user = &leaf.request.common_name;
                    let config = kubeconfig::write(&servers, &self.trusted(Cluster)?, user, pair);
                    add(&leaf.path(), &config, "root", PRIVATE);
                }
            }
        }
        Ok(files)
    }
}

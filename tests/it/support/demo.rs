//! Labs with a mirror of upstream, and the cluster of `make demo`.

use std::process::Command;

use super::lab::LAB;
use super::{KSPRAY, Lab, Run};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/lab/demo");
const KUBERNETES: &str = include_str!("../../../lab/demo/kubernetes-version").trim_ascii();
const HOSTS: &str = include_str!("../../../lab/demo/hosts");
const INVENTORY: &str = include_str!("../../../lab/demo/inventory.yaml");

impl Lab {
    /// A lab with a mirror, and a cluster.yaml that uses it. `args` are more of `lab up`'s.
    ///
    /// `None` on a machine that cannot build the mirror, as `make test` then says.
    #[track_caller]
    pub fn with_mirror(args: &[&str]) -> Option<Self> {
        if Run::of(Command::new(LAB).arg("can-mirror")).code != Some(0) {
            return None;
        }
        let lab = Self::start(&[&["--mirror", KUBERNETES], args].concat());
        lab.project
            .write("cluster.yaml", lab.read("mirror/cluster.yaml"));
        Some(lab)
    }

    /// The demo's three nodes and inventory, with the mirror or else a bundle of official releases.
    ///
    /// The cluster's network is the default, unless the mirror lacks it, as `make test` then says.
    #[track_caller]
    pub fn demo() -> Self {
        let hosts: Vec<_> = HOSTS.lines().collect();
        let networks = Run::of(Command::new(LAB).arg("networks")).succeeds().stdout;
        let network = ["--network", networks.lines().next().unwrap()];
        let lab = Self::with_mirror(&[&network, &hosts[..]].concat()).unwrap_or_else(|| {
            let lab = Self::start(&hosts);
            let mut bundle = Command::new(format!("{DEMO}/bundle"));
            Run::of(bundle.arg(KSPRAY).arg(lab.project.root())).succeeds();
            lab
        });
        lab.project.write("inventory.yaml", INVENTORY);
        lab
    }

    /// Runs the built-in `cluster` playbook in a `demo` lab.
    pub fn run_cluster(&self, args: &[&str]) -> Run {
        self.on_cluster("run", args)
    }

    pub fn on_cluster(&self, subcommand: &str, args: &[&str]) -> Run {
        let mut command = self.command(KSPRAY);
        command
            .args([subcommand, "-i", "inventory.yaml"])
            .args(args);
        if self.project.path("bundle.tar").exists() {
            command.args(["--bundle", "bundle.tar"]);
        }
        Run::of(&mut command)
    }

    /// Runs the checks that `make demo` prints.
    pub fn evidence(&self) -> Run {
        let kubeconfig = self.project.path(".kspray/admin.conf");
        Run::of(
            Command::new(format!("{DEMO}/evidence"))
                .arg(self.name())
                .arg(kubeconfig),
        )
    }
}

//! `kube`: the module that Kubespray brings, served without Python.

use kspray_contract::prelude::*;
use kspray_host::text;

choices! {
    pub enum State {
        Present = "present", Latest = "latest", Reloaded = "reloaded",
        Absent = "absent", Stopped = "stopped", Exists = "exists"
    }
}

options! {
    /// Applies or deletes Kubernetes resources with kubectl. As in Kubespray, it never reports a change.
    pub struct Kube {
        /// Manifests, as a list or with commas.
        filename | files | file | filenames: Vec<String>,
        /// Without `filename`, the kind of resource.
        resource: Option<String>,
        /// Without `filename`, the resource's name.
        name: Option<String>,
        /// Without `filename`, a label selector.
        label: Option<String>,
        /// Without `filename`, every resource of the kind.
        all: bool = false,
        /// `present`, `latest` and `reloaded` all apply the manifests. `exists` answers in `msg`.
        state: State = "present",
        /// The namespace.
        namespace: Option<String>,
        /// The path of kubectl.
        kubectl: Option<String>,
        /// The path of a kubeconfig.
        kubeconfig: Option<String>,
        /// The API server's address.
        server: Option<String>,
        /// Delete without first looking whether the resource exists.
        force: bool = false,
        /// Pass `--wait` to `kubectl apply`.
        wait: bool = false,
        /// Read the folders below `filename` too.
        recursive: bool = false,
        /// kubectl's verbosity.
        log_level: i64 = 0,
    }
}

/// Kubespray's file, whose behaviour this module has, and its SHA-256. An edited copy still runs in Python.
pub const ORIGINAL: [&str; 2] = [
    "kube.py",
    "80d95bfb7e7a98bd965e7add2a0199096c7d29e5c50bbf3f932c1c64f5d540ec",
];

fn flag(name: &str, value: &Option<String>) -> Option<String> {
    let value = value.as_ref().filter(|value| !value.is_empty())?;
    Some(format!("--{name}={value}"))
}

impl Kube {
    /// kubectl with its action, and with the manifests or the resources to act on.
    fn kubectl(&self, action: &str, for_all: &str) -> Result<Program> {
        let program = Program::new(self.kubectl.as_deref().unwrap_or("kubectl"))
            .args(flag("server", &self.server))
            .args(flag("kubeconfig", &self.kubeconfig))
            .args((self.log_level != 0).then(|| format!("--v={}", self.log_level)))
            .args(flag("namespace", &self.namespace))
            .arg(action);
        if !self.filename.is_empty() {
            let files = itertools::join(self.filename.iter().map(|file| file.trim()), ",");
            return Ok(program
                .arg(format!("--filename={files}"))
                .arg_if(self.recursive, "--recursive=true"));
        }
        if action == "apply" {
            let state = self.state.as_str();
            bail!("`filename` is needed for the state `{state}`");
        }
        let resource = self.resource.as_ref();
        Ok(program
            .arg(resource.attempt(|| "`filename` or `resource` is needed")?)
            .args(self.name.iter().filter(|name| !name.is_empty()))
            .args(flag("selector", &self.label))
            .arg_if(self.all, for_all))
    }

    async fn exists(&self, context: &Context) -> Result<bool> {
        let get = self.kubectl("get", "--all-namespaces")?;
        let found = get.arg("--no-headers").output(context).await?;
        Ok(found.status == 0 && !found.stdout.is_empty())
    }
}

impl Module for Kube {
    const ABOUT: About = About::new(
        "kubernetes_sigs.kubespray.kube",
        "filename: /etc/kubernetes/app.yml\nstate: latest",
    )
    .no_check_mode()
    .demands(Demand::Commands);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let answer = |message: String| Ok(Outcome::unchanged(map! { "msg" => message }));
        let program = match self.state {
            State::Exists => return answer(Value::from(self.exists(context).await?).to_string()),
            State::Present | State::Latest | State::Reloaded => self
                .kubectl("apply", "")?
                .arg("--force")
                .arg_if(self.wait, "--wait"),
            State::Absent | State::Stopped => {
                if !self.force && !self.exists(context).await? {
                    return answer("success: ".into());
                }
                let action = if self.state == State::Absent {
                    "delete"
                } else {
                    "stop"
                };
                self.kubectl(action, "--all")?
                    .arg_if(self.force && self.filename.is_empty(), "--ignore-not-found")
            }
        };
        let said = text(&program.run(context).await?.stdout);
        answer(format!("success: {}", said.replace('\n', " ")))
    }
}

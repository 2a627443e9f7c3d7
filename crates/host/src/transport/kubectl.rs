//! What `kubectl exec` must be told besides the pod's name.

use std::ffi::OsString;
use std::io::Write;

use tempfile::NamedTempFile;
use tokio::process::Command;

use super::Settings;
use kspray_data::error::Attempt;
use kspray_data::{Map, Result, Value, files, json, map};

/// Each flag, the endings of its `ansible_kubectl_*` variables, and that of its `K8S_AUTH_*` one.
const FLAGS: [(&str, &[&str], &str); 7] = [
    ("container", &["container"], "CONTAINER"),
    ("namespace", &["namespace"], "NAMESPACE"),
    ("context", &["context"], "CONTEXT"),
    ("server", &["server", "host"], "HOST"),
    (
        "client-certificate",
        &["client_cert", "cert_file"],
        "CERT_FILE",
    ),
    ("client-key", &["client_key", "key_file"], "KEY_FILE"),
    (
        "certificate-authority",
        &["ca_cert", "ssl_ca_cert"],
        "SSL_CA_CERT",
    ),
];

/// These must stay out of the process list, so they go into a kubeconfig.
const CREDENTIALS: [(&str, &[&str], &str); 3] = [
    ("token", &["api_key", "token"], "TOKEN"),
    ("username", &["user", "username"], "USERNAME"),
    ("password", &["password"], "PASSWORD"),
];

#[derive(Clone, PartialEq, Eq)]
pub struct Pod {
    flags: Vec<String>,
    credentials: Map,
    /// A path, or the file's content.
    kubeconfig: Option<Value>,
    environment: Map,
}

fn setting(settings: &dyn Settings, endings: &[&str], variable: &str) -> Result<Option<Value>> {
    let name = |ending| format!("ansible_kubectl_{ending}");
    let names: Vec<_> = endings.iter().map(name).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let inherited = || Some(std::env::var(format!("K8S_AUTH_{variable}")).ok()?.into());
    let value = settings.get(&names)?.or_else(inherited);
    Ok(value.filter(|value| value.as_str() != Some("")))
}

impl Pod {
    pub fn read(settings: &dyn Settings) -> Result<Self> {
        let mut flags = Vec::new();
        for (flag, endings, variable) in FLAGS {
            flags.extend(
                setting(settings, endings, variable)?.map(|value| format!("--{flag}={value}")),
            );
        }
        let verifies = setting(settings, &["verify_ssl", "validate_certs"], "VERIFY_SSL")?;
        if verifies.and_then(|value| value.to_bool()) == Some(false) {
            flags.push("--insecure-skip-tls-verify".into());
        }
        let mut credentials = Map::new();
        for (field, endings, variable) in CREDENTIALS {
            if let Some(value) = setting(settings, endings, variable)? {
                credentials.insert(field, value.to_string());
            }
        }
        let secrets = ["token", "password"].map(|field| credentials.get(field));
        for secret in secrets.into_iter().flatten() {
            kspray_data::secrets::register_all(secret);
        }
        let environment = settings.get(&["ansible_kubectl_local_env_vars"])?;
        Ok(Self {
            flags,
            credentials,
            kubeconfig: setting(settings, &["config", "kubeconfig"], "KUBECONFIG")?,
            environment: environment
                .and_then(|it| it.as_map().cloned())
                .unwrap_or_default(),
        })
    }

    /// Adds all that comes before the pod's own command, and gives the file that it then needs.
    pub fn complete(&self, command: &mut Command) -> Result<Option<NamedTempFile>> {
        let environment = self.environment.iter();
        command.envs(environment.map(|(name, value)| (name.to_string(), value.to_string())));
        let (mut own, mut search) = (Map::new(), std::env::var_os("KUBECONFIG"));
        match &self.kubeconfig {
            Some(Value::Map(content)) => (own, search) = (content.clone(), Some(OsString::new())),
            Some(path) => search = Some(files::expand_home(path.to_string()).into()),
            None => {}
        }
        if !self.credentials.is_empty() {
            let user = map! { "name" => "kspray", "user" => self.credentials.clone() };
            own.insert("users", vec![user]);
            command.arg("--user=kspray");
        }
        command.args(&self.flags).arg("--");
        if own.is_empty() {
            command.envs(search.map(|search| ("KUBECONFIG", search)));
            return Ok(None);
        }
        let mut file = NamedTempFile::new()?;
        file.write_all(json::dump(&own.into(), Default::default()).as_bytes())
            .attempt(|| "cannot write a kubeconfig")?;
        let mut all = OsString::from(file.path());
        all.push(":");
        all.push(search.unwrap_or_else(|| files::expand_home("~/.kube/config").into()));
        command.env("KUBECONFIG", all);
        Ok(Some(file))
    }

    pub fn is_complaint(printed: &str) -> bool {
        let starts = [
            "Error from server",
            "error: ",
            "Unable to connect",
            "The connection to the server",
        ];
        printed
            .lines()
            .any(|line| starts.iter().any(|start| line.starts_with(start)))
    }
}

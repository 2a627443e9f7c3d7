//! OpenShift's install-config.yaml.

use std::path::Path;

use base64::prelude::*;
use serde_json::{Value as Json, json};

use super::Draft;
use kspray_data::{Error, Map, Result, Value, json as json_text, secrets};

/// Fields that mean the same in both.
const ALIKE: [&str; 8] = [
    "baseDomain",
    "publish",
    "sshKey",
    "proxy",
    "additionalTrustBundle",
    "additionalTrustBundlePolicy",
    "credentialsMode",
    "bootstrapInPlace",
];
const OF_PLATFORMS: [(&str, &[&str]); 3] = [
    ("openstack", &["region"]),
    ("aws", &["region"]),
    ("azure", &["region", "resourceGroupName", "virtualNetwork"]),
];

/// A mapping whose fields are taken out one by one. What is left was not carried over.
struct Section {
    name: String,
    all: Map,
    left: Map,
}

impl Section {
    fn new(name: &str, value: Option<&Value>) -> Self {
        let all = value.and_then(Value::as_map).cloned().unwrap_or_default();
        Self {
            name: name.into(),
            left: all.clone(),
            all,
        }
    }

    fn take(&mut self, field: &str) -> Option<Value> {
        self.left
            .remove(field)
            .filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    fn take_list(&mut self, field: &str) -> Option<Vec<Value>> {
        Some(self.take(field)?.one_or_many().to_vec()).filter(|list| !list.is_empty())
    }

    fn inner(&mut self, field: &str) -> Self {
        Self::new(&format!("{}{field}.", self.name), self.take(field).as_ref())
    }

    fn close(self, draft: &mut Draft) {
        for field in self.left.names() {
            let why = match field {
                "compute" | "controlPlane" => ": the inventory's groups say which hosts there are",
                _ => "",
            };
            draft.remark(
                self.all.place_of(field),
                format!("`{}{field}` was not carried over{why}", self.name),
            );
        }
    }
}

pub fn import(config: &Value, file: &Path) -> Result<Draft> {
    let (mut top, mut draft) = (Section::new("", Some(config)), Draft::default());
    // Errors quote lines of the file.
    for secret in ["licence", "pullSecret"]
        .into_iter()
        .filter_map(|field| config.get(field))
    {
        secrets::register(&secret.to_string());
    }
    if top.take("apiVersion").as_ref().and_then(Value::as_str) != Some("v1") {
        return Err(
            Error::parse("an install-config.yaml must have `apiVersion: v1`")
                .at(top.all.place_of("apiVersion").or(config.place())),
        );
    }
    let mut metadata = top.inner("metadata");
    metadata.take("creationTimestamp");
    if let Some(name) = metadata.take("name") {
        draft.set("metadata.name", json!(name));
    }
    metadata.close(&mut draft);
    for field in ALIKE {
        top.take(field)
            .into_iter()
            .for_each(|value| draft.set(field, json!(value)));
    }
    networking(top.inner("networking"), &mut draft)?;
    platform(top.inner("platform"), &mut draft);
    if !draft.spec["platform"]["aws"].is_object()
        && !draft.spec["platform"]["azure"].is_object()
        && draft
            .spec
            .as_object_mut()
            .and_then(|spec| spec.shift_remove("credentialsMode"))
            .is_some()
    {
        draft.remark(
            top.all.place_of("credentialsMode"),
            "`credentialsMode` was not carried over: only aws and azure have one",
        );
    }
    let sources = ["imageDigestSources", "imageContentSources"].map(|field| top.take(field));
    let sources: Vec<_> = sources
        .iter()
        .flatten()
        .flat_map(Value::one_or_many)
        .map(|entry| json!({"source": entry.get("source"), "mirrors": entry.get("mirrors")}))
        .collect();
    if !sources.is_empty() {
        draft.set("imageContentSources", sources);
    }
    if let Some(secret) = top.take("pullSecret") {
        logins(&secret, &top, &mut draft)?;
    }
    if top.take("licence").is_some() {
        draft.set("licence", json!({"file": file, "key": "licence"}));
        draft.remark(
            top.all.place_of("licence"),
            "`licence` is not printed: the spec reads it from this file, so keep the file",
        );
    }
    top.close(&mut draft);
    Ok(draft)
}

fn networking(mut section: Section, draft: &mut Draft) -> Result<()> {
    let (new, old) = (section.take("networkType"), section.take("type"));
    let written = new
        .or(old)
        .map_or("OVNKubernetes".into(), |name| name.to_string());
    let chosen = ["flannel", "kubenet", "calico", "cilium", "none"]
        .into_iter()
        .find(|ours| ours.eq_ignore_ascii_case(&written));
    if chosen.is_none() {
        let message = format!(
            "the network type {written} is not one of kspray's, so flannel was chosen; calico and cilium also enforce network policies"
        );
        let place = |field| section.all.place_of(field);
        draft.remark(place("networkType").or(place("type")), message);
    }
    draft.set("networking.networkType", chosen.unwrap_or("flannel"));

    let machines = section.take_list("machineNetwork");
    let old = section.take("machineCIDR");
    if let Some(first) = machines.as_ref().and_then(|all| all[0].get("cidr"))
        && let Some(old) = &old
        && first != old
    {
        let error = Error::parse(format!(
            "`networking.machineCIDR` is {old}, but the first `machineNetwork` is {first}"
        ));
        return Err(error
            .at(section.all.place_of("machineCIDR"))
            .hint("remove `machineCIDR`, which is deprecated"));
    }
    let default = json!([{"cidr": old.unwrap_or("10.0.0.0/16".into())}]);
    let machines = machines.map_or(default, |machines| json!(machines));
    draft.set("networking.machineNetwork", machines);

    let new = section.take_list("clusterNetwork");
    let old = section.take_list("clusterNetworks");
    let pods = new.or(old).map_or(
        json!([{"cidr": "10.128.0.0/14", "hostPrefix": 23}]),
        |entries| entries.iter().map(pod_network).collect(),
    );
    draft.set("networking.clusterNetwork", pods);

    let new = section.take_list("serviceNetwork");
    let old = section.take_list("serviceCIDR");
    let services = new.or(old).map_or(json!(["172.30.0.0/16"]), |it| json!(it));
    draft.set("networking.serviceNetwork", services);
    section.close(draft);
    Ok(())
}

fn pod_network(entry: &Value) -> Json {
    let cidr = entry.get("cidr").map(Value::to_string).unwrap_or_default();
    let (bits, usual) = if cidr.contains(':') {
        (128, 64)
    } else {
        (32, 23)
    };
    let number = |field| entry.get(field)?.to_int().filter(|number| *number > 0);
    json!({"cidr": cidr, "hostPrefix": number("hostPrefix").or(number("hostSubnetLength").map(|host_bits| bits - host_bits)).unwrap_or(usual)})
}

fn platform(mut section: Section, draft: &mut Draft) {
    section.take("none");
    for (name, fields) in OF_PLATFORMS {
        if !section.all.contains(name) {
            continue;
        }
        let mut cloud = section.inner(name);
        let take = |field: &&'static str| Some((*field, json!(cloud.take(field)?)));
        let given: Json = fields.iter().filter_map(take).collect();
        draft.set(&format!("platform.{name}"), given);
        cloud.close(draft);
    }
    section.close(draft);
}

fn logins(secret: &Value, top: &Section, draft: &mut Draft) -> Result<()> {
    let place = top.all.place_of("pullSecret");
    let parsed = secret
        .as_str()
        .map_or(Some(secret.clone()), |text| json_text::parse(text).ok());
    let Some(registries) = parsed
        .as_ref()
        .and_then(|parsed| parsed.get("auths")?.as_map())
    else {
        return Err(
            Error::parse("`pullSecret` is not a JSON object with `auths`")
                .hint("copy it again, on one line and in single quotes"),
        );
    };
    let mut logins = Vec::new();
    for (registry, entry) in registries {
        let decoded = entry
            .get("auth")
            .and_then(|auth| String::from_utf8(BASE64_STANDARD.decode(auth.as_str()?).ok()?).ok());
        let text = |field| entry.get(field)?.as_str();
        let pair = decoded.as_deref().and_then(|pair| pair.split_once(':'));
        match pair.or(text("username").zip(text("password"))) {
            Some((username, password)) => logins
                .push(json!({"registry": registry, "username": username, "password": password})),
            None => draft.remark(
                place,
                format!(
                    "the login for {registry} was not carried over: it has no name and password"
                ),
            ),
        }
    }
    if !logins.is_empty() {
        draft.set("registryLogins", logins);
        draft.remark(
            place,
            "the spec holds the passwords of `pullSecret`: encrypt it with `kspray vault encrypt`",
        );
    }
    Ok(())
}

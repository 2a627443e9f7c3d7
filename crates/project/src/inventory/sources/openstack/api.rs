//! The two calls to OpenStack: Keystone's `POST /v3/auth/tokens`, and Nova's `GET /servers/detail`.

use std::collections::HashSet;
use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use serde_json::json;

use super::super::machine::Record;
use super::clouds::Cloud;
use kspray_data::error::Attempt;
use kspray_data::http::{self, Rules, Trust};
use kspray_data::{Error, Map, Result, Value, bail, files, secrets};

/// The first that gives a server's flavor by name. An older Nova refuses it.
const NOVA_VERSION: &str = "2.47";

pub struct Server {
    pub record: Value,
    pub region: String,
}

pub fn list_servers(cloud: &Cloud, filters: &Map) -> Result<Vec<Server>> {
    http::complete(async {
        let client = client(cloud)?;
        let (token, catalog) = log_in(&client, cloud).await?;
        let mut servers = Vec::new();
        for (region, url) in compute_endpoints(&catalog, cloud)? {
            let url = versioned(&client, &url, &token).await?;
            let records = read_pages(&client, &url, &token, filters).await?;
            servers.extend(records.into_iter().map(|record| Server {
                record,
                region: region.clone(),
            }));
        }
        Ok(servers)
    })
}

fn client(cloud: &Cloud) -> Result<Client> {
    let read = |path: &str| files::read(&files::expand_home(path));
    let is_trusting = cloud.flag("verify") == Some(false) || cloud.flag("insecure") == Some(true);
    let identity = |certificate: &str| -> Result<_> {
        let key = cloud.text("key").map(|path| read(&path)).transpose()?;
        Ok([read(certificate)?, key.unwrap_or_default()].join(&b'\n'))
    };
    let rules = Rules {
        timeout: Duration::from_secs(300),
        trust: match cloud.text("cacert") {
            _ if is_trusting => Trust::Anyone,
            Some(path) => Trust::Only(read(&path)?),
            None => Trust::System,
        },
        identity: cloud.text("cert").map(|path| identity(&path)).transpose()?,
        // A redirect would carry the token to wherever it points.
        stays: true,
        ..Rules::default()
    };
    let builder = rules.builder()?.connect_timeout(Duration::from_secs(20));
    builder.build().attempt(|| "cannot set up TLS")
}

async fn log_in(client: &Client, cloud: &Cloud) -> Result<(String, Value)> {
    let base = cloud.text("auth_url").attempt(|| "`auth_url` is not set")?;
    let base = base.trim_end_matches('/');
    if base.ends_with("/v2.0") {
        bail!("{base} is Keystone's version 2, and kspray needs version 3");
    }
    let url = format!("{}/v3/auth/tokens", base.trim_end_matches("/v3"));
    let login = json!({ "auth": credentials(cloud)? });
    let request = client.post(&url).json(&login);
    let response = accepted(reach(request, "Keystone").await?, "Keystone").await?;
    let token = response.headers().get("X-Subject-Token");
    let token = token.and_then(|token| token.to_str().ok());
    let token = token.attempt(|| format!("{url} gave no token"))?.to_owned();
    secrets::register(&token);
    let body = response.json::<Value>().await;
    let body = body.attempt(|| "cannot read Keystone's answer")?;
    let catalog = body.get("token").and_then(|token| token.get("catalog"));
    Ok((token, catalog.cloned().unwrap_or_default()))
}

fn credentials(cloud: &Cloud) -> Result<serde_json::Value> {
    let need = |key: &str| {
        let missing = || format!("`{key}` (or OS_{}) is not set", key.to_uppercase());
        cloud.text(key).attempt(missing)
    };
    let domain = |of: &str| {
        let by = |field: &str, key: &str| cloud.text(key).map(|value| json!({ field: value }));
        by("id", &format!("{of}_domain_id"))
            .or_else(|| by("name", &format!("{of}_domain_name")))
            .or_else(|| by("id", "domain_id"))
            .or_else(|| by("name", "domain_name"))
            .or_else(|| by("id", "default_domain"))
            .unwrap_or(json!({ "id": "default" }))
    };
    let user = || -> Result<_> {
        Ok(match cloud.text("user_id") {
            Some(id) => json!({ "id": id }),
            None => json!({ "name": need("username")?, "domain": domain("user") }),
        })
    };
    let identity =
        |method: &str, proof| json!({ "identity": { "methods": [method], method: proof } });
    let guess = match cloud.first_of(&["application_credential_id", "application_credential_name"])
    {
        Some(_) => "applicationcredential",
        None if cloud.text("token").is_some() => "token",
        None => "password",
    };
    let method = cloud.text("auth_type").unwrap_or(guess.into());
    let mut auth = match method.trim_start_matches("v3") {
        "applicationcredential" => {
            let secret = need("application_credential_secret")?;
            let name = cloud.text("application_credential_name");
            let proof = match name.filter(|_| cloud.text("application_credential_id").is_none()) {
                Some(name) => json!({ "name": name, "user": user()?, "secret": secret }),
                None => json!({ "id": need("application_credential_id")?, "secret": secret }),
            };
            // Such a credential brings its own project, and Keystone refuses a scope with it.
            return Ok(identity("application_credential", proof));
        }
        "token" => identity("token", json!({ "id": need("token")? })),
        "password" => {
            let mut user = user()?;
            user["password"] = need("password")?.into();
            identity("password", json!({ "user": user }))
        }
        other => {
            let error = Error::new(format!("the `auth_type` {other} is not supported"));
            return Err(error.hint("use an application credential"));
        }
    };
    if let Some(id) = cloud.first_of(&["project_id", "tenant_id"]) {
        auth["scope"] = json!({ "project": { "id": id } });
    } else if let Some(name) = cloud.first_of(&["project_name", "tenant_name"]) {
        auth["scope"] = json!({ "project": { "name": name, "domain": domain("project") } });
    }
    Ok(auth)
}

/// Each region's name, and its Nova.
fn compute_endpoints(catalog: &Value, cloud: &Cloud) -> Result<Vec<(String, String)>> {
    let regions = cloud.regions();
    if let Some(url) = cloud.text("compute_endpoint_override") {
        return Ok(vec![(regions.into_iter().next().unwrap_or_default(), url)]);
    }
    let interface = cloud.first_of(&["interface", "endpoint_type"]);
    let interface = interface
        .as_deref()
        .unwrap_or("public")
        .trim_end_matches("URL");
    let services = catalog.one_or_many().iter();
    let endpoints = services
        .filter(|service| service.text("type") == Some("compute"))
        .flat_map(|service| service.items("endpoints"))
        .filter(|endpoint| endpoint.text("interface") == Some(interface));
    let mut offered = indexmap::IndexMap::new();
    for endpoint in endpoints {
        let region = endpoint.text("region_id").or(endpoint.text("region"));
        let [region, url] = [region, endpoint.text("url")].map(Option::unwrap_or_default);
        offered.entry(region.to_owned()).or_insert(url.to_owned());
    }
    if offered.is_empty() {
        let message = format!("Keystone lists no {interface} compute service for this login");
        return Err(Error::new(message).hint("check that `project_name` or `project_id` is set"));
    }
    if let Some(unknown) = regions.iter().find(|region| !offered.contains_key(*region)) {
        let known = itertools::join(offered.keys(), ", ");
        let error = Error::new(format!("the region `{unknown}` has no compute service"));
        return Err(error.hint(format!("the regions are {known}")));
    }
    offered.retain(|region, _| regions.is_empty() || regions.contains(region));
    Ok(offered.into_iter().collect())
}

/// A catalog may give Nova's root, which lists the versions below it.
async fn versioned(client: &Client, nova: &str, token: &str) -> Result<String> {
    let nova = nova.trim_end_matches('/');
    let mut path = nova.split('/').skip(3);
    if path.any(|part| matches!(part, "v2" | "v2.0" | "v2.1")) {
        return Ok(nova.into());
    }
    let request = client.get(format!("{nova}/")).header("X-Auth-Token", token);
    let root = request.send().await.attempt(|| "cannot reach Nova")?;
    let listed: Value = root.json().await.unwrap_or_default();
    let versions = listed.items("versions");
    let offers = |id| versions.iter().any(|it| it.text("id") == Some(id));
    Ok(match () {
        () if offers("v2.1") => format!("{nova}/v2.1"),
        () if offers("v2.0") => format!("{nova}/v2"),
        () => nova.into(),
    })
}

/// Asks for each next page by its marker. Nova's own link often names an address behind its proxy.
async fn read_pages(client: &Client, nova: &str, token: &str, filters: &Map) -> Result<Vec<Value>> {
    let first = format!("{}/servers/detail", nova.trim_end_matches('/'));
    let mut first = Url::parse(&first)
        .attempt(|| format!("the compute service's address `{nova}` is not valid"))?;
    for (name, values) in filters {
        for value in values.one_or_many() {
            first
                .query_pairs_mut()
                .append_pair(&name.to_string(), &value.to_string());
        }
    }
    let (mut servers, mut markers, mut url) = (Vec::new(), HashSet::new(), first.clone());
    let mut version = NOVA_VERSION;
    loop {
        let request = client
            .get(url.clone())
            .header("X-Auth-Token", token)
            .header("X-OpenStack-Nova-API-Version", version);
        let response = reach(request, "Nova").await?;
        if response.status() == StatusCode::NOT_ACCEPTABLE && version == NOVA_VERSION {
            version = "2.1";
            continue;
        }
        let page = accepted(response, "Nova").await?.json().await;
        let page: Value = page.attempt(|| "cannot read Nova's answer")?;
        servers.extend_from_slice(page.items("servers"));
        let mut links = page.items("servers_links").iter();
        let Some(next) = links.find(|link| link.text("rel") == Some("next")) else {
            return Ok(servers);
        };
        let link = first
            .join(next.text("href").unwrap_or_default())
            .attempt(|| "Nova's link to the next page is not valid")?;
        let marker = link.query_pairs().find(|(name, _)| name == "marker");
        let marker = marker
            .map(|(_, marker)| marker.into_owned())
            .filter(|marker| markers.insert(marker.clone()))
            .attempt(|| "Nova's pages do not advance")?;
        url = first.clone();
        url.query_pairs_mut().append_pair("marker", &marker);
    }
}

async fn reach(request: RequestBuilder, service: &str) -> Result<Response> {
    let response = request.send().await;
    let response = response.attempt(|| format!("cannot reach {service}"));
    response.map_err(|error| match error.message.contains("certificate") {
        true => error.hint("for a private CA, set `cacert` in clouds.yaml, or OS_CACERT"),
        false => error,
    })
}

async fn accepted(response: Response, service: &str) -> Result<Response> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let mut error = Error::new(format!("{service} answered {status} at {}", response.url()));
    // Both wrap a `message` in one key, which Nova names after the fault.
    let body: Map = response.json().await.unwrap_or_default();
    let said = body.iter().find_map(|(_, fault)| fault.text("message"));
    error.notes.extend(said.map(String::from));
    Err(match status {
        StatusCode::UNAUTHORIZED => {
            error.hint("check the user, the password or credential, the project and their domains")
        }
        _ => error,
    })
}

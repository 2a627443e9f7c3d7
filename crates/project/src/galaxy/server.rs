//! A Galaxy server: version 1 of its API for roles, and version 3 for collections.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{Client, StatusCode, Url};
use semver::Version;
use tokio::sync::OnceCell;

use super::Grant;
use super::staging::MOST_BYTES;
use super::version;
use crate::inventory::Record;
use kspray_data::error::Attempt;
use kspray_data::http::{Rules, Trust};
use kspray_data::{Error, Map, Result, Value, json, secrets, transfer};

#[derive(Clone)]
pub enum Login {
    Anonymous,
    Token(String),
    Password { user: String, password: String },
    SingleSignOn(Grant),
}

/// Its clones share one sign-on.
#[derive(Clone)]
pub struct Server {
    /// Its name in `server_list`, or its address.
    pub name: String,
    url: Url,
    login: Login,
    client: Client,
    access_token: Arc<OnceCell<String>>,
    /// The address of each version of the API.
    apis: Arc<OnceCell<Map>>,
}

/// One version of a collection on a server.
#[derive(Clone)]
pub struct Release {
    pub dependencies: Map,
    pub url: Url,
    pub sha256: String,
    pub signatures: Vec<Vec<u8>>,
}

fn parse_url(url: &str) -> Result<Url> {
    Url::parse(url).attempt(|| format!("`{url}` is not an address"))
}

/// With one slash at its end, so that paths join below it.
fn parse_base(url: &str) -> Result<Url> {
    parse_url(&format!("{}/", url.trim_end_matches('/')))
}

fn join(base: &Url, rest: &str) -> Result<Url> {
    base.join(rest)
        .attempt(|| format!("`{rest}` is not an address"))
}

impl Server {
    pub fn new(
        name: &str,
        url: &str,
        login: Login,
        verify: bool,
        timeout: Duration,
    ) -> Result<Self> {
        if let Login::Token(secret)
        | Login::Password {
            password: secret, ..
        } = &login
        {
            secrets::register(secret);
        }
        let trust = if verify { Trust::System } else { Trust::Anyone };
        let client = Rules {
            timeout,
            trust,
            ..Rules::default()
        }
        .client()?;
        Ok(Server {
            name: name.into(),
            url: parse_base(url)?,
            login,
            client,
            access_token: Arc::default(),
            apis: Arc::default(),
        })
    }

    /// Another server, with this one's settings but not its login.
    pub fn at(&self, url: &str) -> Result<Self> {
        Ok(Server {
            name: url.into(),
            url: parse_base(url)?,
            login: Login::Anonymous,
            client: self.client.clone(),
            access_token: Arc::default(),
            apis: Arc::default(),
        })
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.url.as_str().trim_end_matches('/') == name.trim_end_matches('/')
    }

    pub async fn download(&self, url: &str) -> Result<Vec<u8>> {
        self.get(&parse_url(url)?)
            .await?
            .attempt(|| format!("{url} does not exist"))
    }

    /// `None` for 404. The login goes to this server alone.
    async fn get(&self, url: &Url) -> Result<Option<Vec<u8>>> {
        let request = self.client.get(url.clone());
        let request = match &self.login {
            _ if url.origin() != self.url.origin() => request,
            Login::Anonymous => request,
            Login::Token(token) => request.header("Authorization", format!("Token {token}")),
            Login::Password { user, password } => request.basic_auth(user, Some(password)),
            Login::SingleSignOn(grant) => {
                let token = self
                    .access_token
                    .get_or_try_init(|| grant.redeem(&self.client));
                request.bearer_auth(token.await?)
            }
        };
        let failure = match transfer::bytes(&request, MOST_BYTES as usize).await {
            Ok(body) => return Ok(Some(body)),
            Err(failure) => failure.during(format!("cannot fetch {url}")),
        };
        match failure.status {
            Some(StatusCode::NOT_FOUND) => Ok(None),
            Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => Err(failure
                .error
                .hint("check the server's `token`, or give --token")),
            _ => Err(failure.error),
        }
    }

    async fn json(&self, url: &Url) -> Result<Option<Value>> {
        let parse = |body: Vec<u8>| json::parse(&String::from_utf8_lossy(&body));
        let answer = self.get(url).await?.map(parse).transpose();
        answer.attempt(|| format!("in the answer of {url}"))
    }

    /// The entries of every page.
    async fn list(&self, first: Url) -> Result<Vec<Value>> {
        let (mut entries, mut seen, mut next) = (Vec::new(), HashSet::new(), Some(first));
        while let Some(url) = next.filter(|url| seen.insert(url.clone())) {
            let page = self.json(&url).await?.unwrap_or_default();
            entries.extend([page.items("data"), page.items("results")].concat());
            let link = page
                .get("links")
                .and_then(|links| links.text("next"))
                .or(page.text("next_link"))
                .or(page.text("next"));
            next = link.map(|link| join(&url, link)).transpose()?;
        }
        Ok(entries)
    }

    /// The address of `path` in a version of the API, if the server has that version.
    async fn api(&self, version: &str, path: &str) -> Result<Option<Url>> {
        let apis = self.apis.get_or_try_init(|| self.discover()).await?;
        apis.get(version)
            .map(|root| parse_url(&format!("{root}/{path}")))
            .transpose()
    }

    /// The API's root is the server's address, or `api/` below it.
    async fn discover(&self) -> Result<Map> {
        let mut failure = Error::new(format!("{} is not a Galaxy server", self.url));
        for root in [self.url.clone(), join(&self.url, "api/")?] {
            let body = self.get(&root).await.unwrap_or_else(|error| {
                failure = error;
                None
            });
            let answer = json::parse(&String::from_utf8_lossy(&body.unwrap_or_default()))
                .unwrap_or_default();
            let versions = answer.entries("available_versions");
            if !versions.is_empty() {
                let address = |(version, path): (&Value, &Value)| {
                    let url = join(&root, &path.to_string())?;
                    Ok((
                        version.clone(),
                        url.as_str().trim_end_matches('/').to_owned(),
                    ))
                };
                return versions.iter().map(address).collect();
            }
        }
        Err(failure)
    }

    /// The version and the address of a role's archive, if the server has the role.
    pub async fn find_role(
        &self,
        owner: &str,
        name: &str,
        wanted: Option<&str>,
    ) -> Result<Option<(String, String)>> {
        let Some(roles) = self.api("v1", "roles/").await? else {
            return Ok(None);
        };
        let mut search = roles.clone();
        search
            .query_pairs_mut()
            .extend_pairs([("owner__username", owner), ("name", name)]);
        let found = self.json(&search).await?.unwrap_or_default();
        let Some(role) = found.items("results").first() else {
            return Ok(None);
        };
        let id = role.get("id").cloned().unwrap_or_default();
        let first_page = join(&roles, &format!("{id}/versions/?page_size=50"))?;
        let releases = self.list(first_page).await?;
        let names = releases.iter().filter_map(|release| release.text("name"));
        let branch = role.text("github_branch").unwrap_or("master");
        let chosen = wanted
            .or(names.clone().max_by_key(|name| version::parse(name)))
            .unwrap_or(branch);
        let release = releases.iter().find(|it| it.text("name") == Some(chosen));
        if release.is_none() && !releases.is_empty() && chosen != branch {
            return Err(Error::new(format!("it has no version `{chosen}`"))
                .note(format!("it has {}", itertools::join(names, ", "))));
        }
        let on_github = || {
            let [user, repository] =
                ["github_user", "github_repo"].map(|key| role.text(key).unwrap_or_default());
            format!("https://github.com/{user}/{repository}/archive/{chosen}.tar.gz")
        };
        let url = release
            .and_then(|release| release.text("download_url"))
            .map_or_else(on_github, String::from);
        Ok(Some((chosen.to_owned(), url)))
    }

    async fn versions_url(&self, collection: &str) -> Result<Option<Url>> {
        let path = format!("collections/{}/versions/", collection.replace('.', "/"));
        self.api("v3", &path).await
    }

    pub async fn collection_versions(&self, collection: &str) -> Result<Vec<Version>> {
        let Some(url) = self.versions_url(collection).await? else {
            return Ok(Vec::new());
        };
        let entries = self.list(join(&url, "?limit=100")?).await?;
        let written = entries.iter().filter_map(|entry| entry.text("version"));
        Ok(written.filter_map(version::parse).collect())
    }

    pub async fn release(&self, collection: &str, version: &Version) -> Result<Release> {
        let missing = || format!("{} does not describe {collection} {version}", self.url);
        let versions = self.versions_url(collection).await?.attempt(missing)?;
        let url = join(&versions, &format!("{version}/"))?;
        let record = self.json(&url).await?.attempt(missing)?;
        let part = |key| record.get(key).unwrap_or(&Value::Null);
        let sha256 = part("artifact").text("sha256");
        Ok(Release {
            dependencies: part("metadata").entries("dependencies"),
            url: join(&url, record.text("download_url").attempt(missing)?)?,
            sha256: sha256.attempt(missing)?.to_lowercase(),
            signatures: (record.items("signatures").iter())
                .filter_map(|entry| entry.text("signature").map(Vec::from))
                .collect(),
        })
    }
}

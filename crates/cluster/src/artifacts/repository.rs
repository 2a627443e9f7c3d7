//! One repository of a registry, and the login that it asks for.

use std::path::Path;

use oci_client::Reference;
use oci_client::manifest;
use reqwest::header::ACCEPT;
use reqwest::{Client, RequestBuilder, Url};

use crate::resolve::Login;
use kspray_data::error::Attempt;
use kspray_data::transfer::{self, Failure};
use kspray_data::{Error, Result};

const MANIFEST_TYPES: [&str; 4] = [
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
];
const LONGEST_DOCUMENT: usize = 4 << 20;
/// For one request: a token may be missing at first, and then run out during a long download.
const LOGINS: usize = 3;

pub struct Repository<'a> {
    client: Client,
    url: Url,
    name: String,
    login: Option<&'a Login>,
    pass: Pass,
}

/// What the registry has asked to see.
enum Pass {
    Nothing,
    Password,
    Token(String),
}

impl<'a> Repository<'a> {
    pub fn new(
        client: Client,
        scheme: &str,
        image: &Reference,
        login: Option<&'a Login>,
    ) -> Result<Self> {
        let (host, name) = (image.resolve_registry(), image.repository());
        let url = format!("{scheme}://{host}/v2/{name}/").parse::<Url>();
        Ok(Self {
            client,
            url: url.attempt(|| format!("`{host}` is not a registry"))?,
            name: name.to_owned(),
            login,
            pass: Pass::Nothing,
        })
    }

    pub async fn manifest(&mut self, tag_or_digest: &str) -> Result<Vec<u8>, Failure> {
        let mut logins = 0;
        loop {
            let request = self.request("manifests", tag_or_digest);
            let request = request.header(ACCEPT, MANIFEST_TYPES.join(", "));
            match transfer::bytes(&request, LONGEST_DOCUMENT).await {
                Ok(manifest) => return Ok(manifest),
                Err(failure) => self.log_in(failure, &mut logins).await?,
            }
        }
    }

    pub async fn blob(&mut self, digest: &str, path: &Path) -> Result<(), Failure> {
        let mut logins = 0;
        while let Err(failure) = transfer::file(&self.request("blobs", digest), path).await {
            self.log_in(failure, &mut logins).await?;
        }
        Ok(())
    }

    fn request(&self, kind: &str, name: &str) -> RequestBuilder {
        let request = self.client.get(format!("{}{kind}/{name}", self.url));
        match &self.pass {
            Pass::Nothing => request,
            Pass::Password => self.with_password(request),
            Pass::Token(token) => request.bearer_auth(token),
        }
    }

    fn with_password(&self, request: RequestBuilder) -> RequestBuilder {
        match self.login {
            Some(login) => request.basic_auth(&login.username, Some(&login.password)),
            None => request,
        }
    }

    /// Gives the failure back, unless a login may mend it.
    async fn log_in(&mut self, failure: Failure, logins: &mut usize) -> Result<(), Failure> {
        *logins += 1;
        // A server to which the registry redirects has no say in where the password goes.
        let Some((_, asked)) = (failure.challenge.as_deref())
            .filter(|(asker, _)| asker.origin() == self.url.origin() && *logins <= LOGINS)
        else {
            return Err(failure);
        };
        let challenges = http_auth::parse_challenges(asked).unwrap_or_default();
        let bearer = challenges
            .iter()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let field = |name: &str| {
            let mut fields = bearer?.params.iter();
            let (_, value) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value.to_unescaped())
        };
        self.pass = match field("realm") {
            Some(realm) => {
                let token = self.token(&realm, field("service")).await;
                Pass::Token(token.map_err(|failure| failure.during("cannot log in"))?)
            }
            None if self.login.is_some() && !matches!(self.pass, Pass::Password) => Pass::Password,
            None => return Err(failure.during("cannot log in")),
        };
        Ok(())
    }

    async fn token(&self, realm: &str, service: Option<String>) -> Result<String, Failure> {
        let scope = ("scope", format!("repository:{}:pull", self.name));
        let query = [scope].into_iter().chain(service.map(|it| ("service", it)));
        let url = Url::parse_with_params(realm, query)
            .attempt(|| "the registry names no web address for it")?;
        if self.login.is_some() && self.url.scheme() == "https" && url.scheme() != "https" {
            return Err(Error::new("the registry wants the password without TLS").into());
        }
        let request = self.with_password(self.client.get(url));
        let answer = transfer::bytes(&request, LONGEST_DOCUMENT).await?;
        let answer: serde_json::Value = serde_json::from_slice(&answer).unwrap_or_default();
        let token = answer["token"].as_str().or(answer["access_token"].as_str());
        Ok(token.attempt(|| "the answer holds no token")?.to_owned())
    }
}

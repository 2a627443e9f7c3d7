//! Finds credentials with AWS's own crate, whose requests go through our HTTP client.

use std::time::Duration;

use aws_config::profile::{self, ProfileFileCredentialsProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_types::region::Region;
use reqwest::{Client, RequestBuilder};

use super::{Aws, Credentials};
use kspray_data::error::Attempt;
use kspray_data::http::{Rules, Trust};
use kspray_data::{Result, files, secrets};

const WITH_MFA: &str = "kspray asks for no MFA code: export the keys with `aws configure export-credentials`, and name no profile";

/// What is not given comes from the environment, from ~/.aws, or from the role of the controller itself.
#[derive(Default)]
pub struct Login {
    pub profile: Option<String>,
    pub keys: Option<Credentials>,
    /// A role to assume with those.
    pub role: Option<String>,
    pub region: Option<String>,
    pub endpoint: Option<String>,
    /// The default trusts AWS's `ca_bundle`, if one is set.
    pub client: Option<Client>,
}

impl Login {
    pub async fn open(self) -> Result<Aws> {
        let attempt = || "cannot log in to AWS";
        let chosen = self.profile.clone().map(Into::into);
        let (disk, variables, usual) = Default::default();
        let profiles = profile::load(&disk, &variables, &usual, chosen).await;
        let setting = |in_environment: &str, name: &str| {
            let in_profile = || profiles.as_ref().ok()?.get(name).map(String::from);
            variable(in_environment).or_else(in_profile)
        };
        let client = match self.client {
            Some(client) => client,
            None => client(setting("AWS_CA_BUNDLE", "ca_bundle"))?,
        };
        let region = (self.region.or_else(|| variable("AWS_REGION")))
            .or_else(|| setting("AWS_DEFAULT_REGION", "region"));
        let region = Region::new(region.unwrap_or("us-east-1".into()));
        let sender = client.clone();
        let http = http_client_fn(move |settings, _| {
            SharedHttpConnector::new(Connector(sender.clone(), settings.read_timeout()))
        });
        let mut loader = aws_config::from_env().http_client(http.clone());
        if let Some(name) = &self.profile {
            // A profile that is asked for wins over keys, as with `aws --profile`.
            let way = ProviderConfig::without_region().with_region(Some(region.clone()));
            let profile = ProfileFileCredentialsProvider::builder().profile_name(name);
            let profile = profile.configure(&way.with_http_client(http)).build();
            loader = loader.profile_name(name).credentials_provider(profile);
        } else if let Some(keys) = self.keys {
            loader = loader.credentials_provider(keys);
        }
        if let Some(url) = &self.endpoint {
            loader = loader.endpoint_url(url);
        }
        let config = loader.region(region).load().await;
        let mut provider = config.credentials_provider().attempt(attempt)?;
        if let Some(role) = self.role {
            let assumed = AssumeRoleProvider::builder(role).session_name("kspray-inventory");
            provider = SharedCredentialsProvider::new(assumed.configure(&config).build().await);
        }
        let credentials = provider.provide_credentials().await.attempt(attempt);
        let has_mfa = profiles.is_ok_and(|it| it.get("mfa_serial").is_some());
        let credentials = credentials.map_err(|error| match has_mfa {
            true => error.hint(WITH_MFA),
            false => error,
        })?;
        secrets::register(credentials.secret_access_key());
        credentials.session_token().map(secrets::register);
        Ok(Aws {
            client,
            config,
            credentials,
            endpoint: self.endpoint,
        })
    }
}

/// An empty one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|it| !it.is_empty())
}

fn client(bundle: Option<String>) -> Result<Client> {
    let pem = bundle.map(|path| files::read(&files::expand_home(path)));
    let rules = Rules {
        timeout: Duration::from_secs(60),
        trust: pem.transpose()?.map_or(Trust::System, Trust::Only),
        stays: true,
        ..Rules::default()
    };
    rules.client()
}

/// With the time that a request may take, which is short for the metadata service.
#[derive(Debug)]
struct Connector(Client, Option<Duration>);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let method = request.method().parse().unwrap_or_default();
        let body = request.body().bytes().unwrap_or_default().to_vec();
        let sent = self.0.request(method, request.uri()).body(body);
        let sent = self.1.into_iter().fold(sent, RequestBuilder::timeout);
        let sent = (request.headers().iter()).fold(sent, |sent, (name, it)| sent.header(name, it));
        HttpConnectorFuture::new(async {
            let failed = |error: reqwest::Error| ConnectorError::io(error.into());
            let answer = sent.send().await.map_err(failed)?;
            let (status, headers) = (answer.status().into(), answer.headers().clone());
            let mut response =
                HttpResponse::new(status, answer.bytes().await.map_err(failed)?.into());
            *response.headers_mut() = headers.try_into().unwrap_or_default();
            Ok(response)
        })
    }
}

//! The one way to AWS: its Query API, with a login found as AWS's own tools find it.

mod login;
mod xml;

use std::time::{Duration, SystemTime};

use aws_config::SdkConfig;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::service_config::ServiceConfigKey;
use itertools::Itertools;
use reqwest::{Client, RequestBuilder};

pub use aws_credential_types::Credentials;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, Value};
pub use login::{Login, variable};

/// Its name, and the version of its API.
#[derive(Clone, Copy, PartialEq)]
pub struct Service(&'static str, &'static str);

pub const EC2: Service = Service("ec2", "2016-11-15");
pub const IAM: Service = Service("iam", "2010-05-08");
pub const STS: Service = Service("sts", "2011-06-15");

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

/// The pauses before a throttled call is made again, in seconds.
const PAUSES: [u64; 3] = [1, 2, 4];

pub struct Aws {
    client: Client,
    config: SdkConfig,
    credentials: Credentials,
    endpoint: Option<String>,
}

pub struct Failure {
    pub error: Error,
    /// AWS's word for why it refused, if it did.
    pub code: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = String::new();
        Self { error, code }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Aws {
    /// The one of the login, for calls that name no other.
    pub fn region(&self) -> &str {
        self.config.region().map_or("", AsRef::as_ref)
    }

    /// Gives the answer's outermost element.
    pub async fn call(
        &self,
        service: Service,
        region: &str,
        action: &str,
        fields: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<Value, Failure> {
        if region.contains(|it: char| !it.is_ascii_alphanumeric() && it != '-') {
            return Err(Error::new(format!("`{region}` is not the name of a region")).into());
        }
        let attempt = || format!("AWS's {action} failed in {region}");
        // With `*` escaped as AWS's SDKs do, for servers that encode the form anew to check its signature.
        let body = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", action), ("Version", service.1)])
            .extend_pairs(fields)
            .finish()
            .replace('*', "%2A");
        let mut pauses = PAUSES.into_iter();
        loop {
            let request = self.signed(service, region, &body).attempt(attempt)?;
            let response = request.send().await.attempt(attempt)?;
            let (status, answer) = (response.status(), response.text().await.attempt(attempt)?);
            if status.is_success() {
                return Ok(xml::parse(&answer).attempt(attempt)?);
            }
            let answer = xml::parse(&answer).unwrap_or_default();
            let problem = answer.get("Errors").unwrap_or(&answer).get("Error");
            let said = ["Code", "Message"].map(|name| problem?.get(name)?.as_str());
            let is_busy = status == 503
                || service == EC2 && status.is_server_error()
                || said[0] == Some("Throttling");
            let Some(pause) = pauses.next().filter(|_| is_busy) else {
                let words = said.iter().flatten().map(|it| format!(": {it}")).join("");
                let error = Error::new(format!("{}: {status}{words}", attempt()));
                let code = said[0].unwrap_or_default().into();
                return Err(Failure { error, code });
            };
            tokio::time::sleep(Duration::from_secs(pause)).await;
        }
    }

    fn signed(&self, service: Service, region: &str, body: &str) -> Result<RequestBuilder> {
        let (url, identity) = (self.url(service, region), self.credentials.clone().into());
        let attempt = || format!("cannot sign a request to {url}");
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name(service.0)
            .time(SystemTime::now())
            .settings(SigningSettings::default());
        let content = SignableBody::Bytes(body.as_bytes());
        let signable = SignableRequest::new("POST", &url, [FORM].into_iter(), content);
        let signable = signable.attempt(attempt)?;
        let parameters = parameters.build().attempt(attempt)?.into();
        let signed = sign(signable, &parameters).attempt(attempt)?;
        let request = self.client.post(&url).body(body.to_owned());
        let headers = signed.output().headers().chain([FORM]);
        Ok(headers.fold(request, |request, (name, value)| {
            request.header(name, value)
        }))
    }

    fn url(&self, service: Service, region: &str) -> String {
        let (name, config) = (service.0, &self.config);
        let key = ServiceConfigKey::builder().service_id(name);
        let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build();
        let configured = || config.service_config()?.load_config(key.ok()?);
        let is_on = |flag| flag == Some(true);
        // GovCloud's usual endpoints are its FIPS ones.
        let is_fips = is_on(config.use_fips()) && !region.starts_with("us-gov-");
        let fips = if is_fips { "-fips" } else { "" };
        let domain = match region.split('-').next() {
            Some("cn") => "amazonaws.com.cn",
            Some("eusc") => "amazonaws.eu",
            _ if is_on(config.use_dual_stack()) => "api.aws",
            _ => "amazonaws.com",
        };
        let chosen = self.endpoint.clone().or_else(configured);
        chosen.unwrap_or_else(|| match service {
            EC2 => format!("https://{name}{fips}.{region}.{domain}"),
            _ => format!("https://{name}.amazonaws.com"),
        })
    }
}

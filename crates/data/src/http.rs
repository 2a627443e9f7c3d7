//! The one HTTP client.

use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Certificate, ClientBuilder, Identity, NoProxy, Proxy};

use super::error::Attempt;
use super::{Result, waiting};

/// By default a client follows redirects, trusts the system's authorities and uses the environment's proxy.
#[derive(Default)]
pub struct Rules {
    /// For connecting, and for each read.
    pub timeout: Duration,
    pub trust: Trust,
    /// A client's certificate and its key, as PEM.
    pub identity: Option<Vec<u8>>,
    pub route: Route,
    /// A redirect is the answer, and is not followed.
    pub stays: bool,
}

/// Authorities are PEM.
#[derive(Default)]
pub enum Trust {
    #[default]
    System,
    Also(Vec<u8>),
    Only(Vec<u8>),
    Anyone,
}

#[derive(Default)]
pub enum Route {
    #[default]
    Environment,
    Direct,
    Proxy {
        http: Option<String>,
        https: Option<String>,
        /// As in `no_proxy`.
        except: String,
    },
}

fn authorities(pem: &[u8]) -> Result<Vec<Certificate>> {
    let found = Certificate::from_pem_bundle(pem).attempt(|| "cannot read the authorities")?;
    (!found.is_empty())
        .then_some(found)
        .attempt(|| "the file of authorities holds no PEM certificate")
}

impl Rules {
    pub fn client(&self) -> Result<reqwest::Client> {
        self.builder()?.build().attempt(|| "cannot set up HTTP")
    }

    pub fn builder(&self) -> Result<ClientBuilder> {
        let mut builder = ClientBuilder::new()
            .user_agent(concat!("kspray/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(self.timeout)
            .read_timeout(self.timeout);
        if self.stays {
            builder = builder.redirect(Policy::none());
        }
        if let Some(pem) = &self.identity {
            builder = builder
                .identity(Identity::from_pem(pem).attempt(|| "cannot use the client certificate")?);
        }
        builder = match &self.trust {
            Trust::System => builder,
            Trust::Also(pem) => builder.tls_certs_merge(authorities(pem)?),
            Trust::Only(pem) => builder.tls_certs_only(authorities(pem)?),
            Trust::Anyone => builder.tls_danger_accept_invalid_certs(true),
        };
        match &self.route {
            Route::Environment => {}
            Route::Direct => builder = builder.no_proxy(),
            Route::Proxy {
                http,
                https,
                except,
            } => {
                for proxy in http
                    .iter()
                    .map(Proxy::http)
                    .chain(https.iter().map(Proxy::https))
                {
                    let proxy = proxy.attempt(|| "cannot use the proxy")?;
                    builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(except)));
                }
            }
        }
        Ok(builder)
    }
}

/// Waits for requests in code that is not async. This thread may belong to a runtime, so another makes them.
pub fn complete<T: Send>(requests: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let limit = waiting::time_left().unwrap_or(Duration::MAX);
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let done = runtime.block_on(waiting::at_most(limit, requests));
        // A name that is still being resolved must not hold the task up.
        runtime.shutdown_background();
        done.attempt(|| "the server took too long")?
    };
    let ended = waiting::aside(|| std::thread::scope(|scope| scope.spawn(run).join()));
    ended.ok().attempt(|| "the request crashed")?
}

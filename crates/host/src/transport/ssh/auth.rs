//! Logging in: keys, keyboard-interactive and passwords, in as many steps as the server wants.

use std::collections::VecDeque;
use std::time::Duration;

use russh::client::{AuthResult, Handle, KeyboardInteractiveAuthResponse as Challenge};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{HashAlg, PrivateKeyWithHashAlg, PublicKey};
use russh::{MethodKind, SendError, Signer};
use tokio::net::UnixStream;

use super::Connector;
use super::hop::{Hop, Method};
use super::keys::Offer;
use super::link::Listener;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result};

/// For each answer of the server or the agent, which may be waiting for a person's approval.
const PATIENCE: Duration = Duration::from_secs(90);

const MOST_CHALLENGES: usize = 20;

struct Login<'a> {
    handle: &'a mut Handle<Listener>,
    hop: &'a Hop,
    connector: &'a Connector,
    agent: Option<AgentClient<UnixStream>>,
    offers: Option<VecDeque<Offer>>,
    /// Given or typed earlier. It is tried once: servers lock accounts.
    password: Option<String>,
    typed: Option<String>,
    prompts_left: u32,
    tried: Vec<String>,
    problems: Vec<String>,
}

async fn patiently<T, E: std::error::Error + 'static>(
    step: impl Future<Output = Result<T, E>>,
) -> Result<T> {
    tokio::time::timeout(PATIENCE, step)
        .await
        .attempt(|| "the login got no answer")?
        .attempt(|| "the login was cut short")
}

/// As with ssh, a server with a `changed_key` gets no password.
pub async fn log_in(
    handle: &mut Handle<Listener>,
    hop: &Hop,
    connector: &Connector,
    changed_key: Option<&Error>,
) -> Result<()> {
    let credentials = &hop.credentials;
    let _turn = match credentials.agent {
        Some(_) => connector.agent_turns.acquire().await.ok(),
        None => None,
    };
    let mut login = Login {
        handle,
        hop,
        connector,
        agent: None,
        offers: None,
        password: credentials
            .password
            .clone()
            .or_else(|| connector.questions.typed_password(hop)),
        typed: None,
        prompts_left: credentials.prompts,
        tried: Vec::new(),
        problems: Vec::new(),
    };
    // Opening with a key, and not by asking for the methods, saves a round trip.
    let opening = if credentials.methods.first() == Some(&Method::Key) {
        login.key().await?
    } else {
        None
    };
    let mut result = match opening {
        Some(result) => result,
        None => patiently(login.handle.authenticate_none(&hop.user)).await?,
    };
    while let AuthResult::Failure {
        remaining_methods: allowed,
        partial_success,
    } = &result
    {
        if *partial_success {
            login.keep_typed();
        }
        let safe = |method: &MethodKind| changed_key.is_none() || *method == MethodKind::PublicKey;
        let usable: Vec<MethodKind> = allowed.iter().copied().filter(safe).collect();
        result = match (login.next(&usable).await?, changed_key) {
            (Some(next), _) => next,
            (None, Some(changed)) if usable.len() < allowed.len() => {
                return Err(changed
                    .clone()
                    .during("permission denied: no password is sent to this server"));
            }
            (None, _) => return Err(login.refusal(allowed)),
        };
    }
    login.keep_typed();
    Ok(())
}

impl Login<'_> {
    async fn next(&mut self, allowed: &[MethodKind]) -> Result<Option<AuthResult>> {
        let hop = self.hop;
        for method in &hop.credentials.methods {
            self.typed = None;
            let result = match method {
                Method::Key if allowed.contains(&MethodKind::PublicKey) => self.key().await?,
                // A known password goes the direct way, which cannot be left half-answered.
                Method::Interactive
                    if self.password.is_some() && self.may_send_password(allowed) =>
                {
                    None
                }
                Method::Interactive if allowed.contains(&MethodKind::KeyboardInteractive) => {
                    self.interactive().await?
                }
                Method::Password if allowed.contains(&MethodKind::Password) => {
                    self.password().await?
                }
                _ => None,
            };
            if result.is_some() {
                return Ok(result);
            }
        }
        Ok(None)
    }

    fn may_send_password(&self, allowed: &[MethodKind]) -> bool {
        allowed.contains(&MethodKind::Password)
            && self.hop.credentials.methods.contains(&Method::Password)
    }

    async fn agent_keys(&mut self) -> Result<Vec<AgentIdentity>> {
        let Some(socket) = &self.hop.credentials.agent else {
            return Ok(Vec::new());
        };
        let unreachable = || format!("cannot reach the agent at {}", socket.display());
        let agent = AgentClient::connect_uds(socket).await;
        let agent = self.agent.insert(agent.attempt(unreachable)?);
        if let Some(binding) = self.handle.agent_session_binding() {
            // Only keys limited to some hosts need this, and older agents refuse it.
            let _ = patiently(agent.bind_session(binding, false)).await;
        }
        patiently(agent.request_identities()).await
    }

    async fn key(&mut self) -> Result<Option<AuthResult>> {
        if self.offers.is_none() {
            let held = self.agent_keys().await.unwrap_or_else(|error| {
                self.problems.push(error.to_string());
                Vec::new()
            });
            let (keys, credentials) = (&self.connector.keys, &self.hop.credentials);
            self.offers = Some(keys.offers(credentials, held, &mut self.problems).into());
        }
        while let Some(offer) = self.offers.as_mut().and_then(VecDeque::pop_front) {
            match self.offer(offer).await {
                Ok(result) => return Ok(Some(result)),
                Err(error) => self.problems.push(error.to_string()),
            }
        }
        Ok(None)
    }

    async fn hash_for(&mut self, key: &PublicKey) -> Result<Option<HashAlg>> {
        if !key.algorithm().is_rsa() {
            return Ok(None);
        }
        Ok(patiently(self.handle.best_supported_rsa_hash())
            .await?
            .unwrap_or(Some(HashAlg::Sha256)))
    }

    async fn offer(&mut self, offer: Offer) -> Result<AuthResult> {
        let user = &self.hop.user;
        let (file, certificate) = match offer {
            Offer::File(file, certificate) => (file, certificate.map(|it| *it)),
            Offer::Agent(identity) => {
                self.tried
                    .push(format!("the agent's key `{}`", identity.comment()));
                let hash = self.hash_for(&identity.public_key()).await?;
                let agent = self.agent.as_mut().expect("it listed the key");
                let handle = &mut *self.handle;
                return match *identity {
                    AgentIdentity::PublicKey { key, .. } => {
                        patiently(handle.authenticate_publickey_with(user, key, hash, agent)).await
                    }
                    AgentIdentity::Certificate { certificate, .. } => {
                        let step =
                            handle.authenticate_certificate_with(user, certificate, hash, agent);
                        patiently(step).await
                    }
                };
            }
        };
        self.tried.push(if certificate.is_some() {
            format!("{} with its certificate", file.name)
        } else {
            file.name.clone()
        });
        // A passphrase is asked for only if the server would take the key.
        if let Some(public) = file.public.clone().filter(|_| file.is_locked()) {
            let hash = self.hash_for(&public).await?;
            let (handle, signer) = (&mut *self.handle, &mut Declining);
            let answer = match certificate.clone() {
                Some(certificate) => {
                    let step =
                        handle.authenticate_certificate_with(user, certificate, hash, signer);
                    patiently(step).await
                }
                None => {
                    patiently(handle.authenticate_publickey_with(user, public, hash, signer)).await
                }
            };
            if answer.is_ok() {
                return answer;
            }
        }
        let key = file
            .unlock(&self.hop.credentials, &self.connector.questions)
            .await?;
        let key = PrivateKeyWithHashAlg::new(key.clone(), self.hash_for(key.public_key()).await?);
        let handle = &mut *self.handle;
        match certificate {
            Some(certificate) => {
                patiently(handle.authenticate_openssh_cert(user, key, certificate)).await
            }
            None => patiently(handle.authenticate_publickey_direct(user, key)).await,
        }
    }

    async fn ask(&mut self, question: &str, secret: bool) -> Option<String> {
        let question = format!("({}) {question}", self.hop);
        let answer = self.connector.questions.ask(&question, secret).await;
        if answer.is_none() {
            self.prompts_left = 0;
        }
        answer
    }

    /// Whether a try can be made, with the known password or by asking.
    fn spend_a_try(&mut self) -> bool {
        if self.password.is_some() {
            return true;
        }
        let was_refused = self.hop.credentials.password.is_some()
            && self.tried.last().is_some_and(|last| last == "the password");
        let possible = self.prompts_left > 0 && !was_refused;
        self.prompts_left -= u32::from(possible);
        possible
    }

    async fn known_or_typed(&mut self, question: &str) -> Option<String> {
        let password = match self.password.take() {
            Some(known) => known,
            None => {
                self.typed = self.ask(question, true).await;
                self.typed.clone()?
            }
        };
        self.tried.push("the password".into());
        Some(password)
    }

    async fn password(&mut self) -> Result<Option<AuthResult>> {
        if self.spend_a_try()
            && let Some(password) = self.known_or_typed("Password: ").await
        {
            return patiently(self.handle.authenticate_password(&self.hop.user, password))
                .await
                .map(Some);
        }
        Ok(None)
    }

    async fn interactive(&mut self) -> Result<Option<AuthResult>> {
        if !self.spend_a_try() {
            return Ok(None);
        }
        let (handle, user) = (&mut *self.handle, &self.hop.user);
        let start = handle.authenticate_keyboard_interactive_start(user, None);
        let mut challenge = patiently(start).await?;
        for round in 0..MOST_CHALLENGES {
            let (instructions, prompts) = match challenge {
                Challenge::Success => return Ok(Some(AuthResult::Success)),
                Challenge::Failure {
                    remaining_methods,
                    partial_success,
                } => {
                    // A server that asks nothing would be tried for ever with an unspent password.
                    if round == 0 && !partial_success {
                        self.password = None;
                    }
                    return Ok(Some(AuthResult::Failure {
                        remaining_methods,
                        partial_success,
                    }));
                }
                Challenge::InfoRequest {
                    instructions,
                    prompts,
                    ..
                } => (instructions, prompts),
            };
            let mut answers = Vec::new();
            for prompt in prompts {
                let question = format!("{instructions}\n{}", prompt.prompt)
                    .trim_start()
                    .to_owned();
                let answer = match !prompt.echo && prompt.prompt.to_lowercase().contains("assw") {
                    true => self.known_or_typed(&question).await,
                    false if self.hop.credentials.prompts == 0 => None,
                    false => self.ask(&question, !prompt.echo).await,
                };
                let Some(answer) = answer else {
                    self.problems.push(format!(
                        "the server asks `{}`, and nobody answered",
                        prompt.prompt.trim().escape_debug()
                    ));
                    return Ok(None);
                };
                answers.push(answer);
            }
            let handle = &mut *self.handle;
            challenge =
                patiently(handle.authenticate_keyboard_interactive_respond(answers)).await?;
        }
        Ok(None)
    }

    fn keep_typed(&mut self) {
        if let Some(password) = self.typed.take() {
            self.connector.questions.keep_password(self.hop, password);
        }
    }

    fn refusal(mut self, allowed: &[MethodKind]) -> Error {
        self.tried.dedup();
        let tried = match self.tried.as_slice() {
            [] => "there was no key or password to try".into(),
            tried => format!("tried {}", tried.join(", ")),
        };
        self.problems.insert(0, tried);
        let error = Error::new(format!("permission denied: {}", self.problems.join("; ")));
        if allowed.is_empty() {
            return error.note("the server hung up").hint("servers allow few tries: name the right key with ansible_ssh_private_key_file or IdentityFile");
        }
        let methods = itertools::join(allowed.iter().map(<&str>::from), ", ");
        let error = error.note(format!("the server accepts {methods}"));
        error.hint(match allowed.contains(&MethodKind::GssapiWithMic) {
            true => "check the user and the key; for Kerberos use `-c openssh`",
            false => "check the user (ansible_user) and the key (ansible_ssh_private_key_file), or give a password with --ask-pass",
        })
    }
}

/// Is asked to sign only if the server would take the key, and says so by failing.
struct Declining;

impl Signer for Declining {
    type Error = SendError;

    async fn auth_sign(
        &mut self,
        _: &AgentIdentity,
        _: Option<HashAlg>,
        _: Vec<u8>,
    ) -> Result<Vec<u8>, SendError> {
        Err(SendError {})
    }
}

//! From a `Login` to the chain of hops that leads to the host.

use std::path::Path;

use super::Login;
use super::config::{Arguments, Files, Options};
use super::hop::{Hop, SpareKey, Via};
use super::proxy::Proxy;
use super::trust::Strictness;
use kspray_data::files::expand_home;
use kspray_data::{Error, Result, bail};

const MOST_JUMPS: usize = 8;

pub fn options(files: &mut Files, login: &Login) -> Result<(Options, Arguments)> {
    let mut arguments = Arguments::parse(&login.arguments())?;
    if let Some(stray) = arguments.rest.first() {
        let error = Error::new(format!(
            "`{stray}` among the ssh arguments is not an option"
        ));
        return Err(error.hint(
            "put quotes around a value with spaces: -o ProxyCommand=\"ssh -W %h:%p bastion\"",
        ));
    }
    let host = login.host.trim_start_matches('[').trim_end_matches(']');
    let host = match host.rsplit_once('@') {
        Some((user, host)) => {
            arguments.set("User", user);
            host
        }
        None => host,
    };
    Ok((files.options(host, &arguments)?, arguments))
}

pub fn resolve(files: &mut Files, login: &Login) -> Result<Hop> {
    let (options, arguments) = options(files, login)?;
    let via = match &login.bastion {
        Some(bastion) if !options.names_a_proxy() => through(resolve(files, bastion)?, &options)?,
        _ => Router { files, login }.via(&options, &arguments, 0)?,
    };
    let mut hop = Hop::new(&options, via)?;
    hop.credentials.password.clone_from(&login.password);
    hop.credentials.key_text.clone_from(&login.key_text);
    hop.credentials.passphrase.clone_from(&login.passphrase);
    Ok(hop)
}

fn through(bastion: Hop, target: &Options) -> Result<Via> {
    Ok(Via::Jump {
        bastion: bastion.into(),
        host: target.host(),
        port: target.port()?,
    })
}

struct Router<'a> {
    files: &'a mut Files,
    /// The host at the end of the route.
    login: &'a Login,
}

impl Router<'_> {
    fn via(&mut self, options: &Options, arguments: &Arguments, depth: usize) -> Result<Via> {
        let is_on = |value: &&str| !value.eq_ignore_ascii_case("none");
        if let Some(jumps) = options.word("proxyjump").filter(is_on) {
            let jumps = options.command(jumps)?;
            let (earlier, last) = jumps.rsplit_once(',').unwrap_or(("", &jumps));
            // As in ssh, a jump host gets the configuration file but none of the other arguments.
            let mut own = Arguments::default();
            own.file.clone_from(&arguments.file);
            own.set("ProxyJump", earlier);
            return through(self.jump(last, own, depth)?, options);
        }
        if let Some(command) = options.text("proxycommand").filter(is_on) {
            let command = options.command(command)?;
            let Some((own, host, port)) = plain_forward(&command) else {
                return Ok(Via::Command(command));
            };
            let bastion = self.jump(&own.rest[0].clone(), own, depth)?.into();
            return Ok(Via::Jump {
                bastion,
                host,
                port,
            });
        }
        let inherited = || std::env::var("KSPRAY_SSH_PROXY").ok();
        let proxy = self.login.proxy.clone().or_else(inherited);
        Ok(match proxy.as_deref() {
            None | Some("" | "none") => Via::Direct,
            Some(url) => Via::Proxy(Proxy::parse(url)?),
        })
    }

    /// `destination` is `[ssh://][user@]host[:port]`.
    fn jump(&mut self, destination: &str, mut arguments: Arguments, depth: usize) -> Result<Hop> {
        if depth == MOST_JUMPS {
            let error = Error::new(format!(
                "the way through `{destination}` has more than {MOST_JUMPS} jumps"
            ));
            return Err(
                error.hint("if `Host *` sets a proxy, exempt the jump host: `Host * !name`")
            );
        }
        let address = destination.strip_prefix("ssh://").unwrap_or(destination);
        let (user, address) = address.rsplit_once('@').unwrap_or(("", address));
        let (host, port) = split_port(address);
        if host.is_empty() {
            bail!("the jump host `{destination}` has no name");
        }
        arguments.set("User", user);
        arguments.set("Port", port);
        let options = self.files.options(host, &arguments)?;
        let mut hop = Hop::new(&options, self.via(&options, &arguments, depth + 1)?)?;
        hop.credentials.spare_key = SpareKey(self.login.key_file.as_ref().map(expand_home));
        if options.word("connecttimeout").is_none()
            && let Some(seconds @ 1..) = self.login.timeout
        {
            hop.timeout = std::time::Duration::from_secs(seconds);
        }
        if options.word("stricthostkeychecking").is_none()
            && self.login.check_host_key == Some(false)
        {
            hop.trust.strictness = Strictness::AcceptNew;
        }
        Ok(hop)
    }
}

fn split_port(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|it| it.split_once(']')) {
        Some((host, rest)) => (host, rest.trim_start_matches(':')),
        None => address
            .split_once(':')
            .filter(|(_, port)| !port.contains(':'))
            .unwrap_or((address, "")),
    }
}

/// Recognises `ssh [options] -W host:port bastion`, which needs no process.
fn plain_forward(command: &str) -> Option<(Arguments, String, u16)> {
    if command.contains(['$', '`', '|', ';', '&', '<', '>']) {
        return None;
    }
    let words = shlex::split(command.strip_prefix("exec ").unwrap_or(command))?;
    let (program, words) = words.split_first()?;
    let arguments = Arguments::parse(words)
        .ok()
        .filter(|it| it.rest.len() == 1 && Path::new(program).ends_with("ssh"))?;
    let (host, port) = arguments.forward.as_ref()?.rsplit_once(':')?;
    let (host, port) = (host.trim_matches(['[', ']']).to_owned(), port.parse().ok()?);
    Some((arguments, host, port))
}

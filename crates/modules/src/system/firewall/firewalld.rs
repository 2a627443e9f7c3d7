//! `firewalld`: one setting of a zone, or the zone itself.

use itertools::Itertools;

use crate::prelude::*;
use crate::system::common::given;
use kspray_host::{failure, text};

choices! {
    pub enum State { Enabled = "enabled", Disabled = "disabled", Present = "present", Absent = "absent" }
}

choices! {
    pub enum Target { Default = "default", Accept = "ACCEPT", Drop = "DROP", Reject = "%%REJECT%%" }
}

options! {
    pub struct PortForward {
        /// The port that packets arrive at.
        port: String,
        /// `tcp` or `udp`.
        proto: String,
        /// The port that they go to.
        toport: String,
        /// The address that they go to.
        toaddr: Option<String>,
    }
}

options! {
    /// Changes one setting of a firewalld zone, or adds or removes a zone.
    pub struct Firewalld {
        /// `enabled` or `disabled` for a setting, and `present` or `absent` for a zone.
        state: State,
        /// The zone. The default is the host's.
        zone: Option<String>,
        /// Change the stored configuration.
        permanent: bool = false,
        /// Change the running firewall. It is implied without `permanent`.
        immediate: bool = false,
        /// Pass over `immediate` while firewalld is not running.
        offline: bool = false,
        /// Seconds that the change to the running firewall lasts.
        timeout: u64 = 0,
        /// A service's name.
        service: Option<String>,
        /// `PORT/PROTOCOL` or `FIRST-LAST/PROTOCOL`.
        port: Option<String>,
        /// One port to forward.
        port_forward: Vec<PortForward>,
        /// A protocol.
        protocol: Option<String>,
        /// A rule in firewalld's rich language.
        rich_rule: Option<String>,
        /// A network whose packets belong to the zone.
        source: Option<String>,
        /// An interface that belongs to the zone.
        interface: Option<String>,
        /// An ICMP type to block.
        icmp_block: Option<String>,
        /// Block the ICMP types that are not listed.
        icmp_block_inversion: Option<bool>,
        /// Masquerade what leaves through the zone.
        masquerade: Option<bool>,
        /// Forward within the zone.
        forward: Option<bool>,
        /// What happens to packets that nothing matches.
        target: Option<Target>,
    }
}

enum Setting {
    /// What follows `--add-`, `--remove-` or `--query-`, and whether it should be there.
    Item(String, bool),
    Target(Target),
    Zone(String, bool),
}

#[derive(Clone, Copy, PartialEq)]
enum Store {
    Running,
    Permanent,
    Offline,
}

impl Firewalld {
    fn setting(&self) -> Result<Setting> {
        let is_on = matches!(self.state, State::Enabled | State::Present);
        if let Some(target) = self.target {
            let target = if is_on { target } else { Target::Default };
            return Ok(Setting::Target(target));
        }
        let forward = match &self.port_forward[..] {
            [] => None,
            [one] => Some(format!(
                "port={}:proto={}:toport={}:toaddr={}",
                one.port,
                one.proto,
                one.toport,
                given(&one.toaddr).unwrap_or_default()
            )),
            _ => bail!("`port_forward` takes one entry at a time"),
        };
        let valued = [
            ("service", &self.service),
            ("port", &self.port),
            ("forward-port", &forward),
            ("protocol", &self.protocol),
            ("rich-rule", &self.rich_rule),
            ("source", &self.source),
            ("interface", &self.interface),
            ("icmp-block", &self.icmp_block),
        ];
        let switches = [
            ("icmp-block-inversion", self.icmp_block_inversion),
            ("masquerade", self.masquerade),
            ("forward", self.forward),
        ];
        let with_value = |(name, value)| Some((format!("{name}={}", given(value)?.trim()), is_on));
        let switch = |(name, value): (&str, Option<bool>)| Some((name.into(), value? == is_on));
        let item = valued.into_iter().find_map(with_value);
        let item = item.or(switches.into_iter().find_map(switch));
        match (item, self.state) {
            (Some((item, is_on)), State::Enabled | State::Disabled) => {
                Ok(Setting::Item(item, is_on))
            }
            (Some(_), _) => {
                bail!("absent and present state can only be used in zone level operations")
            }
            (None, _) => {
                let zone =
                    given(&self.zone).attempt(|| "`firewalld` needs a setting or a `zone`")?;
                Ok(Setting::Zone(zone.into(), is_on))
            }
        }
    }

    fn stores(&self, is_running: bool) -> Result<Vec<Store>> {
        let is_immediate = self.immediate || !self.permanent;
        if is_running {
            let mut stores = Vec::from_iter(self.permanent.then_some(Store::Permanent));
            stores.extend(is_immediate.then_some(Store::Running));
            return Ok(stores);
        }
        if !self.permanent || is_immediate && !self.offline {
            bail!(
                "firewall is not currently running, unable to perform immediate actions without a running firewall daemon"
            );
        }
        Ok(vec![Store::Offline])
    }

    fn call(&self, store: Store, setting: &Setting) -> Program {
        let zone = given(&self.zone).filter(|_| !matches!(setting, Setting::Zone(..)));
        let program = match store {
            Store::Running => Program::new("firewall-cmd"),
            Store::Permanent => Program::new("firewall-cmd").arg("--permanent"),
            Store::Offline => Program::new("firewall-offline-cmd"),
        };
        program.args(zone.map(|zone| format!("--zone={zone}")))
    }

    /// The arguments that make the change, if the answer shows that one is needed.
    fn change(&self, store: Store, setting: &Setting, answer: &Output) -> Option<Vec<String>> {
        let said = text(&answer.stdout);
        Some(match setting {
            Setting::Item(item, true) if said != "yes" => {
                // An interface or source can be in one zone only, so it is moved.
                let is_binding = item.starts_with("interface=") || item.starts_with("source=");
                let expires = store == Store::Running && self.timeout > 0 && !is_binding;
                let add = format!("--{}-{item}", if is_binding { "change" } else { "add" });
                let timeout = expires.then(|| format!("--timeout={}", self.timeout));
                [add].into_iter().chain(timeout).collect()
            }
            // The offline tool gives `--remove-service` an older meaning.
            Setting::Item(item, false) if said == "yes" => match item.strip_prefix("service=") {
                Some(service) if store == Store::Offline => {
                    vec![format!("--remove-service-from-zone={service}")]
                }
                _ => vec![format!("--remove-{item}")],
            },
            Setting::Target(target)
                if said.trim_matches('%') != target.as_str().trim_matches('%') =>
            {
                vec![format!("--set-target={}", target.as_str())]
            }
            Setting::Zone(zone, is_wanted)
                if said.split(' ').contains(&zone.as_str()) != *is_wanted =>
            {
                let verb = if *is_wanted { "new" } else { "delete" };
                vec![format!("--{verb}-zone={zone}")]
            }
            _ => return None,
        })
    }
}

built_in!(Firewalld);

impl Module for Firewalld {
    const ABOUT: About = About::new(
        "ansible.posix.firewalld",
        "service: https\nstate: enabled\npermanent: true\nimmediate: true",
    )
    .exclusive(&[&[
        "service",
        "port",
        "port_forward",
        "protocol",
        "rich_rule",
        "source",
        "interface",
        "icmp_block",
        "icmp_block_inversion",
        "masquerade",
        "forward",
        "target",
    ]])
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let setting = self.setting()?;
        let state = Program::new("firewall-cmd").arg("--state");
        let state = context.probe(&state).await?;
        if state.status == 127 {
            return Err(failure("firewalld is not installed", &state));
        }
        let stores = self.stores(state.status == 0)?;
        let question = match &setting {
            Setting::Item(item, _) => format!("--query-{item}"),
            _ if stores.contains(&Store::Running) => bail!(
                "Zone operations must be permanent. Set `permanent`, and leave `immediate` off."
            ),
            Setting::Target(_) => "--get-target".into(),
            Setting::Zone(..) => "--get-zones".into(),
        };
        let ask = |store: &Store| self.call(*store, &setting).arg(&question);
        let questions = stores.iter().map(ask).collect_vec();
        let kind = match stores[..] {
            [Store::Running] => "Non-permanent operation",
            [_] => "Permanent operation",
            _ => "Permanent and Non-Permanent(immediate) operation",
        };
        let mut plan = Plan::reporting(map! { "msg" => kind });
        let answers = context.probe(&questions).await?;
        for (store, question, answer) in itertools::izip!(&stores, &questions, answers) {
            let answer = if text(&answer.stdout) == "no" {
                answer
            } else {
                question.succeeded(answer)?
            };
            if let Some(arguments) = self.change(*store, &setting, &answer) {
                let program = self.call(*store, &setting).args(arguments);
                plan.diff(Diff::new("", "", program.line() + "\n"));
                plan.run(program);
            }
        }
        plan.apply(context).await
    }
}

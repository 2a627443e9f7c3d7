//! `ufw`: the Uncomplicated Firewall.

use itertools::Itertools;

use crate::prelude::*;
use crate::system::common::{given, joined};
use kspray_host::platform::facts::pairs;
use kspray_host::text;

choices! {
    pub enum State { Enabled = "enabled", Disabled = "disabled", Reloaded = "reloaded", Reset = "reset" }
}

choices! {
    pub enum Policy { Allow = "allow", Deny = "deny", Reject = "reject" }
}

choices! {
    pub enum Verdict { Allow = "allow", Deny = "deny", Limit = "limit", Reject = "reject" }
}

choices! {
    pub enum Direction { In = "incoming" | "in", Out = "outgoing" | "out", Routed = "routed" }
}

choices! {
    pub enum Logging { On = "on", Off = "off", Low = "low", Medium = "medium", High = "high", Full = "full" }
}

choices! {
    pub enum Origin { Zero = "zero", FirstV4 = "first-ipv4", LastV4 = "last-ipv4", FirstV6 = "first-ipv6", LastV6 = "last-ipv6" }
}

options! {
    /// Sets ufw's state, policies and rules.
    pub struct Ufw {
        /// Turn the firewall on or off, load it again, or remove all settings.
        state: Option<State>,
        /// What happens to packets that no rule matches.
        default | policy: Option<Policy>,
        /// How much to log.
        logging: Option<Logging>,
        /// What the rule does.
        rule: Option<Verdict>,
        /// The traffic that the rule or policy is for.
        direction: Option<Direction>,
        /// Remove the rule.
        delete: bool = false,
        /// The new rule's position.
        insert: Option<i64>,
        /// What that position counts from.
        insert_relative_to: Origin = "zero",
        /// Apply the rule to forwarded packets.
        route: bool = false,
        /// The interface, with `direction`.
        interface | "if": Option<String>,
        /// The interface that packets come in by.
        interface_in | if_in: Option<String>,
        /// The interface that they leave by.
        interface_out | if_out: Option<String>,
        /// Log the connections that match.
        log: bool = false,
        /// The source address.
        from_ip | from | src: String = "any",
        /// The source port.
        from_port: Option<String>,
        /// The destination address.
        to_ip | dest | to: String = "any",
        /// The destination port.
        to_port | port: Option<String>,
        /// The protocol.
        proto | protocol: Option<String>,
        /// A profile in /etc/ufw/applications.d.
        name | app: Option<String>,
        /// A comment for the rule.
        comment: Option<String>,
    }
}

/// What ufw has stored. Its files tell even while it is off, unlike `ufw status`.
#[derive(PartialEq)]
struct Stored {
    settings: String,
    ipv4: Vec<String>,
    ipv6: Vec<String>,
}

fn rules_in<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let rules = lines.filter_map(|line| line.strip_prefix("### tuple ### "));
    rules.map(String::from).collect()
}

impl Stored {
    async fn read(context: &Context) -> Result<(Self, String)> {
        let status = ufw().args(["status", "verbose"]);
        let probe = (
            tools::lines(&["/etc/ufw/ufw.conf", "/etc/default/ufw"]),
            tools::lines(&["/etc/ufw/user.rules"]),
            tools::lines(&["/etc/ufw/user6.rules"]),
            status.clone(),
        );
        let (settings, ipv4, ipv6, shown) = context.probe(&probe).await?;
        let is_setting = |line: &&String| line.starts_with(char::is_uppercase);
        let stored = Self {
            settings: itertools::join(settings.iter().map(|it| &it.1).filter(is_setting), "\n"),
            ipv4: rules_in(ipv4.iter().map(|it| &*it.1)),
            ipv6: rules_in(ipv6.iter().map(|it| &*it.1)),
        };
        Ok((stored, text(&status.succeeded(shown)?.stdout)))
    }

    fn setting(&self, name: &str) -> &str {
        let settings = pairs(&self.settings, '=');
        settings.get(name).copied().unwrap_or_default()
    }

    fn listing(&self) -> String {
        joined(itertools::chain!([&self.settings], &self.ipv4, &self.ipv6))
    }
}

fn ufw() -> Program {
    Program::new("ufw").env("LC_ALL", "C")
}

impl Ufw {
    fn position(&self, stored: &Stored) -> Option<i64> {
        let (ipv4, ipv6) = (stored.ipv4.len() as i64, stored.ipv6.len() as i64);
        let origin = match self.insert_relative_to {
            Origin::Zero => 0,
            Origin::FirstV4 => 1,
            Origin::LastV4 => ipv4.max(1),
            Origin::FirstV6 => ipv4 + 1,
            Origin::LastV6 => ipv4 + ipv6.max(1),
        };
        // ufw refuses a position after the last rule, where a plain rule goes anyway.
        Some(self.insert?.saturating_add(origin))
            .filter(|position| !self.delete && *position <= ipv4 + ipv6)
    }

    fn rule_command(&self, program: Program, verdict: Verdict, stored: &Stored) -> Result<Program> {
        let direction = match (self.direction, given(&self.interface)) {
            (Some(Direction::In), _) => Some("in"),
            (Some(Direction::Out), _) => Some("out"),
            (Some(Direction::Routed), _) => bail!(
                "a rule's `direction` must be `in` or `out`; for forwarded packets set `route`"
            ),
            (None, Some(_)) => bail!("`interface` needs `direction`"),
            (None, None) => None,
        };
        let on = |side, interface| {
            let words = given(interface).map(|name| [side, "on", name]);
            words.into_iter().flatten()
        };
        Ok(program
            .arg_if(self.route, "route")
            .arg_if(self.delete, "delete")
            .option("insert", self.position(stored))
            .arg(verdict.as_str())
            .args(direction)
            .option("on", given(&self.interface))
            .args(on("in", &self.interface_in).chain(on("out", &self.interface_out)))
            .arg_if(self.log, "log")
            .args(["from", &self.from_ip])
            .option("port", given(&self.from_port))
            .args(["to", &self.to_ip])
            .option("port", given(&self.to_port))
            .option("proto", given(&self.proto))
            .option("app", given(&self.name))
            .option("comment", given(&self.comment)))
    }

    /// The commands for all but the rule.
    fn settings(&self, stored: &Stored) -> Vec<Program> {
        let mut programs = Vec::new();
        let is_on = stored.setting("ENABLED") == "yes";
        let verb = self.state.and_then(|state| match state {
            State::Enabled => (!is_on).then_some("enable"),
            State::Disabled => is_on.then_some("disable"),
            State::Reloaded => Some("reload"),
            State::Reset => Some("reset"),
        });
        programs.extend(verb.map(|verb| ufw().args(["-f", verb])));
        let is_reset = self.state == Some(State::Reset);
        if let Some(policy) = self.default {
            let direction = self.direction.unwrap_or(Direction::In);
            let chain = ["INPUT", "OUTPUT", "FORWARD"][direction as usize];
            let target = ["ACCEPT", "DROP", "REJECT"][policy as usize];
            if is_reset || stored.setting(&format!("DEFAULT_{chain}_POLICY")) != target {
                programs.push(ufw().args(["default", policy.as_str(), direction.as_str()]));
            }
        }
        let level = stored.setting("LOGLEVEL");
        let differs = |logging: &Logging| match logging {
            Logging::On => level == "off",
            _ => level != logging.as_str(),
        };
        if let Some(logging) = self.logging.filter(|it| is_reset || differs(it)) {
            programs.push(ufw().args(["logging", logging.as_str()]));
        }
        programs
    }
}

built_in!(Ufw);

impl Module for Ufw {
    const ABOUT: About = About::new("community.general.ufw", "rule: allow\nport: 22\nproto: tcp")
        .one_of(&[&["state", "default", "rule", "logging"]])
        .exclusive(&[
            &["name", "proto", "logging"],
            &["direction", "interface_in"],
            &["direction", "interface_out"],
        ])
        .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let (before, mut status) = Stored::read(context).await?;
        let mut programs = self.settings(&before);
        // The file may say that it is on when its rules are not loaded.
        if self.state == Some(State::Enabled)
            && before.setting("ENABLED") == "yes"
            && status.starts_with("Status: inactive")
        {
            programs.insert(0, ufw().args(["-f", "enable"]));
        }
        let mut outcome = Outcome::new(!programs.is_empty(), Map::new());
        if let Some(verdict) = self.rule {
            let start = ufw().arg_if(context.check_mode, "--dry-run");
            programs.push(self.rule_command(start, verdict, &before)?);
        }
        if context.check_mode {
            if let Some(preview) = programs.last().filter(|_| self.rule.is_some()) {
                // It prints the whole file of each address family that the rule would change.
                let printed = text(&preview.run(context).await?.stdout);
                let rules = rules_in(printed.lines());
                let both = [&before.ipv4[..], &before.ipv6].concat();
                outcome.changed |= printed.contains("### RULES ###")
                    && ![&before.ipv4, &before.ipv6, &both].contains(&&rules);
            }
        } else if !programs.is_empty() {
            for program in &programs {
                program.run(context).await?;
            }
            let after;
            (after, status) = Stored::read(context).await?;
            outcome.changed |= after != before;
            let diff = || Diff::new("ufw", before.listing(), after.listing());
            outcome.diffs.extend(context.diff.then(diff));
        }
        outcome.fields = map! { "commands" => programs.iter().map(Program::line).collect_vec(), "msg" => status };
        Ok(outcome)
    }
}

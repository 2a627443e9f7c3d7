//! `iptables`: one rule, policy or chain in the running kernel.

use itertools::Itertools;

use crate::prelude::*;
use crate::system::common::{Presence, given, not_an_option};
use kspray_host::{failure, text};

choices! {
    pub enum Table { Filter = "filter", Nat = "nat", Mangle = "mangle", Raw = "raw", Security = "security" }
}

choices! {
    pub enum Action { Append = "append", Insert = "insert" }
}

choices! {
    pub enum Version { V4 = "ipv4", V6 = "ipv6", Both = "both" }
}

choices! {
    pub enum Syn { Ignore = "ignore", Match = "match", Negate = "negate" }
}

choices! {
    pub enum Policy { Accept = "ACCEPT", Drop = "DROP", Queue = "QUEUE", Return = "RETURN" }
}

options! {
    pub struct TcpFlags {
        /// The flags to examine.
        flags: Vec<String>,
        /// Those of them that must be set.
        flags_set: Vec<String>,
    }
}

options! {
    /// Changes the kernel's packet filter until the next boot. A `!` before a value inverts its test.
    pub struct Iptables {
        /// The table.
        table: Table = "filter",
        /// The chain.
        chain: Option<String>,
        /// Whether the rule exists.
        state: Presence = "present",
        /// Where a new rule goes.
        action: Action = "append",
        /// The position for `insert`.
        rule_num: Option<String>,
        /// Which filter to change.
        ip_version: Version = "ipv4",
        /// Make the chain if it is missing or, with `state: absent` and no rule, remove it.
        chain_management: bool = false,
        /// Remove every rule of the chain, or of the table.
        flush: bool = false,
        /// The chain's policy.
        policy: Option<Policy>,
        /// Seconds to wait for the lock.
        wait: Option<String>,
        /// The protocol.
        protocol: Option<String>,
        /// The source address or network.
        source: Option<String>,
        /// The destination address or network.
        destination: Option<String>,
        /// A range of source addresses.
        src_range: Option<String>,
        /// A range of destination addresses.
        dst_range: Option<String>,
        /// The source port, or a range `first:last`.
        source_port: Option<String>,
        /// The destination port, or a range.
        destination_port: Option<String>,
        /// Several destination ports or ranges.
        destination_ports: Vec<String>,
        /// The interface that the packet came in by.
        in_interface: Option<String>,
        /// The interface that it leaves by.
        out_interface: Option<String>,
        /// Extensions to load.
        r#match: Vec<String>,
        /// The connection's states, such as NEW.
        ctstate: Vec<String>,
        /// TCP flags to test.
        tcp_flags: Option<TcpFlags>,
        /// Whether the packet opens a connection.
        syn: Syn = "ignore",
        /// The ICMP type.
        icmp_type: Option<String>,
        /// Match only later fragments.
        fragment: Option<String>,
        /// An ipset.
        match_set: Option<String>,
        /// What to look up in it, such as `src` or `src,dst`.
        match_set_flags: Option<String>,
        /// The highest rate, such as 5/minute.
        limit: Option<String>,
        /// The burst allowed above it.
        limit_burst: Option<String>,
        /// The sending user.
        uid_owner: Option<String>,
        /// The sending group.
        gid_owner: Option<String>,
        /// The target.
        jump: Option<String>,
        /// A chain to go on in, without returning.
        goto: Option<String>,
        /// The answer to a rejected packet. It implies `jump: REJECT`.
        reject_with: Option<String>,
        /// The text of log lines. It implies `jump: LOG`.
        log_prefix: Option<String>,
        /// The priority of log lines.
        log_level: Option<String>,
        /// The new source, for SNAT.
        to_source: Option<String>,
        /// The new destination, for DNAT.
        to_destination: Option<String>,
        /// The new ports.
        to_ports: Option<String>,
        /// Where TEE sends its copies.
        gateway: Option<String>,
        /// The DSCP mark to set. It implies `jump: DSCP`.
        set_dscp_mark: Option<String>,
        /// The DiffServ class to set. It implies `jump: DSCP`.
        set_dscp_mark_class: Option<String>,
        /// The first values of the rule's counters.
        set_counters: Option<String>,
        /// A comment.
        comment: Option<String>,
        /// Names are never looked up.
        numeric: Moot<bool>,
    }
}

#[derive(Default)]
struct Rule(Vec<String>);

impl Rule {
    /// Adds them as they are, after a `!` if the test is inverted.
    fn words<const N: usize>(&mut self, is_inverted: bool, words: [&str; N]) {
        self.0.extend(is_inverted.then(|| "!".into()));
        self.0.extend(words.map(String::from));
    }

    fn add(&mut self, flag: &str, value: Option<&str>) -> &mut Self {
        if let Some(value) = value {
            let bare = value.strip_prefix('!').map_or(value, str::trim_start);
            self.words(value.starts_with('!'), [flag, bare]);
        }
        self
    }

    /// Loads `extension` if a value needs it and the task has not asked for it.
    fn add_from(&mut self, extension: &str, options: &[(&str, Option<&str>)]) -> &mut Self {
        let mut pairs = self.0.iter().tuple_windows();
        let is_loaded = pairs.any(|(flag, name)| flag == "-m" && name == extension);
        if !is_loaded && options.iter().any(|(_, value)| value.is_some()) {
            self.add("-m", Some(extension));
        }
        options
            .iter()
            .fold(self, |rule, (flag, value)| rule.add(flag, *value))
    }
}

impl Iptables {
    /// iptables takes rules whose extensions come in another order for different ones, so this is Ansible's order.
    fn rule(&self, version: Version) -> Vec<String> {
        let list = |values: &[String]| (!values.is_empty()).then(|| values.join(","));
        let (ports, states) = (list(&self.destination_ports), list(&self.ctstate));
        let logs = given(&self.log_prefix).or(given(&self.log_level));
        let marks = given(&self.set_dscp_mark).or(given(&self.set_dscp_mark_class));
        let jump = given(&self.jump).or(logs.and(Some("LOG")));
        let mut rule = Rule::default();
        rule.add("-p", given(&self.protocol))
            .add("-s", given(&self.source))
            .add("-d", given(&self.destination));
        for extension in &self.r#match {
            rule.add("-m", Some(extension));
        }
        if let Some(tcp) = &self.tcp_flags {
            let (examined, set) = (tcp.flags.join(","), tcp.flags_set.join(","));
            rule.0.extend(["--tcp-flags".into(), examined, set]);
        }
        rule.add("-j", jump)
            .add("--gateway", given(&self.gateway))
            .add("--log-prefix", given(&self.log_prefix))
            .add("--log-level", given(&self.log_level))
            .add("--to-destination", given(&self.to_destination))
            .add_from("multiport", &[("--dports", ports.as_deref())])
            .add("--to-source", given(&self.to_source))
            .add("-g", given(&self.goto))
            .add("-i", given(&self.in_interface))
            .add("-o", given(&self.out_interface));
        if let Some(fragment) = given(&self.fragment) {
            rule.words(fragment.starts_with('!'), ["-f"]);
        }
        rule.add("--source-port", given(&self.source_port))
            .add("--destination-port", given(&self.destination_port))
            .add("--to-ports", given(&self.to_ports))
            .add("-j", marks.filter(|_| jump.is_none()).and(Some("DSCP")))
            .add("--set-dscp", given(&self.set_dscp_mark))
            .add("--set-dscp-class", given(&self.set_dscp_mark_class));
        if self.syn != Syn::Ignore {
            rule.words(self.syn == Syn::Negate, ["--syn"]);
        }
        if self.r#match.iter().any(|extension| extension == "state") {
            rule.add("--state", states.as_deref());
        } else {
            rule.add_from("conntrack", &[("--ctstate", states.as_deref())]);
        }
        let ranges = [
            ("--src-range", given(&self.src_range)),
            ("--dst-range", given(&self.dst_range)),
        ];
        rule.add_from("iprange", &ranges)
            .add_from("set", &[("--match-set", given(&self.match_set))]);
        rule.0.extend(self.match_set_flags.clone());
        let icmp = if version == Version::V6 {
            "--icmpv6-type"
        } else {
            "--icmp-type"
        };
        let limits = [
            ("--limit", given(&self.limit)),
            ("--limit-burst", given(&self.limit_burst)),
        ];
        let owners = [
            ("--uid-owner", given(&self.uid_owner)),
            ("--gid-owner", given(&self.gid_owner)),
        ];
        let answer = given(&self.reject_with);
        rule.add_from("limit", &limits)
            .add_from("owner", &owners)
            .add("-j", answer.filter(|_| jump.is_none()).and(Some("REJECT")))
            .add("--reject-with", answer)
            .add(icmp, given(&self.icmp_type));
        if let Some(comment) = given(&self.comment) {
            rule.words(false, ["-m", "comment", "--comment", comment]);
        }
        rule.0
    }

    fn versions(&self) -> Vec<Version> {
        match self.ip_version {
            Version::Both => vec![Version::V4, Version::V6],
            one => vec![one],
        }
    }

    fn call(&self, version: Version, verb: &str) -> Program {
        let is_v6 = version == Version::V6;
        Program::new(if is_v6 { "ip6tables" } else { "iptables" })
            .option("-w", given(&self.wait))
            .args(["-t", self.table.as_str(), verb])
            .args(given(&self.chain))
    }

    fn plan_version(
        &self,
        plan: &mut Plan,
        version: Version,
        listed: &Output,
        has_rule: bool,
    ) -> Result<()> {
        let (call, rule) = (|verb| self.call(version, verb), self.rule(version));
        let (has_chain, rules) = (listed.status == 0, text(&listed.stdout));
        // Status 1 means that the chain is missing; any other is a failure.
        if listed.status > 1 || !has_chain && self.policy.is_some() {
            return Err(failure("cannot read the packet filter", listed));
        }
        if self.flush {
            plan.run(call("-F"));
        } else if let Some(policy) = self.policy {
            if rules.lines().next().and_then(|line| line.split(' ').nth(2)) != Some(policy.as_str())
            {
                plan.run(call("-P").arg(policy.as_str()));
            }
        } else if self.state == Presence::Absent {
            if has_rule && !rule.is_empty() {
                plan.diff(Diff::new("", call("-A").args(&rule).line() + "\n", ""));
                plan.run(call("-D").args(&rule));
            } else if rule.is_empty() && has_chain && self.chain_management {
                plan.run(call("-X"));
            }
        } else {
            if !has_chain && self.chain_management {
                plan.run(call("-N"));
            }
            if !has_rule && !rule.is_empty() {
                let program = match self.action {
                    Action::Append => call("-A"),
                    Action::Insert => call("-I").args(given(&self.rule_num)),
                };
                let counters =
                    given(&self.set_counters).map(|counters| counters.split_whitespace().join(","));
                let program = program.args(&rule).option("-c", counters);
                plan.diff(Diff::new("", "", program.line() + "\n"));
                plan.run(program);
            }
        }
        Ok(())
    }
}

built_in!(Iptables);

impl Planned for Iptables {
    const ABOUT: About = About::new(
        "ansible.builtin.iptables",
        "chain: INPUT\nprotocol: tcp\ndestination_port: 443\njump: ACCEPT",
    )
    .one_of(&[&["chain", "flush"]])
    .exclusive(&[
        &["set_dscp_mark", "set_dscp_mark_class"],
        &["flush", "policy"],
    ])
    .for_linux();
    type Probe = Vec<(Program, Program)>;

    fn probe(&self) -> Self::Probe {
        let questions = |version| {
            let check = self.call(version, "-C").args(self.rule(version));
            (self.call(version, "-S"), check)
        };
        self.versions().into_iter().map(questions).collect()
    }

    fn plan(&self, seen: Seen<Self>) -> Result<Plan> {
        if !self.flush {
            not_an_option("chain", given(&self.chain).unwrap_or_default())?;
        }
        let mut plan = Plan::reporting(map! {
            "ip_version" => self.ip_version.as_str(), "table" => self.table.as_str(), "chain" => self.chain.clone(),
            "flush" => self.flush, "rule" => self.rule(self.ip_version).join(" "), "state" => self.state.as_str(),
            "chain_management" => self.chain_management, "wait" => self.wait.clone(),
        });
        for (version, (listed, checked)) in self.versions().into_iter().zip(seen) {
            self.plan_version(&mut plan, version, &listed, checked.status == 0)?;
        }
        Ok(plan)
    }
}

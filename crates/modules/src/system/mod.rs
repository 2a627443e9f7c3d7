//! Modules for services, accounts and the operating system's settings.

mod alternatives;
mod authorized_key;
mod capabilities;
pub(super) mod common;
mod cron;
mod firewall;
mod getent;
mod group;
mod hostname;
mod keygen;
mod known_hosts;
mod locale_gen;
mod modprobe;
mod mount;
mod openssh_keypair;
mod pam_limits;
mod reboot;
mod selinux;
mod service;
mod service_facts;
mod sysctl;
mod systemd;
mod sysvinit;
mod timezone;
mod user;

use super::declare::{Table, define};

pub fn table() -> Table {
    vec![
        define::<alternatives::Alternatives>(),
        define::<authorized_key::AuthorizedKey>(),
        define::<capabilities::Capabilities>(),
        define::<cron::Cron>(),
        define::<firewall::firewalld::Firewalld>(),
        define::<firewall::iptables::Iptables>(),
        define::<firewall::ufw::Ufw>(),
        define::<getent::Getent>(),
        define::<group::Group>(),
        define::<hostname::Hostname>(),
        define::<known_hosts::KnownHosts>(),
        define::<locale_gen::LocaleGen>(),
        define::<modprobe::Modprobe>(),
        define::<mount::Mount>(),
        define::<openssh_keypair::OpensshKeypair>(),
        define::<pam_limits::PamLimits>(),
        define::<reboot::Reboot>(),
        define::<selinux::Selinux>(),
        define::<service::Service>(),
        define::<service_facts::ServiceFacts>(),
        define::<sysctl::Sysctl>(),
        define::<systemd::Systemd>(),
        define::<sysvinit::Sysvinit>(),
        define::<timezone::Timezone>(),
        define::<user::User>(),
    ]
}

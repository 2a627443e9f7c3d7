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

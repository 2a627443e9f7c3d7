//! `become`: the command lines of sudo, su, doas and become plugins.

use super::quote;
use crate::transport::Settings;
use kspray_data::{Error, Result, bail, map};
use kspray_python::{Access, Kind};

const SUDO_PROMPT: &str = "[kspray-password]";

#[derive(Clone, PartialEq, Eq)]
enum Method {
    Sudo,
    Su,
    Doas,
    Plugin(Access),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Escalation {
    method: Method,
    pub program: String,
    pub user: String,
    flags: Option<Vec<String>>,
    pub password: Option<String>,
}

impl Escalation {
    /// `None` without `become`, and when the login user is already the wanted one.
    pub fn read(settings: &dyn Settings, login: Option<&str>) -> Result<Option<Self>> {
        if settings.flag(&["ansible_become"])? != Some(true) {
            return Ok(None);
        }
        let name = settings.text(&["ansible_become_method"])?;
        let full_name = name.as_deref().unwrap_or("sudo");
        let name = full_name.rsplit('.').next().unwrap_or(full_name);
        let [user, exe, flags, pass, password] = ["user", "exe", "flags", "pass", "password"]
            .map(|setting| format!("ansible_{name}_{setting}"));
        let given = settings.text(&[&user, "ansible_become_user"])?;
        // Whom a plugin becomes by default is its own business.
        let is_known = given.is_some() || ["sudo", "su", "doas"].contains(&name);
        let user = given.unwrap_or_else(|| "root".into());
        let is_needless = is_known && login == Some(&user);
        if is_needless && settings.flag(&["ansible_become_allow_same_user"])? != Some(true) {
            return Ok(None);
        }
        let password = settings.secret(&[
            &pass,
            &password,
            "ansible_become_pass",
            "ansible_become_password",
        ])?;
        let password = password.map(|password| password.trim_end_matches(['\r', '\n']).to_owned());
        // Its second line would reach the shell as a request.
        let has_lines = |password: &String| password.contains(['\r', '\n']);
        if password.as_ref().is_some_and(has_lines) {
            bail!("the become password cannot have several lines");
        }
        let method = match name {
            "sudo" => Method::Sudo,
            "su" => Method::Su,
            "doas" => Method::Doas,
            _ => {
                let unknown = Error::new(format!("there is no become method `{full_name}`"))
                    .hint("`sudo`, `su` and `doas` are built in");
                let fallback = map! { "ansible_become_user" => &user };
                Method::Plugin(settings.plugin(Kind::Become, full_name, &fallback, unknown)?)
            }
        };
        let mut program =
            (settings.text(&[&exe, "ansible_become_exe"])?).unwrap_or_else(|| name.into());
        let folder = settings.text(&["ansible_sudo_chdir"])?;
        if let Some(folder) = folder.filter(|_| name == "sudo").as_deref().map(quote) {
            program = format!(r#"sh -c 'cd "$0" && exec "$@"' {folder} {program}"#);
        }
        Ok(Some(Self {
            method,
            user,
            program,
            flags: settings.words(&[&flags, "ansible_become_flags"])?,
            password,
        }))
    }

    /// A command line that runs `command`, a program with quoted arguments, as the user.
    pub fn wrap(&self, command: &str) -> Result<String> {
        let mut flags: Vec<String> = self.flags.clone().unwrap_or_default();
        if self.method == Method::Sudo && self.flags.is_none() {
            flags.push("-H".into());
        }
        if self.password.is_some() {
            flags = flags.iter().filter_map(|it| interactive(it)).collect();
        }
        let flags: String = flags.iter().map(|flag| quote(flag) + " ").collect();
        // As in Ansible, the program may be several words, such as `sudo su -`.
        let (program, user) = (&self.program, quote(&self.user));
        Ok(match (&self.method, &self.password) {
            (Method::Sudo, Some(_)) => format!(
                "{program} {flags}-S -p {} -u {user} {command}",
                quote(SUDO_PROMPT)
            ),
            (Method::Sudo | Method::Doas, None) => {
                format!("{program} {flags}-n -u {user} {command}")
            }
            (Method::Doas, Some(_)) => format!("{program} {flags}-u {user} {command}"),
            (Method::Su, _) => format!(
                "{program} {flags}{user} -c {}",
                quote(&format!("exec {command}"))
            ),
            // Its text may be more than a program and arguments.
            (Method::Plugin(plugin), _) => format!("sh -c {}", quote(&plugin.wrap(command)?)),
        })
    }

    /// su and doas take a password only from a terminal.
    pub fn needs_terminal(&self) -> bool {
        self.method != Method::Sudo && self.password.is_some()
            || matches!(&self.method, Method::Plugin(plugin) if plugin.needs_terminal)
    }

    /// Whether `line`, which has no newline yet, asks for the password.
    pub fn is_prompt(&self, line: &str) -> bool {
        match self.method {
            Method::Sudo => line.contains(SUDO_PROMPT),
            // A complaint starts with the program's name, which may arrive before the rest of it.
            _ if matches!(line.trim(), "su:" | "doas:" | "sudo:") => false,
            // These prompts are in the host's language.
            _ => line.trim_end().ends_with([':', '：']),
        }
    }

    pub fn failure(&self, why: &str, printed: &str) -> Error {
        let printed = printed.replace(SUDO_PROMPT, "");
        let message = format!("cannot become {} with {}: {why}", self.user, self.program);
        let error = match printed.trim() {
            "" => Error::new(message),
            printed => Error::new(format!("{message}: {printed}")),
        };
        let said = error.message.to_lowercase();
        let lacks_password = said.contains("password") || said.contains("authentication");
        if lacks_password && self.password.is_none() {
            return error
                .hint("give the password with `--ask-become-pass` or `ansible_become_password`");
        }
        error
    }
}

/// A flag without the `-n` that would keep the program from asking for a password.
fn interactive(flag: &str) -> Option<String> {
    /// sudo's and doas's letters that take the rest of the word as their value.
    const WITH_VALUE: &str = "aCcDghpRrTtUu";
    let Some(letters) = flag.strip_prefix('-').filter(|it| !it.starts_with('-')) else {
        return (flag != "--non-interactive").then(|| flag.into());
    };
    let end = letters.find(|it| WITH_VALUE.contains(it));
    let (switches, rest) = letters.split_at(end.unwrap_or(letters.len()));
    let kept = switches.replace('n', "") + rest;
    (!kept.is_empty() || letters.is_empty()).then(|| format!("-{kept}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_switch_n_leaves_the_flags() {
        let kept = [
            "-n",
            "-Hn",
            "-ngadmin",
            "--non-interactive",
            "--login",
            "-",
            "admin",
        ];
        let kept: Vec<_> = kept.into_iter().filter_map(interactive).collect();
        assert_eq!(kept, ["-H", "-gadmin", "--login", "-", "admin"]);
    }
}

//! `getent`: read a name service database into facts.

use indexmap::IndexMap;

use super::common::{given, not_an_option};
use crate::prelude::*;
use kspray_host::Database;
use kspray_host::{failure, text};

options! {
    /// Reads entries of a database such as passwd, group or hosts into the fact `getent_DATABASE`.
    pub struct Getent {
        /// The database.
        database: String,
        /// The entry to read. Without one, all are read.
        key: Option<String>,
        /// Ask only this service, such as `files`.
        service: Option<String>,
        /// What separates an entry's fields. The default is a colon for accounts, and else white space.
        split: Option<String>,
        /// Fail if `key` is not found.
        fail_key: bool = true,
    }
}

built_in!(Getent);

impl Module for Getent {
    const ABOUT: About = About::new("ansible.builtin.getent", "database: passwd\nkey: app")
        .manner(Manner::Probes)
        .only_observes()
        .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let database = not_an_option("database", &self.database)?;
        let of_accounts = Database::ALL.into_iter().find(|it| it.name() == database);
        // A plan knows of the accounts that are to come, and the program does not.
        let is_foreseen =
            context.is_planning && of_accounts.is_some() && given(&self.service).is_none();
        let program = (!is_foreseen).then(|| self.program());
        let mut output = context.probe(&program).await?.unwrap_or_default();
        if let Some(accounts) = of_accounts.filter(|_| is_foreseen || output.status == 127) {
            let key = self.key.as_deref();
            let rows = context.probe(&accounts.rows(key, false)).await?;
            let is_missing = rows.is_empty() && key.is_some();
            output.status = if is_missing { 2 } else { 0 };
            output.stdout = rows.join("\n").into();
        }
        let fact = |entries: Map| map! { "ansible_facts" => map! { format!("getent_{database}") => entries } };
        let not_found = "One or more supplied key could not be found in the database.";
        match output.status {
            0 => {
                let separator = given(&self.split).or(of_accounts.map(|_| ":"));
                let entries = entries(&text(&output.stdout), separator);
                Ok(Outcome::unchanged(fact(entries)))
            }
            1 => bail!("Missing arguments, or database unknown."),
            2 if self.fail_key => bail!("{not_found}"),
            2 => {
                let mut fields = fact(map! { self.key.clone() => Value::Null });
                fields.insert("msg", not_found);
                Ok(Outcome::unchanged(fields))
            }
            3 => bail!("Enumeration not supported on this database."),
            _ => Err(failure("cannot run getent", &output)),
        }
    }
}

impl Getent {
    fn program(&self) -> Program {
        Program::new("getent")
            .option("-s", given(&self.service))
            .args(["--", &self.database])
            .args(&self.key)
    }
}

/// The other fields by the first. A name that comes more than once gets a list of such lists.
fn entries(printed: &str, separator: Option<&str>) -> Map {
    let mut by_name: IndexMap<&str, Vec<Value>> = IndexMap::new();
    for line in printed.lines() {
        let fields: Vec<&str> = match separator {
            Some(separator) => line.split(separator).collect(),
            None => line.split_whitespace().collect(),
        };
        if let Some((name, rest)) = fields.split_first() {
            let rest = rest.iter().copied().collect();
            by_name.entry(*name).or_default().push(rest);
        }
    }
    let one_or_all = |(name, mut all): (_, Vec<Value>)| match all.len() {
        1 => (name, all.remove(0)),
        _ => (name, all.into()),
    };
    by_name.into_iter().map(one_or_all).collect()
}

//! The dialect that a task asks for, by asserting on `ansible_version`.

use clap::ValueEnum;

use super::task::mentions;
use super::{Action, Task};
use kspray_data::{Value, map};
use kspray_template::{Dialect, Scope};

const VERSION: &str = "ansible_version";

impl Task {
    /// The newest dialect in which this `assert` or `fail` passes, if it fails in that of `scope`.
    pub fn wanted_dialect(&self, scope: &Scope) -> Option<Dialect> {
        let Action::Module(module) = &self.call.action else {
            return None;
        };
        let assertions = match module.name() {
            "assert" => self.call.arguments.get("that")?.one_or_many(),
            "fail" => &[false.into()],
            _ => return None,
        };
        let (assertions, conditions) = (assertions.iter(), self.inherited.when.iter());
        if !(assertions.clone().chain(conditions.clone())).any(|it| mentions(it, VERSION)) {
            return None;
        }
        let fails_in = |dialect: &Dialect| {
            let scope = scope.with(map! { VERSION => dialect.version() });
            let holds = |condition: &Value| scope.foresee(|it| it.condition(condition).ok())?;
            conditions.clone().all(|it| holds(it) == Some(true))
                && assertions.clone().any(|it| holds(it) == Some(false))
        };
        let mut all = Dialect::value_variants().iter().copied();
        fails_in(&scope.templar().dialect()).then(|| all.rfind(|dialect| !fails_in(dialect)))?
    }
}

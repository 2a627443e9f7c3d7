//! `debconf`: answers to a Debian package's questions.

use itertools::Itertools;

use crate::prelude::*;
use crate::system::common::{line_diff, not_an_option, one_line};
use kspray_host::text;

choices! {
    pub enum Kind {
        Boolean = "boolean", Error = "error", Multiselect = "multiselect", Note = "note", Password = "password",
        Seen = "seen", Select = "select", String = "string", Text = "text", Title = "title",
    }
}

options! {
    /// Reads or sets a package's answers in the debconf database.
    pub struct Debconf {
        /// The package.
        name | pkg: String,
        /// The question. Without it the answers are only read.
        question | selection | setting: Option<String>,
        /// The answer.
        value | answer: Option<Value>,
        /// The answer's type.
        vtype: Option<Kind>,
        /// Let the question be asked all the same.
        unseen: bool = false,
    }
}

built_in!(Debconf);

impl Planned for Debconf {
    const ABOUT: About = About::new(
        "ansible.builtin.debconf",
        "name: tzdata\nquestion: tzdata/Areas\nvalue: Europe\nvtype: select",
    )
    .for_linux();
    type Probe = (Program, Option<Program>);

    fn probe(&self) -> Self::Probe {
        // debconf-show leaves passwords out.
        let is_hidden = |it: &&String| self.vtype == Some(Kind::Password) && !it.contains('\n');
        let ask = |it| Program::new("debconf-communicate").stdin(format!("GET {it}\n"));
        let show = Program::new("debconf-show").args(["--", &self.name]);
        (show, self.question.as_ref().filter(is_hidden).map(ask))
    }

    fn plan(&self, (shown, password): Seen<Self>) -> Result<Plan> {
        let shown = text(&self.probe().0.succeeded(shown)?.stdout);
        let answers: Map = shown
            .lines()
            .filter_map(|line| line.split_once(':'))
            .map(|(key, value)| (key.trim_matches(['*', ' ']), value.trim()))
            .collect();
        let mut plan = Plan::reporting(map! { "msg" => "" });
        let Some(question) = &self.question else {
            plan.field("current", answers);
            return Ok(plan);
        };
        let answer = self.vtype.zip(self.value.as_ref());
        let (kind, value) = answer.attempt(|| "`question` needs `vtype` and `value`")?;
        let wanted = match kind {
            Kind::Boolean => value.to_string().to_lowercase(),
            Kind::Multiselect => value.one_or_many().iter().join(", "),
            _ => value.to_string(),
        };
        let current = match &password {
            Some(reply) => text(&reply.stdout).strip_prefix("0 ").map(String::from),
            None => answers.get(question).map(Value::to_string),
        };
        let sorted = |list: &str| list.split(", ").sorted().join(", ");
        if current.as_ref().is_some_and(|current| {
            *current == wanted || kind == Kind::Multiselect && sorted(current) == sorted(&wanted)
        }) {
            plan.field("current", answers);
            return Ok(plan);
        }
        let line = format!(
            "{} {} {} {}\n",
            not_an_option("name", &self.name)?,
            one_line("question", question)?,
            kind.as_str(),
            one_line("value", &wanted)?
        );
        let set = Program::new("debconf-set-selections").arg_if(self.unseen, "-u");
        plan.run(set.stdin(line));
        if kind != Kind::Password {
            let current = current.unwrap_or_default();
            plan.diff(line_diff(question, &current, &wanted));
            let mut previous = answers;
            previous.insert(question, current);
            plan.field("current", map! { question => wanted });
            plan.field("previous", previous);
        }
        Ok(plan)
    }
}

//! Questions to the person at the terminal: `vars_prompt` and `--step`.

use super::{Engine, Event};
use kspray_data::{Error, Map, Result, Text, Value, map, secrets, warnings};
use kspray_host::remote::Prompter;
use kspray_project::playbook::{Play, Prompt};
use kspray_template::Scope;

impl Engine {
    async fn ask(&self, question: String, secret: bool) -> Option<String> {
        let events = self.events.clone();
        let asking = tokio::task::spawn_blocking(move || events.ask(&question, secret));
        asking.await.ok().flatten()
    }

    /// `None` at the end of the input.
    pub(super) async fn read_line(&self, prompt: String) -> Option<String> {
        let (answer, answered) = tokio::sync::oneshot::channel();
        self.events.send(Event::ReadLine { prompt, answer });
        answered.await.ok().flatten()
    }

    pub(super) async fn ask_variables(&self, play: &Play, scope: &Scope) -> Result<Map> {
        let mut answers = Map::new();
        let is_open = |prompt: &&Prompt| !self.store.extra.contains(&prompt.name);
        for prompt in play.prompts.iter().filter(is_open) {
            let (place, shared) = (format!("{:?}", prompt.name.place()), &self.options.answers);
            let shared = || shared.as_ref().map(|it| it.lock());
            let earlier = shared().and_then(|all| all.get(&place).cloned());
            let answer = match earlier {
                Some(answer) => answer,
                None => (self
                    .ask_variable(prompt, &scope.with(answers.clone()))
                    .await)
                    .map_err(|error| error.at(prompt.name.place()))?,
            };
            shared().map(|mut all| all.insert(place, answer.clone()));
            answers.insert(&prompt.name, answer);
        }
        Ok(answers)
    }

    async fn ask_variable(&self, prompt: &Prompt, scope: &Scope) -> Result<Value> {
        let options = scope.resolve(&prompt.options.clone().into())?;
        let option = |name| options.get(name).filter(|value| !value.is_null());
        let switch = |name| option(name).and_then(Value::to_bool);
        let private = switch("private").unwrap_or(true);
        let shown_default = option("default")
            .map(|default| format!(" [{default}]"))
            .unwrap_or_default();
        let words = option("prompt").map_or(prompt.name.to_string(), Value::to_string);
        let question = format!("{words}{shown_default}: ");
        let mut typed = self.ask(question.clone(), private).await;
        while typed.is_some()
            && switch("confirm") == Some(true)
            && typed != self.ask(format!("confirm {question}"), private).await
        {
            let again = format!("The two did not match. {question}");
            typed = self.ask(again, private).await;
        }
        if typed.is_none() {
            warnings::warn(Error::new(format!(
                "there is no terminal to ask for `{}`; its default is used",
                prompt.name
            )));
        }
        if private {
            typed.iter().for_each(|typed| secrets::register(typed));
        }
        let answer = match (typed, option("default")) {
            (Some(typed), default) if !typed.is_empty() || default.is_none() => {
                match switch("unsafe") {
                    Some(true) => Value::from(typed),
                    _ => Text::from(typed).trusted().into(),
                }
            }
            (_, Some(default)) => default.clone(),
            (_, None) => "None".into(),
        };
        let Some(scheme) = option("encrypt") else {
            return Ok(answer);
        };
        let answer = answer.as_text().map_or_else(
            || answer.to_string().into(),
            |text| text.clone().untrusted(),
        );
        let inputs = map! { "answer" => answer, "scheme" => scheme, "salt" => option("salt"), "size" => option("salt_size") };
        let hashing =
            "answer | password_hash(scheme | replace('_crypt', ''), salt=salt, salt_size=size)";
        scope.with(inputs).evaluate(&Text::from(hashing).trusted())
    }

    /// Under `--step`, whether the person wants this task.
    pub(super) async fn is_wanted(&self, title: &str) -> bool {
        if !self.ledger().stepping {
            return true;
        }
        let question = format!("Perform task: TASK: {title} (N)o/(y)es/(c)ontinue: ");
        let answer = self.read_line(question).await;
        match answer.unwrap_or_default().trim().to_lowercase().as_str() {
            "y" | "yes" => true,
            "c" | "continue" => {
                self.ledger().stepping = false;
                true
            }
            _ => false,
        }
    }
}

//! `pause`: wait for a time, or for the person at the terminal.

use std::time::{Duration, Instant};

use crate::prelude::*;
use crate::system::common::warn_that;
use kspray_data::secrets;

const CLOCK: &str = "%Y-%m-%d %H:%M:%S%.6f";

options! {
    /// Waits for a time or, given none, for a line from the terminal.
    pub struct Pause {
        /// Minutes to wait.
        minutes: Option<f64>,
        /// Seconds to wait, at least 1.
        seconds: Option<f64>,
        /// What to ask.
        prompt: Option<String>,
        /// Show what is typed.
        echo: bool = true,
    }
}

built_in!(Pause);

impl Module for Pause {
    const ABOUT: About = About::new("ansible.builtin.pause", "seconds: 10")
        .exclusive(&[&["minutes", "seconds"]])
        .manner(Manner::Waits)
        .only_observes()
        .once_for_all()
        .demands(Demand::Waits);

    async fn run(&self, context: &Context) -> Result<Outcome> {
        if context.is_planning {
            return Ok(Outcome::skipped("a plan does not wait"));
        }
        let (start, since) = (jiff::ZonedDateTime::now(), Instant::now());
        let mut typed = String::new();
        let whole_minutes = self.minutes.map(|minutes| minutes.trunc() * 60.0);
        match self.seconds.or(whole_minutes) {
            Some(seconds) => tokio::time::sleep(Duration::from_secs(seconds.max(1.0) as u64)).await,
            None => typed = self.ask(context).await?,
        }
        let took = since.elapsed();
        let (amount, unit) = if self.seconds.is_some() {
            (took.as_secs_f64(), "seconds")
        } else {
            (took.as_secs_f64() / 60.0, "minutes")
        };
        Ok(Outcome::unchanged(map! {
            "rc" => 0,
            "stderr" => "",
            "stdout" => format!("Paused for {} {unit}", Value::from((amount * 100.0).round() / 100.0)),
            "start" => start.strftime(CLOCK).to_string(),
            "stop" => jiff::ZonedDateTime::now().strftime(CLOCK).to_string(),
            "delta" => took.as_secs(),
            "echo" => self.echo,
            "user_input" => typed,
        }))
    }
}

impl Pause {
    async fn ask(&self, context: &Context) -> Result<String> {
        let prompt = self.prompt.as_deref().unwrap_or("Press Enter to continue");
        let question = format!("{prompt}: ");
        let (prompter, secret) = (context.prompter.clone(), !self.echo);
        let typed = tokio::task::spawn_blocking(move || prompter.ask(&question, secret))
            .await
            .attempt(|| "cannot ask")?;
        match &typed {
            None => warn_that("`pause` does not wait for an answer, since there is no terminal"),
            Some(typed) if secret => secrets::register(typed),
            Some(_) => {}
        }
        Ok(typed.unwrap_or_default())
    }
}

//! The thread that reads a run's events and hands them to the reporters.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::colours::palette;
use super::junit_callback::JunitCallback;
use super::{
    AdHocOptions, Callback, Format, Options, PythonCallbacks, Reporter, Terminal, ad_hoc, changes,
    diagnostic, document, json, junit, lines, live, log, plain, profile,
};
use kspray_data::{Result, secrets, warnings};
use kspray_engine::Event;
use kspray_host::remote::Prompter;

/// Output is written when no event waits, or when this much has gathered.
const BATCH: usize = 64 << 10;

/// Many a task is quicker than waking this thread and writing a line, so results gather first.
const GATHERING: Duration = Duration::from_millis(1);

/// How long an interrupted run waits for its last lines.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Following(Receiver<()>);

impl Following {
    /// Waits until all is printed. In a hurry it does not wait for an open prompt.
    pub fn finish(self, in_a_hurry: bool) {
        let limit = if in_a_hurry { PATIENCE } else { Duration::MAX };
        let _ = self.0.recv_timeout(limit);
    }
}

struct Silence;

impl Reporter for Silence {
    fn handle(&mut self, _: &Event, _: &mut String) {}
}

/// Prints a run's events until its end.
pub fn follow(
    events: Receiver<Event>,
    options: Options,
    callbacks: Option<PythonCallbacks>,
) -> Result<Following> {
    let mut reporters: Vec<Box<dyn Reporter>> = vec![match (options.format, &options.ad_hoc) {
        _ if options.is_silent || options.callback == Some(Callback::Plugin) => Box::new(Silence),
        (Format::Json, _) => Box::new(json::Json::new(&options)),
        (Format::Junit, _) => Box::new(junit::Junit::new(None)),
        (_, Some(own)) => Box::new(ad_hoc::AdHoc::new(&options, own)),
        _ if options.only_messages => Box::new(super::messages::Messages),
        _ if options.callback == Some(Callback::Json) => {
            Box::new(document::Document::new(&options))
        }
        _ if let Some(callback) = options.callback => {
            let own = AdHocOptions {
                one_line: callback == Callback::Oneline,
                tree: None,
            };
            Box::new(ad_hoc::AdHoc::new(&options, &own))
        }
        _ if options.is_live() => Box::new(live::Live::new(&options)),
        _ => Box::new(plain::Plain::new(&options)),
    }];
    let is_for_people = !matches!(options.format, Format::Json | Format::Junit)
        && options.callback != Some(Callback::Json)
        && !options.is_silent;
    if options.verbosity > 0 && is_for_people {
        let mut line = String::new();
        lines::coloured(&mut line, &palette().verbose, &options.preface);
        match options.preface_to_stderr {
            true => eprint!("{line}"),
            false => super::print(&line),
        }
    }
    if options.summarise_changes && is_for_people {
        reporters.push(Box::new(changes::Changes::new(&options)));
    }
    if options.junit.is_some() && !options.is_silent {
        reporters.push(Box::new(junit::Junit::new(options.junit.clone())));
    }
    if options.junit_callback {
        reporters.push(Box::new(JunitCallback::from_environment()));
    }
    if let Some(mut callbacks) = callbacks {
        callbacks.keeps_off_stdout = matches!(options.format, Format::Json | Format::Junit);
        reporters.push(Box::new(callbacks));
    }
    if options.profile && is_for_people {
        reporters.push(Box::new(profile::Profile::default()));
    }
    if let Some(path) = options.log.as_ref().filter(|_| !options.is_silent) {
        let log = log::Log::open(path, &options).map_err(warnings::warn);
        reporters.extend(log.map(|log| Box::new(log) as _));
    }
    let (done, finished) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        pump(&events, reporters);
        done.send(())
    })?;
    Ok(Following(finished))
}

/// The first reporter has the terminal.
fn pump(events: &Receiver<Event>, mut reporters: Vec<Box<dyn Reporter>>) {
    let mut out = String::new();
    let mut expects_more = false;
    loop {
        let waiting = events.try_recv().ok();
        if waiting.is_none() || out.len() > BATCH {
            flush(reporters[0].as_ref(), &mut out);
        }
        if waiting.is_none() && expects_more {
            std::thread::sleep(GATHERING);
        }
        match waiting.or_else(|| events.recv().ok()) {
            None | Some(Event::End) => {
                reporters
                    .iter_mut()
                    .for_each(|reporter| reporter.handle(&Event::End, &mut out));
                return flush(reporters[0].as_ref(), &mut out);
            }
            Some(Event::Ask {
                question,
                secret,
                answer,
            }) => {
                flush(reporters[0].as_ref(), &mut out);
                reporters[0].aside(&mut || drop(answer.send(Terminal.ask(&question, secret))));
            }
            Some(Event::ReadLine { prompt, answer }) => {
                flush(reporters[0].as_ref(), &mut out);
                let mut line = None;
                reporters[0].aside(&mut || line = Terminal::read_line(&prompt));
                let _ = answer.send(line);
            }
            Some(Event::CatchUp(done)) => {
                let verdict = reporters.iter_mut().find_map(|reporter| reporter.verdict());
                let _ = done.send(verdict.unwrap_or(Ok(Default::default())));
            }
            Some(event) => {
                expects_more = matches!(event, Event::HostStarted { .. } | Event::HostFinished(_));
                reporters
                    .iter_mut()
                    .for_each(|reporter| reporter.handle(&event, &mut out));
            }
        }
    }
}

fn flush(reporter: &dyn Reporter, out: &mut String) {
    let warnings = warnings::take();
    if !out.is_empty() || !warnings.is_empty() {
        reporter.aside(&mut || {
            match reporter.masks_itself() {
                true => super::print(out),
                false => super::print(&secrets::mask(out)),
            }
            warnings.iter().for_each(diagnostic::print_warning);
        });
        out.clear();
    }
}

//! A run whose product is its messages, as that of `kspray status`. Faults go to stderr.

use super::{Reporter, lines};
use kspray_data::{Error, Value, warnings};
use kspray_engine::Event;

pub struct Messages;

impl Reporter for Messages {
    fn handle(&mut self, event: &Event, out: &mut String) {
        let Event::HostFinished(report) = event else {
            return;
        };
        let message = report.result.get("msg").map_or(&[][..], Value::one_or_many);
        if report.status.is_failure() {
            let said = || Error::new(itertools::join(message, "\n"));
            let mut fault = report.error.clone().unwrap_or_else(said);
            fault.place = None;
            warnings::warn(if report.ignored {
                fault.during(&report.host)
            } else {
                fault
            });
        } else if report.show {
            message
                .iter()
                .for_each(|line| lines::coloured(out, &console::Style::new(), &line.to_string()));
        }
    }
}

//! The names of tasks, which are shown even when they cannot be rendered.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Scope;
use kspray_data::Text;

static OUTPUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("a valid pattern"));

impl Scope {
    pub fn render_title(&self, title: &Text) -> String {
        let render = |text: Text| self.resolve(&text.into()).map(|value| value.to_string());
        render(title.clone()).unwrap_or_else(|_| {
            if !self.dialect().marks_errors_in_titles() {
                return title.to_string();
            }
            let mut errors = 0;
            let piece = |found: &Captures| {
                render(title.derive(&found[0])).unwrap_or_else(|error| {
                    errors += 1;
                    format!("<< error {errors} - {error} >>")
                })
            };
            OUTPUT.replace_all(title, piece).into_owned()
        })
    }
}

//! Edits of one option in the lines of one INI section.

/// How an option is recognised and written.
pub struct Key<'a> {
    pub name: &'a str,
    /// What stands between the name and a value.
    pub separator: &'static str,
    /// Lines that are commented out count too.
    pub revives: bool,
    /// A line that differs only in its spaces is left alone.
    pub ignores_spaces: bool,
}

const BLANK: [char; 2] = [' ', '\t'];

/// `None` if the line is about something else, and `Some(None)` if it has the name alone.
pub fn value_of<'a>(name: &str, line: &'a str) -> Option<Option<&'a str>> {
    let rest = line
        .trim_start_matches(BLANK)
        .strip_prefix(name)?
        .trim_start_matches(BLANK)
        .trim_end_matches(['\r', '\n']);
    match rest.strip_prefix('=') {
        Some(value) => Some(Some(value.trim_start_matches(BLANK))),
        None => rest.is_empty().then_some(None),
    }
}

impl Key<'_> {
    fn value_in<'a>(&self, line: &'a str) -> Option<Option<&'a str>> {
        let commented = line
            .trim_start_matches(BLANK)
            .strip_prefix(['#', ';'])
            .filter(|_| self.revives);
        value_of(self.name, line).or_else(|| value_of(self.name, commented?))
    }

    pub fn line(&self, value: Option<&str>) -> String {
        match value {
            Some(value) => format!("{}{}{value}\n", self.name, self.separator),
            None => format!("{}\n", self.name),
        }
    }

    fn rewrite(&self, line: &mut String, value: Option<&str>) {
        if !(self.ignores_spaces && value_of(self.name, line) == Some(value)) {
            *line = self.line(value);
        }
    }

    /// Gives the option these values; `None` is the name alone. Says whether a line had to be added.
    pub fn set(
        &self,
        lines: &mut Vec<String>,
        mut values: Vec<Option<&str>>,
        exclusive: bool,
    ) -> bool {
        let mut others = Vec::new();
        for (index, line) in lines.iter_mut().enumerate() {
            let Some(current) = self.value_in(line) else {
                continue;
            };
            let fits = |value: &Option<&str>| *value == current || value.is_none();
            match values.iter().position(fits) {
                Some(position) => self.rewrite(line, values.remove(position)),
                None => others.push(index),
            }
        }
        if exclusive {
            let (reused, surplus) = others.split_at(others.len().min(values.len()));
            for index in reused {
                self.rewrite(&mut lines[*index], values.remove(0));
            }
            for index in surplus.iter().rev() {
                lines.remove(*index);
            }
        }
        let is_setting =
            |line: &String| !matches!(line.trim_start().chars().next(), None | Some('#' | ';'));
        let end = lines.iter().rposition(is_setting).map_or(0, |it| it + 1);
        lines.splice(end..end, values.iter().map(|value| self.line(*value)));
        !values.is_empty()
    }
}

//! `validate_argspec`: a play's variables, checked against the file beside its playbook.

use super::keywords::{self, given};
use super::loader::Reading;
use super::{Inherited, Step};
use kspray_data::{Error, Map, Result, Text, Value, files, map};
use kspray_template::Dialect;

const KEYWORD: &str = "validate_argspec";

impl Reading<'_> {
    pub(super) fn play_validation(
        &mut self,
        play: &Map,
        inherited: &Inherited,
    ) -> Result<Vec<Step>> {
        let (Some(written), Some(place)) = (given(play, KEYWORD), play.place_of(KEYWORD)) else {
            return Ok(Vec::new());
        };
        let refuse = |message: String| Error::parse(message).at(place);
        if !self.loader.templar().dialect().has_projections() {
            let error = refuse(format!("`{KEYWORD}` is not a keyword of a play"));
            return Err(Dialect::V2_22.accepts(error));
        }
        let chosen = self.scope(inherited).resolve(written)?;
        let name = match chosen.to_bool() {
            Some(false) => return Ok(Vec::new()),
            Some(true) => given(play, "name")
                .ok_or_else(|| refuse(format!("a play with `{KEYWORD}: true` needs a name")))?
                .to_string(),
            None => chosen.to_string(),
        };
        let candidates =
            ["meta.yml", "meta.yaml"].map(|ending| place.source.path.with_extension(ending));
        let file = candidates.iter().find(|file| files::is_file(file));
        let file =
            file.ok_or_else(|| refuse(format!("{} was not found", files::shown(&candidates[0]))))?;
        let specs = keywords::mapping(&self.loader.read_variables(file)?, "argument_specs")?;
        let spec = specs.get(&name).and_then(Value::as_map).ok_or_else(|| {
            let message = format!("{} has no argument spec `{name}`", files::shown(file));
            refuse(message).suggest(&name, specs.names())
        })?;
        let task = map! {
            Text::from("name").at(place) => format!("Validating arguments against arg spec {name}"),
            "tags" => inherited.tags.is_empty().then_some("always"),
            "ansible.builtin.validate_argument_spec" => map! { "argument_spec" => keywords::mapping(spec, "options")? },
        };
        self.task(&task, inherited, false)
    }
}

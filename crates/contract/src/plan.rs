//! A module's changes and its result. Building a plan touches nothing, so check mode and diffs need no second path.

use kspray_data::{Map, Result, Value, bail, json, map};
use kspray_host::{
    Attributes, Change, Changes, Filling, Found, Look, Probe, Program, Reads, Write,
};

use crate::{Context, Diff, Outcome};

#[derive(Default)]
pub struct Plan {
    pub outcome: Outcome,
    changes: Vec<Change>,
    described: Option<Look>,
}

impl Plan {
    pub fn new() -> Self {
        Self::default()
    }

    /// No change so far, and these result fields.
    pub fn reporting(fields: Map) -> Self {
        Self {
            outcome: Outcome::unchanged(fields),
            ..Self::default()
        }
    }

    pub fn is_changed(&self) -> bool {
        self.outcome.changed
    }

    pub fn field(&mut self, name: &str, value: impl Into<Value>) {
        self.outcome.fields.insert(name, value);
    }

    pub fn diff(&mut self, diff: Diff) {
        self.outcome.diffs.push(diff);
    }

    /// A diff of a path's properties, as the `file` module shows it.
    pub fn diff_properties(&mut self, path: &str, before: &Map, after: &Map) {
        let show = |properties: &Map| {
            let mut all = map! { "path" => path };
            all.merge(properties);
            json::dump(&all.into(), json::NICE) + "\n"
        };
        self.diff(Diff {
            is_of_properties: true,
            ..Diff::new("", show(before), show(after))
        });
    }

    pub fn add(&mut self, change: Change) {
        self.outcome.changed = true;
        self.changes.push(change);
    }

    /// A change made by a host's program, in a round trip of its own.
    pub fn run(&mut self, program: Program) {
        self.add(Change::Program(program));
    }

    /// Writes the file if its content differs, and says whether it did. Sets its attributes either way.
    pub fn write(&mut self, write: Write) -> Result<bool> {
        let found = &write.before;
        if write.model().is_directory() {
            bail!("cannot write {}: it is a directory", found.path);
        }
        if write.is_in_place() {
            self.set_attributes(found, &write.attributes);
            return Ok(false);
        }
        if let Filling::Sent(source) = &write.content
            && (found.content.is_some() || !found.exists())
        {
            self.diff(Diff::of_content(&found.path, found.bytes(), source));
        }
        if let Some(backup) = &write.backup {
            self.field("backup_file", &backup.to);
        }
        self.add(Change::File(write));
        Ok(true)
    }

    /// Removes a file or a whole folder, if it is there.
    pub fn remove(&mut self, found: &Found) {
        if found.exists() {
            self.add(Change::Remove(vec![found.clone()]));
        }
    }

    /// Gives an existing path these attributes, and says whether any differed.
    pub fn set_attributes(&mut self, found: &Found, attributes: &Attributes) -> bool {
        let Some(adjustment) = attributes.adjustment(found) else {
            return false;
        };
        self.diff_properties(&found.path, &adjustment.before, &adjustment.after);
        self.add(Change::Attributes(vec![(found.clone(), adjustment)]));
        true
    }

    /// As `set_attributes`, without diffs.
    pub fn set_all_attributes(&mut self, paths: &[Found], attributes: &Attributes) {
        let adjust = |found: &Found| attributes.adjustment(found).map(|it| (found.clone(), it));
        let adjusted: Vec<_> = paths.iter().filter_map(adjust).collect();
        if !adjusted.is_empty() {
            self.add(Change::Attributes(adjusted));
        }
    }

    /// Makes a folder and those that lead to it, giving the attributes to each that is new.
    pub fn make_folder(&mut self, found: &Found, attributes: &Attributes) {
        let mut new = found.missing_folders();
        new.extend((!found.exists()).then(|| found.path.clone()));
        self.make_folders(&found.path, new, found, attributes);
    }

    /// As `make_folder`, for the folder that holds the path.
    pub fn make_parents(&mut self, found: &Found, attributes: &Attributes) {
        self.make_folders(found.parent(), found.missing_folders(), found, attributes);
    }

    fn make_folders(
        &mut self,
        path: &str,
        new: Vec<String>,
        found: &Found,
        attributes: &Attributes,
    ) {
        self.add(Change::Folders {
            path: path.into(),
            new,
            before: found.clone(),
            attributes: attributes.clone(),
        });
    }

    /// Makes a link, which takes the place of what is there in one step.
    pub fn link(&mut self, found: &Found, target: &str, is_hard: bool, attributes: &Attributes) {
        self.add(Change::Link {
            before: found.clone(),
            target: target.into(),
            is_hard,
            attributes: attributes.clone(),
        });
    }

    /// Adds `uid`, `mode`, `size` and the like to the result, as the path has them in the end.
    pub fn describe(&mut self, found: &Found) {
        self.outcome.fields.merge(&found.fields());
        self.described = Some(Look::at(&found.path));
    }

    /// Hands the changes to the engine, except under `--check`.
    pub async fn apply(mut self, context: &Context) -> Result<Outcome> {
        if !context.diff {
            self.outcome.diffs.clear();
        }
        if !context.sees_changes() || self.changes.is_empty() {
            return Ok(self.outcome);
        }
        self.described.take_if(|_| !context.is_result_read);
        let then = Reads::of(&self.described, &context.environment);
        let changes = Changes::new(self.changes, then);
        let mut answers = context.engine.apply(changes, (context.connect)()?).await?;
        if let Some(found) = self.described.answer(&mut answers)? {
            self.outcome.fields.merge(&found.fields());
        }
        Ok(self.outcome)
    }
}

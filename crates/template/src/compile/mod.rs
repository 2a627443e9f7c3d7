//! Turns a template into one that minijinja runs with Python's and Ansible's rules. Each is compiled once.

mod expressions;
mod leniency;
mod source;
mod statements;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, RwLock};

use minijinja::Template;
use parking_lot::Mutex;

use super::foreign::Kind;
use super::{FileOptions, Templar, runtime};
use kspray_data::{Error, Place, Result, Source, Text};

/// How text is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// A template in a YAML value. Inside `{{ }}`, backslashes are ordinary characters.
    Value,
    File,
    Expression,
    /// An expression whose strings may hold templates.
    Condition,
}

pub struct Program {
    /// The name that minijinja knows it by.
    pub name: String,
    pub form: Form,
    /// With what a `#jinja2:` header set.
    pub options: FileOptions,
    pub trailing_newlines: usize,
    /// The whole template is `{{ name }}`.
    pub is_one_variable: bool,
    pub shared: super::shared::Shared,
    rewritten: String,
    /// For each line of `rewritten`, the line and column that it came from.
    origins: Vec<(usize, usize)>,
    /// Faults that are an error only when they are reached.
    refusals: Vec<(Error, (usize, usize))>,
    /// The filters, tests and look-ups that it names.
    plugins: Vec<(Kind, String, (usize, usize))>,
    file: Option<&'static Source>,
    template: std::sync::OnceLock<Template<'static, 'static>>,
}

static PROGRAMS: Mutex<Vec<Arc<Program>>> = Mutex::new(Vec::new());

pub fn by_name(name: &str) -> Option<Arc<Program>> {
    PROGRAMS.lock().get(name.parse::<usize>().ok()?).cloned()
}

fn register(mut program: Program) -> Arc<Program> {
    let mut programs = PROGRAMS.lock();
    program.name = programs.len().to_string();
    let program = Arc::new(program);
    programs.push(program.clone());
    program
}

pub fn inline(text: &Text, form: Form) -> Result<Arc<Program>> {
    type Cache = RwLock<HashMap<(Text, Form), Arc<Program>>>;
    static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);
    let key = (text.clone(), form);
    if let Some(program) = CACHE.read().expect("no panic while compiling").get(&key) {
        return Ok(program.clone());
    }
    let program = source::compile(text, form, FileOptions::default(), None).map_err(|error| {
        let error = error.at(text.place());
        if text.place().is_some() || text.is_secret() {
            error
        } else {
            error.note(format!("in: {text}"))
        }
    })?;
    let program = register(program);
    CACHE
        .write()
        .expect("no panic while compiling")
        .insert(key, program.clone());
    Ok(program)
}

/// A task may write a file that a later one renders, so the text is part of the cache's key.
pub fn file(path: &Path, text: &str, secret: bool, options: &FileOptions) -> Result<Arc<Program>> {
    type Cache = Mutex<HashMap<(PathBuf, FileOptions), Arc<Program>>>;
    static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);
    let options = FileOptions {
        destination: None,
        name: None,
        ..options.clone()
    };
    let key = (path.to_owned(), options.clone());
    let mut cache = CACHE.lock();
    if let Some(program) = cache.get(&key)
        && program.file_text() == Some(text)
    {
        return Ok(program.clone());
    }
    let file = Source::keep(path, text.into(), secret);
    let program = register(source::compile(text, Form::File, options, Some(file))?);
    cache.insert(key, program.clone());
    Ok(program)
}

pub fn check(templar: &Templar, text: &Text, form: Form) -> Result<()> {
    inline(text, form)?.check(templar, text.place())
}

impl Program {
    pub fn rewritten(&self) -> &str {
        &self.rewritten
    }

    /// A file as it was saved.
    pub fn file_text(&self) -> Option<&'static str> {
        Some(&self.file?.text)
    }

    pub fn template(&self) -> Result<&Template<'static, 'static>, minijinja::Error> {
        match self.template.get() {
            Some(template) => Ok(template),
            None => {
                runtime::load(&self.name).map(|template| self.template.get_or_init(|| template))
            }
        }
    }

    fn origin(&self, (line, column): (usize, usize)) -> Option<Place> {
        Some(self.file?.place(line, column))
    }

    pub fn refusal(&self, index: usize) -> Option<Error> {
        let (error, origin) = self.refusals.get(index)?;
        Some(error.clone().at(self.origin(*origin)))
    }

    /// `place` is where a template that is not a file was written.
    pub fn check(&self, templar: &Templar, place: Option<Place>) -> Result<()> {
        let refusals = (0..self.refusals.len()).filter_map(|index| self.refusal(index));
        let unknown = self.plugins.iter().filter_map(|(kind, name, origin)| {
            let place = self.origin(*origin).or(place);
            templar.is_foreign(*kind, name, place).err()
        });
        let errors = refusals.chain(unknown);
        Error::all(errors.map(|error| error.at(place).of_kind(kspray_data::error::Kind::Parse)))
    }

    /// Where in its file a line of the rewritten template came from.
    pub fn place(&self, rewritten_line: usize) -> Option<Place> {
        self.origin(*self.origins.get(rewritten_line.checked_sub(1)?)?)
    }
}

//! What a module has made of template files, which its arguments do not show.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Context;
use kspray_data::checksum::sha1;
use kspray_data::python::to_bytes;
use kspray_data::{Result, Text, secrets};
use kspray_template::{FileOptions, Scope};

#[derive(Clone, Default)]
pub struct Rendered(Arc<Mutex<Renders>>);

#[derive(Default)]
pub struct Renders {
    pub checksums: Vec<String>,
    pub has_secret: bool,
    pub is_by_chance: bool,
}

impl Rendered {
    pub fn take(&self) -> Renders {
        std::mem::take(&mut self.0.lock())
    }
}

impl Context {
    /// Call it before the first request: a resumed run compares the text, and stops the module there.
    pub fn render_file(&self, scope: &Scope, path: &Path, options: &FileOptions) -> Result<Text> {
        let (text, is_by_chance) = Scope::watch_chance(|| scope.render_file(path, options));
        let text = text?;
        let checksum = sha1(&to_bytes(&text));
        let mut renders = self.rendered.0.lock();
        // `until` renders again.
        if !renders.checksums.contains(&checksum) {
            renders.checksums.push(checksum);
        }
        renders.has_secret |= text.is_secret() || secrets::is_in(&text);
        renders.is_by_chance |= is_by_chance;
        Ok(text)
    }
}

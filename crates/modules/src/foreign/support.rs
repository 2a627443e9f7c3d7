//! What a module needs on the host: its own file and, for Python, the support code that it may import.

use std::collections::{BTreeSet, HashMap};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use regex::bytes::Regex;

use super::protocol::IMPORT_MARK;
use super::{Foreign, Style};
use crate::prelude::*;
use kspray_data::checksum::sha1;
use kspray_data::files;
use kspray_host::platform::launch::module::{self, WARM_PYTHON};
use kspray_python::{Installation, installation};

pub struct Pack {
    pub sent: module::Pack,
    /// The collections whose support code these files import.
    imports: BTreeSet<(String, String)>,
}

pub type Cache = OnceLock<Result<Vec<Arc<Pack>>>>;

impl Pack {
    fn of(members: Vec<(PathBuf, Vec<u8>)>) -> Result<Arc<Self>> {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m-u)^\s*(?:from|import)\s+ansible_collections\.(\w+)\.(\w+)\.plugins")
                .expect("a valid pattern")
        });
        let (mut tar, mut imports) = (tar::Builder::new(Vec::new()), BTreeSet::new());
        let is_preloaded =
            (members.iter()).any(|(name, _)| name.starts_with("ansible/module_utils"));
        for (name, content) in members {
            let word = |bytes| String::from_utf8_lossy(bytes).into_owned();
            imports.extend(
                IMPORT
                    .captures_iter(&content)
                    .map(|found| found.extract().1)
                    .map(|[namespace, name]| (word(namespace), word(name))),
            );
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o700);
            tar.append_data(&mut header, name, &content[..])?;
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&tar.into_inner()?)?;
        let archive = encoder.finish()?;
        let sent = module::Pack {
            id: sha1(&archive)[..16].into(),
            archive,
            is_preloaded,
        };
        Ok(Arc::new(Self { sent, imports }))
    }

    /// The Python files of `source`, a file or a folder, as `place`. Built once a run.
    fn of_python(source: &Path, place: &str) -> Result<Arc<Self>> {
        static BUILT: LazyLock<Mutex<HashMap<PathBuf, Arc<Pack>>>> = LazyLock::new(Mutex::default);
        let mut built = BUILT.lock();
        if let Some(pack) = built.get(source) {
            return Ok(pack.clone());
        }
        let mut members = Vec::new();
        for entry in walkdir::WalkDir::new(source)
            .follow_links(true)
            .into_iter()
            .flatten()
        {
            let inside = entry.path().strip_prefix(source).unwrap_or(entry.path());
            if entry.file_type().is_file()
                && entry
                    .path()
                    .extension()
                    .is_some_and(|ending| ending == "py")
            {
                members.push((
                    Path::new(place)
                        .components()
                        .chain(inside.components())
                        .collect(),
                    files::read(entry.path())?,
                ));
            }
        }
        let pack = Self::of(members)?;
        built.insert(source.into(), pack.clone());
        Ok(pack)
    }
}

impl Foreign {
    pub(super) fn ansible(&self) -> Result<&'static Installation> {
        installation().map_err(|error| {
            error.during(format!(
                "the module `{}` needs Ansible's support code",
                self.name
            ))
        })
    }

    /// Where the module's file is among its packs.
    pub(super) fn place(&self) -> String {
        let ending = if matches!(self.style, Style::Python) {
            ".py"
        } else {
            ""
        };
        format!("{}/{}{ending}", self.package.replace('.', "/"), self.name)
    }

    /// In the order in which they are unpacked.
    pub(super) fn packs(&self) -> Result<&[Arc<Pack>]> {
        self.support
            .get_or_init(|| self.gather())
            .as_deref()
            .map_err(Error::clone)
    }

    fn gather(&self) -> Result<Vec<Arc<Pack>>> {
        let content = files::read(&self.path)?;
        let content = match (&self.style, str::from_utf8(&content)) {
            (Style::Python, Ok(text)) => text
                .replace(IMPORT_MARK, "from ansible.module_utils.basic import *")
                .into(),
            // No interpreter but Python's reads CRLF.
            (Style::Script { .. }, Ok(text)) => text
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .into(),
            _ => content,
        };
        let own = Pack::of(vec![(self.place().into(), content)])?;
        if !matches!(self.style, Style::Python) {
            return Ok(vec![own]);
        }

        let ansible = &self.ansible()?.package;
        // The package's own `__init__.py` imports code that only a controller has.
        let init = b"from ansible.release import __author__, __version__\n";
        let init = Pack::of(vec![
            ("ansible/__init__.py".into(), init.to_vec()),
            (WARM_PYTHON.0.into(), WARM_PYTHON.1.into()),
        ])?;
        let mut packs = vec![own, init];
        for part in ["release.py", "module_utils"] {
            packs.push(Pack::of_python(
                &ansible.join(part),
                &format!("ansible/{part}"),
            )?);
        }
        for folder in self.places.module_utils().iter().rev() {
            packs.push(Pack::of_python(folder, "ansible/module_utils")?);
        }
        let mut wanted: Vec<_> = packs.iter().flat_map(|pack| pack.imports.clone()).collect();
        if let ["ansible_collections", namespace, name, ..] =
            self.package.split('.').collect::<Vec<_>>()[..]
        {
            wanted.push((namespace.into(), name.into()));
        }
        let mut seen = BTreeSet::new();
        while let Some((namespace, name)) = wanted.pop() {
            // An import of one that is missing may be guarded; if not, Python says so.
            if seen.insert((namespace.clone(), name.clone()))
                && let Some(root) = self.places.collection(&namespace, &name, true)
                && root.join("plugins/module_utils").is_dir()
            {
                let pack = Pack::of_python(
                    &root.join("plugins/module_utils"),
                    &format!("ansible_collections/{namespace}/{name}/plugins/module_utils"),
                )?;
                wanted.extend(pack.imports.iter().cloned());
                packs.push(pack);
            }
        }
        Ok(packs)
    }
}

//! The offline bundle: a plain tar of `index.json` and `blobs/SHA256`, which is read in place.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Artifact, Blob};
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, bail, files};

const FORMAT: u64 = 1;
const INDEX: &str = "index.json";
const LONGEST_INDEX: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    version: u64,
    /// Each artifact's SHA-256, by its key.
    artifacts: BTreeMap<String, String>,
    extra_images: Vec<String>,
}

pub struct Bundle {
    path: PathBuf,
    index: Index,
    /// Offset and size, by name in the tar.
    members: HashMap<PathBuf, (u64, u64)>,
}

impl Bundle {
    /// Reads only the index and the tar's headers.
    pub fn open(path: &Path) -> Result<Self> {
        let read = || {
            let mut archive = tar::Archive::new(File::open(path)?);
            let mut entries = archive.entries_with_seek()?;
            let first = entries
                .next()
                .and_then(Result::ok)
                .filter(|entry| *entry.path_bytes() == *INDEX.as_bytes());
            let first = first.attempt(|| "it is not a file that `kspray bundle` wrote")?;
            let index: serde_json::Value =
                serde_json::from_reader(io::BufReader::new(first.take(LONGEST_INDEX)))
                    .attempt(|| "its index is damaged")?;
            if index["version"] != FORMAT {
                let format = &index["version"];
                bail!("it is in format {format}, and this kspray knows format {FORMAT}");
            }
            let index = serde_json::from_value(index).attempt(|| "its index is damaged")?;
            let mut members = HashMap::new();
            for entry in entries {
                let entry = entry?;
                let stretch = (entry.raw_file_position(), entry.size());
                members.insert(entry.path()?.into_owned(), stretch);
            }
            Ok(Self {
                path: path.to_owned(),
                index,
                members,
            })
        };
        read().map_err(|error: Error| {
            error.during(format!("cannot read the bundle {}", files::shown(path)))
        })
    }

    pub fn extra_images(&self) -> &[String] {
        &self.index.extra_images
    }

    pub async fn get(&self, key: &str) -> Result<Blob> {
        let shown = files::shown(&self.path);
        let Some(sha256) = self.index.artifacts.get(key) else {
            return Err(Error::new(format!("the bundle {shown} lacks {key}"))
                .hint("run `kspray bundle` again with this cluster's spec, and with --arch for each kind of host"));
        };
        if let Some(&(offset, size)) = self.members.get(&member(sha256)) {
            let blob = Blob {
                path: self.path.clone(),
                offset,
                size,
                sha256: sha256.clone(),
            };
            if blob.is_intact().await? {
                return Ok(blob);
            }
        }
        let message = format!("the bundle {shown} is damaged: {key} does not match its checksum");
        Err(Error::new(message).hint("copy or make the bundle again"))
    }
}

fn member(sha256: &str) -> PathBuf {
    Path::new("blobs").join(sha256)
}

/// `blobs` are the contents of `artifacts`, in the same order.
pub fn write(
    path: &Path,
    artifacts: &[Artifact],
    blobs: &[Blob],
    extra_images: Vec<String>,
) -> Result<()> {
    let keys = artifacts.iter().map(Artifact::key);
    let digests = blobs.iter().map(|blob| blob.sha256.clone());
    let index = Index {
        version: FORMAT,
        artifacts: keys.zip(digests).collect(),
        extra_images,
    };
    let index = format!("{:#}\n", serde_json::json!(index));
    let write = || -> Result<()> {
        let path = files::normalize(path);
        let file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(&path))?;
        let mut builder = tar::Builder::new(file.as_file());
        let mut append = |name: &Path, size, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(0o644);
            let content = io::BufReader::with_capacity(1 << 20, content);
            builder.append_data(&mut header, name, content)
        };
        append(Path::new(INDEX), index.len() as u64, &mut index.as_bytes())?;
        let mut written = HashSet::new();
        for blob in blobs.iter().filter(|blob| written.insert(&blob.sha256)) {
            append(&member(&blob.sha256), blob.size, &mut blob.open()?)?;
        }
        builder.into_inner()?;
        file.persist(&path).map_err(|failure| failure.error)?;
        Ok(())
    };
    write().attempt(|| format!("cannot write {}", files::shown(path)))
}

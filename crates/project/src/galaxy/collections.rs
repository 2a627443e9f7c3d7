//! Installing collections. All are chosen and fetched before the first is put in place.

use std::path::{Path, PathBuf};

use super::Installer;
use super::collection::Collection;
use super::requirements::{CollectionNeed, Origin};
use super::resolver::{Choice, Resolver};
use super::staging::{self, Staging};
use kspray_data::checksum::sha256;
use kspray_data::error::Attempt;
use kspray_data::{Error, Result, bail, files};

/// A path of collections may name `ansible_collections` itself, or the folder that holds it.
pub(crate) fn namespaces_folder(root: &Path) -> PathBuf {
    if root.ends_with("ansible_collections") {
        root.to_owned()
    } else {
        root.join("ansible_collections")
    }
}

fn folder_of(name: &str, root: &Path) -> PathBuf {
    namespaces_folder(root).join(name.replace('.', "/"))
}

impl Installer {
    pub async fn install_collections(&self, needs: &[CollectionNeed]) -> Result<()> {
        if needs.is_empty() {
            return Ok(());
        }
        let root = self.collections_folders.first();
        let root = root.attempt(|| "`collections_path` is empty")?;
        let mut signed = needs.iter().filter(|need| !need.signatures.is_empty());
        if let Some(need) = signed.find(|need| !matches!(need.origin, Origin::Galaxy { .. })) {
            let message = "only a collection from a server can have signatures";
            return Err(Error::parse(message).at(need.place));
        }
        let staging = Staging::within(root)?;
        let mut resolver = Resolver::new(self, &staging);
        let mut ready = Vec::new();
        for (name, choice) in resolver.resolve(needs).await? {
            let title = format!("{name} ({})", choice.version());
            let is_own = |need: &&CollectionNeed| matches!(&need.origin, Origin::Galaxy { name: own, .. } if *own == name);
            let own = needs.iter().filter(is_own);
            let signatures = Vec::from_iter(own.flat_map(|need| &need.signatures));
            let prepared = self
                .prepare(&name, &choice, &signatures, &mut resolver, &staging)
                .await;
            match prepared.attempt(|| format!("cannot install {title}")) {
                Ok(Some(folder)) => ready.push((title, folder, folder_of(&name, root))),
                Ok(None) => (self.say)(&format!("{title} is already installed")),
                Err(error) => self.tolerate(Err(error))?,
            }
        }
        for (title, folder, destination) in ready {
            staging.install(&folder, &destination)?;
            let shown = files::shown(&destination);
            (self.say)(&format!("{title} was installed to {shown}"));
        }
        Ok(())
    }

    /// The folder to put in place, if any.
    async fn prepare(
        &self,
        name: &str,
        choice: &Choice,
        addresses_of_signatures: &[&String],
        resolver: &mut Resolver<'_>,
        staging: &Staging,
    ) -> Result<Option<PathBuf>> {
        let mut signatures = None;
        let folder = match choice {
            Choice::Installed(_) => return Ok(None),
            Choice::Fetched(collection) => {
                let folder = staging.fresh()?;
                collection.build(&folder)?;
                folder
            }
            Choice::Published(server, version) => {
                let release = resolver.release(server, name, version).await?;
                let archive = server.download(release.url.as_str()).await?;
                let (actual, stated) = (sha256(&archive), &release.sha256);
                if actual != *stated {
                    let error = Error::new("the archive does not match the server's checksum");
                    let note = format!("its SHA-256 is {actual}, and the server says {stated}");
                    return Err(error.note(note));
                }
                signatures = Some(release.signatures.clone());
                staging.unpack(&archive)?
            }
        };
        staging::refuse_links_out_of(&folder)?;
        if let Some((verifier, mut signatures)) = self.verifier.as_ref().zip(signatures) {
            for address in addresses_of_signatures {
                signatures.push(match address.strip_prefix("file://") {
                    Some(path) => files::read(path.as_ref())?,
                    None => self.downloads.download(address).await?,
                });
            }
            verifier.check(&folder, &signatures)?;
        }
        if Collection::open(&folder)?.is_none_or(|found| found.name != name) {
            bail!("the archive is not that collection");
        }
        Ok(Some(folder))
    }

    /// The copy that a run would find.
    pub(super) fn installed(&self, name: &str) -> Result<Option<Collection>> {
        self.collections_folders
            .iter()
            .find_map(|root| Collection::open(&folder_of(name, root)).transpose())
            .transpose()
    }

    pub(super) async fn fetch_collections(
        &self,
        origin: &Origin,
        staging: &Staging,
    ) -> Result<Vec<Collection>> {
        let folder = match origin {
            Origin::Galaxy { .. } => return Ok(Vec::new()),
            Origin::Git {
                url,
                folder,
                revision,
            } => {
                let clone = staging.clone_git(url, revision.as_deref())?;
                let top = clone.canonicalize();
                let inside = |path: &PathBuf| top.is_ok_and(|top| path.starts_with(top));
                let found = clone.join(folder).canonicalize().ok().filter(inside);
                found.attempt(|| format!("the repository has no folder `{folder}`"))?
            }
            Origin::Url(url) => staging.unpack(&self.downloads.download(url).await?)?,
            Origin::Path(path) if path.is_dir() => files::normalize(path),
            Origin::Path(path) => staging.unpack(&files::read(path)?)?,
        };
        Collection::all_in(&folder)
    }
}

//! `copy` with `remote_src`: nothing but listings passes through the controller.

use std::collections::HashMap;

use super::copy::Copy;
use super::placement::preserving;
use crate::prelude::*;
use kspray_contract::extras::read_extras;
use kspray_host::{Algorithm, FileKind, Filling, Metadata, Tree};

fn mode_of(found: &Found) -> u32 {
    found.metadata.as_ref().map_or(0o644, Metadata::mode)
}

fn copied(source: &Found, to: &Found) -> Write {
    Write::filled(to, Filling::Copied(source.path.clone()))
}

impl Copy {
    pub async fn copy_on_host(&self, src: &HostPath, context: &Context) -> Result<Outcome> {
        let placement = &self.placement;
        let root = if src.as_str().ends_with('/') {
            placement.dest.join("")
        } else {
            placement.dest.join(src.file_name())
        };
        let tree = |root: &HostPath| Tree::under(root).checksums(Some(Algorithm::Sha1)).links();
        let hashed = |look: Look| look.checksum().may_be_large(true);
        let dest = placement.look(Some(src.file_name()), context);
        let files = (hashed(Look::at(src).follow(true)), hashed(dest));
        let trees = (
            tree(src).follow(self.local_follow == Some(true)),
            Look::at(&root).follow(true),
            tree(&root),
        );
        let ((source, found), (wanted, mut root, there)) = context.probe(&(files, trees)).await?;

        let mut plan = match (source.kind(), &source.checksum) {
            (None | Some(FileKind::Link), _) => bail!("Source {src} not found"),
            (Some(FileKind::Directory), _) => {
                let keeps_mode = match src.as_str().ends_with('/') {
                    // Ansible makes a `dest` that ends in a slash beforehand, as it does any parent.
                    true => !placement.dest.as_str().ends_with('/'),
                    false => context.dialect().copies_top_folders_mode(),
                };
                let mut there: HashMap<_, _> = there
                    .iter()
                    .map(|node| (&*node.path, node.found_in(&root)))
                    .collect();
                let attributes = &placement.care.attributes;
                let all = there.values_mut().chain([&mut root]);
                read_extras(all.map(|it| (it, attributes)).collect(), context).await?;
                let wanted = wanted.iter().map(|it| (&*it.path, it.found_in(&source)));
                let root_mode = keeps_mode.then(|| Mode::Bits(mode_of(&source) | 0o700));
                self.plan_tree(wanted, &root, there, root_mode)?
            }
            (_, None) => bail!("Source {src} not readable"),
            (_, Some(checksum)) => {
                let attributes = preserving(&placement.care.attributes, || mode_of(&source));
                let mut plan =
                    placement.plan(&found, copied(&source, &found), checksum, &attributes)?;
                plan.outcome.fields.remove("path");
                if !placement.force && found.exists() {
                    plan.field("msg", "file already exists");
                    plan.describe(&found);
                }
                plan
            }
        };
        plan.field("src", src.as_str());
        plan.apply(context).await
    }

    fn plan_tree<'a>(
        &self,
        wanted: impl Iterator<Item = (&'a str, Found)>,
        root: &Found,
        mut there: HashMap<&str, Found>,
        root_mode: Option<Mode>,
    ) -> Result<Plan> {
        let (placement, care) = (&self.placement, &self.placement.care);
        let mut plan = Plan::reporting(map! { "dest" => &root.path, "checksum" => Value::Null });
        let folder_with = |mode| Attributes {
            mode,
            ..placement.folder_attributes()
        };
        let owners = folder_with(None);
        // As in Ansible, `mode` is for the top folder alone.
        let top = folder_with(care.attributes.mode.clone());
        match root.kind() {
            None => {
                plan.make_parents(root, &placement.folder_attributes());
                let mode = top.mode.or(placement.directory_mode.clone()).or(root_mode);
                plan.make_folder(&Found::missing(&root.path, root.umask), &folder_with(mode));
            }
            Some(FileKind::Directory) => drop(plan.set_attributes(root, &top)),
            Some(_) => bail!("{} is not a directory", root.path),
        }
        plan.describe(root);
        for (path, source) in wanted {
            let absent = || Found::missing(&root.child(path), root.umask);
            let found = there.remove(path).unwrap_or_else(absent);
            let is_same = (found.kind(), &found.checksum, &found.link)
                == (source.kind(), &source.checksum, &source.link);
            let preserves = care.attributes.mode == Some(Mode::Preserve);
            let mut attributes = Attributes {
                mode: preserves.then(|| Mode::Bits(mode_of(&source))),
                ..care.attributes.clone()
            };
            match source.kind() {
                _ if found.exists() && !placement.force => {}
                Some(FileKind::File) if is_same => drop(plan.set_attributes(&found, &attributes)),
                _ if is_same => drop(plan.set_attributes(&found, &owners)),
                Some(FileKind::Directory) => {
                    let own_mode = Mode::Bits(mode_of(&source) | 0o700);
                    let mode = placement.directory_mode.clone().unwrap_or(own_mode);
                    plan.make_folder(&found, &folder_with(Some(mode)));
                }
                Some(FileKind::Link) => {
                    plan.link(&found, &source.link.unwrap_or_default(), false, &owners)
                }
                Some(FileKind::File) => {
                    if !found.exists() {
                        attributes.mode.get_or_insert(Mode::Bits(mode_of(&source)));
                    }
                    plan.write(care.write(copied(&source, &found)).attributes(&attributes))?;
                }
                _ => {}
            }
        }
        Ok(plan)
    }
}

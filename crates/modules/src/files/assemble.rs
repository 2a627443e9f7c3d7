//! `assemble`: join the files of a folder into one.

use super::placement::Care;
use crate::files::reach;
use crate::prelude::*;
use kspray_data::checksum::sha1;
use kspray_data::files;
use kspray_data::python::Regex;
use kspray_host::{Algorithm, Source};

options! {
    /// Joins the files of a directory, in the order of their names, into one file.
    pub struct Assemble {
        /// The directory with the parts.
        src: HostPath,
        /// The file to write.
        dest: HostPath,
        /// `src` is on the host, not on the controller.
        remote_src: bool = true,
        /// A line to put between the parts.
        delimiter: String = "",
        /// Use only the parts whose names match this.
        regexp: Option<Regex>,
        /// Leave out names that start with a dot.
        ignore_hidden: bool = false,
        /// Decrypt the controller's parts that are vaults.
        decrypt: bool = true,
    } + { care: Care }
}

built_in!(Assemble);

impl Module for Assemble {
    const ABOUT: About = About::new(
        "ansible.builtin.assemble",
        "src: /etc/app/conf.d\ndest: /etc/app/app.conf\nregexp: '\\.conf$'",
    )
    .sends(|given| reach::src_if(given, reach::is_remote(given) == Some(false)));

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let on_host =
            (self.remote_src).then(|| (tools::may_list(&self.src), tools::files_in(&self.src)));
        let own = self.care.look(&self.dest).follow(false);
        let target = Look::at(&self.dest).follow(true);
        let (on_host, found, target) = context.probe(&(on_host, own, target)).await?;
        let (may_list, mut on_host) = on_host.unwrap_or((Some(true), Vec::new()));
        if may_list != Some(true) {
            let src = &self.src;
            bail!("Source ({src}) does not exist, is not a directory, or cannot be read");
        }
        on_host.sort();
        let mut parts = Vec::new();
        for (path, content) in on_host {
            if self.is_wanted(HostPath::from(&path).file_name())? {
                parts.push(content.attempt(|| format!("cannot read {path}"))?.into());
            }
        }
        if !self.remote_src {
            for path in files::list(&context.source(self.src.as_str())?)? {
                if files::is_file(&path)
                    && self.is_wanted(&path.file_name().unwrap_or_default().to_string_lossy())?
                {
                    parts.push(context.load(&path, self.decrypt)?);
                }
            }
        }
        let content = self.join(&parts)?;
        let mut plan = Plan::reporting(map! {
            "src" => self.src.as_str(),
            "dest" => &found.path,
            "checksum" => sha1(&content),
            "md5sum" => Algorithm::Md5.hash(&content[..])?,
            "msg" => "OK",
        });
        let is_secret = parts.iter().any(|part| matches!(part, Source::Secret(_)));
        let source = if is_secret {
            Source::Secret(content.into())
        } else {
            content.into()
        };
        if found.link.is_some()
            && found.content.is_some()
            && found.content.as_deref() == source.bytes()
        {
            plan.set_attributes(&target, &self.care.attributes);
        } else {
            let write = Write::new(&found, source).modelled_on(&target);
            plan.write(self.care.write(write))?;
        }
        plan.describe(&found);
        plan.apply(context).await
    }
}

impl Assemble {
    fn is_wanted(&self, name: &str) -> Result<bool> {
        match &self.regexp {
            _ if self.ignore_hidden && name.starts_with('.') => Ok(false),
            Some(regexp) => regexp.is_match(name),
            None => Ok(true),
        }
    }

    fn join(&self, parts: &[Source]) -> Result<Vec<u8>> {
        let mut delimiter = kspray_data::python::unescape(&self.delimiter)
            .unwrap_or_else(|| self.delimiter.clone());
        if !delimiter.is_empty() {
            super::edit::end_line(&mut delimiter);
        }
        let (mut whole, mut is_line_open) = (Vec::new(), false);
        for (index, part) in parts.iter().enumerate() {
            whole.extend(is_line_open.then_some(b'\n'));
            if index > 0 {
                whole.extend(delimiter.bytes());
            }
            let part = part.start(u64::MAX)?;
            is_line_open = !part.ends_with(b"\n");
            whole.extend(part);
        }
        Ok(whole)
    }
}

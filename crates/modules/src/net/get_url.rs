//! `get_url`: download a file to the host.

use std::time::Instant;

use super::http::{self, Access, Request};
use super::scratch::with_scratch_file;
use crate::prelude::*;
use crate::system::common::{given, head_and_tail};
use kspray_contract::declare::OptionType;
use kspray_data::checksum::listed_digest;
use kspray_host::platform::tools::digest;
use kspray_host::{Algorithm, Filling, text};

options! {
    /// Downloads a file. The request leaves from the host.
    pub struct GetUrl {
        /// What to download.
        url: String,
        /// The file to write, or the folder to write it in.
        dest: HostPath,
        /// `ALGORITHM:DIGEST`, or `ALGORITHM:URL` of a file of digests. A file that matches is not downloaded again.
        checksum: Option<String>,
        /// Download even if the server says that the file is not newer.
        force: bool = false,
        /// Keep a dated copy of the old file.
        backup: bool = false,
        /// Seconds to wait for the server.
        timeout: u64 = 10,
        /// The folder that holds the download until it is checked.
        tmp_dest: Option<HostPath>,
    } + { access: Access, attributes: Attributes }
}

struct Checksum {
    algorithm: Algorithm,
    digest: String,
}

/// The header that asks for the body only if it is newer than the file.
pub fn unless_newer(request: &mut Request, found: &Found, force: bool) {
    let file = found.metadata.as_ref().filter(|_| !found.is_directory());
    let modified = file.and_then(|file| jiff::Timestamp::from_second(file.mtime).ok());
    match modified {
        _ if force => request.default_header("Cache-Control", "no-cache"),
        Some(time) => request.default_header(
            "If-Modified-Since",
            &time.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string(),
        ),
        None => {}
    }
}

/// Plans to put the file `download` at `dest`, or in it as `name`. Also gives the download's SHA-1.
pub async fn keep(
    context: &Context,
    download: &str,
    dest: &HostPath,
    name: &str,
    attributes: &Attributes,
    backup: bool,
) -> Result<(Plan, Found, String)> {
    let look = Look::at(dest)
        .or_inside(name)
        .checksum()
        .may_be_large(true)
        .for_setting(attributes);
    let digest = digest(Algorithm::Sha1, &download.into());
    let (found, digest) = context.probe(&(look, digest)).await?;
    let (mut plan, digest) = (Plan::new(), digest?);
    if found.checksum.as_ref() == Some(&digest) {
        plan.set_attributes(&found, attributes);
    } else {
        let write = Write::filled(&found, Filling::Copied(download.into()));
        plan.write(write.attributes(attributes).backup(backup))?;
    }
    plan.describe(&found);
    Ok((plan, found, digest))
}

built_in!(GetUrl);

impl Module for GetUrl {
    const ABOUT: About = About::new(
        "ansible.builtin.get_url",
        "url: https://example.com/tool\ndest: /usr/local/bin/tool\nmode: '0755'",
    );

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let start = Instant::now();
        let checksum = self.wanted_checksum(context).await?;
        let digest = checksum.as_ref().map(|it| digest(it.algorithm, &self.dest));
        let look = Look::at(&self.dest).follow(true);
        let probe = (look.for_setting(&self.attributes), digest);
        let (found, digest) = context.probe(&probe).await?;
        let is_right = (checksum.as_ref().zip(digest))
            .map(|(checksum, digest)| digest.is_ok_and(|it| it == checksum.digest));
        let mut outcome = if is_right == Some(true) && !self.force {
            let fields = map! { "msg" => "file already exists", "checksum_src" => Value::Null, "checksum_dest" => Value::Null };
            self.leave(&found, fields).apply(context).await?
        } else {
            let force = self.force || is_right.is_some();
            let work = |path| self.download(context, path, &found, checksum, force);
            let done = with_scratch_file(context, self.tmp_dest.as_ref(), "download", work).await;
            done.map_err(|it| it.with_fields(map! { "url" => &self.url, "dest" => &found.path }))?
        };
        outcome.fields.insert("url", &self.url);
        outcome.fields.insert("elapsed", start.elapsed().as_secs());
        Ok(outcome)
    }
}

impl GetUrl {
    fn request(&self, url: &str) -> Result<Request> {
        let mut request = self.access.request(url)?;
        request.timeout = self.timeout;
        Ok(request)
    }

    async fn wanted_checksum(&self, context: &Context) -> Result<Option<Checksum>> {
        let Some(checksum) = given(&self.checksum) else {
            return Ok(None);
        };
        let (algorithm, digest) = checksum
            .split_once(':')
            .attempt(|| "`checksum` must be ALGORITHM:DIGEST or ALGORITHM:URL")?;
        let algorithm = Algorithm::read(&algorithm.to_lowercase().into())
            .map_err(|error| error.during("the algorithm of `checksum`"))?;
        let mut digest = digest.trim().to_owned();
        if digest.contains("://") {
            let list = text(&http::fetch(self.request(&digest)?, context, None).await?);
            let (path, _) = head_and_tail(&self.url, "?");
            let name = path.rsplit('/').next().unwrap_or_default();
            digest = listed_digest(&list, name)
                .attempt(|| format!("Unable to find a checksum for file '{name}' in '{digest}'"))?
                .into();
        }
        hex::decode(&digest).attempt(|| "The checksum format is invalid")?;
        let digest = digest.to_lowercase();
        Ok(Some(Checksum { algorithm, digest }))
    }

    fn leave(&self, found: &Found, fields: Map) -> Plan {
        let mut plan = Plan::reporting(fields);
        plan.field("dest", &found.path);
        plan.set_attributes(found, &self.attributes);
        plan.describe(found);
        plan
    }

    async fn download(
        &self,
        context: &Context,
        path: String,
        found: &Found,
        checksum: Option<Checksum>,
        force: bool,
    ) -> Result<Outcome> {
        let (mut request, file) = (self.request(&self.url)?, HostPath::from(&path));
        unless_newer(&mut request, found, force);
        let response = http::send(request, context, Some(&path)).await?;
        let status = (!response.url.starts_with("file:")).then_some(response.status);
        let fields = map! { "msg" => response.summary(), "status_code" => status };
        match response.status {
            200 => {}
            304 => return self.leave(found, fields).apply(context).await,
            status => {
                let summary = response.summary();
                let error = Error::new(format!("Request failed: {summary}"));
                return Err(
                    error.with_fields(map! { "status_code" => status, "response" => summary })
                );
            }
        }
        let md5 = (context.is_result_read).then(|| digest(Algorithm::Md5, &file));
        let digest = checksum.as_ref().map(|it| digest(it.algorithm, &file));
        let (md5, digest) = context.probe(&(md5, digest)).await?;
        if let Some((Checksum { digest: wanted, .. }, digest)) = checksum.zip(digest.transpose()?)
            && digest != wanted
        {
            let dest = &self.dest;
            bail!("The checksum for {dest} did not match {wanted}; it was {digest}.");
        }
        let (dest, name) = (&self.dest, response.file_name());
        let (mut plan, old, sha1) =
            keep(context, &path, dest, &name, &self.attributes, self.backup).await?;
        plan.outcome.fields.merge(&fields);
        plan.outcome.fields.merge(&map! { "dest" => old.path, "checksum_src" => sha1, "checksum_dest" => old.checksum, "md5sum" => md5.and_then(Result::ok), "src" => path });
        plan.apply(context).await
    }
}

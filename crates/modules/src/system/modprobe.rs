//! `modprobe`: a kernel module, now and at boot.

use itertools::Itertools;

use super::common::{Presence, joined, not_an_option, one_line, text_file, words};
use crate::prelude::*;

choices! {
    pub enum Persistence { Disabled = "disabled", Present = "present", Absent = "absent" }
}

options! {
    /// Loads or unloads a kernel module.
    pub struct Modprobe {
        /// The module.
        name: String,
        /// Whether it is loaded.
        state: Presence = "present",
        /// Its parameters.
        params: String = "",
        /// Whether it is loaded at boot, through /etc/modules-load.d and /etc/modprobe.d.
        persistent: Persistence = "disabled",
    }
}

/// The kernel takes `-` and `_` for the same.
fn is_named(word: Option<&str>, name: &str) -> bool {
    word.is_some_and(|word| word.replace('-', "_") == name.replace('-', "_"))
}

/// What a line of modules-load.d or of modprobe.d gives the module, if the line is about it.
type Reader = for<'a> fn(&'a str, &str) -> Option<Vec<&'a str>>;

const LOADING: Reader =
    |line, name| is_named(line.split('#').next().map(str::trim), name).then(Vec::new);

const OPTIONS: Reader = |line, name| {
    let mut words = line.split_whitespace();
    (words.next() == Some("options") && is_named(words.next(), name)).then(|| words.collect())
};

built_in!(Modprobe);

impl Module for Modprobe {
    const ABOUT: About = About::new(
        "community.general.modprobe",
        "name: br_netfilter\npersistent: present",
    )
    .manner(Manner::Probes)
    .for_linux();

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let name = not_an_option("name", &self.name)?;
        let params = one_line("params", &self.params)?;
        if name.contains('/') {
            bail!("`{name}` is not the name of a kernel module");
        }
        let read = |folder: &str| {
            let own = text_file(format!("{folder}/{name}.conf"));
            (tools::lines(&[&format!("{folder}/*.conf")]), own)
        };
        let boot = (self.persistent != Persistence::Disabled)
            .then(|| (read("/etc/modules-load.d"), read("/etc/modprobe.d")));
        let (is_loaded, boot) = context
            .probe(&(tools::has_kernel_module(name), boot))
            .await?;
        let mut plan = Plan::reporting(
            map! { "name" => name, "params" => params, "state" => self.state.as_str() },
        );
        let modprobe = Program::new("modprobe");
        match (self.state, is_loaded) {
            (Presence::Present, false) => {
                plan.run(modprobe.arg(name).args(words("params", Some(params))?))
            }
            (Presence::Absent, true) => plan.run(modprobe.args(["-r", name])),
            _ => {}
        }
        let Some(((loads, load_file), (options, options_file))) = boot else {
            return plan.apply(context).await;
        };
        if self.persistent == Persistence::Absent {
            self.comment_out(&mut plan, &loads, LOADING, context)
                .await?;
            self.comment_out(&mut plan, &options, OPTIONS, context)
                .await?;
            return plan.apply(context).await;
        }
        // The module's own files may also name others.
        if !loads.iter().any(|(_, line)| LOADING(line, name).is_some()) {
            let kept = (load_file.text()?.lines()).filter(|it| it.trim_start_matches('#') != name);
            plan.write(Write::new(&load_file, joined(kept.chain([name]))).make_parents(true))?;
        }
        let current = options.iter().filter_map(|(_, line)| OPTIONS(line, name));
        if !params.is_empty()
            && !(current.flatten().sorted()).eq(params.split_whitespace().sorted())
        {
            let own = format!("/etc/modprobe.d/{name}.conf");
            let others = Vec::from_iter(options.into_iter().filter(|(path, _)| *path != own));
            self.comment_out(&mut plan, &others, OPTIONS, context)
                .await?;
            let line = format!("options {name} {params}");
            let kept = (options_file.text()?.lines()).filter(|it| OPTIONS(it, name).is_none());
            plan.write(Write::new(&options_file, joined(kept.chain([&*line]))).make_parents(true))?;
        }
        plan.apply(context).await
    }
}

impl Modprobe {
    /// Edits the files in which `reader` finds one of these lines.
    async fn comment_out(
        &self,
        plan: &mut Plan,
        lines: &[(String, String)],
        reader: Reader,
        context: &Context,
    ) -> Result<()> {
        let is_ours = |line: &str| reader(line, &self.name).is_some();
        let paths = lines.iter().filter(|it| is_ours(&it.1)).map(|it| &it.0);
        let looks = paths.unique().map(text_file).collect_vec();
        for file in context.probe(&looks).await?.iter().unique_by(|it| &it.path) {
            let edit = |line| format!("{}{line}", if is_ours(line) { "#" } else { "" });
            let content = file.text()?.split_inclusive('\n').map(edit).join("");
            plan.write(Write::new(file, content))?;
        }
        Ok(())
    }
}

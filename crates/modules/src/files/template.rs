//! `template`: render a file on the controller, and put it on the host.

use super::placement::Placement;
use crate::prelude::*;
use kspray_data::python::Encoding;
use kspray_host::Source;
use kspray_template::FileOptions;

options! {
    /// Renders a Jinja2 template, and writes the result to the host.
    pub struct Template {
        /// The template on the controller.
        src: String,
        /// Drop the first newline after a block tag.
        trim_blocks: bool = true,
        /// Drop the spaces and tabs before a block tag.
        lstrip_blocks: bool = false,
        /// The line end to write.
        newline_sequence: Newline = "\\n",
        /// What starts a block tag, in place of {%.
        block_start_string: Option<String>,
        /// What ends a block tag.
        block_end_string: Option<String>,
        /// What starts an expression, in place of {{.
        variable_start_string: Option<String>,
        /// What ends an expression.
        variable_end_string: Option<String>,
        /// What starts a comment, in place of {#.
        comment_start_string: Option<String>,
        /// What ends a comment.
        comment_end_string: Option<String>,
        /// The encoding to write.
        output_encoding: Encoding = "utf-8",
    } + { placement: Placement }
}

choices! {
    pub enum Newline {
        Unix = "\n" | "\\n",
        Mac = "\r" | "\\r",
        Windows = "\r\n" | "\\r\\n",
    }
}

built_in!(Template);

impl Module for Template {
    const ABOUT: About = About::new(
        "ansible.builtin.template",
        "src: sshd_config.j2\ndest: /etc/ssh/sshd_config\nvalidate: sshd -t -f %s",
    )
    .diff_form(kspray_contract::DiffForm::List)
    .manner(Manner::Probes)
    .renders_files()
    .source_in("templates");

    async fn run(&self, context: &Context) -> Result<Outcome> {
        let dialect = context.dialect();
        let path = (context.scope.find("templates", &self.src))
            .map_err(|error| error.final_if(dialect.insists_on_templates()))?;
        // The probe is the same for any content.
        if context.wants_only_reads {
            return self.placement.send("".into(), Some(&path), context).await;
        }
        let options = FileOptions {
            trim_blocks: Some(self.trim_blocks),
            lstrip_blocks: Some(self.lstrip_blocks),
            newline_sequence: Some(self.newline_sequence.as_str().into()),
            block_start_string: self.block_start_string.clone(),
            block_end_string: self.block_end_string.clone(),
            variable_start_string: self.variable_start_string.clone(),
            variable_end_string: self.variable_end_string.clone(),
            comment_start_string: self.comment_start_string.clone(),
            comment_end_string: self.comment_end_string.clone(),
            destination: Some(self.placement.dest.to_string()),
            name: Some(self.src.clone()),
            ..FileOptions::default()
        };
        let text = (context.render_file(&context.scope, &path, &options))
            .map_err(|error| error.final_if(dialect.insists_on_sources()))?;
        let bytes = self.output_encoding.encode(&text)?.into();
        let source = if text.is_secret() {
            Source::Secret(bytes)
        } else {
            Source::Bytes(bytes)
        };
        self.placement.send(source, Some(&path), context).await
    }
}

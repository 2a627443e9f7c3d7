//! Running the kit's shell scripts on a host.

use std::collections::HashMap;
use std::io::Read;

use base64::prelude::*;
use itertools::Itertools;
use tokio::io::sink;

use super::artifacts::Blob;
use kspray_contract::prelude::*;
use kspray_host::failure;
use kspray_host::remote::Command;

pub const PRELUDE: &str = concat!(include_str!("prelude.sh"), include_str!("api.sh"));
const LARGEST_PULL: u64 = 256 << 20;

/// What comes before a script that waits. `kspray_patience` multiplies its time-outs, for slow hosts.
pub fn patient_prelude(context: &Context) -> Result<String> {
    let patience = match context.scope.variable("kspray_patience")? {
        None => 1,
        Some(given) => (given.to_string().parse::<std::num::NonZeroU16>())
            .attempt(|| {
                format!("`kspray_patience` is `{given}`, and must be a whole number from 1")
            })?
            .get(),
    };
    Ok(format!("patience={patience}\n{PRELUDE}"))
}

/// Runs a short script that changes nothing, and returns what it printed.
pub async fn ask(context: &Context, attempt: &str, script: &str) -> Result<String> {
    printed(attempt, output_of(context, script).await?)
}

async fn output_of(context: &Context, script: &str) -> Result<Output> {
    let session = context.session()?;
    session.script(&format!("{PRELUDE}{script}")).await
}

/// Runs a script that may take long, with the task's environment.
pub async fn run(context: &Context, attempt: &str, script: &str) -> Result<String> {
    let command = Command::new(patient_prelude(context)? + script, &context.environment);
    printed(attempt, context.session()?.run(&command).await?)
}

/// Runs a script with an artifact as its stdin.
pub async fn feed(context: &Context, attempt: &str, script: &str, blob: &Blob) -> Result<()> {
    let (session, script) = (context.session()?, format!("{PRELUDE}{script}"));
    let mut input = blob.stream()?;
    let output = session.stream(&script, &mut input, &mut sink()).await?;
    printed(attempt, output).map(drop)
}

pub fn printed(attempt: &str, output: Output) -> Result<String> {
    Ok(kspray_host::text(&output.or_fail(attempt)?.stdout))
}

/// Shell text that defines a function which ends at its first failing command.
pub fn function(name: &str, body: &str) -> String {
    format!("{name}() (\nset -e\n{body}\n)\n")
}

/// The values of the lines `NAME=VALUE` that a script printed.
pub fn values<'a>(output: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    output
        .lines()
        .filter_map(move |line| line.strip_prefix(name)?.strip_prefix('='))
}

/// Runs a script that ends with `hand_over`, and returns its files by path. They stay in memory.
pub async fn pull(
    context: &Context,
    attempt: &str,
    script: &str,
) -> Result<HashMap<String, Vec<u8>>> {
    let mut output = output_of(context, script).await?;
    if output.status != 0 {
        output.stdout.clear();
        return Err(failure(attempt, &output));
    }
    let mut text = String::new();
    let mut unzipped = flate2::read::GzDecoder::new(&output.stdout[..]).take(LARGEST_PULL);
    unzipped.read_to_string(&mut text).attempt(|| attempt)?;
    let each = text.lines().tuples().map(|(path, content)| {
        let bytes = BASE64_STANDARD.decode(content).attempt(|| attempt)?;
        Ok((path.to_owned(), bytes))
    });
    each.collect()
}

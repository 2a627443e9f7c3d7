//! The reader against `ssh -G`, which prints ssh's own reading and connects nowhere.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const COMPARED: [&str; 8] = [
    "hostname",
    "port",
    "user",
    "hostkeyalias",
    "connecttimeout",
    "proxyjump",
    "proxycommand",
    "certificatefile",
];

type Reading = BTreeMap<String, Vec<String>>;

fn read(arguments: &[String], host: &str) -> Result<Options> {
    Files::default().options(host, &Arguments::parse(arguments)?)
}

fn ours(arguments: &[String], host: &str) -> Reading {
    let options = read(arguments, host).unwrap();
    let values = |keyword| match keyword {
        "hostname" => vec![options.host()],
        "port" => vec![options.port().unwrap().to_string()],
        "user" => vec![options.user().into()],
        "connecttimeout" => {
            Vec::from_iter(options.seconds(keyword).unwrap().map(|it| it.to_string()))
        }
        "proxycommand" => Vec::from_iter(options.text(keyword).map(String::from)),
        _ => options.words(keyword).map(String::from).collect(),
    };
    let pairs = COMPARED.into_iter().flat_map(|keyword| {
        values(keyword)
            .into_iter()
            .map(move |value| (keyword, value))
    });
    reading(pairs)
}

fn theirs(arguments: &[String], host: &str) -> Reading {
    let output = Command::new("ssh")
        .arg("-G")
        .args(arguments)
        .arg(host)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout).unwrap();
    reading(
        text.lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(keyword, value)| (keyword, value.to_owned())),
    )
}

fn reading<'a>(pairs: impl Iterator<Item = (&'a str, String)>) -> Reading {
    let pairs = pairs.filter(|(keyword, value)| COMPARED.contains(keyword) && value != "none");
    pairs
        .map(|(keyword, value)| (keyword.to_owned(), value))
        .into_group_map()
        .into_iter()
        .collect()
}

fn saved(folder: &Path, text: &str) -> Vec<String> {
    let file = folder.join("config");
    std::fs::write(&file, text).unwrap();
    vec!["-F".into(), file.display().to_string()]
}

const SECTIONS: &str = "Host( (\\*|web\\?|web1|!web2|db|\\*\\.example|W\\*)){1,3}\
    |Match all|Match final\
    |Match( !?(host (web\\*|\\*\\.example,!db\\*|db)|originalhost (web1|db,WEB2)|user (ann|b\\*)|exec (true|false))){1,2}";
const SETTINGS: &str = "(User|user|USER)( |=| = |\t)(ann|bob|\"c d\"|'e f'|x\\\\y)( # why)?\
    |Port (2200|2222)|HostName (%h\\.example|DB|web2)|HostKeyAlias (one|two)|ConnectTimeout (7|1m30s|2M)\
    |ProxyJump (gate|ann@gate:2200|one,two)|ProxyCommand (nc %h %p|none)|CertificateFile /(a|b|c)|# a comment|";

fn lines() -> impl Strategy<Value = String> {
    let line = ("( |\t)?", prop_oneof![1 => SECTIONS, 2 => SETTINGS])
        .prop_map(|(indent, line)| indent + &line + "\n");
    prop::collection::vec(line, 0..10).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 150, ..Default::default() })]

    #[test]
    fn files_and_arguments_are_read_as_ssh_reads_them(
        (before, included, after) in (lines(), lines(), lines()),
        arguments in "(-l bob |-p2200 |-oUser=ann |-o HostName=db |-qo Port=2222 ){0,2}",
        host in "web1|web2|db|Web3",
    ) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("more.conf"), included).unwrap();
        let text = format!("{before}Include {}/*.conf\n{after}", folder.path().display());
        let arguments = [saved(folder.path(), &text), shlex::split(&arguments).unwrap()].concat();
        prop_assert_eq!(ours(&arguments, &host), theirs(&arguments, &host));
    }

    #[test]
    fn no_line_causes_a_panic(line in "(Match|Host|Port|Include|ConnectTimeout|HostName|é)?[ ='\"\\\\#%!*{}$a1é]{0,12}") {
        let folder = tempfile::tempdir().unwrap();
        if let Ok(options) = read(&saved(folder.path(), &line), "web") {
            let _ = (options.port(), options.seconds("connecttimeout"), options.path(&line), options.command(&line));
        }
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let clean = "Host web\n  User ann\n  ProxyCommand nc %h %p\n";
    let expected = ours(&saved(folder.path(), clean), "web");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(ours(&saved(folder.path(), &windows), "web"), expected);
}

#[test]
fn mistakes_are_reported_with_their_line() {
    let folder = tempfile::tempdir().unwrap();
    let endless = format!("\nInclude {}/config", folder.path().display());
    for (text, message) in [
        ("\nUser \"ann", "a quote that is not closed"),
        ("\nPort http", "must be a port number"),
        ("\nMatch host", "needs a value"),
        ("\nMatch weather fine", "`Match weather` is not supported"),
        (&endless, "more than 16 deep"),
    ] {
        let error = read(&saved(folder.path(), text), "web")
            .and_then(|it| it.port())
            .unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert!(
            error.place.unwrap().to_string().contains("config:2"),
            "{error:?}"
        );
    }
}

#[test]
fn tokens_expand_and_never_become_shell_syntax() {
    let arguments = ["-Fnone", "-lann", "-p2200", "-oHostName=%h.example"].map(String::from);
    let options = read(&arguments, "web").unwrap();
    assert_eq!(
        options.command("to %r@%h:%p as %n, 100%%").unwrap(),
        "to ann@web.example:2200 as web, 100%"
    );
    for host in ["a;b", "$(id)", "`id`", "a b", "-oX", "a\nb"] {
        assert!(
            read(&arguments, host).unwrap().command("nc %h %p").is_err(),
            "{host}"
        );
    }
}

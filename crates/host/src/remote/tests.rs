//! The protocol's guarantees, on each of the controller's own shells.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, empty, sink};

use super::*;
use kspray_data::error::Kind;
use kspray_data::map;

struct Nobody;

impl Prompter for Nobody {
    fn ask(&self, _: &str, _: bool) -> Option<String> {
        None
    }
}

/// Runs `test` with a session in a scratch folder, once for each shell that is installed.
async fn on_each_shell(test: impl AsyncFn(Session, &Pool)) {
    let shells = ["/bin/sh", "/bin/bash", "/bin/busybox sh"];
    for shell in shells
        .into_iter()
        .filter(|shell| std::path::Path::new(shell.trim_end_matches(" sh")).exists())
    {
        println!("with {shell}");
        let folder = tempfile::tempdir().unwrap();
        let pool = Pool::new(Arc::new(Nobody));
        let settings = map! { "ansible_connection" => "local", "ansible_shell_executable" => shell, "playbook_dir" => folder.path() };
        test(pool.session("here", &settings).unwrap(), &pool).await;
        pool.close().await;
    }
}

fn command(script: &str) -> Command {
    Command {
        script: script.into(),
        ..Command::default()
    }
}

fn tidy(text: &str) -> Script<'_> {
    Script {
        text,
        is_tidy: true,
        ..Script::default()
    }
}

fn parts(output: kspray_data::Result<Output>) -> (i32, String, String) {
    let Output {
        status,
        stdout,
        stderr,
    } = output.unwrap();
    (
        status,
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(7).fill(&mut bytes);
    bytes
}

async fn eventually(session: &Session, condition: &str) {
    let script = format!("until {condition}; do sleep 0.05; done");
    tokio::time::timeout(Duration::from_secs(120), session.script(&script))
        .await
        .expect(condition)
        .unwrap();
}

#[tokio::test]
async fn outputs_come_apart_and_nothing_reaches_the_next_request() {
    on_each_shell(async |session, pool| {
        let state = "pwd; umask; echo \"$LEAK$#\"; cat";
        let before = parts(session.script(state).await);
        let messy = "cd /; umask 077; export LEAK=1; printf out; printf err >&2; exit 3";
        for _ in 0..2 {
            assert_eq!(
                parts(session.script(messy).await),
                (3, "out".into(), "err".into())
            );
            assert_eq!(
                parts(session.run(&command(messy)).await),
                (3, "out".into(), "err".into())
            );
            assert_eq!(parts(session.run(&command(state)).await), before);
        }
        assert_ne!(session.script("if ( '").await.unwrap().status, 0);
        assert_ne!(session.run(&command("if ( '")).await.unwrap().status, 0);
        assert_eq!(
            parts(session.run(&command("exec sh -c 'kill -9 $$'")).await),
            (137, String::new(), String::new())
        );
        assert_eq!(parts(session.script(state).await), before);
        let traffic = pool.traffic()[0].1;
        assert_eq!((traffic.shells, traffic.round_trips), (1, 11));
    })
    .await;
}

#[tokio::test]
async fn tidy_scripts_share_a_subshell_that_nothing_else_sees() {
    on_each_shell(async |session, pool| {
        let send = async |session: &Session, text: &str| {
            parts(session.send(tidy(text)).await.map(|(output, _)| output))
        };
        let count = "n=$n+; printf $n; cat";
        let long = format!("{count} #{}", "x".repeat(5000));
        assert_eq!(send(&session, count).await.1, "+");
        assert_eq!(send(&session, &long).await.1, "++");
        assert_eq!(parts(session.run(&command(count)).await).1, "+");
        assert_eq!(send(&session, count).await.1, "+");
        assert_eq!(parts(session.script(count).await).1, "+");
        assert_eq!(send(&session, "n=-; false").await.0, 1);

        let failing = "trap 'printf cleaned >&2' EXIT; printf $n; exit 3";
        assert_eq!(
            send(&session, failing).await,
            (3, "-".into(), "cleaned".into())
        );
        assert_eq!(send(&session, count).await.1, "+");
        // A library outlasts the subshell of the script that first needed it.
        let greeting = session.using("greet() { printf hello; }");
        assert_eq!(send(&greeting, "greet; exit 0").await.1, "hello");
        assert_eq!(send(&greeting, "greet").await.1, "hello");
        assert_eq!(pool.traffic()[0].1.shells, 1);

        let pid = send(&session, "printf $$").await.1;
        session.reset().await;
        assert_ne!(
            session
                .script(&format!("kill -0 {pid}"))
                .await
                .unwrap()
                .status,
            0
        );
    })
    .await;
}

#[tokio::test]
async fn any_text_survives_quoting() {
    let alphabet: Vec<char> =
        "'\"\\$`\n\r\t !*?~#&|;<>(){}[]=%-a0\u{1}\u{1e}\u{7f}\u{81}\u{88}éĈ😀"
            .chars()
            .collect();
    on_each_shell(async |session, _| {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..200).map(|n| n % 20).chain([4000, 300_000]) {
            let text: String = (0..length)
                .map(|_| random.choice(&alphabet).unwrap())
                .collect();
            assert_eq!(
                parts(session.script(&format!("printf %s {}", quote(&text))).await).1,
                text
            );
        }
    })
    .await;
}

#[tokio::test]
async fn commands_take_and_give_any_bytes() {
    on_each_shell(async |session, _| {
        for stdin in [b"-v%s\\0\n\n".to_vec(), noise(200_000)] {
            let copy = |script| Command {
                stdin: stdin.clone(),
                ..command(script)
            };
            assert!(session.run(&copy("cat")).await.unwrap().stdout == stdin);
            assert!(session.run(&copy("cat >/dev/stderr")).await.unwrap().stderr == stdin);
            assert_eq!(session.run(&copy("exit 4")).await.unwrap().status, 4);
        }
        let with = |name: &str| Command {
            environment: vec![(name.into(), "a 'b'\n$c".into())],
            ..command("sh -c 'printf %s \"$V\"'")
        };
        assert_eq!(parts(session.run(&with("V")).await).1, "a 'b'\n$c");
        assert!(
            session
                .run(&with("V;id"))
                .await
                .unwrap_err()
                .message
                .contains("name of an environment")
        );
        assert!(
            session
                .script("echo \0")
                .await
                .unwrap_err()
                .message
                .contains("NUL")
        );
    })
    .await;
}

#[tokio::test]
async fn streams_carry_any_length_and_survive_a_script_that_stops_reading() {
    on_each_shell(async |session, pool| {
        for length in [0, 1, 512 << 10, 3_000_001] {
            let (input, mut output) = (noise(length), Vec::new());
            session
                .stream("cat", &mut &input[..], &mut output)
                .await
                .unwrap();
            assert!(input == output, "{length} bytes");
        }
        let endless = &mut tokio::io::repeat(b'\n');
        assert_eq!(
            session
                .stream("exit 5", endless, &mut sink())
                .await
                .unwrap()
                .status,
            5
        );
        assert_eq!(
            parts(
                session
                    .stream("echo no >&2", &mut empty(), &mut sink())
                    .await
            )
            .2,
            "no\n"
        );
        assert_eq!(pool.traffic()[0].1.shells, 1);
    })
    .await;
}

#[tokio::test]
async fn a_stream_whose_source_fails_never_looks_complete() {
    on_each_shell(async |session, _| {
        let broken = futures::stream::once(async {
            eventually(&session, "[ -s part ]").await;
            Err::<&[u8], _>(std::io::Error::other("bad sector"))
        });
        let data = noise(600_000);
        let mut input = data.chain(tokio_util::io::StreamReader::new(Box::pin(broken)));
        let script = "trap 'touch cleaned; exit' TERM; cat >part && touch whole";
        let error = session
            .stream(script, &mut input, &mut sink())
            .await
            .unwrap_err();
        assert!(error.message.contains("bad sector"));
        eventually(&session, "[ -e cleaned ]").await;
        assert_eq!(session.script("[ -e whole ]").await.unwrap().status, 1);
    })
    .await;
}

#[tokio::test]
async fn a_daemon_neither_blocks_nor_corrupts_the_session() {
    on_each_shell(async |session, pool| {
        let quiet = parts(session.run(&command("sleep 600 & echo $!")).await).1;
        for _ in 0..2 {
            let noisy = "(until [ -e go ]; do sleep 0.05; done; yes & yes >&2) &";
            session.run(&command(noisy)).await.unwrap();
            session.script("touch go; sleep 0.2; rm go").await.unwrap();
            assert_eq!(
                parts(session.script("echo clean").await),
                (0, "clean\n".into(), String::new())
            );
        }
        assert_eq!(
            session
                .script(&format!("kill {quiet}"))
                .await
                .unwrap()
                .status,
            0
        );
        assert_eq!(pool.traffic()[0].1.shells, 1);
    })
    .await;
}

#[tokio::test]
async fn what_children_print_is_part_of_the_output() {
    on_each_shell(async |session, _| {
        let script = "(sleep 0.1; echo child; echo late >&2) & echo parent; exit 3";
        assert_eq!(
            parts(session.run(&command(script)).await),
            (3, "parent\nchild\n".into(), "late\n".into())
        );
    })
    .await;
}

#[tokio::test]
async fn an_optional_script_that_hangs_is_given_up() {
    on_each_shell(async |session, _| {
        for (optional, patience, printed) in
            [("echo b", 600_000, "a\nb\n"), ("sleep 600", 100, "a\n")]
        {
            let text = format!("echo a; ks_fence 0; {optional}");
            let sent = session.send(Script {
                patience: Some(Duration::from_millis(patience)),
                ..tidy(&text)
            });
            let (output, is_whole) = sent.await.unwrap();
            assert_eq!(
                (&*parts(Ok(output)).1, is_whole),
                (printed, optional == "echo b")
            );
        }
        assert_eq!(parts(session.script("echo next").await).1, "next\n");
    })
    .await;
}

#[tokio::test]
async fn dropping_a_request_ends_its_processes() {
    on_each_shell(async |session, _| {
        let hang =
            |file| format!("sh -c 'trap \"\" TERM; echo $$ >{file}; sleep 600'; touch went-on");
        let (script, run) = (hang("a"), command(&hang("b")));
        tokio::select! {
            _ = session.script(&script) => unreachable!(),
            _ = session.run(&run) => unreachable!(),
            () = eventually(&session, "[ -s a ] && [ -s b ]") => {}
        }
        eventually(&session, "! ps -o stat= -p $(cat a),$(cat b) | grep -qv Z").await;
        assert_eq!(session.script("[ -e went-on ]").await.unwrap().status, 1);
    })
    .await;
}

#[tokio::test]
async fn endless_output_and_a_killed_shell_fail_only_their_request() {
    on_each_shell(async |session, _| {
        let error = session.run(&command("cat /dev/zero")).await.unwrap_err();
        assert!(error.message.contains("more than 64 MiB"), "{error}");
        assert_eq!(
            session.script("kill -9 $$").await.unwrap_err().kind,
            Kind::Unreachable
        );
        assert_eq!(parts(session.script("echo back").await).1, "back\n");
    })
    .await;
}

#[tokio::test]
async fn a_forged_fence_cannot_reach_the_next_reply() {
    on_each_shell(async |session, _| {
        assert!(
            parts(session.run(&command("set; echo end")).await)
                .1
                .ends_with("end\n")
        );
        let error = session
            .run(&command("ks_fence '{{ x }}'; echo late"))
            .await
            .unwrap_err();
        assert!(error.message.contains("no exit status"));
        session
            .run(&command("ks_fence 0; echo late"))
            .await
            .unwrap();
        assert_eq!(parts(session.script("echo mine").await).1, "mine\n");
    })
    .await;
}

#[tokio::test]
async fn a_library_is_sent_once() {
    on_each_shell(async |session, _| {
        let session = session.using("loads=x$loads\ngreet() {\n\techo \"hello $1 $loads\"\n}\n");
        for _ in 0..2 {
            assert_eq!(parts(session.script("greet you").await).1, "hello you x\n");
        }
        assert_eq!(
            parts(session.raw("cat; echo raw; exit 2").await),
            (2, "raw\n".into(), String::new())
        );
    })
    .await;
}

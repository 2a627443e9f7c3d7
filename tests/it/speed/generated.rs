//! Generated playbooks give the same output and files with and without look-ahead.

use fastrand::Rng;
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::round_trips;
use crate::support::Lab;

/// Few, and tangled: `link` leads to `d`, and `hard` is another name of `a`.
const FILES: &[&str] = &[
    "a", "b", "c", "d/x", "d/y", "d/e/z", "link/x", "new/n", "hard", "to-b",
];
const FOLDERS: &[&str] = &["d", "d/e", "link/e", "new", "new/deep"];

const START: &str = "rm -rf /tmp/case; mkdir -p /tmp/case; cd /tmp/case
for n in $(seq 0 $1); do
    mkdir -p $n/d; echo a >$n/a; ln $n/a $n/hard; ln -s d $n/link; ln -s b $n/to-b
done; chown -Rh ops /tmp/case
[ -d /var/lib/dpkg ] || exit 0
mkdir -p /tmp/deb/DEBIAN; printf '%s\\n' 'Package: case' 'Version: 1' 'Architecture: all' >/tmp/deb/DEBIAN/control
dpkg-deb --build /tmp/deb /tmp/case.deb; dpkg --purge case";

const STATE: &str = "cd /tmp/case; find . | sort | xargs stat -c '%N %a %U %h'
find . -type f | sort | xargs sha1sum";

struct Author {
    random: Rng,
    /// One choice in this many is out of line with the rest, and so changes something.
    calm: usize,
    includes: Vec<Value>,
}

impl Author {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn usually(&mut self, usual: &'static str, others: &[&'static str]) -> &'static str {
        match self.random.usize(..self.calm) {
            0 => self.pick(others),
            _ => usual,
        }
    }

    /// A task on one path, or on each of several.
    fn on_paths(&mut self, names: &[&'static str], task: impl Fn(&str) -> Value) -> Value {
        if self.random.usize(..3) > 0 {
            return task(&format!("{{{{ root }}}}/{}", self.pick(names)));
        }
        let items = (0..self.random.usize(2..7))
            .map(|_| self.pick(names))
            .collect_vec();
        let mut task = task("{{ root }}/{{ item }}");
        task[self.pick(&["loop", "with_items"])] = json!(items);
        task
    }

    fn action(&mut self) -> Value {
        let content = self.usually("a\n", &["other\n", "{{ word }}\n", "{{ last.changed }}\n"]);
        let mode = self.usually("0644", &["0600", "0640"]);
        match self.random.usize(..15) {
            0..3 => self.on_paths(
                FILES,
                |path| json!({"copy": {"content": content, "dest": path, "mode": mode}}),
            ),
            3 => self.on_paths(
                FILES,
                |path| json!({"template": {"src": "a.j2", "dest": path}}),
            ),
            4 => self.on_paths(
                FOLDERS,
                |path| json!({"file": {"path": path, "state": "directory"}}),
            ),
            5 => {
                let line = self.usually("a", &["b", "{{ word }}"]);
                self.on_paths(
                    FILES,
                    |path| json!({"lineinfile": {"path": path, "line": line, "create": true}}),
                )
            }
            6 => {
                let names = [self.usually("never", FILES), self.usually("never", FOLDERS)];
                self.on_paths(
                    &names,
                    |path| json!({"file": {"path": path, "state": "absent"}}),
                )
            }
            7 => {
                let (src, path) = (
                    self.usually("d", &["new", "d/e"]),
                    self.usually("link", &["c"]),
                );
                self.on_paths(
                    &[path, "link-2"],
                    |path| json!({"file": {"src": src, "path": path, "state": "link"}}),
                )
            }
            8 => self.on_paths(
                FILES,
                |path| json!({"shell": {"cmd": format!("echo a >{path}"), "creates": path}}),
            ),
            9 => {
                let path = format!("{{{{ root }}}}/{}", self.pick(FILES));
                json!({"block": [
                    {"stat": {"path": path}, "register": "seen"},
                    {"debug": {"msg": "{{ seen.stat.checksum | default }} {{ seen.stat.mode | default }}"}},
                ]})
            }
            10 => json!({"set_fact": {"word": self.usually("a", &["b", "c"])}}),
            11 if self.random.usize(..self.calm) < 2 => {
                let script = format!("echo more >>/tmp/case/{{{{ case }}}}/{}", self.pick(FILES));
                match self.random.bool() {
                    true => json!({"shell": script, "changed_when": false}),
                    // Another name of the same machine.
                    false => json!({"shell": script, "delegate_to": "alias"}),
                }
            }
            13 => {
                let folder = self.usually("d", FOLDERS);
                let dest = format!("{{{{ root }}}}/{folder}/{{{{ item }}}}");
                let names = ["p", "q", "r", "s", self.usually("t", &["x", "p", "e"]), "u"];
                json!({"copy": {"content": content, "dest": dest, "mode": mode}, "loop": names})
            }
            14 => {
                let mut task = match self.random.usize(..self.calm + 2) {
                    0 => json!({"command": "dpkg --install /tmp/case.deb"}),
                    1 => json!({"package": {"name": "sudo"}}),
                    _ => json!({"apt": {"name": "case", "state": "absent"}}),
                };
                task["become"] = json!(true);
                json!({"block": [task]})
            }
            _ => self.on_paths(FILES, |path| json!({"file": {"path": path, "mode": mode}})),
        }
    }

    fn task(&mut self, depth: usize) -> Value {
        let mut task = match self.random.usize(..14) {
            0 if depth < 2 => {
                let tasks = self.tasks(4, depth + 1);
                self.includes.push(tasks);
                let file = format!("include-{}.yml", self.includes.len() - 1);
                json!({"include_tasks": file, "loop": [1, 2], "loop_control": {"loop_var": format!("turn_{depth}")}})
            }
            1 if depth < 2 => json!({
                "block": self.tasks(3, depth + 1),
                "rescue": self.tasks(1, depth + 1),
                "always": self.tasks(1, depth + 1),
                "ignore_errors": false,
            }),
            _ => self.action(),
        };
        if task.get("block").is_none() && task.get("include_tasks").is_none() {
            match self.random.usize(..8) {
                0 | 1 => task["register"] = json!("last"),
                2 => task["notify"] = json!("handler"),
                3 => task["become"] = json!(self.random.usize(..self.calm) == 0),
                _ => {}
            }
        }
        if self.random.usize(..5) == 0 {
            task["when"] = json!(self.pick(&[
                "seen.stat.exists",
                "not seen.stat.exists",
                "last.changed",
                "word == 'a'",
                "false"
            ]));
        }
        task
    }

    fn tasks(&mut self, count: usize, depth: usize) -> Value {
        (0..count).map(|_| self.task(depth)).collect()
    }

    fn play(&mut self, case: u64) -> Value {
        self.random = Rng::with_seed(case);
        self.calm = [3, 12, 60][case as usize % 3];
        let start = json!([{"set_fact": {
            "word": "a", "last": {"changed": false}, "seen": {"stat": {"exists": false}},
        }}]);
        json!({
            "name": format!("seed {case}"),
            "hosts": "host",
            "gather_facts": false,
            "ignore_errors": true,
            "strategy": if case % 4 == 3 { "free" } else { "linear" },
            "vars": {"case": case, "root": "/tmp/case/{{ case }}"},
            "pre_tasks": start,
            "tasks": [{"block": self.tasks(20, 0), "rescue": [{"debug": {"msg": "rescued"}}]}],
            "handlers": [{"name": "handler", "shell": "echo handled >>{{ root }}/b", "ignore_errors": true}],
        })
    }
}

/// The output of a first run, a second and a check, the files in the end, and the round trips.
fn observe(lab: &Lab, cases: u64, flags: &[&str]) -> (String, usize) {
    let chance = Regex::new(r#"line \d+|\.kspray-[\w.-]+|"(start|end|delta)": "[^"]*""#).unwrap();
    lab.sh("host", &format!("set -- {cases}\n{START}"));
    let (mut seen, mut trips) = (String::new(), 0);
    for mode in [&[][..], &["--diff"], &["--check"]] {
        let args = [
            "run",
            "play.yml",
            "-i",
            "inventory.yaml",
            "-i",
            "alias.ini",
            "--profile",
        ];
        let run = lab.kspray(&[&args, flags, mode].concat()).succeeds();
        let (output, _) = run.stdout.split_once("\nTIME *").unwrap();
        seen += &chance.replace_all(output, "");
        trips += round_trips(&run);
    }
    (seen + &lab.sh("host", STATE), trips)
}

fn compare(host: &str, cases: u64) {
    let lab = Lab::start(&[host]);
    let mut author = Author {
        random: Rng::with_seed(0),
        calm: 1,
        includes: Vec::new(),
    };
    let plays: Value = (0..cases).map(|case| author.play(case)).collect();
    let alias = format!(
        "alias ansible_host={} ansible_user=ops\n",
        lab.address("host")
    );
    (lab.project.write("play.yml", plays.to_string()))
        .write("a.j2", "{{ word }}\n")
        .write("alias.ini", alias);
    for (index, tasks) in author.includes.iter().enumerate() {
        lab.project
            .write(&format!("include-{index}.yml"), tasks.to_string());
    }
    let (plain, plain_trips) = observe(&lab, cases, &["--no-look-ahead"]);
    let (ahead, ahead_trips) = observe(&lab, cases, &[]);
    let difference = similar::TextDiff::from_lines(&plain, &ahead);
    assert!(
        plain == ahead,
        "{}",
        difference.unified_diff().context_radius(12)
    );
    assert!(
        ahead_trips < plain_trips,
        "{ahead_trips} of {plain_trips} round trips"
    );
}

#[test]
fn look_ahead_changes_no_result() {
    compare("host", 6);
}

#[test]
#[ignore = "make test-full"]
fn look_ahead_changes_no_result_in_many_playbooks() {
    compare("host:bash", 24);
    compare("host:busybox", 120);
}

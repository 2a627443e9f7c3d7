//! A Python that stays loaded gives each module what a new one would.

use crate::files::{EQUIPPED, LEFTOVERS, as_root};
use crate::support::{KSPRAY, Lab, Run, tools};

const MODULE: &str = r#"import os, sys, time
from ansible.module_utils import basic

module = basic.AnsibleModule({"code": {}})
seen = eval(module.params["code"])
module.exit_json(seen=seen, parent=os.getppid())
"#;

const TASKS: &str = r#"
- {run: {code: "setattr(basic, 'mark', os.umask(0o777)) or os.chdir('/proc')"}, register: first}
- {run: {code: "[hasattr(basic, 'mark'), os.umask(0), os.getcwd() == '/proc', sys.argv[1:]]"}, register: second}
- assert: {that: ["second.seen == [false, 18, false, []]", first.parent == second.parent]}

- {run: {code: "os.environ.get('WORD')"}, environment: {WORD: given}, register: given}
- {run: {code: "os.environ.get('WORD')"}, register: plain}
- assert: {that: ["given.seen == 'given'", plain.seen is none]}

- shell: |
    mkdir -p /opt/extra /usr/lib/python3/dist-packages
    echo 'WORD = 7' >/opt/extra/extra.py
    echo /opt/extra >/usr/lib/python3/dist-packages/extra.pth
- {run: {code: "__import__('extra').WORD"}, register: installed}
- assert: {that: installed.seen == 7}

- {run: {code: "setattr(basic, 'log', open('/srv/log', 'w')) or [basic.log.write('kept'), module.tmpdir]"}, register: tidy}
- shell: grep -qx kept /srv/log && [ ! -e {{ tidy.seen[1] }} ]

- command: kill -KILL {{ tidy.parent }}
- {run: {code: "print('last words', file=sys.stderr) or os._exit(3)"}, register: died, ignore_errors: true}
- assert: {that: [died.rc == 3, "'last words' in died.module_stderr"]}

- {run: {code: "os.system('sleep 7001')"}, timeout: 1, register: late, ignore_errors: true}
- assert: {that: late.timedout is defined}

- user: {name: guest}
- {run: {code: "os.getuid()"}, become_user: guest, register: guest}
- assert: {that: guest.seen > 1000}
- user: {name: guest, state: absent, remove: true}
"#;

#[test]
fn tasks_share_a_python_and_nothing_else() {
    let lab = Lab::start(&[
        EQUIPPED,
        &format!("{},bash", EQUIPPED.replace("equipped", "other")),
    ]);
    (lab.project.write("library/run.py", MODULE)).write("play.yml", as_root(TASKS));
    let mut command = lab.command(KSPRAY);
    command.env("KSPRAY_PYTHON", tools::PYTHON);
    Run::of(command.args(["run", "play.yml", "-i", "inventory.yaml"])).succeeds();
    for host in ["equipped", "other"] {
        let left = format!("{LEFTOVERS}; ! pgrep -af '[k]spray_warm|[s]leep 7001'");
        assert_eq!(lab.sh(host, &left), "");
    }
}

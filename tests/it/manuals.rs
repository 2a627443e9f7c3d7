//! Completions and manual pages follow the command line's declarations.

use itertools::Itertools;

use crate::support::{Project, Run};

#[test]
fn bash_completes_a_flag() {
    let project = Project::new();
    project.write(
        "kspray.bash",
        project.kspray(&["completions", "bash"]).succeeds().stdout,
    );
    let script = "source kspray.bash; COMP_WORDS=(kspray run --prof) COMP_CWORD=2
        _kspray kspray --prof run; echo \"${COMPREPLY[@]}\"";
    let run = Run::of(project.command("bash").args(["-c", script]));
    assert_eq!(run.succeeds().stdout, "--profile\n");
}

#[test]
fn each_subcommand_has_a_page() {
    let project = Project::new();
    project.kspray(&["man", "man1"]).succeeds();
    assert!(project.read("man1/kspray.1").contains(r"kspray\-run(1)"));
    assert!(project.read("man1/kspray-run.1").contains(r"\-\-inventory"));
}

/// They register themselves in no set order.
#[test]
fn no_two_modules_share_a_name() {
    let all = kspray_modules::all();
    let names = (all.iter()).flat_map(|it| it.aliases().into_iter().chain([it.name()]));
    assert_eq!(names.duplicates().collect_vec(), [""; 0]);
}

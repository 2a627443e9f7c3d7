//! Files far larger than the controller's memory.

use super::as_root;
use crate::support::{KSPRAY, Lab, Run};

/// Runs its arguments, then prints their peak memory in KiB.
const MEASURE: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";

#[test]
#[ignore = "make test-full"]
fn two_gibibytes_go_either_way_in_32_more_mebibytes() {
    let lab = Lab::start(&["a"]);
    let shell = |script: &str| {
        Run::of(lab.project.command("sh").args(["-ec", script]))
            .succeeds()
            .stdout
    };
    shell(
        "mkdir -p files/tree; cd files/tree; head -c 1M /dev/urandom >large; truncate -s 2G large; echo end >>large",
    );
    let peak_of = |tasks: &str| -> u32 {
        lab.project.write("play.yml", as_root(tasks));
        let arguments = [
            "-c",
            MEASURE,
            KSPRAY,
            "run",
            "play.yml",
            "-i",
            "inventory.yaml",
        ];
        let run = Run::of(lab.command("python3").args(arguments)).succeeds();
        run.stdout.trim().parse().unwrap()
    };
    // Most of an unoptimised build's memory is its own code.
    let idle = peak_of("- ping:");
    for (there, back) in [
        (
            "copy: {src: tree/large, dest: /srv/large}",
            "fetch: {src: /srv/large, dest: back/, flat: true}",
        ),
        (
            "copy: {src: tree/, dest: /srv}",
            "synchronize: {mode: pull, src: /srv/large, dest: back/}",
        ),
    ] {
        let peak = peak_of(&format!("- {there}\n- {back}"));
        assert!(
            peak < idle + (32 << 10),
            "{there}, {back}: {peak} KiB, and {idle} when idle"
        );
        shell("cmp files/tree/large back/large; rm -r back");
        lab.sh("a", "rm /srv/large");
    }
}

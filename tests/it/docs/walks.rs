//! Each page of the guide, run as it is written.

use kspray_data::{Map, json, yaml};
use kspray_host::remote::quote;
use regex::Regex;

use super::ROOT;
use crate::support::{KSPRAY, Lab, Run};

fn mapping(text: &str) -> Map {
    yaml::parse_data(text).unwrap().as_map().unwrap().clone()
}

/// A block that starts with `# FILE` is saved, and each `sh` block is run, all in one shell.
fn walk(page: &str, lab: &Lab) -> Run {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/guide/{page}.md")).unwrap();
    let mirror = std::fs::read_to_string(lab.project.path("cluster.yaml")).ok();
    let mut script = format!("PATH={}:$PATH\n", KSPRAY.trim_end_matches("/kspray"));
    for block in Regex::new(r"(?ms)^```(\w+)\n((?:# (\S+)\n)?.*?)^```")
        .unwrap()
        .captures_iter(&page)
    {
        let text = match (block.get(3).map(|name| name.as_str()), &mirror) {
            (Some("cluster.yaml"), Some(mirror)) => {
                let mut spec = mapping(mirror);
                spec.merge_deeply(&mapping(&block[2]));
                json::dump(&spec.into(), Default::default())
            }
            _ => block[2].to_owned(),
        };
        match (&block[1], block.get(3)) {
            ("sh", _) => script += &text,
            (_, Some(name)) => {
                script += &format!("printf %s {} >{}\n", quote(&text), name.as_str())
            }
            _ => {}
        }
    }
    Run::of(lab.command("sh").args(["-exc", &script])).succeeds()
}

#[test]
fn switch() {
    walk("switch", &Lab::start(&["web1", "web2"])).says("Welcome to web2");
}

#[test]
fn plan_apply_undo() {
    walk("plan-apply-undo", &Lab::start(&["web1", "web2"])).says("+port=8080");
}

#[test]
fn bastion_and_proxy() {
    let lab = Lab::start(&[
        "gate",
        &format!("proxy:{}", crate::ssh::TOOLS),
        "app1:behind=gate",
    ]);
    lab.sh(
        "proxy",
        &format!(
            "echo '{} gate' >>/etc/hosts; printf 'Port 3128\\nConnectPort 22\\n' >/etc/proxy.conf",
            lab.address("gate")
        ),
    );
    lab.serve("proxy", 3128, "tinyproxy -d -c /etc/proxy.conf");
    walk("bastion-and-proxy", &lab).says("pong");
    assert!(
        lab.sshd_log("gate")
            .contains(&format!("from {}", lab.address("proxy")))
    );
}

#[test]
#[ignore = "make test-full"]
fn first_cluster() {
    let has_addons = std::env::var("KSPRAY_LAB_PROGRAMS")
        .is_ok_and(|folder| std::fs::exists(folder + "/kube-vip").unwrap());
    if let Some(lab) = has_addons
        .then(|| Lab::with_mirror(&["node1:node", "node2:node", "node3:node"]))
        .flatten()
    {
        walk("first-cluster", &lab).says("hello");
    }
}

#[test]
#[ignore = "make test-full"]
fn air_gapped() {
    if let Some(lab) = Lab::with_mirror(&["node1:node"]) {
        walk("air-gapped", &lab).says("Ready");
    }
}

#[test]
#[ignore = "make test-full"]
fn upgrade_and_restore() {
    if let Some(lab) = Lab::with_mirror(&["--mirror", "1.33.4,1.34.3", "node1:node"]) {
        walk("upgrade-and-restore", &lab).says("The backup restores");
    }
}

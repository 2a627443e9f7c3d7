//! `kspray galaxy install`, from local repositories, archives and a local Galaxy server.

mod logins;
mod server;

use std::collections::BTreeSet;

use crate::support::{Project, Run, tools};
use server::{TOKEN, archive, collection, role};

/// A project whose ansible.cfg names a local server, and `installed` as the place for everything.
fn project() -> Project {
    let project = Project::new();
    let paths = "[defaults]\nroles_path = installed/roles\ncollections_path = installed\ncollections_scan_sys_path = no\n";
    let server = format!(
        "[galaxy]\nserver_list = own\n[galaxy_server.own]\nurl = {}\ntoken = {TOKEN}\n",
        server::start()
    );
    project.write("ansible.cfg", format!("{paths}{server}"));
    project
}

fn galaxy(project: &Project, arguments: &str) -> Run {
    shell(
        project,
        &format!("ansible-galaxy {arguments}"),
        &project.path_with_links(),
    )
}

fn shell(project: &Project, line: &str, path: &str) -> Run {
    Run::of(project.command("sh").args(["-ec", line]).env("PATH", path))
}

/// Every source that there is, in one requirements.yml.
fn with_every_source() -> Project {
    let project = project();
    project
        .write("role.git/meta/main.yml", "dependencies: [{role: acme.base, version: v1.2}, our_own]")
        .write("role.git/VERSION", "first")
        .write("both.git/one/galaxy.yml", "{namespace: git, name: one, version: 1.0.0, readme: x, authors: [], build_ignore: ['*.log'], dependencies: {acme.lib: '<2.0.0'}}")
        .write("both.git/one/left.log", "")
        .write("both.git/one/roles/hello/tasks/main.yml", "- debug: msg=hello-from-git")
        .write("both.git/two/galaxy.yml", "{namespace: git, name: two, version: 1.0.0, readme: x, authors: []}")
        .write("role.tar.gz", role("archived"))
        .write("collection.tar.gz", collection("local.archive", "3.0.0"))
        .write("more.yml", "- {src: role.tar.gz, name: archived}");
    let commit =
        "git add . && git -c user.name=test -c user.email=test@example.org commit -qm change";
    let script = format!(
        "cd both.git; git init -q; {commit}; cd ../role.git; git init -q; {commit}; git tag v1; echo second >VERSION; {commit}"
    );
    shell(&project, &script, &project.path_with_links()).succeeds();
    let root = project.root().display();
    project.write(
        "requirements.yml",
        format!(
            "
roles:
  - acme.web
  - {{src: 'git+file://{root}/role.git', version: v1}}
  - {{src: '{root}/role.git', scm: git, name: newest}}
  - include: more.yml
collections:
  - acme.app
  - {{name: 'file://{root}/both.git', type: git}}
  - {{name: collection.tar.gz, type: file}}
"
        ),
    );
    project
}

fn version_of(project: &Project, collection: &str) -> String {
    project.read(&format!(
        "installed/ansible_collections/{}/VERSION",
        collection.replace('.', "/")
    ))
}

#[test]
fn every_source_is_installed_where_a_run_finds_it() {
    let project = with_every_source();
    galaxy(&project, "install -r requirements.yml").succeeds();
    for (name, version) in [
        ("acme.web", "v1.10"),
        ("acme.base", "v1.2"),
        ("role", "first"),
        ("newest", "second\n"),
        ("archived", "archived"),
    ] {
        assert_eq!(
            project.read(&format!("installed/roles/{name}/VERSION")),
            version
        );
    }
    // acme.app 2.0.0 needs an acme.lib that git.one does not allow.
    assert_eq!(
        ["acme.app", "acme.lib", "local.archive"].map(|name| version_of(&project, name)),
        ["1.0.0", "1.5.0", "3.0.0"]
    );
    assert!(
        !project
            .path("installed/ansible_collections/git/one/left.log")
            .exists()
    );
    project
        .play("[{hosts: all, gather_facts: no, roles: [git.one.hello, acme.web]}]")
        .succeeds()
        .says("hello-from-git");
    galaxy(&project, "install -r requirements.yml")
        .succeeds()
        .says("acme.web (v1.10) is already installed")
        .says("acme.app (1.0.0) is already");
}

#[test]
#[ignore = "make test-full"]
fn the_same_files_are_installed_as_by_ansible() {
    let project = with_every_source();
    let files = |path: &str| {
        let list = "find installed -type f ! -path '*.info/*' | sort; find installed -name VERSION | sort | xargs grep ''; rm -r installed";
        let run = shell(
            &project,
            &format!("ansible-galaxy install -r requirements.yml >&2; {list}"),
            path,
        )
        .succeeds();
        run.stdout
            .lines()
            .map(String::from)
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(
        files(&project.path_with_links()),
        files(&tools::from_pip(
            "ansible-galaxy",
            "ansible-core>=2.19,<2.20"
        ))
    );
}

#[test]
fn what_is_installed_changes_only_when_asked() {
    let project = project();
    galaxy(&project, "role install acme.web,v1.2").succeeds();
    galaxy(&project, "role install acme.web,v1.10")
        .succeeds()
        .says("add --force");
    assert_eq!(project.read("installed/roles/acme.web/VERSION"), "v1.2");
    galaxy(&project, "role install acme.web,v1.10 --force").succeeds();
    assert_eq!(project.read("installed/roles/acme.web/VERSION"), "v1.10");
    for (arguments, version) in [
        ("acme.lib:1.0.0", "1.0.0"),
        ("acme.lib", "1.0.0"),
        ("acme.lib -U", "2.0.0"),
        ("acme.lib -U --pre", "3.0.0-beta"),
    ] {
        galaxy(&project, &format!("collection install {arguments}")).succeeds();
        assert_eq!(version_of(&project, "acme.lib"), version, "{arguments}");
    }
}

#[test]
fn a_failure_names_its_cause_and_installs_nothing() {
    let project = project();
    project.write(
        "linked.tar.gz",
        archive(
            &[("r/meta/main.yml", "{}")],
            &[("r/files", "../../outside")],
        ),
    );
    project.write("bare.tar.gz", archive(&[("r/tasks/main.yml", "[]")], &[]));
    for (requirements, code, cause) in [
        ("roles: [acme.none]", 1, "`acme.none` is not on own"),
        ("roles: ['acme.web,v9']", 1, "it has v1.2, v1.10"),
        (
            "roles: [{src: acme.web, name: ../up}]",
            4,
            "cannot be the name",
        ),
        (
            "roles: [{src: acme.web, verison: v1.2}]",
            4,
            "did you mean `version`",
        ),
        ("roles: [linked.tar.gz]", 1, "points outside"),
        ("roles: [bare.tar.gz]", 1, "no meta/main.yml"),
        (
            "roles: [{src: ansible.cfg, name: text}]",
            1,
            "not a whole .tar",
        ),
        ("collections: [acme.none]", 1, "acme.none is not on own"),
        (
            "collections: ['acme.app:2.0.0', 'acme.lib:<2']",
            1,
            "acme.app 2.0.0 needs >=2.0.0",
        ),
    ] {
        project.write("requirements.yml", format!("---\n{requirements}"));
        galaxy(&project, "install -r requirements.yml")
            .exits(code)
            .says(cause)
            .says("requirements.yml:2");
    }
    galaxy(&project, "collection install acme.lib acme.damaged")
        .exits(1)
        .says("does not match the server's checksum");
    let wrong =
        "ANSIBLE_GALAXY_SERVER_OWN_TOKEN=mistyped ansible-galaxy collection install acme.lib";
    shell(&project, wrong, &project.path_with_links())
        .exits(1)
        .says("401")
        .never_says("mistyped");
    galaxy(
        &project,
        "collection install acme.lib --keyring keys.kbx --required-valid-signature-count +1",
    )
    .exits(1)
    .says("0 of its 0 signatures are good");
    assert_eq!(
        shell(
            &project,
            "find installed -mindepth 1",
            &project.path_with_links()
        )
        .stdout,
        "installed/roles\n"
    );
}

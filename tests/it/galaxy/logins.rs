//! Servers that are busy, broken, or behind a login.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::server::{self, TOKEN};
use super::{shell, version_of};
use crate::support::http::{self, Reply, Request};
use crate::support::{Project, tools};

fn installs(path: impl Fn(&Project) -> String, settings: &str, first: &str) {
    let project = Project::new();
    let paths = "[defaults]\ncollections_path = installed\ncollections_scan_sys_path = no\n";
    project.write("ansible.cfg", format!("{paths}{settings}"));
    let line = format!("{first}\nansible-galaxy collection install --no-cache acme.lib");
    shell(&project, &line, &path(&project)).succeeds();
    assert_eq!(version_of(&project, "acme/lib"), "2.0.0");
}

fn behind_sign_on(request: &Request) -> Reply {
    let form: Vec<_> = url::form_urlencoded::parse(&request.body).collect();
    let has = |name: &str, value: &str| form.contains(&(name.into(), value.into()));
    if request.url.path() == "/sign-on" {
        let may_enter = has("grant_type", "refresh_token")
            && has("refresh_token", "lasting")
            && has("client_id", "cloud-services")
            || has("grant_type", "client_credentials") && has("client_secret", "shared");
        return match may_enter {
            true => Reply::json(json!({"access_token": "brief", "expires_in": 900})),
            false => Reply::new(400, "{}"),
        };
    }
    let mut request = request.clone();
    if request.headers.remove("authorization").as_deref() == Some("Bearer brief") {
        request
            .headers
            .insert("authorization".into(), format!("Token {TOKEN}"));
    }
    server::answer(&request)
}

fn gets_past_every_obstacle(path: impl Fn(&Project) -> String) {
    let listed = |name: &str, url: &str| format!("[galaxy_server.{name}]\nurl = {url}/api/\n");
    let (good, list) = (server::start(), "[galaxy]\nserver_list = own\n");

    let saved = format!("echo 'token: {TOKEN}' >saved");
    installs(
        &path,
        &format!("[galaxy]\nserver = {good}\ntoken_path = saved\n"),
        &saved,
    );

    let asked = AtomicUsize::new(0);
    let busy = http::serve(move |request| match asked.fetch_add(1, Ordering::Relaxed) {
        1 => Reply::new(429, "{}"),
        3 => Reply::new(502, "{}"),
        _ => server::answer(request),
    });
    installs(
        &path,
        &format!("{list}{}token = {TOKEN}\n", listed("own", &busy)),
        "",
    );

    let broken = listed("broken", &http::serve(|_| Reply::new(400, "{}")));
    let both = format!(
        "[galaxy]\nserver_list = broken, own\n{broken}{}token = {TOKEN}\n",
        listed("own", &good)
    );
    installs(&path, &both, "");

    let hub = http::serve(behind_sign_on);
    for secret in [
        "token = lasting",
        "client_id = robot\nclient_secret = shared",
    ] {
        installs(
            &path,
            &format!(
                "{list}{}auth_url = {hub}/sign-on\n{secret}\n",
                listed("own", &hub)
            ),
            "",
        );
    }
}

#[test]
fn an_install_gets_past_busy_and_broken_servers_and_logins() {
    gets_past_every_obstacle(Project::path_with_links);
}

#[test]
#[ignore = "make test-full"]
fn so_does_that_of_ansible() {
    gets_past_every_obstacle(|_| tools::from_pip("ansible-galaxy", "ansible-core>=2.19,<2.20"));
}

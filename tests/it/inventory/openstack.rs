//! OpenStack, against a local Keystone and Nova that follow the API reference.

use serde_json::{Value, json};

use super::{Listing, list};
use crate::support::http::{self, Reply, Request};
use crate::support::{KSPRAY, Project, Run};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/inventory");

fn keystone(request: &Request) -> Reply {
    let by_password = json!({
        "identity": {"methods": ["password"], "password": {"user": {"name": "ann", "domain": {"name": "Users"}, "password": "hunter2"}}},
        "scope": {"project": {"name": "web", "domain": {"id": "default"}}},
    });
    let by_credential = json!({"identity": {"methods": ["application_credential"], "application_credential": {"id": "app", "secret": "hunter3"}}});
    let sent: Value = serde_json::from_slice(&request.body).unwrap();
    if ![by_password, by_credential].contains(&sent["auth"]) {
        return Reply::new(401, json!({"error": {"code": 401, "message": "The request you have made requires authentication."}}).to_string());
    }
    let endpoint = |interface, path| json!({"interface": interface, "region_id": "one", "url": request.base() + path});
    let catalog = json!([{"type": "compute", "endpoints": [endpoint("internal", "/nowhere"), endpoint("public", "/compute/v2.1")]}]);
    let reply = Reply::json(json!({"token": {"catalog": catalog}}));
    Reply {
        status: 201,
        headers: vec![("X-Subject-Token", "the-token".into())],
        ..reply
    }
}

/// Two servers a page, newest first.
fn nova(request: &Request) -> Reply {
    let all = [
        ("other", 9, "", false),
        ("k8s-w2", 4, "kube-node", true),
        ("k8s-w1", 3, "kube-node", false),
        ("k8s-c2", 2, "etcd,kube-master", true),
        ("k8s-c1", 1, "etcd,kube-master", false),
    ];
    let name = regex::Regex::new(&request.query("name").unwrap_or_default()).unwrap();
    let after = request.query("marker").and_then(|marker| {
        all.iter()
            .position(|server| marker == format!("id-{}", server.0))
    });
    let record = |(name, number, groups, floating): &(&str, u8, &str, bool)| {
        let mut addresses = vec![
            json!({"addr": format!("fd00::{number}"), "version": 6, "OS-EXT-IPS:type": "fixed"}),
            json!({"addr": format!("10.0.0.{number}"), "version": 4, "OS-EXT-IPS:type": "fixed"}),
        ];
        addresses.extend(floating.then(|| json!({"addr": format!("203.0.113.{number}"), "version": 4, "OS-EXT-IPS:type": "floating"})));
        json!({
            "id": format!("id-{name}"), "name": name, "status": "ACTIVE", "accessIPv4": "", "OS-EXT-AZ:availability_zone": "nova",
            "addresses": {"private": addresses}, "metadata": {"kubespray_groups": groups, "ssh_user": "ubuntu"},
        })
    };
    let rest = all[after.map_or(0, |index| index + 1)..]
        .iter()
        .filter(|server| name.is_match(server.0));
    let page: Vec<_> = rest.take(2).map(record).collect();
    let next = page.get(1).map(|last| {
        json!({"rel": "next", "href": format!("{}/behind-a-proxy/servers/detail?marker={}", request.base(), last["id"].as_str().unwrap())})
    });
    Reply::json(json!({"servers": page, "servers_links": Vec::from_iter(next)}))
}

fn cloud(request: &Request) -> Reply {
    match request.url.path() {
        "/identity/v3/auth/tokens" => keystone(request),
        "/compute/v2.1/servers/detail" if request.header("x-auth-token") == "the-token" => {
            nova(request)
        }
        _ => Reply::new(404, ""),
    }
}

fn with_credential(url: &str, more: &str) -> Project {
    let project = Project::new();
    let auth = format!(
        "{{auth_url: '{url}/identity', application_credential_id: app, application_credential_secret: hunter3}}"
    );
    project.write(
        "clouds.yaml",
        format!("clouds: {{test: {{auth_type: v3applicationcredential, auth: {auth}, {more}}}}}"),
    );
    project
}

#[test]
fn the_sample_with_floating_addresses_reads_every_page_over_tls() {
    let (url, authority) = http::serve_tls(cloud);
    let sample = format!("{SAMPLES}/openstack-floating");
    list(&with_credential(&url, ""), &sample)
        .exits(1)
        .says("set `cacert`");
    let listing = Listing::of(list(
        with_credential(&url, "cacert: ca.pem").write("ca.pem", authority),
        &sample,
    ));
    assert_eq!(
        listing.routes(),
        [
            "k8s-c1 ubuntu@10.0.0.1 (10.0.0.1) via 203.0.113.2",
            "k8s-c2 ubuntu@203.0.113.2 (10.0.0.2)",
            "k8s-w1 ubuntu@10.0.0.3 (10.0.0.3) via 203.0.113.2",
            "k8s-w2 ubuntu@203.0.113.4 (10.0.0.4)",
        ]
    );
    assert_eq!(listing.members("kube_control_plane"), "k8s-c1 k8s-c2");
    assert_eq!(listing.members("zone_nova"), "k8s-c1 k8s-c2 k8s-w1 k8s-w2");
}

#[test]
fn the_sample_with_a_bastion_logs_in_by_variables() {
    let url = http::serve(cloud);
    let project = Project::new();
    let run = |password| {
        let variables = [
            ("OS_USERNAME", "ann"),
            ("OS_USER_DOMAIN_NAME", "Users"),
            ("OS_PROJECT_NAME", "web"),
            ("OS_PASSWORD", password),
        ];
        let sample = format!("{SAMPLES}/openstack-bastion");
        Run::of(
            project
                .command(KSPRAY)
                .args(["inventory", "--list", "-i", &sample])
                .envs(variables)
                .env("OS_AUTH_URL", format!("{url}/identity/v3/")),
        )
    };
    let routes = Listing::of(run("hunter2")).routes();
    assert_eq!(
        routes[..3],
        [
            "gate jump@198.51.100.10",
            "k8s-c1 ubuntu@10.0.0.1 (10.0.0.1) via 198.51.100.10",
            "k8s-c2 ubuntu@10.0.0.2 (10.0.0.2) via 198.51.100.10",
        ]
    );
    run("mistyped")
        .exits(1)
        .says("401")
        .says("requires authentication")
        .never_says("mistyped");
}

#[test]
fn options_choose_name_and_group_servers() {
    let project = with_credential(&http::serve(cloud), "");
    let read = |options: &str| {
        list(
            project.write("os.yml", format!("plugin: openstack\n{options}")),
            "os.yml",
        )
    };
    let listing = Listing::of(read(
        "inventory_hostname: uuid\nserver_filters: {name: other}\ncompose: {state: openstack.status | lower}",
    ));
    assert_eq!(listing.members("test_one_nova"), "id-other");
    assert_eq!(listing.variables("id-other")["state"], "active");
    read("server_filters: {name: none}")
        .succeeds()
        .says("found no instances in OpenStack (test)");
    read("only_clouds: [tset]")
        .exits(1)
        .says("did you mean `test`");
}

#[test]
fn an_old_nova_without_a_version_in_the_catalog_gives_twins_by_id() {
    let url = http::serve(|request| {
        let server = |id| json!({"id": id, "name": "pool", "status": "ACTIVE", "addresses": {"net": [{"addr": "10.0.0.1", "version": 4}]}});
        let endpoint =
            json!({"interface": "public", "region_id": "one", "url": request.base() + "/compute"});
        match (
            request.url.path(),
            request.header("x-openstack-nova-api-version"),
        ) {
            ("/identity/v3/auth/tokens", _) => Reply::json(
                json!({"token": {"catalog": [{"type": "compute", "endpoints": [endpoint]}]}}),
            )
            .with("X-Subject-Token", "t"),
            ("/compute/", _) => Reply::json(json!({"versions": [{"id": "v2.0"}, {"id": "v2.1"}]})),
            ("/compute/v2.1/servers/detail", "2.1") => {
                Reply::json(json!({"servers": [server("one"), server("two")]}))
            }
            ("/compute/v2.1/servers/detail", _) => Reply::new(406, ""),
            _ => Reply::new(404, ""),
        }
    });
    let project = with_credential(&url, "");
    let listing = Listing::of(list(project.write("os.yml", "plugin: openstack"), "os.yml"));
    assert_eq!(listing.members("pool"), "one two");
}

//! A Galaxy server that real ansible-galaxy accepts too.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::support::http::{self, Reply, Request};

pub const TOKEN: &str = "the-token";

const RELEASES: [(&str, &str); 7] = [
    ("app", "1.0.0"),
    ("app", "2.0.0"),
    ("lib", "1.0.0"),
    ("lib", "1.5.0"),
    ("lib", "2.0.0"),
    ("lib", "3.0.0-beta"),
    ("damaged", "1.0.0"),
];

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

pub fn archive(files: &[(&str, &str)], links: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        Default::default(),
    ));
    let header = |kind, size: usize| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(size as u64);
        header
    };
    for (path, content) in files {
        builder
            .append_data(
                &mut header(tar::EntryType::Regular, content.len()),
                path,
                content.as_bytes(),
            )
            .unwrap();
    }
    for (path, target) in links {
        builder
            .append_link(&mut header(tar::EntryType::Symlink, 0), path, target)
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

pub fn role(version: &str) -> Vec<u8> {
    archive(
        &[
            ("top/meta/main.yml", "dependencies: []"),
            ("top/tests/roles/x/meta/main.yml", "{}"),
            ("top/VERSION", version),
        ],
        &[],
    )
}

fn dependencies(name: &str, version: &str) -> Value {
    if name == "acme.app" {
        json!({"acme.lib": format!(">={version}")})
    } else {
        json!({})
    }
}

pub fn collection(full_name: &str, version: &str) -> Vec<u8> {
    let (namespace, name) = full_name.split_once('.').unwrap();
    let entry = |name, content: &str| json!({"name": name, "ftype": "file", "chksum_type": "sha256", "chksum_sha256": sha256(content.as_bytes())});
    let files = json!({"format": 1, "files": [entry("VERSION", version)]}).to_string();
    let info = json!({"namespace": namespace, "name": name, "version": version, "dependencies": dependencies(full_name, version)});
    let manifest = json!({"format": 1, "collection_info": info, "file_manifest_file": entry("FILES.json", &files)});
    archive(
        &[
            ("MANIFEST.json", &manifest.to_string()),
            ("FILES.json", &files),
            ("VERSION", version),
        ],
        &[],
    )
}

pub fn start() -> String {
    http::serve(answer)
}

pub fn answer(request: &Request) -> Reply {
    let base = request.base();
    let versions = |wanted: &str| -> Vec<_> {
        RELEASES
            .iter()
            .filter(|(name, _)| *name == wanted)
            .map(|(_, version)| json!({"version": version}))
            .collect()
    };
    let path: Vec<_> = request
        .url
        .path()
        .split('/')
        .filter(|part| !part.is_empty())
        .collect();
    Reply::json(match path[..] {
        [] => return Reply::new(200, "<html>"),
        ["roles", file] => return Reply::new(200, role(file.trim_end_matches(".tar.gz"))),
        _ if request.header("authorization") != format!("Token {TOKEN}") => {
            return Reply::new(401, "");
        }
        ["api"] => json!({"available_versions": {"v1": "v1/", "v3": "v3/"}}),
        ["api", "v1", "roles"] => {
            let known = request.query("name").filter(|name| name != "none");
            json!({"results": Vec::from_iter(known.map(|name| json!({"id": 7, "name": name})))})
        }
        ["api", "v1", "roles", "7", "versions"] => {
            let release =
                |name| json!({"name": name, "download_url": format!("{base}/roles/{name}.tar.gz")});
            json!({"results": (["v1.2", "v1.10"].map(release))})
        }
        ["api", "v3", "collections", "acme", name, ..] if versions(name).is_empty() => {
            return Reply::new(404, "{}");
        }
        ["api", "v3", "collections", "acme", _] => {
            json!({"created_at": "2024-01-01", "updated_at": "2024-01-01"})
        }
        ["api", "v3", "collections", "acme", name, "versions"] => {
            let (all, offset) = (
                versions(name),
                request
                    .query("offset")
                    .map_or(0, |offset| offset.parse().unwrap()),
            );
            let next = (offset + 2 < all.len())
                .then(|| format!("{}?offset={}", request.url.path(), offset + 2));
            json!({"data": all.iter().skip(offset).take(2).collect::<Vec<_>>(), "links": {"next": next}})
        }
        [
            "api",
            "v3",
            "collections",
            "acme",
            name,
            "versions",
            version,
        ] => {
            let full_name = format!("acme.{name}");
            json!({
                "href": request.url.path(), "namespace": {"name": "acme"}, "collection": {"name": name}, "version": version,
                "download_url": format!("{base}/download/{name}/{version}/acme-{name}-{version}.tar.gz"),
                "artifact": {"sha256": sha256(&collection(&full_name, version))},
                "metadata": {"dependencies": dependencies(&full_name, version)},
            })
        }
        ["download", "damaged", ..] => return Reply::new(200, collection("acme.damaged", "0.0.1")),
        ["download", name, version, _] => {
            return Reply::new(200, collection(&format!("acme.{name}"), version));
        }
        _ => return Reply::new(404, "{}"),
    })
}

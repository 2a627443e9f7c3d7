//! The fuzz targets, on seeded mutations of real inputs. FUZZ_CASES and FUZZ_SEED make a run longer
//! or another, and FUZZ_CORPUS names a folder in which to leave the real inputs for libFuzzer.

#[path = "../../fuzz/parsers/lib.rs"]
mod targets;

use fastrand::Rng;

const PIECES: &[&str] = &[
    "{{",
    "}}",
    "{%",
    "%}",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "'",
    "\"",
    "\\",
    "\n",
    "\r\n",
    "\t",
    " ",
    ",",
    ":",
    ": ",
    "- ",
    "-",
    "=",
    "|",
    "&",
    "*",
    "!",
    "?",
    "#",
    ".",
    "/",
    "%",
    "~",
    "`",
    "é",
    "😀",
    "\u{0}",
    "\u{feff}",
    "0",
    "-1",
    "''",
    "[]",
    "{}",
    "none",
    "1e999",
    "65536",
    "9223372036854775807",
    "-9223372036854775808",
    "170141183460469231731687303715884105727",
];

const NETWORKS: &str = "apiVersion: kspray/v1
networking:
  machineNetwork: [{cidr: 10.0.0.0/24}]
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd01::/48', hostPrefix: 64}]
  serviceNetwork: [172.30.0.0/16, 'fd02::/112']
";

/// The text of the project's files that match.
fn files(patterns: &[&str]) -> Vec<String> {
    let paths = patterns.iter().flat_map(|pattern| {
        glob::glob(&format!("{}/{pattern}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    });
    paths
        .filter_map(|path| std::fs::read_to_string(path.ok()?).ok())
        .collect()
}

fn table_cases() -> Vec<String> {
    let tables = files(&["tests/templates/*.txt"]);
    let cases = tables
        .iter()
        .flat_map(|table| table.lines())
        .filter_map(|line| Some(line.split_once(" ==> ")?.0));
    let templates = cases.flat_map(|case| match case.split_once(": ") {
        Some(("text" | "file", text)) => vec![text.to_owned()],
        // The first error ends a render, so short expressions get further than whole lines.
        _ => itertools::chain([case], case.split("), "))
            .map(|part| {
                format!(
                    "{{{{ {part}{} }}}}",
                    if part.matches('(').count() > part.matches(')').count() {
                        ")"
                    } else {
                        ""
                    }
                )
            })
            .collect(),
    });
    templates
        .map(|template| template.replace('⏎', "\n"))
        .collect()
}

/// A spec for each top-level field, since one mistake hides the checks that follow it.
fn top_fields(spec: &str) -> Vec<String> {
    let field = regex::Regex::new(r"(?m)^\w.*\n(?: .*\n)*").unwrap();
    field
        .find_iter(spec)
        .map(|found| format!("apiVersion: kspray/v1\n{}", found.as_str()))
        .collect()
}

fn mutated(seeds: &[String], random: &mut Rng) -> String {
    let mut text: Vec<char> = random.choice(seeds).unwrap().chars().take(2000).collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=text.len());
        let word = text[start..]
            .iter()
            .take_while(|c| c.is_alphanumeric())
            .count();
        let end = (start + random.choice([0, 1, word, word, 8]).unwrap()).min(text.len());
        let other = random.choice(seeds).unwrap();
        let piece: String = match random.u8(..6) {
            0 => String::new(),
            1 => other
                .chars()
                .skip(random.usize(..=other.len()))
                .take(random.usize(..40))
                .collect(),
            2 => random
                .choice(
                    other
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .collect::<Vec<_>>(),
                )
                .unwrap()
                .into(),
            3 if random.u8(..10) == 0 => random.choice(PIECES).unwrap().repeat(300),
            _ => (*random.choice(PIECES).unwrap()).into(),
        };
        text.splice(start..end, piece.chars());
    }
    text.into_iter().collect()
}

fn fuzz(name: &str, target: fn(&str), seeds: &[impl ToString]) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let (cases, mut random) = (
        setting("FUZZ_CASES", 2000),
        Rng::with_seed(setting("FUZZ_SEED", 1)),
    );
    let seeds: Vec<_> = seeds.iter().map(ToString::to_string).collect();
    if let Some(corpus) = std::env::var_os("FUZZ_CORPUS") {
        let folder = std::path::Path::new(&corpus).join(name);
        std::fs::create_dir_all(&folder).unwrap();
        for (number, seed) in seeds.iter().enumerate() {
            std::fs::write(folder.join(number.to_string()), seed).unwrap();
        }
    }
    let crashes = move || {
        let inputs = (0..cases).map(|_| mutated(&seeds, &mut random));
        inputs
            .filter(|input| std::panic::catch_unwind(|| target(input)).is_err())
            .take(20)
            .collect::<Vec<_>>()
    };
    let crashes = std::thread::Builder::new()
        .stack_size(256 << 20)
        .spawn(crashes)
        .unwrap()
        .join()
        .unwrap();
    assert!(crashes.is_empty(), "{crashes:#?}");
}

macro_rules! fuzz {
    ($($target:ident: $seeds:expr;)*) => {$(
        #[test]
        #[ignore = "make test-full"]
        fn $target() {
            fuzz(stringify!($target), targets::$target, &$seeds);
        }
    )*};
}

fuzz! {
    yaml: [files(&["roles/**/*.yml", "tests/templates/project/group_vars/*"]), vec!["a: &a {x: !!set {y}, ? 1: !!binary YQ==}\nb: {<<: *a}\nc: >+\n  x\n\nd: [1:30, 0x1f, .inf]".into(); 20]].concat();
    template: table_cases();
    regex: ["(?i)^(?P<a>\\w+)[^]\\d-]{1,3}(?P=a)$\n\\g<a>\\1\\n\nab ab", "(?x) a (?#note) (?<=a)\\Z|\\bb*?(?(1)c|d)\\x41\\101\n\\0\\g<0>\naé\nb", "(?a:[\\s\\S]{,2})++\\N{DASH}\n\\\\\n"];
    jmespath: ["[?cpus > `2` && !gpu].{a: name, b: disks[0]} | [::-1]", "sort_by(@, &net.ip)[*].disks[]", "[].[\"name\", 'x', `[1]`].*", "merge([0], {a: to_number(join('', [].name))}) || max([].cpus)"];
    literal: ["{'a': [1, -2.5e3, (None, True)], \"b\\x41\\u00e9\": r'\\n' '''x''', 0x1f: {1, 2}}", "[null, {\"a\": 1_0}]"];
    key_value: ["a=1 b='x y' c={{ d | e('f g') }} h=\"i\\\"\" chdir=/tmp rest {% if a %}b{% endif %}\n\\n \\\n x"];
    vault: ["$ANSIBLE_VAULT;1.2;AES256;prod\n36313632\n0a36330a3634\n"];
    inventory: [files(&["inventory/**/hosts*", "inventory/**/inventory.*"]), vec!["a[01:10:2].x:22 v='1 2' w=[1]\n[g]\n[::1]:2\nb[a:c]\n[g:vars]\nx=1\n[p:children]\ng\n#p[0:1]:&g:!~a.*,b?".into(); 5]].concat();
    playbook: [files(&["playbooks/*.yml"]), files(&["roles/*/tasks/*.yml"]).iter().map(|tasks| format!("- hosts: all\n  tasks:\n{}", tasks.replace("---\n", "").lines().map(|line| format!("  {line}\n")).collect::<String>())).collect()].concat();
    ssh_files: ["Host web !db *.x\n  HostName %h.example\n  Port=22\n  IdentityFile \"~/a b\" ${HOME}/%r\n  ProxyCommand nc %h %p\nMatch final host web user a,b\n  ConnectTimeout 1m30s\n", "@cert-authority *.x,![web]:2222 ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f\n|1|YWJj|ZGVm ssh-rsa AAAA\n[web]:2222 ssh-ed25519 AAAA\n", "-o Port=2 -J a@b:22,c -W %h:%p -i key -p2 -vA host"];
    ini: ["[DEFAULT]\na = 1\n[defaults] ; note\nforks: 5\nroles_path = a:\n  b\n# x\nc = %(a)s\n"];
    cluster_spec: [files(&["tests/it/cluster/*.yaml", "lab/demo/cluster.yaml"]).iter().flat_map(|spec| top_fields(spec)).collect(), vec![NETWORKS.into(); 10]].concat();
}

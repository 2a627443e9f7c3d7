//! `plugin: aws_ec2`: EC2 instances, through the user's own `aws` command and so their login.

use std::process::Command;
use std::sync::Arc;

use indexmap::IndexMap;

use super::config::{Config, first_on};
use super::construction::Construction;
use super::machine::{self, Machine, Record};
use super::program;
use super::reader::{Reader, mapping};
use kspray_data::{Error, Map, Result, Value, json, secrets, warnings};
use kspray_template::Templar;

const LEFT_TO_ANSIBLE: [&str; 6] = [
    "allow_duplicated_hosts",
    "use_contrib_script_compatible_ec2_tag_keys",
    "use_contrib_script_compatible_sanitization",
    "use_ssm_inventory",
    "route53_enabled",
    "include_extra_api_calls",
];

const OPTIONS: [&str; 24] = [
    "assume_role_arn",
    "iam_role_arn",
    "regions",
    "region",
    "aws_region",
    "filters",
    "include_filters",
    "exclude_filters",
    "hostnames",
    "hostvars_prefix",
    "hostvars_suffix",
    "strict_permissions",
    "profile",
    "aws_profile",
    "endpoint_url",
    "aws_endpoint_url",
    "access_key",
    "aws_access_key",
    "aws_access_key_id",
    "secret_key",
    "aws_secret_key",
    "aws_secret_access_key",
    "session_token",
    "aws_session_token",
];

/// They go to `aws` in its environment, where no process list shows them.
const CREDENTIALS: [(&str, &[&str]); 3] = [
    (
        "AWS_ACCESS_KEY_ID",
        &["access_key", "aws_access_key", "aws_access_key_id"],
    ),
    (
        "AWS_SECRET_ACCESS_KEY",
        &["secret_key", "aws_secret_key", "aws_secret_access_key"],
    ),
    ("AWS_SESSION_TOKEN", &["session_token", "aws_session_token"]),
];

const RENAMING: &str = "name hosts by something unique: `hostnames: [instance-id]`";

/// Each `aws` is a Python process of some 100 MB.
const REGIONS_AT_ONCE: usize = 6;

pub fn beyond(options: &Map) -> Option<&'static str> {
    first_on(options, &LEFT_TO_ANSIBLE)
}

pub fn read(reader: &mut Reader, options: &Map) -> Result<()> {
    let mut config = Config::new(options, &[&OPTIONS[..], &LEFT_TO_ANSIBLE].concat(), reader)?;
    assume_role(&mut config)?;
    let construction = Construction::new(&config, reader.inventory)?;
    let regions = regions(&config)?;
    let mut machines = Vec::new();
    for batch in regions.chunks(REGIONS_AT_ONCE) {
        let found = std::thread::scope(|scope| {
            let threads: Vec<_> = batch
                .iter()
                .map(|region| scope.spawn(|| instances_in(region, &config)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("no panic while asking aws"))
                .collect::<Result<Vec<_>>>()
        })?;
        for instance in found.iter().flatten() {
            machines.push(machine(instance, &config, reader)?);
        }
    }
    // EC2 lists instances in no set order, and the first control-plane host should stay the first.
    machines.sort_by(|a, b| (&a.name, &b.id).cmp(&(&b.name, &a.id)));
    // As in Ansible, the last id stands for all of one name. A cluster cannot do without the others.
    let layout = reader.inventory.options.layout;
    machines.dedup_by(|other, kept| {
        let is_twin = other.name == kept.name
            && !kept.name.is_empty()
            && !kept.is_in_cluster(&layout)
            && !other.is_in_cluster(&layout);
        if is_twin {
            let message = format!(
                "several instances are named `{}`, and only {} is reached by it",
                kept.name, kept.id
            );
            warnings::warn(Error::new(message).hint(RENAMING));
        }
        is_twin
    });
    let source = format!("AWS ({})", regions.join(", "));
    let hosts = machine::add_all(reader, machines, &source, RENAMING)?;
    construction.apply_to_machines(reader, &hosts)
}

/// Puts the role's credentials in place of the user's.
fn assume_role(config: &mut Config) -> Result<()> {
    let Some(role) = config.text_of_any(&["assume_role_arn", "iam_role_arn"]) else {
        return Ok(());
    };
    let region = config
        .texts("regions")
        .into_iter()
        .next()
        .unwrap_or_else(home_region);
    let mut command = aws(["sts", "assume-role"], &region, config);
    command.args([
        &format!("--role-arn={role}"),
        "--role-session-name=kspray-inventory",
    ]);
    let granted = program::json_output(&mut command)?.entries("Credentials");
    for ((_, names), field) in
        CREDENTIALS
            .iter()
            .zip(["AccessKeyId", "SecretAccessKey", "SessionToken"])
    {
        config.set(names[0], granted.get(field).into());
    }
    // `aws` would prefer a profile to them.
    for name in ["profile", "aws_profile"] {
        config.set(name, Value::Null);
    }
    Ok(())
}

fn home_region() -> String {
    std::env::var("AWS_REGION")
        .or(std::env::var("AWS_DEFAULT_REGION"))
        .unwrap_or("us-east-1".into())
}

fn aws([service, action]: [&str; 2], region: &str, config: &Config) -> Command {
    let mut command = Command::new("aws");
    command.args([
        service,
        action,
        "--output=json",
        &format!("--region={region}"),
    ]);
    command.args(
        config
            .text_of_any(&["profile", "aws_profile"])
            .map(|name| format!("--profile={name}")),
    );
    command.args(
        config
            .text_of_any(&["endpoint_url", "aws_endpoint_url"])
            .map(|url| format!("--endpoint-url={url}")),
    );
    for (variable, names) in CREDENTIALS {
        if let Some(secret) = config.text_of_any(names) {
            secrets::register(&secret);
            command.env(variable, secret);
        }
    }
    command
}

fn regions(config: &Config) -> Result<Vec<String>> {
    let mut regions = config.texts("regions");
    if regions.is_empty() {
        regions.extend(config.text_of_any(&["region", "aws_region"]));
    }
    if regions.is_empty() {
        let all = program::json_output(&mut aws(
            ["ec2", "describe-regions"],
            &home_region(),
            config,
        ))?;
        regions.extend(
            all.items("Regions")
                .iter()
                .filter_map(|region| region.text("RegionName"))
                .map(String::from),
        );
    }
    Ok(regions)
}

/// Those that `filters` or any of `include_filters` finds, and none of `exclude_filters`.
fn instances_in(region: &str, config: &Config) -> Result<Vec<Value>> {
    let mut wanted: Vec<_> = config.list("include_filters").iter().collect();
    if wanted.is_empty() || config.get("filters").is_truthy() {
        wanted.push(config.get("filters"));
    }
    let mut found = IndexMap::new();
    for filters in wanted {
        found.extend(describe(region, filters, config)?);
    }
    for filters in config.list("exclude_filters") {
        let unwanted = describe(region, filters, config)?;
        found.retain(|id, _| !unwanted.contains_key(id));
    }
    Ok(found.into_values().collect())
}

fn describe(region: &str, filters: &Value, config: &Config) -> Result<IndexMap<String, Value>> {
    let mut command = aws(["ec2", "describe-instances"], region, config);
    if filters.is_truthy() {
        command.args(["--filters", &filters_json(&mapping(filters, "a filter")?)]);
    }
    let answer = match program::json_output(&mut command) {
        Err(error) if is_denial(&error) && !config.flag("strict_permissions", true)? => {
            warnings::warn(error);
            Value::Null
        }
        answer => answer?,
    };
    let instances = answer.items("Reservations").iter().flat_map(|reservation| {
        reservation
            .items("Instances")
            .iter()
            .map(move |instance| (reservation, instance))
    });
    let exists = |instance: &Value| {
        !matches!(
            instance.get("State").and_then(|state| state.text("Name")),
            Some("terminated" | "shutting-down")
        )
    };
    let entry = |(reservation, instance): (&Value, &Value)| {
        let id = instance.text("InstanceId").unwrap_or_default().to_owned();
        (id, variables(instance, reservation, region).into())
    };
    Ok(instances
        .filter(|(_, instance)| exists(instance))
        .map(entry)
        .collect())
}

fn is_denial(error: &Error) -> bool {
    error
        .notes
        .iter()
        .any(|said| said.contains("(UnauthorizedOperation)") || said.contains("(AuthFailure)"))
}

fn filters_json(filters: &Map) -> String {
    let word = |value: &Value| match value {
        Value::Bool(flag) => flag.to_string(),
        other => other.to_string(),
    };
    let filter = |(name, values): (&Value, &Value)| {
        kspray_data::map! { "Name" => name, "Values" => values.one_or_many().iter().map(word).collect::<Value>() }
    };
    json::dump(
        &filters.iter().map(filter).collect(),
        json::Style::default(),
    )
}

/// An instance as Ansible's plugin gives it: names in snake case, and tags as a mapping.
fn variables(instance: &Value, reservation: &Value, region: &str) -> Map {
    let mut variables = snake_keys(instance).as_map().cloned().unwrap_or_default();
    let tags: Map = instance
        .items("Tags")
        .iter()
        .filter_map(|tag| tag.get("Key").zip(tag.get("Value")))
        .collect();
    variables.insert("tags", tags.clone());
    variables.insert("ec2_tags", tags);
    variables.insert("owner_id", reservation.get("OwnerId"));
    variables.insert("reservation_id", reservation.get("ReservationId"));
    if let Some(Value::Map(placement)) = variables.get_mut("placement") {
        placement.insert("region", region);
    }
    variables
}

fn snake_keys(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(snake_keys).collect(),
        Value::Map(map) => Value::Map(
            map.iter()
                .map(|(key, item)| (snake_case(&key.to_string()), snake_keys(item)))
                .collect(),
        ),
        other => other.clone(),
    }
}

fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let starts_word = index > 0
            && letter.is_uppercase()
            && (!letters[index - 1].is_uppercase()
                || letters
                    .get(index + 1)
                    .is_some_and(|next| next.is_lowercase()));
        snake.extend(starts_word.then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake
}

fn machine(instance: &Value, config: &Config, reader: &Reader) -> Result<Machine> {
    let templar = reader.templar;
    let [prefix, suffix] =
        ["hostvars_prefix", "hostvars_suffix"].map(|name| config.text(name).unwrap_or_default());
    let variables = instance
        .as_map()
        .into_iter()
        .flatten()
        .map(|(name, value)| (format!("{prefix}{name}{suffix}"), value));
    let mut machine = Machine {
        id: instance.text("instance_id").unwrap_or_default().to_owned(),
        metadata: instance.entries("tags"),
        private: instance
            .address("private_ip_address")
            .or(instance.address("ipv6_address")),
        public: instance.address("public_ip_address"),
        variables: variables.collect(),
        groups: vec!["aws_ec2".into()],
        ..Machine::default()
    };
    // A cluster's hosts are named as in Terraform; others as Ansible names them.
    let defaults = if machine.is_in_cluster(&reader.inventory.options.layout) {
        ["tag:Name", "instance-id"]
    } else {
        ["dns-name", "private-dns-name"]
    }
    .map(Value::from);
    let choices = Some(config.list("hostnames"))
        .filter(|choices| !choices.is_empty())
        .unwrap_or(&defaults);
    let name = choices
        .iter()
        .find_map(|choice| host_name(choice, instance, templar).transpose());
    machine.name = name.transpose()?.unwrap_or_default();
    // Ansible dials a host's name, so one that is an address is the user's choice of the way in.
    let ways = [
        "private_ip_address",
        "private_dns_name",
        "public_ip_address",
        "public_dns_name",
        "ipv6_address",
    ];
    let is_a_way = ways
        .iter()
        .any(|way| instance.text(way) == Some(&machine.name));
    if is_a_way && !machine.name.is_empty() && !config.list("hostnames").is_empty() {
        machine.chosen_address = Some(machine.name.clone());
    }
    Ok(machine)
}

/// One entry of `hostnames`: `tag:Name`, `private-ip-address`, either with `| filters`, or a
/// mapping that joins two of them.
fn host_name(choice: &Value, instance: &Value, templar: &Templar) -> Result<Option<String>> {
    let Some(written) = choice.as_text() else {
        let name = choice.get("name").ok_or_else(|| {
            Error::parse("an entry of `hostnames` needs a `name`").at(choice.place())
        })?;
        let name = host_name(name, instance, templar)?;
        let prefix = choice
            .get("prefix")
            .map(|prefix| host_name(prefix, instance, templar))
            .transpose()?
            .flatten();
        let separator = choice.get("separator").map_or("_".into(), Value::to_string);
        return Ok(
            name.map(|name| prefix.map(|prefix| prefix + &separator).unwrap_or_default() + &name)
        );
    };
    let Some((field, filters)) = written.split_once('|') else {
        return Ok(field_value(written, instance));
    };
    let Some(value) = field_value(field.trim(), instance) else {
        return Ok(None);
    };
    let scope = templar.scope(Arc::new(kspray_data::map! { "value" => value }));
    Ok(Some(
        scope
            .evaluate(&written.derive(format!("value | {filters}")))?
            .to_string(),
    ))
}

fn field_value(field: &str, instance: &Value) -> Option<String> {
    if let Some(wanted) = field.strip_prefix("tag:") {
        let tags = instance.get("tags")?;
        return wanted.split(',').find_map(|tag| match tag.split_once('=') {
            Some((key, value)) => (tags.text(key) == Some(value)).then(|| format!("{key}_{value}")),
            None => tags.text(tag).map(String::from),
        });
    }
    let found = match field {
        "dns-name" => instance.text("public_dns_name"),
        "ip-address" | "network-interface.association.public-ip" => {
            instance.text("public_ip_address")
        }
        "private-ip-address" | "network-interface.addresses.private-ip-address" => {
            instance.text("private_ip_address")
        }
        "availability-zone" => instance.get("placement")?.text("availability_zone"),
        _ => match field.replace('-', "_") {
            name if instance.get(&name).is_some() => instance.text(&name),
            _ => Some(field),
        },
    };
    found.map(String::from)
}

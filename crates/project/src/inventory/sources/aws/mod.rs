//! `plugin: aws_ec2`: EC2 instances.

mod instances;

use std::sync::Arc;

use futures::future::try_join_all;

use super::config::{Config, first_on};
use super::construction::Construction;
use super::machine::{self, Machine, Record};
use super::reader::Reader;
use crate::aws::{Credentials, EC2, Login, variable};
use kspray_data::{Error, Map, Result, Value, http, warnings};
use kspray_template::Templar;

const LEFT_TO_ANSIBLE: [&str; 6] = [
    "allow_duplicated_hosts",
    "use_contrib_script_compatible_ec2_tag_keys",
    "use_contrib_script_compatible_sanitization",
    "use_ssm_inventory",
    "route53_enabled",
    "include_extra_api_calls",
];

const OPTIONS: &[&str] = &[
    "regions",
    "filters",
    "include_filters",
    "exclude_filters",
    "hostnames",
    "hostvars_prefix",
    "hostvars_suffix",
    "strict_permissions",
];

/// The names of the other options.
const ROLE: &[&str] = &["assume_role_arn", "iam_role_arn"];
const REGION: &[&str] = &["region", "aws_region"];
const PROFILE: &[&str] = &["profile", "aws_profile"];
const ENDPOINT: &[&str] = &["endpoint_url", "aws_endpoint_url"];
const KEY: &[&str] = &["access_key", "aws_access_key", "aws_access_key_id"];
const SECRET: &[&str] = &["secret_key", "aws_secret_key", "aws_secret_access_key"];
const TOKEN: &[&str] = &["session_token", "aws_session_token"];

const RENAMING: &str = "name hosts by something unique: `hostnames: [instance-id]`";

pub fn beyond(options: &Map) -> Option<&'static str> {
    first_on(options, &LEFT_TO_ANSIBLE)
}

pub fn read(reader: &mut Reader, options: &Map) -> Result<()> {
    let names = [
        OPTIONS,
        &LEFT_TO_ANSIBLE,
        ROLE,
        REGION,
        PROFILE,
        ENDPOINT,
        KEY,
        SECRET,
        TOKEN,
    ];
    let config = Config::new(options, &names.concat(), reader)?;
    let construction = Construction::new(&config, reader.inventory)?;
    let (regions, found) = http::complete(ask(&config))?;
    let machines = found.iter().map(|it| machine(it, &config, reader));
    let mut machines = machines.collect::<Result<Vec<_>>>()?;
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

/// The regions, and the instances in them.
async fn ask(config: &Config) -> Result<(Vec<String>, Vec<Value>)> {
    let mut regions = config.texts("regions");
    if regions.is_empty() {
        regions.extend(config.text_of_any(REGION));
    }
    let part = |names, name| config.text_of_any(names).or(variable(name));
    let keys = part(KEY, "AWS_ACCESS_KEY_ID").zip(part(SECRET, "AWS_SECRET_ACCESS_KEY"));
    let is_given = config.text_of_any(&[KEY, SECRET, TOKEN].concat()).is_some();
    let token = part(TOKEN, "AWS_SESSION_TOKEN");
    if is_given && keys.is_none() {
        return Err(config.refuse("access_key", "and `secret_key` are needed together"));
    }
    let keys = keys.filter(|_| is_given);
    let login = Login {
        profile: config.text_of_any(PROFILE),
        keys: keys.map(|(id, secret)| Credentials::new(id, secret, token, None, "the inventory")),
        role: config.text_of_any(ROLE),
        region: regions.first().cloned(),
        endpoint: config.text_of_any(ENDPOINT),
        client: None,
    };
    let aws = login.open().await?;
    if regions.is_empty() {
        let enabled = [("AllRegions", "false")];
        let all = aws
            .call(EC2, aws.region(), "DescribeRegions", &enabled)
            .await?;
        let listed = all.items("regionInfo").iter();
        regions.extend(listed.filter_map(|it| it.text("regionName").map(String::from)));
    }
    let found = try_join_all(regions.iter().map(|it| instances::of(&aws, it, config))).await?;
    Ok((regions, found.concat()))
}

fn machine(instance: &Value, config: &Config, reader: &Reader) -> Result<Machine> {
    let templar = reader.templar;
    let [prefix, suffix] =
        ["hostvars_prefix", "hostvars_suffix"].map(|name| config.text(name).unwrap_or_default());
    let entries = instance.as_map().into_iter().flatten();
    let variables = entries.map(|(name, value)| (format!("{prefix}{name}{suffix}"), value));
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
    let given = config.list("hostnames");
    let choices = if given.is_empty() { &defaults } else { given };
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
    if is_a_way && !given.is_empty() {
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
        let prefix = choice.get("prefix");
        let prefix = prefix.map_or(Ok(None), |prefix| host_name(prefix, instance, templar))?;
        let separator = choice.get("separator").map_or("_".into(), Value::to_string);
        let prefix = prefix.map(|prefix| prefix + &separator).unwrap_or_default();
        return Ok(name.map(|name| prefix + &name));
    };
    let Some((field, filters)) = written.split_once('|') else {
        return Ok(field_value(written, instance));
    };
    let Some(value) = field_value(field.trim(), instance) else {
        return Ok(None);
    };
    let scope = templar.scope(Arc::new(kspray_data::map! { "value" => value }));
    let name = scope.evaluate(&written.derive(format!("value | {filters}")))?;
    Ok(Some(name.to_string()))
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

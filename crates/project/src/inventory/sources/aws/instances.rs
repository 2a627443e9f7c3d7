//! Asks EC2 for a region's instances, and gives them the shape that Ansible's plugin does.

use indexmap::IndexMap;

use crate::aws::{Aws, EC2};
use crate::inventory::sources::config::Config;
use crate::inventory::sources::machine::Record;
use crate::inventory::sources::reader::mapping;
use kspray_data::{Map, Result, Value, warnings};

/// The fields that AWS's SDKs name otherwise than its XML does, besides those where `Set` only becomes `s`.
const RENAMED: [(&str, &str); 13] = [
    ("blockDeviceMapping", "block_device_mappings"),
    ("dnsName", "public_dns_name"),
    ("instanceState", "state"),
    ("ipAddress", "public_ip_address"),
    ("ipv4PrefixSet", "ipv4_prefixes"),
    ("ipv6AddressSet", "ipv6_addresses"),
    ("ipv6AddressesSet", "ipv6_addresses"),
    ("ipv6PrefixSet", "ipv6_prefixes"),
    ("privateIpAddressSet", "private_ip_addresses"),
    ("privateIpAddressesSet", "private_ip_addresses"),
    ("productCode", "product_code_id"),
    ("reason", "state_transition_reason"),
    ("type", "product_code_type"),
];

/// XML has no types, so these are told by the ends of their names.
const NUMBERS: [&str; 7] = [
    "code", "Core", "Count", "Index", "Limit", "Number", "Timeout",
];
const SWITCHES: [&str; 12] = [
    "configured",
    "deleteOnTermination",
    "ebsOptimized",
    "enaSupport",
    "enabled",
    "Record",
    "hiddenByDefault",
    "isPrimaryIpv6",
    "managed",
    "primary",
    "sourceDestCheck",
    "Enabled",
];

/// Those that `filters` or any of `include_filters` finds, and none of `exclude_filters`.
pub async fn of(aws: &Aws, region: &str, config: &Config) -> Result<Vec<Value>> {
    let mut wanted: Vec<_> = config.list("include_filters").iter().collect();
    if wanted.is_empty() || config.get("filters").is_truthy() {
        wanted.push(config.get("filters"));
    }
    let mut found = IndexMap::new();
    for filters in wanted {
        found.extend(describe(aws, region, filters, config).await?);
    }
    for filters in config.list("exclude_filters") {
        let unwanted = describe(aws, region, filters, config).await?;
        found.retain(|id, _| !unwanted.contains_key(id));
    }
    Ok(found.into_values().collect())
}

async fn describe(
    aws: &Aws,
    region: &str,
    filters: &Value,
    config: &Config,
) -> Result<IndexMap<String, Value>> {
    let mut fields = Vec::new();
    for ((name, values), filter) in mapping(filters, "a filter")?.iter().zip(1..) {
        fields.push((format!("Filter.{filter}.Name"), name.to_string()));
        for (value, index) in values.one_or_many().iter().zip(1..) {
            let word = match value {
                Value::Bool(flag) => flag.to_string(),
                other => other.to_string(),
            };
            fields.push((format!("Filter.{filter}.Value.{index}"), word));
        }
    }
    let (mut found, mut asked) = (IndexMap::new(), fields.clone());
    loop {
        let page = match aws.call(EC2, region, "DescribeInstances", &asked).await {
            Err(failure)
                if ["UnauthorizedOperation", "AuthFailure"].contains(&&*failure.code)
                    && !config.flag("strict_permissions", true)? =>
            {
                warnings::warn(failure.error);
                return Ok(found);
            }
            page => page?,
        };
        for reservation in page.items("reservationSet") {
            for instance in reservation.items("instancesSet") {
                let state = instance.get("instanceState").and_then(|it| it.text("name"));
                if !matches!(state, Some("terminated" | "shutting-down")) {
                    let id = instance.text("instanceId").unwrap_or_default();
                    found.insert(id.into(), variables(instance, reservation, region).into());
                }
            }
        }
        let Some(token) = page.text("nextToken") else {
            return Ok(found);
        };
        asked = [&fields[..], &[("NextToken".into(), token.into())]].concat();
    }
}

fn variables(instance: &Value, reservation: &Value, region: &str) -> Map {
    let mut variables = typed("", instance).as_map().cloned().unwrap_or_default();
    let tags = instance.items("tagSet").iter();
    let tags: Map = tags
        .filter_map(|it| it.get("key").zip(it.get("value")))
        .collect();
    if let Some(groups) = variables.remove("groups") {
        variables.insert("security_groups", groups);
    }
    variables.insert("tags", tags.clone());
    variables.insert("ec2_tags", tags);
    variables.insert("owner_id", reservation.get("ownerId"));
    variables.insert("reservation_id", reservation.get("reservationId"));
    if let Some(Value::Map(placement)) = variables.get_mut("placement") {
        placement.insert("region", region);
    }
    variables
}

/// The element of this name, as the SDKs give it.
fn typed(name: &str, value: &Value) -> Value {
    let ends_in = |endings: &[&str]| endings.iter().any(|it| name.ends_with(it));
    let entry = |(name, value): (&Value, _)| {
        let name = name.to_string();
        (renamed(&name), typed(&name, value))
    };
    match value {
        Value::List(items) => items.iter().map(|item| typed("", item)).collect(),
        Value::Map(map) => Value::Map(map.iter().map(entry).collect()),
        _ if ends_in(&["Set", "Mapping", "Codes"]) => Vec::<Value>::new().into(),
        _ if ends_in(&SWITCHES) => (value.as_str() == Some("true")).into(),
        _ if ends_in(&NUMBERS)
            && let Some(number) = value.to_int() =>
        {
            number.into()
        }
        _ if ends_in(&["Time"]) => {
            let whole_seconds = value.to_string().replace(".000Z", "Z");
            whole_seconds.replace('Z', "+00:00").into()
        }
        _ => value.clone(),
    }
}

fn renamed(name: &str) -> String {
    let listed = RENAMED.iter().find(|it| it.0 == name);
    match (listed, name.strip_suffix("Set")) {
        (Some((_, other)), _) => other.to_string(),
        (_, Some(singular)) => snake_case(singular) + "s",
        _ => snake_case(name),
    }
}

fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before_lower = letters.get(index + 1).is_some_and(|it| it.is_lowercase());
        let starts_word = index > 0
            && letter.is_uppercase()
            && (!letters[index - 1].is_uppercase() || before_lower);
        snake.extend(starts_word.then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake
}

//! Who the task runs as, with what environment, and when.

use itertools::Itertools;
use jiff::tz::{Offset, TimeZone};

use super::{Reading, pairs};
use crate::platform::launch::job::moment;
use kspray_data::{Map, Value, map};

pub fn user(reading: &Reading, facts: &mut Map) {
    let number = |text: &str| text.parse::<i64>().ok();
    if let Some((name, _, uid, gid, gecos, home, shell)) =
        reading.section("account").split(':').collect_tuple()
    {
        facts.merge(&map! {
            "user_id" => name,
            "user_uid" => number(uid),
            "user_gid" => number(gid),
            "user_gecos" => gecos,
            "user_dir" => home,
            "user_shell" => shell,
        });
    }
    let status = pairs(reading.text("/proc/self/status"), ':');
    for (line, kind) in [("Uid", "user"), ("Gid", "group")] {
        let ids = status.get(line).copied().unwrap_or_default();
        if let Some((real, effective)) = ids.split_whitespace().next_tuple() {
            facts.insert(format!("real_{kind}_id"), number(real));
            facts.insert(format!("effective_{kind}_id"), number(effective));
        }
    }
}

pub fn environment(reading: &Reading, facts: &mut Map) {
    let entries = reading.section("environment").split('\0');
    let variables = entries.filter_map(|entry| entry.split_once('='));
    facts.insert("env", variables.collect::<Map>());
}

/// In the order of the kernel's numbers.
const CAPABILITIES: &str = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap \
    linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio \
    sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease \
    audit_write audit_control setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon \
    bpf checkpoint_restore";

pub fn capabilities(reading: &Reading, facts: &mut Map) {
    let status = pairs(reading.text("/proc/self/status"), ':');
    let bits = status.get("CapEff").copied().unwrap_or_default();
    let held = u64::from_str_radix(bits, 16).unwrap_or(0);
    // Every kernel that matters has the first 38.
    let is_limited = held.trailing_ones() < 38;
    let all = CAPABILITIES.split(' ').enumerate();
    let listed = all.filter(|(bit, _)| is_limited && held >> bit & 1 == 1);
    let names: Value = listed.map(|(_, name)| format!("cap_{name}")).collect();
    facts.insert("system_capabilities", names);
    let enforced = if is_limited { "True" } else { "False" };
    facts.insert("system_capabilities_enforced", enforced);
}

pub fn date_time(reading: &Reading, facts: &mut Map) {
    if let Some(clock) = clock(reading.section("date")) {
        facts.insert("date_time", clock);
    }
}

fn clock(printed: &str) -> Option<Map> {
    let mut words = printed.split(' ');
    let (epoch, offset, zone) = words.next_tuple()?;
    let moment = moment(&format!("{epoch}.{}", words.next().unwrap_or_default()))?;
    let hours_minutes: i32 = offset.parse().ok()?;
    let shift = Offset::from_seconds(hours_minutes / 100 * 3600 + hours_minutes % 100 * 60).ok()?;
    let local = moment.to_zoned_datetime(TimeZone::fixed(shift));
    let formats = [
        ("year", "%Y"),
        ("month", "%m"),
        ("weekday", "%A"),
        ("weekday_number", "%w"),
        ("weeknumber", "%W"),
        ("day", "%d"),
        ("hour", "%H"),
        ("minute", "%M"),
        ("second", "%S"),
        ("date", "%Y-%m-%d"),
        ("time", "%H:%M:%S"),
        ("iso8601_basic", "%Y%m%dT%H%M%S%6f"),
        ("iso8601_basic_short", "%Y%m%dT%H%M%S"),
    ];
    let mut clock: Map = formats
        .into_iter()
        .map(|(name, format)| (name, local.strftime(format).to_string()))
        .collect();
    clock.merge(&map! {
        "epoch" => epoch,
        "epoch_int" => epoch,
        "iso8601" => moment.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        "iso8601_micro" => moment.strftime("%Y-%m-%dT%H:%M:%S.%6fZ").to_string(),
        "tz" => zone,
        "tz_dst" => zone,
        "tz_offset" => offset,
    });
    Some(clock)
}

#[cfg(test)]
mod tests {
    #[test]
    fn local_fields_follow_the_hosts_offset_and_iso8601_stays_utc() {
        let clock = super::clock("1798160400 -0330 NST %N").unwrap();
        let field = |name| clock.get(name).unwrap().as_str().unwrap();
        assert_eq!(field("iso8601"), "2026-12-25T01:00:00Z");
        assert_eq!(field("iso8601_basic"), "20261224T213000000000");
        assert_eq!((field("weekday"), field("weeknumber")), ("Thursday", "51"));
    }
}

//! Processors, memory, and what the firmware says of the machine.

use itertools::Itertools;

use super::{Reading, pairs};
use kspray_data::{Map, map};

pub const SCRIPT: &str =
    "want /proc/cpuinfo /proc/meminfo /proc/uptime '/sys/class/dmi/id/*_*'; section nproc; nproc";

/// SMBIOS chassis types, from 1.
const FORM_FACTORS: &str = "Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,\
    Notebook,Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,\
    Expansion Chassis,Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,\
    Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,\
    IoT Gateway,Embedded PC,Mini PC,Stick PC";
const FIRMWARE: &str = "bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor \
    board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial \
    product_uuid product_version";

pub fn hardware(reading: &Reading, facts: &mut Map) {
    facts.merge(&processors(reading.text("/proc/cpuinfo")));
    let usable = reading.section("nproc").parse::<i64>().ok();
    facts.insert("processor_nproc", usable);
    facts.merge(&memory(reading.text("/proc/meminfo")));
    let uptime = reading.text("/proc/uptime").split('.').next();
    let seconds = uptime.and_then(|seconds| seconds.parse::<i64>().ok());
    facts.insert("uptime_seconds", seconds);
    let firmware = |name: &str| {
        let text = reading.file(&format!("/sys/class/dmi/id/{name}"));
        text.filter(|text| !text.is_empty()).unwrap_or("NA")
    };
    for name in FIRMWARE.split(' ') {
        facts.insert(name, firmware(name));
    }
    facts.insert("system_vendor", firmware("sys_vendor"));
    let chassis = firmware("chassis_type").parse::<usize>().ok();
    let form = chassis.and_then(|number| FORM_FACTORS.split(',').nth(number.checked_sub(1)?));
    facts.insert("form_factor", form.unwrap_or("NA"));
}

fn processors(cpuinfo: &str) -> Map {
    let lines = cpuinfo
        .lines()
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key.trim(), value.trim()))
        .collect_vec();
    let values = |wanted: &'static str| {
        let named = lines.iter().filter(move |(key, _)| *key == wanted);
        named.map(|(_, value)| *value)
    };
    let number = |key| {
        let first = values(key).next()?;
        first.parse::<usize>().ok().filter(|number| *number > 0)
    };
    let logical = values("processor").count();
    // Without a topology, as on ARM, each processor counts as a socket.
    let sockets = Some(values("physical id").unique().count())
        .filter(|count| *count > 0)
        .unwrap_or(logical);
    let cores = number("cpu cores").unwrap_or(1);
    let naming = [
        "processor",
        "vendor_id",
        "model name",
        "Processor",
        "cpu",
        "Vendor",
    ];
    map! {
        "processor" => lines.iter().filter(|(key, _)| naming.contains(key)).map(|(_, value)| *value).collect_vec(),
        "processor_count" => sockets,
        "processor_cores" => cores,
        "processor_threads_per_core" => number("siblings").map_or(1, |siblings| (siblings / cores).max(1)),
        "processor_vcpus" => logical,
        "flags" => values("flags").next().unwrap_or_default().split_whitespace().collect_vec(),
    }
}

fn memory(meminfo: &str) -> Map {
    let sizes = pairs(meminfo, ':');
    let kilobytes = |name| sizes.get(name)?.trim_end_matches(" kB").parse::<i64>().ok();
    let megabytes = |name| kilobytes(name).unwrap_or(0) / 1024;
    let [total, free, swap_total, swap_free] =
        ["MemTotal", "MemFree", "SwapTotal", "SwapFree"].map(megabytes);
    let reclaimable = free + megabytes("Cached") + megabytes("Buffers");
    map! {
        "memtotal_mb" => total,
        "memfree_mb" => free,
        "swaptotal_mb" => swap_total,
        "swapfree_mb" => swap_free,
        "memory_mb" => map! {
            "real" => map! { "total" => total, "used" => total - free, "free" => free },
            "nocache" => map! { "free" => reclaimable, "used" => total - reclaimable },
            "swap" => map! { "total" => swap_total, "free" => swap_free, "used" => swap_total - swap_free, "cached" => megabytes("SwapCached") },
        },
    }
}

# shellcheck shell=sh
for name in size removable queue/rotational queue/scheduler queue/logical_block_size queue/discard_granularity \
    device/vendor device/model device/sas_address device/sas_device_handle dm/name '*/start' '*/size'; do
    want "/sys/block/*/$name"
done
exist /sys/block/*/holders/* /sys/block/*/*/holders/*
if has vgs && [ -w /dev/mapper/control ]; then
    for report in vgs:vg_name,pv_count,lv_count,vg_size,vg_free lvs:lv_name,vg_name,lv_size pvs:pv_name,vg_name,pv_size,pv_free; do
        section "${report%:*}"
        limited "${report%:*}" --noheadings --nosuffix --units g --separator , -o "${report#*:}"
    done
fi

# shellcheck shell=sh
# A partition's name ends in a digit.
for name in size removable queue/rotational queue/scheduler queue/logical_block_size queue/discard_granularity \
    device/vendor device/model device/sas_address device/sas_device_handle dm/name '*[0-9]/start' '*[0-9]/size'; do
    want "/sys/block/*/$name"
done
exist /sys/block/*/holders/* /sys/block/*/*[0-9]/holders/*
if has vgs && [ -w /dev/mapper/control ]; then
    for report in vgs:vg_name,pv_count,lv_count,vg_size,vg_free lvs:lv_name,vg_name,lv_size pvs:pv_name,vg_name,pv_size,pv_free; do
        section "${report%:*}"
        limited "${report%:*}" --noheadings --nosuffix --units g --separator , -o "${report#*:}"
    done
fi

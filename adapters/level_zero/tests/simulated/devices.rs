//! Discovery, queries, sub-devices and peers.

use std::ptr::null_mut;

use urchin_client::abi::*;
use urchin_client::{Device, Kind, Transfer, call};

use crate::{
    CURRENT, Driver, OF_2022, OF_2024, OF_2025, OTHER_VENDOR, VERSIONS, distinct, in_child_on, on,
    refusal,
};

#[test]
fn a_driver_that_cannot_be_used_gives_no_device_and_a_reason() {
    let cases: [(Driver, &str); 4] = [
        (&[("URCHIN_SIM_ZE", "1.1")], "it has Level Zero 1.1, and 1.2 is needed"),
        (&[("URCHIN_SIM_DEVICES", "0")], "zeInit failed with ZE_RESULT_ERROR_UNINITIALIZED"),
        (&[("URCHIN_SIM_HIDE", "zeDeviceGetModuleProperties")], "zeDeviceGetModuleProperties"),
        (&[("ZE_ENABLE_ALT_DRIVERS", "no-such-driver.so")], "zeInit failed"),
    ];
    for (driver, reason) in cases {
        in_child_on(driver, || {
            let found = urchin_level_zero::discover();
            assert!(found.platforms.is_empty());
            assert!(found.reasons[0].contains(reason), "{:?}", found.reasons);
        });
    }
}

#[test]
fn queries_give_the_drivers_figures() {
    on(&VERSIONS, |rig| {
        let device = rig.device();
        let number = |query| device.info::<u32>(query).unwrap();
        assert_eq!(device.name().unwrap(), "Simulated Level Zero GPU");
        assert_eq!(device.text(UR_DEVICE_INFO_PCI_ADDRESS).unwrap(), "0000:29:00.0");
        assert!(device.text(UR_DEVICE_INFO_EXTENSIONS).unwrap().contains("cl_khr_fp64"));
        assert_eq!(number(UR_DEVICE_INFO_MAX_COMPUTE_UNITS), 128);
        assert_eq!(number(UR_DEVICE_INFO_NUM_COMPUTE_UNITS), 16);
        assert_eq!(number(UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT), 0);
        assert_eq!(number(UR_DEVICE_INFO_SINGLE_FP_CONFIG), 0x7f);
        assert_eq!(number(UR_DEVICE_INFO_USM_DEVICE_SUPPORT), 0b11);
        assert_eq!(number(UR_DEVICE_INFO_ATOMIC_MEMORY_ORDER_CAPABILITIES), 0b11111);
        assert_eq!(device.info::<u64>(UR_DEVICE_INFO_GLOBAL_MEM_SIZE).unwrap(), 24 << 30);
        assert_eq!(device.info::<u64>(UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION).unwrap(), 52);
        assert_eq!(device.list::<u32>(UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL).unwrap(), [8, 16, 32]);
    });
}

#[test]
fn the_drivers_version_is_the_one_that_it_tells_in_words() {
    let wrapped: Driver = &[("URCHIN_SIM_ZE", "25.18"), ("ZE_ENABLE_LOADER_INTERCEPT", "1")];
    for (driver, version) in [
        (CURRENT, "1.17.39395+13"),
        (OF_2025, "1.6.33578+6"),
        (wrapped, "1.6.33578+6"),
        (OF_2024, "1.5.30872+22"),
        (OF_2022, "1.3.24595"),
    ] {
        on(&[driver], |rig| {
            assert_eq!(rig.device().text(UR_DEVICE_INFO_DRIVER_VERSION).unwrap(), version);
        });
    }
}

/// oneDNN looks for "Intel" in the name, and its older releases for "Level-Zero" too.
#[test]
fn the_platform_names_intel_only_for_intels_devices() {
    for (driver, name) in [
        (CURRENT, "Urchin over Level-Zero for Intel(R) GPUs"),
        (OTHER_VENDOR, "Urchin over Level-Zero"),
    ] {
        on(&[driver], |rig| {
            assert_eq!(rig.device().platform().unwrap().text(UR_PLATFORM_INFO_NAME).unwrap(), name);
        });
    }
}

#[test]
fn an_extensions_query_is_unsupported_without_it() {
    on(&[CURRENT], |rig| assert_eq!(rig.device().text(UR_DEVICE_INFO_VERSION).unwrap(), "12.60.7"));
    on(&[OF_2022], |rig| {
        let version = rig.device().info::<u32>(UR_DEVICE_INFO_IP_VERSION);
        assert_eq!(refusal(version), UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION);
    });
}

#[test]
fn tiles_are_sub_devices_that_share_their_memory() {
    on(&[CURRENT], |rig| {
        let (adapter, mut raw, mut count) = (rig.queue.adapter(), [null_mut(); 2], 0);
        let value = ur_device_partition_value_t {
            affinity_domain: UR_DEVICE_AFFINITY_DOMAIN_FLAG_NEXT_PARTITIONABLE,
        };
        let property = ur_device_partition_property_t {
            r#type: UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
            value,
        };
        let properties = ur_device_partition_properties_t {
            stype: UR_STRUCTURE_TYPE_DEVICE_PARTITION_PROPERTIES,
            pNext: null_mut(),
            pProperties: &property,
            PropCount: 1,
        };
        let tiles = unsafe {
            let device = rig.device().raw();
            call!(adapter, urDevicePartition(device, &properties, 2, raw.as_mut_ptr(), &mut count))
                .unwrap();
            raw.map(|raw| Device::from_raw(adapter, raw))
        };
        assert_eq!(count, 2);
        assert_eq!(tiles[1].info::<u32>(UR_DEVICE_INFO_MAX_COMPUTE_UNITS).unwrap(), 64);
        assert!(tiles[1].list::<u32>(UR_DEVICE_INFO_SUPPORTED_PARTITIONS).unwrap().is_empty());

        let context = tiles[0].context_with(&tiles[1..]).unwrap();
        let memory = context.allocate(&tiles[0], Kind::Device, 30).unwrap();
        let queue = context.queue(&tiles[1], 0).unwrap();
        let fill = Transfer::Fill { dst: memory.start(), pattern: &[1, 2, 3], size: 30 };
        unsafe { queue.submit(&fill) }.unwrap();
        assert_eq!(queue.read(&memory, 0, 30).unwrap(), [1, 2, 3].repeat(10));
    });
}

/// Device 0 reaches device 1, and not device 2. The older driver's properties claim both.
pub const THREE_DEVICES: [Driver; 2] =
    [&[("URCHIN_SIM_DEVICES", "3")], &[("URCHIN_SIM_DEVICES", "3"), ("URCHIN_SIM_ZE", "25.18")]];

#[test]
fn another_devices_memory_is_filled_and_copied_with_or_without_peer_access() {
    on(&THREE_DEVICES, |rig| {
        let (adapter, own) = (rig.queue.adapter(), rig.device().raw());
        for (peer, is_reached) in [(&rig.devices[1], true), (&rig.devices[2], false)] {
            let (query, mut access) = (UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT, 0i32);
            let out = (&raw mut access).cast();
            let enabled = unsafe {
                call!(
                    adapter,
                    urUsmP2PPeerAccessGetInfoExp(own, peer.raw(), query, 4, out, null_mut())
                )
                .unwrap();
                call!(adapter, urUsmP2PEnablePeerAccessExp(own, peer.raw()))
            };
            assert_eq!((access != 0, enabled.is_ok()), (is_reached, is_reached));

            let far = rig.context.allocate(peer, Kind::Device, 60_000).unwrap();
            let near = rig.allocate(Kind::Device, 20_000);
            let fill = Transfer::Fill { dst: far.start(), pattern: &distinct(3), size: 60_000 };
            let (dst, src, height) = (near.start(), far.at(1), 20_000);
            let column =
                Transfer::Copy2D { dst, dst_pitch: 1, src, src_pitch: 3, width: 1, height };
            unsafe { rig.queue.submit(&fill).and_then(|()| rig.queue.submit(&column)) }.unwrap();
            assert!(rig.queue.read(&near, 0, height).unwrap() == [2; 20_000]);
        }
    });
}

//! What a kernel tells about itself, and the settings that it takes.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Argument, Launch};

use super::objects::counts;
use super::programs::{group_info, program_with};
use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::kernels::{WORDS, apply, words};
use crate::outcome::{Outcome, same};
use crate::rig::Rig;

pub fn add(catalog: &mut Catalog) {
    let rule = "A kernel tells its name, its origin and limits within the device's.";
    catalog.code("program/kernel-info", Spec, rule, kernel_info);
    let rule =
        "A kernel's sub-groups fit its groups, and it requires none that it did not declare.";
    catalog.code("program/sub-groups", Urchin, rule, sub_groups);
    let rule = "A kernel with no arguments yet suggests a group that divides the range.";
    catalog.code("program/suggested-group", Urchin, rule, suggested_group);
    let rule = "A limit on a group's items holds for a given group and for a chosen one.";
    catalog.code("program/linear-limit", Urchin, rule, linear_limit);
    let rule =
        "A kernel takes each execution setting and still runs, and refuses an unknown cache.";
    catalog.code("program/execution-settings", Urchin, rule, execution_settings);
    let rule = "A kernel has an address or says that it has none, and an unknown name is refused.";
    catalog.code("program/function-pointer", Urchin, rule, function_pointer);
}

fn kernel_info(rig: &Rig) -> Outcome {
    let kernel = rig.kernel(c"conform_gather")?;
    same("the name", &*kernel.text(UR_KERNEL_INFO_FUNCTION_NAME)?, "conform_gather")?;
    same("the program", kernel.info(UR_KERNEL_INFO_PROGRAM)?, rig.program()?.raw())?;
    same("the context", kernel.info(UR_KERNEL_INFO_CONTEXT)?, rig.context.raw())?;
    counts("kernel", &kernel, UR_KERNEL_INFO_REFERENCE_COUNT)?;
    let most: usize = rig.device.info(UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE)?;
    for query in [
        UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE,
        UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
    ] {
        let [size] = group_info::<usize, 1>(rig, &kernel, query)?;
        require!(
            (1..=most).contains(&size),
            "{query:?} is {size}, and the device's groups have {most} items"
        );
    }
    Ok(())
}

fn sub_groups(rig: &Rig) -> Outcome {
    let kernel = rig.kernel(c"conform_add")?;
    let ask = |query| {
        let (raw, device, mut answer) = (kernel.raw(), rig.device.raw(), u32::MAX);
        let out = (&raw mut answer).cast();
        ur!(rig, urKernelGetSubGroupInfo(raw, device, query, 4, out, null_mut()))
            .map(|()| answer as usize)
    };
    let [items] = group_info::<usize, 1>(rig, &kernel, UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE)?;
    let size = ask(UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE)?;
    let count = ask(UR_KERNEL_SUB_GROUP_INFO_MAX_NUM_SUB_GROUPS)?;
    require!(
        (1..=items).contains(&size) && (1..=items).contains(&count),
        "a group of {items} items has {count} sub-groups of {size}"
    );
    same("the required count", ask(UR_KERNEL_SUB_GROUP_INFO_COMPILE_NUM_SUB_GROUPS)?, 0)?;
    same("the required size", ask(UR_KERNEL_SUB_GROUP_INFO_SUB_GROUP_SIZE_INTEL)?, 0)
}

#[rustfmt::skip]
fn suggested_group(rig: &Rig) -> Outcome {
    let kernel = rig.kernel(c"conform_gather")?;
    let most = rig.device.info::<usize>(UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE)?;
    let (offset, global, mut group, mut again) = ([0; 2], [96, 35], [0usize; 2], [0usize; 2]);
    let (raw, queue, offset, range) = (kernel.raw(), rig.queue.raw(), offset.as_ptr(), global.as_ptr());
    ur!(rig, urKernelGetSuggestedLocalWorkSize(raw, queue, 2, offset, range, group.as_mut_ptr()))?;
    let divides = global.iter().zip(group).all(|(range, size)| range.is_multiple_of(size));
    require!(divides && group[0] * group[1] <= most, "the group suggested for {global:?} is {group:?}");
    if !rig.adapter().api().has("urKernelGetSuggestedLocalWorkSizeWithArgs") {
        return Ok(());
    }
    ur!(rig, urKernelGetSuggestedLocalWorkSizeWithArgs(
        raw, queue, 2, offset, range, 0, null(), again.as_mut_ptr()))?;
    same("the group suggested with an empty list of arguments", again, group)
}

fn linear_limit(rig: &Rig) -> Outcome {
    let limit = ur_program_metadata_t {
        pName: c"conform_reverse@max_linear_work_group_size".as_ptr(),
        r#type: UR_PROGRAM_METADATA_TYPE_UINT64,
        size: 8,
        value: ur_program_metadata_value_t { data64: 2 },
    };
    let (kernel, data) =
        (program_with(rig, &[limit])??.kernel(c"conform_reverse")?, rig.counting()?);
    let (local, stride) = (Argument::Local(4 * WORDS), Argument::Value(&[1, 0, 0, 0]));
    let arguments = [Argument::Pointer(data.start()), local, local, stride];
    let launch = Launch::new(&kernel, &arguments, &[WORDS]);
    let refused = trusting!(rig.queue.launch(&Launch { group: &[4], ..launch }, &[])).err();
    let code = refused.map(|error| error.code);
    same("the error for a larger group", code, Some(UR_RESULT_ERROR_INVALID_WORK_GROUP_SIZE))?;
    trusting!(rig.queue.launch(&launch, &[]))?;
    // The first word becomes the index of its group's last item.
    let last = rig.queue.read(&data, 0, 4)?;
    require!(matches!(last[..], [0 | 1, 0, 0, 0]), "the first group ends at item {last:?}");
    Ok(())
}

fn execution_settings(rig: &Rig) -> Outcome {
    let (kernel, data) = (rig.kernel(c"conform_add")?, rig.counting()?);
    let set = |name, value: &[u8]| {
        ur!(
            rig,
            urKernelSetExecInfo(kernel.raw(), name, value.len(), null(), value.as_ptr().cast())
        )
    };
    set(UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS, &[1])?;
    set(UR_KERNEL_EXEC_INFO_USM_PTRS, &data.start().addr().to_ne_bytes())?;
    for cache in [
        UR_KERNEL_CACHE_CONFIG_LARGE_SLM,
        UR_KERNEL_CACHE_CONFIG_LARGE_DATA,
        UR_KERNEL_CACHE_CONFIG_DEFAULT,
    ] {
        set(UR_KERNEL_EXEC_INFO_CACHE_CONFIG, &cache.0.to_ne_bytes())?;
        apply(&rig.queue, &kernel, Argument::Pointer(data.start()), 1, &[])?;
    }
    let code = set(UR_KERNEL_EXEC_INFO_CACHE_CONFIG, &[9; 4]).err().map(|error| error.code);
    same("the error for an unknown cache", code, Some(UR_RESULT_ERROR_INVALID_VALUE))?;
    rig.holds("the kernel's output", &data, &words(|index| index + 3))
}

fn function_pointer(rig: &Rig) -> Outcome {
    let (device, program) = (rig.device.raw(), rig.program()?.raw());
    let find = |name: &CStr| {
        let mut pointer = null_mut();
        ur!(rig, urProgramGetFunctionPointer(device, program, name.as_ptr(), &mut pointer))
            .map(|()| pointer)
    };
    match find(c"conform_add") {
        Err(error) if error.code == UR_RESULT_ERROR_FUNCTION_ADDRESS_NOT_AVAILABLE => {}
        found => require!(!found?.is_null(), "a kernel's address is null"),
    }
    let code = find(c"absent").err().map(|error| error.code);
    same("the error for an unknown name", code, Some(UR_RESULT_ERROR_INVALID_KERNEL_NAME))
}

//! Runs a module's kernels on a device, and compares their results with recorded ones.
//! `kernels/check.h` is the kernels' side.

use std::collections::BTreeMap;
use std::ffi::CString;

use anyhow::{Context as _, Result, bail};
use urchin_client::{Argument, Device, Kind, Launch};
use urchin_spirv::{Module, Program};

/// The most results of one work-item, and the bytes of each.
const SLOTS: usize = 192;
const RESULT_BYTES: usize = 16;
const LOCAL_BYTES: usize = 8192;

#[derive(Clone, Copy, Debug)]
struct Range {
    global: &'static [usize],
    group: &'static [usize],
    offset: &'static [usize],
}

/// The ranges that a kernel runs over, by its name's prefix.
fn ranges(kernel: &str) -> Result<Vec<Range>> {
    let range = |global, group, offset| Range { global, group, offset };
    let rows = [range(&[128], &[128], &[]), range(&[154], &[77], &[]), range(&[10], &[5], &[])];
    Ok(match kernel.split('_').next() {
        Some("each") => vec![range(&[1021], &[], &[])],
        Some("range") => vec![
            range(&[1021], &[], &[1 << 33]),
            range(&[3, 331], &[], &[7, 0]),
            range(&[37, 5, 3], &[], &[1, 2, 3]),
        ],
        Some("lanes") => [&rows[..], &[range(&[1024], &[1024], &[])]].concat(),
        Some("group") => {
            let boxes =
                [range(&[32, 32], &[32, 32], &[]), range(&[10, 6, 4], &[5, 3, 2], &[9, 8, 7])];
            [&rows[..], &boxes].concat()
        }
        _ => bail!("the name {kernel} has no known prefix"),
    })
}

/// Gives `each` a description of every launch, and the bytes of every work-item's results. Each
/// work-item's end with one result of zeros.
pub fn run(device: &Device, module: &[u8], mut each: impl FnMut(&str, &[u8])) -> Result<()> {
    let context = device.context()?;
    let (queue, program) = (context.queue(device, 0)?, context.program_of_il(module)?);
    program.build().with_context(|| program.build_log(device).unwrap_or_default())?;
    let linked = Program::link(&[Module::read(module)?])?;
    let mut names: Vec<&str> = linked.kernel_names().collect();
    names.sort_unstable();
    for name in names {
        let kernel = program.kernel(&CString::new(name)?).context(name.to_owned())?;
        for Range { global, group, offset } in ranges(name)? {
            let size = global.iter().product::<usize>() * SLOTS * RESULT_BYTES;
            let results = context.allocate(device, Kind::Device, size)?;
            queue.write(&results, 0, &vec![0; size])?;
            let arguments = [Argument::Pointer(results.start()), Argument::Local(LOCAL_BYTES)];
            let launch = Launch { group, offset, ..Launch::new(&kernel, &arguments, global) };
            let description = format!("{name} over {global:?} in groups of {group:?}");
            // SAFETY: each work-item writes its own slots, and the read below waits for it.
            unsafe { queue.launch(&launch, &[]) }.context(description.clone())?;
            let bytes = queue.read(&results, 0, size).context(description.clone())?;
            let used = bytes.chunks(SLOTS * RESULT_BYTES).map(|item| {
                let count = item
                    .as_chunks()
                    .0
                    .iter()
                    .take_while(|&&slot| slot != [0; RESULT_BYTES])
                    .count();
                &item[..(count + 1) * RESULT_BYTES]
            });
            each(&description, &used.collect::<Vec<_>>().concat());
        }
    }
    Ok(())
}

/// One value that a kernel recorded.
#[derive(Clone, Copy, PartialEq)]
struct Outcome {
    bits: u64,
    line: u32,
    /// The bytes of a floating-point number, or 0.
    width: u16,
    ulps: u16,
}

impl Outcome {
    fn new(bytes: &[u8; RESULT_BYTES]) -> Self {
        let all = u128::from_le_bytes(*bytes);
        Self {
            bits: all as u64,
            line: (all >> 64) as u32,
            width: (all >> 96) as u16,
            ulps: (all >> 112) as u16,
        }
    }

    /// Any NaN matches any other, and a zero's sign must match.
    fn accepts(self, actual: Self) -> bool {
        let infinity: u64 = match self.width {
            2 => 0x7c00,
            4 => 0x7f80_0000,
            8 => 0x7ff0 << 48,
            _ => return self == actual,
        };
        let sign = 1 << (8 * self.width - 1);
        let (expected_size, actual_size) = (self.bits & !sign, actual.bits & !sign);
        if self.line != actual.line || expected_size > infinity || actual_size > infinity {
            return self.line == actual.line && expected_size.min(actual_size) > infinity;
        }
        (self.bits ^ actual.bits) & sign == 0
            && expected_size.abs_diff(actual_size) <= self.ulps.into()
    }
}

/// Compares one launch with the start of `expected`, and removes that start. Gives the number of
/// results, and the first difference at each place in the kernel.
pub fn differences(expected: &mut &[u8], actual: &[u8]) -> (usize, Vec<String>) {
    let is_end = |bytes: &[u8; RESULT_BYTES]| *bytes == [0; RESULT_BYTES];
    let (mut count, mut found) = (0, BTreeMap::new());
    for (item, actual) in actual.as_chunks().0.split_inclusive(is_end).enumerate() {
        let wanted = expected.as_chunks().0.split_inclusive(is_end).next().unwrap_or_default();
        *expected = &expected[wanted.len() * RESULT_BYTES..];
        count += actual.len() - 1;
        for (slot, actual) in actual.iter().map(Outcome::new).enumerate() {
            let wanted = Outcome::new(wanted.get(slot).unwrap_or(&[0xff; RESULT_BYTES]));
            if !wanted.accepts(actual) {
                let first = (item, actual.bits, wanted.bits, 0);
                found.entry((wanted.line, slot)).or_insert(first).3 += 1;
            }
        }
    }
    let describe = |((line, slot), (item, actual, wanted, times))| {
        format!(
            "line {line}, result {slot}, item {item}: {actual:#x}, not {wanted:#x} ({times} items)"
        )
    };
    (count, found.into_iter().map(describe).collect())
}

//! Ranges that cannot be registered, unregistered or written.

use std::ptr::{null, null_mut};

use urchin_client::abi::*;
use urchin_client::{Kind, Result, Transfer};

use super::Refusals;
use crate::Demand::{self, Spec, Urchin};
use crate::cases::pinned::{PAGE, Pages, READ_ONLY, registrable};
use crate::rig::Rig;

/// The call gets four pages, of which the first two are registered as read-only.
type Row = (&'static str, Demand, ur_result_t, fn(&Rig, &Pages<'_>) -> Result);

const VALUE: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("null", Spec, UR_RESULT_ERROR_INVALID_NULL_POINTER, |rig, _| ur!(rig, urUSMHostAllocRegisterExp(rig.context.raw(), null_mut(), PAGE, null()))),
    ("empty", Spec, VALUE, |_, p| p.register(2 * PAGE, 0, 0)),
    ("flags", Spec, UR_RESULT_ERROR_INVALID_ENUMERATION, |_, p| p.register(2 * PAGE, PAGE, 2)),
    ("ragged", Spec, VALUE, |_, p| p.register(2 * PAGE, PAGE + 1, 0)),
    ("misaligned", Urchin, VALUE, |_, p| p.register(2 * PAGE + 64, PAGE, 0)),
    ("wraps", Urchin, VALUE, |_, p| p.register(2 * PAGE, PAGE.wrapping_neg(), 0)),
    ("twice", Urchin, VALUE, |_, p| p.register(0, 2 * PAGE, 0)),
    ("overlap", Urchin, VALUE, |_, p| p.register(PAGE, 2 * PAGE, 0)),
    ("unregister/unknown", Spec, VALUE, |rig, p| p.unregister(&rig.context, 2 * PAGE)),
    ("unregister/inside", Spec, VALUE, |rig, p| p.unregister(&rig.context, PAGE)),
    ("unregister/other-context", Urchin, VALUE, |rig, p| p.unregister(&rig.device.context()?, 0)),
    ("free", Urchin, UR_RESULT_ERROR_INVALID_MEM_OBJECT, |rig, p| ur!(rig, urUSMFree(rig.context.raw(), p.at(0).cast()))),
    ("write", Urchin, UR_RESULT_ERROR_INVALID_OPERATION, |rig, p| trusting!(rig.queue.submit(&Transfer::Fill { dst: p.at(8), pattern: &[1], size: 8 }))),
    ("overrun", Urchin, UR_RESULT_ERROR_INVALID_SIZE, |rig, p| trusting!(rig.queue.submit(&Transfer::Copy { dst: p.at(3 * PAGE), src: p.at(2 * PAGE - 4), size: 8 }))),
];

pub fn add(list: &mut Refusals) {
    for &(name, demand, code, call) in ROWS {
        list.add(&format!("pinned/registered/{name}"), demand, code, move |scene| {
            let pages = registrable(scene.rig, 4 * PAGE)?;
            pages.register(0, 2 * PAGE, READ_ONLY)?;
            Ok(call(scene.rig, &pages))
        });
    }
    list.add("pinned/registered/usm", Urchin, VALUE, |scene| {
        let (rig, _) = (scene.rig, registrable(scene.rig, PAGE)?);
        let usm = rig.allocate(Kind::Host, 2 * PAGE)?;
        let page = usm.at(usm.start().align_offset(PAGE)).cast();
        Ok(ur!(rig, urUSMHostAllocRegisterExp(rig.context.raw(), page, PAGE, null())))
    });
}

//! Memory that cannot be exported, and handles that cannot be opened.

use std::ptr::null_mut;

use urchin_client::abi::*;
use urchin_client::{Kind, Result};

use super::Refusals;
use crate::Demand::{self, Spec, Urchin};
use crate::importer::{close, export, needs_ipc, open, try_export};
use crate::rig::Rig;

/// The call gets the handle of live memory.
type Row = (&'static str, Demand, ur_result_t, fn(&Rig, &[u8]) -> Result);

const VALUE: ur_result_t = UR_RESULT_ERROR_INVALID_VALUE;
const NULL: ur_result_t = UR_RESULT_ERROR_INVALID_NULL_POINTER;

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("open/cut-short", Spec, VALUE, |rig, it| open(rig, &it[..it.len() - 1]).map(drop)),
    ("open/too-long", Spec, VALUE, |rig, it| open(rig, &[it, &[0]].concat()).map(drop)),
    ("open/zeros", Urchin, VALUE, |rig, it| open(rig, &vec![0; it.len()]).map(drop)),
    ("open/null", Spec, NULL, |rig, it| ur!(rig, urIPCOpenMemHandleExp(rig.context.raw(), rig.device.raw(), null_mut(), it.len(), &mut null_mut()))),
    ("put/copy", Urchin, VALUE, |rig, it| ur!(rig, urIPCPutMemHandleExp(rig.context.raw(), it.to_vec().as_mut_ptr().cast()))),
    ("put/null", Spec, NULL, |rig, _| ur!(rig, urIPCPutMemHandleExp(rig.context.raw(), null_mut()))),
    ("close/twice", Urchin, VALUE, |rig, it| open(rig, it).and_then(|at| close(rig, at).and_then(|()| close(rig, at)))),
    ("close/null", Spec, NULL, |rig, _| close(rig, null_mut())),
];

pub fn add(list: &mut Refusals) {
    for &(name, demand, code, call) in ROWS {
        list.add(&format!("ipc/{name}"), demand, code, move |scene| {
            Ok(call(scene.rig, &export(scene.rig, scene.src.start())?))
        });
    }
    for kind in [Kind::Host, Kind::Shared, Kind::Pageable] {
        list.add(
            &format!("ipc/get/{kind}"),
            Urchin,
            UR_RESULT_ERROR_INVALID_MEM_OBJECT,
            move |scene| {
                needs_ipc(scene.rig)?;
                Ok(try_export(scene.rig, scene.rig.allocate(kind, 64)?.start()).map(drop))
            },
        );
    }
    // One of the bytes names the backend.
    list.add("ipc/open/damaged-or-stale", Urchin, VALUE, |scene| {
        let live = scene.rig.context.allocate(&scene.rig.device, Kind::Device, 1)?;
        let whole = export(scene.rig, live.start())?;
        for at in 0..whole.len() {
            let mut damaged = whole.to_vec();
            damaged[at] ^= 0x80;
            let code = open(scene.rig, &damaged).err().map(|error| error.code);
            require!(code == Some(VALUE), "with byte {at} damaged, the open gives {code:?}");
        }
        drop(live);
        Ok(open(scene.rig, &whole).map(drop))
    });
}

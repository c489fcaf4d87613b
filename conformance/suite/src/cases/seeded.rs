//! Generated scripts.

use serde::{Deserialize, Serialize};

use crate::Demand::{Spec, Urchin};
use crate::case::Catalog;
use crate::script::{Features, generate};

/// The scripts that each seeded case generates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seeds {
    pub first: u64,
    pub count: u64,
}

impl Default for Seeds {
    fn default() -> Self {
        Self { first: 1, count: 20 }
    }
}

pub fn add(catalog: &mut Catalog, seeds: Seeds) {
    let linear = Features::default();
    let rectangles = Features { rectangles: true, ..linear };
    let buffers = Features { buffers: true, ..rectangles };
    let graphs = Features { graphs: true, ..buffers };
    let anything = Features { beyond_spec: true, ..graphs };
    let lifetimes = Features { lifetimes: true, beyond_spec: true, ..linear };
    let rule =
        "Commands on several queues, ordered by events, leave the bytes that the model predicts.";
    for (name, features) in [
        ("linear", linear),
        ("rectangles", rectangles),
        ("buffers", buffers),
        ("graphs", graphs),
        ("any-pattern", Features { graphs: false, ..anything }),
        ("anything", anything),
        ("gated", Features { gated: true, ..anything }),
        ("lifetimes", lifetimes),
        ("lifetimes-gated", Features { gated: true, ..lifetimes }),
        ("lifetimes-anything", Features { lifetimes: true, ..anything }),
    ] {
        let demand = if features.beyond_spec { Urchin } else { Spec };
        catalog.scripts(format!("seeded/{name}"), demand, rule, move || {
            (0..seeds.count).map(|n| generate(seeds.first.wrapping_add(n), features)).collect()
        });
    }
}

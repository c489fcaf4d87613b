//! Urchin under faults, under load and under careless calls, through its C interface.

mod bindless;
mod drivers;
mod errors;
mod faults;
mod footprint;
mod hints;
mod hip;
mod kernels;
mod launches;
mod lifetime;
mod load;
mod pools;
mod processes;
mod rig;
mod slots;
mod tour;

/// Makes a test of `$body(target)` for each target, in a module named for it.
macro_rules! on_targets {
    ($body:ident: $($name:ident = $target:expr),+ $(,)?) => {
        mod $body {
            use urchin_testkit::Target::*;
            $(#[test] fn $name() { super::$body($target) })+
        }
    };
}

/// The same for each simulated driver, and for any further targets.
macro_rules! on_simulations {
    ($body:ident $(, $name:ident = $target:expr)*) => {
        crate::on_targets!(
            $body: cuda = SimCuda, hip = SimHip("6.3.3"), level_zero = SimLevelZero $(, $name = $target)*
        );
    };
}

use {on_simulations, on_targets};

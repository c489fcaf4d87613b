//! Urchin, a Unified Runtime adapter.
//!
//! A call comes in through [`tables`] or straight to an export of [`api`], which checks it once and
//! hands it to the objects of [`core`], whose commands [`schedule`] runs. Nothing imports from a layer above it.
#![allow(non_snake_case, clippy::too_many_arguments)]

#[macro_use]
mod api;
mod core;
mod diagnostics;
mod foreign;
mod schedule;
mod tables;

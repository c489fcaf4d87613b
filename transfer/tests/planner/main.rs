//! The planner against its reference interpreter, and the executor on a fake backend.

mod arbitrary;
mod choices;
mod drivers;
mod executor;
mod fake;
mod interpreter;
mod loading;
mod properties;
mod routes;
mod rules;

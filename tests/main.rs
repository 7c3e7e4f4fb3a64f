//! End-to-end tests, which run the binary on the files in corpora/ and on files that they build.

mod annotate;
mod batch;
mod captures;
mod exchange;
mod explorer;
mod faults;
mod first_minutes;
mod flame;
mod history;
mod layouts;
mod limits;
mod memory;
mod merging;
mod names;
mod outputs;
mod questions;
mod real_logs;
mod recipes;
mod record;
mod repeats;
mod support;
mod symbols;
mod text;
mod trust;

//! The right answers to the page's queries, from the generator's own counts.

use super::engines::Row;
use super::hosts::{DAYS, Host};
use crate::conformance::compare::total;
use anyhow::{Context, Result, bail, ensure};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// These are as the page's queries have them.
const TOP_LIMIT: usize = 10;
const DIFFERING_LIMIT: usize = 5;
const FUNCTION: &str = "kern_lock_10719";

/// The query rounds to a whole percent.
const PERCENT_TOLERANCE: f64 = 0.501;

/// Samples by their innermost function.
type SelfCounts<'a> = BTreeMap<&'a str, u64>;

fn self_counts(hosts: &[Host]) -> SelfCounts<'_> {
    let mut counts = SelfCounts::new();
    for (stack, samples) in hosts.iter().flat_map(|host| &host.stacks) {
        *counts.entry(leaf(stack)).or_default() += samples;
    }
    counts
}

fn leaf(stack: &str) -> &str {
    stack.rsplit_once(';').map_or(stack, |(_callers, leaf)| leaf)
}

pub fn top_functions(hosts: &[Host]) -> Vec<Row> {
    let mut counts: Vec<_> = self_counts(hosts).into_iter().collect();
    counts.sort_by_key(|&(function, samples)| (Reverse(samples), function));
    let row = |(function, samples): (&str, u64)| {
        let hosts = hosts.iter().filter(|host| host.stacks.keys().any(|stack| leaf(stack) == function));
        vec![function.into(), samples.to_string(), hosts.count().to_string()]
    };
    counts.into_iter().take(TOP_LIMIT).map(row).collect()
}

pub fn function_by_day(hosts: &[Host]) -> Vec<Row> {
    let row = |day: usize| {
        let mut in_function = 0;
        let mut all = 0;
        for (stack, samples) in hosts.iter().filter(|host| host.day == day).flat_map(|host| &host.stacks) {
            if stack.split(';').any(|frame| frame == FUNCTION) {
                in_function += samples;
            }
            all += samples;
        }
        vec![format!("2026-01-{:02}", day + 1), in_function.to_string(), all.to_string()]
    };
    (0..DAYS).map(row).collect()
}

/// The build machines must come first, and every row must have its host's figures.
pub fn ensure_builders_differ_most(rows: &[Row], hosts: &[Host]) -> Result<()> {
    ensure!(rows.len() == DIFFERING_LIMIT, "the hosts that differ are {rows:?}");
    let builder_count = hosts.iter().filter(|host| host.is_builder).count();
    let fleet = self_counts(hosts);
    for (place, row) in rows.iter().enumerate() {
        let [name, percent, samples] = row.as_slice() else { bail!("a host's row is {row:?}") };
        let host = hosts.iter().find(|host| &host.name == name).with_context(|| format!("no host {name}"))?;
        ensure!(host.is_builder == (place < builder_count), "the hosts that differ are {rows:?}");
        ensure!(samples.parse() == Ok(total(&host.stacks)), "{name} does not have {samples} samples");
        let right = percent_to_move(&self_counts(std::slice::from_ref(host)), &fleet);
        let error = percent.parse::<f64>()? - right;
        ensure!(error.abs() < PERCENT_TOLERANCE, "{name} differs by {right}%, and not by {percent}%");
    }
    Ok(())
}

/// Adds up how far each function's share of the host exceeds its share of the fleet.
fn percent_to_move(host: &SelfCounts<'_>, fleet: &SelfCounts<'_>) -> f64 {
    let host_total = host.values().sum::<u64>() as f64;
    let fleet_total = fleet.values().sum::<u64>() as f64;
    let excess = |function: &&str| host[function] as f64 / host_total - fleet[function] as f64 / fleet_total;
    100.0 * host.keys().map(excess).filter(|&excess| excess > 0.0).sum::<f64>()
}

//! Lists of CPUs as Linux and the command line write them.

use pmcconv_model::Cpu;
use std::collections::BTreeSet;

/// Reads `0-3,8`. `None` for anything else.
pub fn parse_cpu_list(text: &str) -> Option<BTreeSet<Cpu>> {
    let mut ranges = Vec::new();
    for part in text.split(',') {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = first.trim().parse::<u16>().ok()?..=last.trim().parse().ok()?;
        ranges.push(Some(range).filter(|range| !range.is_empty())?);
    }
    ranges.sort_by_key(|range| *range.start());
    // Each CPU is added once, however the ranges overlap.
    let mut cpus = BTreeSet::new();
    for range in ranges {
        let first = cpus.last().map_or(0, |&Cpu(last)| last).max(*range.start());
        cpus.extend((first..=*range.end()).map(Cpu));
    }
    Some(cpus)
}

//! Lists of CPUs as Linux and the command line write them.

use pmcconv_model::Cpu;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Reads a list such as `0-3,8`. Returns `None` for anything else.
pub fn parse_cpu_list(text: &str) -> Option<BTreeSet<Cpu>> {
    let mut ranges = text.split(',').map(parse_range).collect::<Option<Vec<_>>>()?;
    ranges.sort_by_key(|range| *range.start());
    let mut cpus = BTreeSet::new();
    for range in ranges {
        // What earlier ranges covered is skipped, so that a list of many wide ranges is still quick.
        let highest_so_far = cpus.last().map_or(0, |&Cpu(number)| number);
        let first = highest_so_far.max(*range.start());
        cpus.extend((first..=*range.end()).map(Cpu));
    }
    Some(cpus)
}

fn parse_range(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.trim().parse().ok()?..=last.trim().parse().ok()?;
    if range.is_empty() { None } else { Some(range) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_may_overlap_but_not_run_backwards() {
        assert_eq!(parse_cpu_list("8, 1-3,0-2,2"), Some([0, 1, 2, 3, 8].map(Cpu).into()));
        for text in ["", "3-1", "1,", "65536"] {
            assert_eq!(parse_cpu_list(text), None, "{text}");
        }
    }
}

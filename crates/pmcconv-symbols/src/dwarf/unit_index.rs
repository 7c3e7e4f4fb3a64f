//! Which unit describes each address.

use super::lines::LineTable;
use super::range_map::{Claim, RangeMap};
use super::units::Units;
use gimli::UnitType;
use std::cmp::Reverse;
use std::ops::Range;

/// Of two units that claim an address, the one whose range starts later gets it, since a linker moves
/// the ranges of discarded code to 0. Of two that describe the same code, the first gets it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    start: u64,
    unit: Reverse<usize>,
}

pub(super) struct UnitIndex {
    /// Its owners are indexes of units.
    pub map: RangeMap,
    /// Whether a unit could not be read, so that its addresses may be missing.
    pub is_incomplete: bool,
}

impl UnitIndex {
    pub fn new(units: &Units) -> Self {
        let mut claims = listed_claims(units);
        let mut is_incomplete = false;
        for index in 0..units.count() {
            match ranges_of(units, index) {
                Ok(ranges) => claims.extend(ranges.into_iter().map(|range| claim(index, range))),
                Err(_) => is_incomplete = true,
            }
        }
        Self { map: RangeMap::new(claims), is_incomplete }
    }
}

fn claim(unit: usize, addresses: Range<u64>) -> Claim<Rank> {
    Claim { rank: Rank { start: addresses.start, unit: Reverse(unit) }, addresses, owner: unit as u32 }
}

/// Reads `.debug_aranges`, which some compilers fill better than the units. It mostly repeats them, so
/// what cannot be read of it is passed over.
fn listed_claims(units: &Units) -> Vec<Claim<Rank>> {
    let mut claims = Vec::new();
    let mut headers = units.sections.debug_aranges.headers();
    while let Ok(Some(header)) = headers.next() {
        let Some(index) = units.index_of(header.debug_info_offset()) else { continue };
        let mut entries = header.entries();
        while let Ok(Some(entry)) = entries.next() {
            claims.push(claim(index, entry.range().begin..entry.range().end));
        }
    }
    claims
}

/// A unit that states no range has those of its lines.
fn ranges_of(units: &Units, index: usize) -> gimli::Result<Vec<Range<u64>>> {
    let unit = units.read(index)?;
    let unit = unit.unit_ref(&units.sections);
    let mut ranges = Vec::new();
    // These only share the lines of units that have code.
    let root_tag = unit.entries().next_dfs()?.map(|root| root.tag());
    if matches!(unit.header.type_(), UnitType::Type { .. }) || root_tag == Some(gimli::DW_TAG_partial_unit) {
        return Ok(ranges);
    }
    let mut stated = unit.unit_ranges()?;
    while let Some(range) = stated.next()? {
        if range.begin < range.end {
            ranges.push(range.begin..range.end);
        }
    }
    if ranges.is_empty() {
        ranges.extend(LineTable::read(unit)?.ranges());
    }
    Ok(ranges)
}

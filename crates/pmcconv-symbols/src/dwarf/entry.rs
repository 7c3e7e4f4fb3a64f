//! What an entry says of a function, and the name that it leads to.

use super::lines::Place;
use super::sections::Bytes;
use super::units::Units;
use gimli::{Abbreviation, AttributeValue, EntriesRaw, UnitOffset, UnitRef};
use std::ops::Range;

/// A name is followed through this many entries, since damaged ones can form a circle.
const MAX_REFERENCES: usize = 16;

type Value = AttributeValue<Bytes>;

/// The attributes of a function, or of an inlined call of one.
#[derive(Default)]
pub(super) struct FunctionEntry {
    low_pc: Option<Value>,
    high_pc: Option<Value>,
    ranges: Option<Value>,
    name: Option<Value>,
    linkage_name: Option<Value>,
    /// The entry that this one is an instance or the definition of.
    origin: Option<Value>,
    call_file: Option<u64>,
    call_line: u64,
}

impl FunctionEntry {
    /// Reads the attributes that follow `abbreviation`.
    pub fn read(entries: &mut EntriesRaw<'_, Bytes>, abbreviation: &Abbreviation) -> gimli::Result<Self> {
        let mut entry = Self::default();
        for &specification in abbreviation.attributes() {
            let attribute = entries.read_attribute(specification)?;
            match attribute.name() {
                gimli::DW_AT_low_pc => entry.low_pc = Some(attribute.value()),
                gimli::DW_AT_high_pc => entry.high_pc = Some(attribute.value()),
                gimli::DW_AT_ranges => entry.ranges = Some(attribute.value()),
                gimli::DW_AT_name => entry.name = Some(attribute.value()),
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    entry.linkage_name = Some(attribute.value());
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    entry.origin = Some(attribute.value());
                }
                gimli::DW_AT_call_file => entry.call_file = attribute.udata_value(),
                gimli::DW_AT_call_line => entry.call_line = attribute.udata_value().unwrap_or(0),
                _ => {}
            }
        }
        Ok(entry)
    }

    fn read_at(unit: UnitRef<'_, Bytes>, offset: UnitOffset) -> gimli::Result<Self> {
        let mut entries = unit.entries_raw(Some(offset))?;
        let abbreviation = entries.read_abbreviation()?;
        Self::read(&mut entries, abbreviation.ok_or(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64))?)
    }

    /// Where the caller has the call that was inlined.
    pub fn call_place(&self) -> Place {
        Place::new(self.call_file, self.call_line)
    }

    /// Replaces `ranges` with those of the entry's code. None of them is empty.
    pub fn list_ranges(&self, unit: UnitRef<'_, Bytes>, ranges: &mut Vec<Range<u64>>) -> gimli::Result<()> {
        ranges.clear();
        if let Some(value) = self.ranges.clone()
            && let Some(mut list) = unit.attr_ranges(value)?
        {
            while let Some(range) = list.next()? {
                ranges.push(range.begin..range.end);
            }
        } else if let (Some(low_pc), Some(high_pc)) = (self.low_pc.clone(), self.high_pc.clone())
            && let Some(start) = unit.attr_address(low_pc)?
        {
            let end = match high_pc {
                // A linker may mark discarded code with the highest address.
                Value::Udata(len) => start.checked_add(len),
                address => unit.attr_address(address)?,
            };
            ranges.extend(end.map(|end| start..end));
        }
        ranges.retain(|range| !range.is_empty());
        Ok(())
    }

    /// The entry of the same unit that this one has its name from.
    pub fn name_origin(&self) -> Option<UnitOffset> {
        match self.origin {
            Some(Value::UnitRef(offset)) if self.name.is_none() && self.linkage_name.is_none() => {
                Some(offset)
            }
            _ => None,
        }
    }

    /// The mangled name, or else the plain one, or else that of the entry's origin.
    pub fn into_name(mut self, mut context: UnitContext<'_>) -> gimli::Result<Option<Bytes>> {
        for _ in 0..=MAX_REFERENCES {
            // A string is out of reach if it is in a supplement that is missing.
            let text = |value: Option<Value>| context.unit.attr_string(value?).ok();
            if let Some(name) = text(self.linkage_name).or_else(|| text(self.name)) {
                return Ok(Some(name));
            }
            let Some(origin) = self.origin else { break };
            let Some(offset) = context.follow(origin)? else { break };
            self = Self::read_at(context.unit, offset)?;
        }
        Ok(None)
    }
}

/// A unit, and the others that its entries can refer to.
#[derive(Clone, Copy)]
pub(super) struct UnitContext<'a> {
    pub unit: UnitRef<'a, Bytes>,
    /// The units of the same file. A split unit has none.
    pub neighbours: Option<&'a Units>,
    pub supplement: Option<&'a Units>,
}

impl UnitContext<'_> {
    /// Moves to the unit that `reference` leads into, and returns the offset there.
    fn follow(&mut self, reference: Value) -> gimli::Result<Option<UnitOffset>> {
        let (units, offset) = match reference {
            Value::UnitRef(offset) => return Ok(Some(offset)),
            Value::DebugInfoRef(offset) => {
                (self.neighbours.ok_or(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64))?, offset)
            }
            Value::DebugInfoRefSup(offset) => match self.supplement {
                Some(supplement) => (supplement, offset),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let (unit, offset) = units.follow(offset)?;
        self.unit = unit.unit_ref(&units.sections);
        self.neighbours = Some(units);
        Ok(Some(offset))
    }
}

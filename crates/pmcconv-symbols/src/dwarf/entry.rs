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
    /// Reads the attributes that follow `abbreviation`. The entry is filled in place, since moving it is slow.
    #[inline]
    pub fn read(
        &mut self,
        entries: &mut EntriesRaw<'_, Bytes>,
        abbreviation: &Abbreviation,
    ) -> gimli::Result<()> {
        for &specification in abbreviation.attributes() {
            let attribute = entries.read_attribute_inline(specification)?;
            // Only a length and a list of ranges have forms that `value` must convert, and it is slow.
            match attribute.name() {
                gimli::DW_AT_low_pc => self.low_pc = Some(attribute.raw_value()),
                gimli::DW_AT_high_pc => self.high_pc = Some(attribute.value()),
                gimli::DW_AT_ranges => self.ranges = Some(attribute.value()),
                gimli::DW_AT_name => self.name = Some(attribute.raw_value()),
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    self.linkage_name = Some(attribute.raw_value());
                }
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                    self.origin = Some(attribute.raw_value());
                }
                gimli::DW_AT_call_file => self.call_file = attribute.udata_value(),
                gimli::DW_AT_call_line => self.call_line = attribute.udata_value().unwrap_or(0),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_at(unit: UnitRef<'_, Bytes>, offset: UnitOffset) -> gimli::Result<Self> {
        let mut entries = unit.entries_raw(Some(offset))?;
        let abbreviation = entries.read_abbreviation()?;
        let abbreviation = abbreviation.ok_or(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64))?;
        let mut entry = Self::default();
        entry.read(&mut entries, abbreviation)?;
        Ok(entry)
    }

    /// Where the caller has the call that was inlined.
    pub fn call_place(&self) -> Place {
        Place::new(self.call_file, self.call_line)
    }

    /// Replaces `ranges` with those of the entry's code. None of them is empty.
    pub fn list_ranges(&self, unit: UnitRef<'_, Bytes>, ranges: &mut Vec<Range<u64>>) -> gimli::Result<()> {
        ranges.clear();
        if let Some(value) = &self.ranges
            && let Some(mut list) = unit.attr_ranges(value.clone())?
        {
            while let Some(range) = list.next()? {
                ranges.push(range.begin..range.end);
            }
        } else if let (Some(low_pc), Some(high_pc)) = (&self.low_pc, &self.high_pc)
            && let Some(start) = unit.attr_address(low_pc.clone())?
        {
            let end = match high_pc {
                // A linker may mark discarded code with the highest address.
                &Value::Udata(len) => start.checked_add(len),
                address => unit.attr_address(address.clone())?,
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
    pub fn find_name(&self, mut context: UnitContext<'_>) -> gimli::Result<Option<Bytes>> {
        let mut origin_entry;
        let mut entry = self;
        for _ in 0..=MAX_REFERENCES {
            // A string is out of reach if it is in a supplement that is missing.
            let text = |value: &Option<Value>| context.unit.attr_string(value.clone()?).ok();
            if let Some(name) = text(&entry.linkage_name).or_else(|| text(&entry.name)) {
                return Ok(Some(name));
            }
            let Some(origin) = entry.origin.clone() else { break };
            let Some(offset) = context.follow(origin)? else { break };
            origin_entry = Self::read_at(context.unit, offset)?;
            entry = &origin_entry;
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

//! What an entry says of a function, and the name that it leads to.

use super::lines::Place;
use super::sections::Bytes;
use super::units::Units;
use gimli::{
    Abbreviation, AttributeValue, EndianSlice, EntriesRaw, RangeListsOffset, Reader as _, RunTimeEndian,
    UnitOffset, UnitRef,
};
use std::ops::Range;

/// A name is followed through this many entries, since damaged ones can form a circle.
const MAX_REFERENCES: usize = 16;

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;
type Value<'a> = AttributeValue<Slice<'a>>;

/// A unit's entries from some offset on.
///
/// They are read from a plain slice, whose values can be copied. Those of [`Bytes`] count references, which is
/// slow.
pub(super) struct EntryBytes<'a> {
    unit: UnitRef<'a, Bytes>,
    offset: UnitOffset,
    bytes: Bytes,
}

impl<'a> EntryBytes<'a> {
    pub fn at(unit: UnitRef<'a, Bytes>, offset: UnitOffset) -> gimli::Result<Self> {
        Ok(Self { unit, offset, bytes: unit.header.range_from(offset..)? })
    }

    pub fn entries(&self) -> EntriesRaw<'_, Slice<'_>> {
        let slice = Slice::new(&self.bytes, self.bytes.endian());
        EntriesRaw::new(slice, self.unit.encoding(), &self.unit.abbreviations, self.offset)
    }
}

/// The attributes of a function, or of an inlined call of one.
#[derive(Default)]
pub(super) struct FunctionEntry<'a> {
    low_pc: Option<Value<'a>>,
    high_pc: Option<Value<'a>>,
    ranges: Option<Value<'a>>,
    name: Option<Value<'a>>,
    linkage_name: Option<Value<'a>>,
    /// The entry that this one is an instance or the definition of.
    origin: Option<Value<'a>>,
    call_file: Option<u64>,
    call_line: u64,
}

impl<'a> FunctionEntry<'a> {
    /// Reads the attributes that follow `abbreviation`. The entry is filled in place, since moving it is slow.
    #[inline]
    pub fn read(
        &mut self,
        entries: &mut EntriesRaw<'_, Slice<'a>>,
        abbreviation: &Abbreviation,
    ) -> gimli::Result<()> {
        for &specification in abbreviation.attributes() {
            let attribute = entries.read_attribute_inline(specification)?;
            // Only a list of ranges has forms that `value` must convert, and it is slow.
            match attribute.name() {
                gimli::DW_AT_low_pc => self.low_pc = Some(attribute.raw_value()),
                gimli::DW_AT_high_pc => self.high_pc = Some(attribute.raw_value()),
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

    fn first_of(bytes: &'a EntryBytes<'_>) -> gimli::Result<Self> {
        let mut entries = bytes.entries();
        let abbreviation = entries.read_abbreviation()?;
        let abbreviation = abbreviation.ok_or(gimli::Error::NoEntryAtGivenOffset(bytes.offset.0 as u64))?;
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
        if let Some(offset) = range_list_in(self.ranges, unit)? {
            let mut list = unit.ranges(offset)?;
            while let Some(range) = list.next()? {
                ranges.push(range.begin..range.end);
            }
        } else if let Some(start) = address_in(self.low_pc, unit)? {
            let end = match self.high_pc.and_then(|value| value.udata_value()) {
                // A linker may mark discarded code with the highest address.
                Some(len) => start.checked_add(len),
                None => address_in(self.high_pc, unit)?,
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

    /// Calls `found` with the mangled name, or else the plain one, or else that of the entry's origin.
    pub fn find_name<T>(
        &self,
        context: UnitContext<'_>,
        found: impl FnOnce(&[u8]) -> T,
    ) -> gimli::Result<Option<T>> {
        self.find_name_within(MAX_REFERENCES, context, found)
    }

    fn find_name_within<T>(
        &self,
        references_left: usize,
        mut context: UnitContext<'_>,
        found: impl FnOnce(&[u8]) -> T,
    ) -> gimli::Result<Option<T>> {
        for value in self.linkage_name.into_iter().chain(self.name) {
            if let Value::String(name) = value {
                return Ok(Some(found(&name)));
            }
            // A string is out of reach if it is in a supplement that is missing.
            if let Ok(name) = string_at(value, context.unit) {
                return Ok(Some(found(&name)));
            }
        }
        if references_left == 0 {
            return Ok(None);
        }
        let Some(origin) = self.origin else { return Ok(None) };
        let Some(offset) = context.follow(origin)? else { return Ok(None) };
        let bytes = EntryBytes::at(context.unit, offset)?;
        FunctionEntry::first_of(&bytes)?.find_name_within(references_left - 1, context, found)
    }
}

#[inline]
fn address_in(value: Option<Value<'_>>, unit: UnitRef<'_, Bytes>) -> gimli::Result<Option<u64>> {
    match value {
        Some(Value::Addr(address)) => Ok(Some(address)),
        Some(Value::DebugAddrIndex(index)) => unit.address(index).map(Some),
        _ => Ok(None),
    }
}

#[inline]
fn range_list_in(
    value: Option<Value<'_>>,
    unit: UnitRef<'_, Bytes>,
) -> gimli::Result<Option<RangeListsOffset>> {
    match value {
        Some(Value::RangeListsRef(offset)) => Ok(Some(unit.ranges_offset_from_raw(offset))),
        Some(Value::DebugRngListsIndex(index)) => unit.ranges_offset(index).map(Some),
        _ => Ok(None),
    }
}

/// Returns a string that lies in one of the sections of strings.
fn string_at(reference: Value<'_>, unit: UnitRef<'_, Bytes>) -> gimli::Result<Bytes> {
    match reference {
        Value::DebugStrRef(offset) => unit.string(offset),
        Value::DebugStrOffsetsIndex(index) => unit.string(unit.string_offset(index)?),
        Value::DebugStrRefSup(offset) => unit.sup_string(offset),
        Value::DebugLineStrRef(offset) => unit.line_string(offset),
        _ => Err(gimli::Error::ExpectedStringAttributeValue),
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
    fn follow(&mut self, reference: Value<'_>) -> gimli::Result<Option<UnitOffset>> {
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

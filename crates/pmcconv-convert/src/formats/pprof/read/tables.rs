//! The first pass, which keeps all of a file but its samples.

use super::fields::{Fault, Field, Fields};
use crate::formats::pprof::proto;
use crate::input::damage::Damage;
use crate::limits;
use foldhash::{HashMap, HashSet};
use pmcconv_model::Error;
use prost::{DecodeError, Message};
use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;

/// What the samples refer to. Mappings, locations and functions are found by their ids.
#[derive(Default)]
pub(super) struct Tables {
    /// The sample types, and the fields that describe the whole recording.
    pub header: proto::Profile,
    pub strings: Strings,
    pub mappings: HashMap<u64, proto::Mapping>,
    pub locations: HashMap<u64, ListedLocation>,
    pub functions: HashMap<u64, FunctionStrings>,
    /// The lines of one location after another.
    lines: Vec<proto::Line>,
    /// The keys that the samples' labels have.
    pub label_keys: HashSet<u64>,
    /// The places among a sample's values at which some sample has a negative one.
    pub negative_columns: HashSet<usize>,
}

pub(super) struct ListedLocation {
    pub mapping_id: u64,
    pub address: u64,
    lines: Range<u32>,
}

pub(super) struct FunctionStrings {
    pub name: u64,
    pub filename: u64,
}

/// Why an entry was not added.
enum Refusal {
    Malformed,
    Error(Error),
}

impl From<DecodeError> for Refusal {
    fn from(_: DecodeError) -> Self {
        Self::Malformed
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Tables {
    pub fn read(mut fields: Fields<impl BufRead>, damage: &mut Damage) -> Result<Self, Error> {
        let mut tables = Self::default();
        while let Some(field) = fields.next_field()? {
            match tables.add(field) {
                Ok(()) => limits::PPROF_ENTRIES.check(tables.entry_count())?,
                Err(Refusal::Malformed) => {
                    let offset = fields.field_offset();
                    damage.add(format_args!("the entry at byte {offset} is malformed, and is left out"), 0);
                }
                Err(Refusal::Error(error)) => return Err(error),
            }
        }
        let offset = fields.field_offset();
        match fields.fault {
            Some(Fault::CutShort) => damage.add(format_args!("the file is cut short at byte {offset}"), 0),
            Some(Fault::Malformed) => {
                damage.add(format_args!("nothing can be read from byte {offset} on"), 0)
            }
            None => {}
        }
        match tables.lack() {
            Some(lack) => Err(Error::Invalid(match damage.first() {
                Some(fault) => format!("this pprof profile lacks {lack}: {fault}"),
                None => format!("this pprof profile lacks {lack}"),
            })),
            None => Ok(tables),
        }
    }

    /// Returns a location's lines, innermost first.
    pub fn lines_of(&self, location: &ListedLocation) -> &[proto::Line] {
        &self.lines[location.lines.start as usize..location.lines.end as usize]
    }

    /// Names what is missing, if no sample can be understood without it.
    fn lack(&self) -> Option<&'static str> {
        let types = &self.header.sample_type;
        let is_listed = |index| self.strings.bytes(index).is_some();
        if types.is_empty() {
            Some("sample types")
        } else if !types.iter().all(|it| is_listed(it.r#type) && is_listed(it.unit)) {
            Some("the names of its sample types")
        } else if self.strings.bytes(0) != Some(&[]) {
            Some("the empty string that must begin its table of strings")
        } else {
            None
        }
    }

    fn entry_count(&self) -> usize {
        let with_ids = self.mappings.len() + self.locations.len() + self.functions.len();
        with_ids + self.lines.len() + self.strings.ends.len() + self.header.comment.len()
    }

    fn add(&mut self, field: Field<'_>) -> Result<(), Refusal> {
        match field {
            Field::SampleType(bytes) => {
                limits::EVENTS.check(self.header.sample_type.len() + 1)?;
                // To leave one out would give the values after it the wrong names.
                let malformed = |_| Error::Invalid("a sample type of this pprof profile is malformed".into());
                self.header.sample_type.push(proto::ValueType::decode(bytes).map_err(malformed)?);
            }
            Field::Sample(bytes) => self.survey_sample(bytes)?,
            Field::Mapping(bytes) => {
                limits::IMAGES.check(self.mappings.len() + 1)?;
                let mapping = proto::Mapping::decode(bytes)?;
                insert(&mut self.mappings, "mappings", mapping.id, mapping)?;
            }
            Field::Location(bytes) => self.add_location(proto::Location::decode(bytes)?)?,
            Field::Function(bytes) => {
                limits::NAMES.check(self.functions.len() + 1)?;
                let proto::Function { id, mut name, filename } = proto::Function::decode(bytes)?;
                if name == 0 {
                    name = proto::FunctionSymbol::decode(bytes)?.system_name;
                }
                insert(&mut self.functions, "functions", id, FunctionStrings { name, filename })?;
            }
            Field::String(bytes) => self.strings.push(bytes)?,
            Field::Header(bytes) => self.header.merge(bytes)?,
            Field::Unknown => {}
        }
        Ok(())
    }

    fn add_location(&mut self, location: proto::Location) -> Result<(), Refusal> {
        limits::ADDRESSES.check(self.locations.len() + 1)?;
        limits::STACK_DEPTH.check(location.line.len())?;
        let first_line = self.lines.len() as u32;
        self.lines.extend(location.line);
        let lines = first_line..self.lines.len() as u32;
        let listed = ListedLocation { mapping_id: location.mapping_id, address: location.address, lines };
        insert(&mut self.locations, "locations", location.id, listed)
    }

    /// Notes what must be known of all samples before the first is added.
    fn survey_sample(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // The second pass reports a malformed sample.
        let Ok(sample) = proto::Sample::decode(bytes) else { return Ok(()) };
        limits::STACK_DEPTH.check(sample.location_id.len())?;
        limits::EVENTS.check(sample.value.len())?;
        for (column, &value) in sample.value.iter().enumerate() {
            if i64::try_from(value).is_err() {
                self.negative_columns.insert(column);
            }
        }
        self.label_keys.extend(sample.label.iter().map(|label| label.key));
        limits::LABEL_KEYS.check(self.label_keys.len())
    }
}

/// Adds an entry. An id that is used twice is refused, since either choice could give wrong names.
fn insert<T>(table: &mut HashMap<u64, T>, plural: &str, id: u64, entry: T) -> Result<(), Refusal> {
    if id == 0 {
        return Err(Refusal::Malformed);
    }
    if table.insert(id, entry).is_some() {
        let message = format!("two {plural} have the id {id}, as when pprof files are joined into one");
        return Err(Error::Invalid(message).into());
    }
    Ok(())
}

/// The table of strings. They need not be UTF-8, since they include paths.
#[derive(Default)]
pub(super) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Strings {
    fn push(&mut self, string: &[u8]) -> Result<(), Error> {
        limits::NAME_LEN.check(string.len())?;
        limits::NAME_BYTES.check(self.bytes.len() + string.len())?;
        self.bytes.extend_from_slice(string);
        self.ends.push(self.bytes.len() as u32);
        Ok(())
    }

    pub fn bytes(&self, index: u64) -> Option<&[u8]> {
        let index = usize::try_from(index).ok()?;
        let end = *self.ends.get(index)?;
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        Some(&self.bytes[start as usize..end as usize])
    }

    pub fn text(&self, index: u64) -> Option<Cow<'_, str>> {
        self.bytes(index).map(String::from_utf8_lossy)
    }

    /// Returns a string, or reports that there is none at `index` and returns the empty one.
    pub fn bytes_or_empty(&self, index: u64, damage: &mut Damage) -> &[u8] {
        self.bytes(index).unwrap_or_else(|| {
            damage.add(format_args!("string {index} is missing, so a name is unknown"), 0);
            &[]
        })
    }
}

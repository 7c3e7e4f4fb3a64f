//! Walking the outermost fields of the protobuf, one at a time.
//!
//! To decode a file as one message would spend memory before any limit is checked, and would lose all of a
//! file that is cut short.

use crate::limits;
use pmcconv_model::Error;
use std::io::{self, BufRead};

/// The low bits of a field's key are its wire type, and the rest is its number.
const WIRE_TYPE_BITS: u32 = 3;
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

/// Each byte of a varint holds this many bits of the number, below a bit that says that more follow.
const VARINT_BITS: usize = 7;
const VARINT_CONTINUES: u8 = 1 << VARINT_BITS;

/// A field of the message `Profile`, with the bytes of its value.
#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    SampleType(&'a [u8]),
    Sample(&'a [u8]),
    Mapping(&'a [u8]),
    Location(&'a [u8]),
    Function(&'a [u8]),
    String(&'a [u8]),
    /// A field that describes the whole recording. The bytes include its key, so they are a `Profile`.
    Header(&'a [u8]),
    /// A field that a later version of the format may define.
    Unknown,
}

/// Why the walk ended before the end of the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    CutShort,
    Malformed,
}

enum Stop {
    Fault(Fault),
    Error(Error),
}

/// What a field's key and length say.
struct FieldStart {
    number: u64,
    wire_type: u64,
    /// Where the value begins among the field's bytes.
    value_start: usize,
}

pub(super) struct Fields<R> {
    reader: R,
    /// The bytes of the current field, from its key on.
    bytes: Vec<u8>,
    offset: u64,
    pub fault: Option<Fault>,
}

impl<R: BufRead> Fields<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, bytes: Vec::new(), offset: 0, fault: None }
    }

    /// Returns where the current field begins, or the one that has the fault.
    pub fn field_offset(&self) -> u64 {
        self.offset
    }

    /// Returns the next field, or `None` at the end or at a fault.
    pub fn next_field(&mut self) -> Result<Option<Field<'_>>, Error> {
        self.offset += self.bytes.len() as u64;
        self.bytes.clear();
        let offset = self.offset;
        if self.reader.fill_buf().map_err(|cause| Error::Read { offset, cause })?.is_empty() {
            return Ok(None);
        }
        match self.read_field() {
            Ok(start) => {
                let field = classify(&start, &self.bytes);
                self.fault = field.is_none().then_some(Fault::Malformed);
                Ok(field)
            }
            Err(Stop::Fault(fault)) => {
                self.fault = Some(fault);
                Ok(None)
            }
            Err(Stop::Error(error)) => Err(error),
        }
    }

    fn read_field(&mut self) -> Result<FieldStart, Stop> {
        let key = self.read_varint()?;
        let wire_type = key % (1 << WIRE_TYPE_BITS);
        let len = match wire_type {
            VARINT => self.read_varint().map(|_| 0)?,
            FIXED_64 => size_of::<u64>(),
            FIXED_32 => size_of::<u32>(),
            LENGTH_DELIMITED => usize::try_from(self.read_varint()?).unwrap_or(usize::MAX),
            _ => return Err(Stop::Fault(Fault::Malformed)),
        };
        limits::PPROF_ENTRY_LEN.check(len).map_err(Stop::Error)?;
        let value_start = self.bytes.len();
        self.read_bytes(len)?;
        Ok(FieldStart { number: key >> WIRE_TYPE_BITS, wire_type, value_start })
    }

    fn read_varint(&mut self) -> Result<u64, Stop> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(VARINT_BITS) {
            let byte = self.read_bytes(1)?[0];
            number |= u64::from(byte & !VARINT_CONTINUES) << shift;
            if byte & VARINT_CONTINUES == 0 {
                return Ok(number);
            }
        }
        Err(Stop::Fault(Fault::Malformed))
    }

    /// Appends the next `len` bytes to those of the field, and returns them.
    fn read_bytes(&mut self, len: usize) -> Result<&[u8], Stop> {
        let start = self.bytes.len();
        self.bytes.resize(start + len, 0);
        match self.reader.read_exact(&mut self.bytes[start..]) {
            Ok(()) => Ok(&self.bytes[start..]),
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Err(Stop::Fault(Fault::CutShort)),
            Err(cause) => Err(Stop::Error(Error::Read { offset: self.offset, cause })),
        }
    }
}

/// Tells a field by its number in `profile.proto`. Returns `None` if its wire type does not fit.
fn classify<'a>(start: &FieldStart, bytes: &'a [u8]) -> Option<Field<'a>> {
    let value = &bytes[start.value_start..];
    Some(match (start.number, start.wire_type) {
        (1, LENGTH_DELIMITED) => Field::SampleType(value),
        (2, LENGTH_DELIMITED) => Field::Sample(value),
        (3, LENGTH_DELIMITED) => Field::Mapping(value),
        (4, LENGTH_DELIMITED) => Field::Location(value),
        (5, LENGTH_DELIMITED) => Field::Function(value),
        (6, LENGTH_DELIMITED) => Field::String(value),
        (0..=6, _) => return None,
        (7..=15, _) => Field::Header(bytes),
        _ => Field::Unknown,
    })
}

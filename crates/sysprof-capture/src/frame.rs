//! The decoded frames.

use crate::field::{ByteOrder, U64};
use crate::raw::ADDRESS_LEN;
use zerocopy::{FromBytes, IntoBytes};

/// Markers in a stack. Each sets the context of the addresses after it; the start is user.
pub mod context {
    /// Kernel addresses follow.
    pub const KERNEL: u64 = -128i64 as u64;
    /// User addresses follow.
    pub const USER: u64 = -512i64 as u64;
    const HYPERVISOR: u64 = -32i64 as u64;
    const GUEST: u64 = -2048i64 as u64;
    const GUEST_KERNEL: u64 = -2176i64 as u64;
    const GUEST_USER: u64 = -2560i64 as u64;

    /// Whether `address` is a marker, including those for hypervisors and guests.
    pub fn is_marker(address: u64) -> bool {
        matches!(address, KERNEL | USER | HYPERVISOR | GUEST | GUEST_KERNEL | GUEST_USER)
    }
}

/// A frame's type number, known or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameType(pub u8);

macro_rules! frame_types {
    ($($number:literal $constant:ident $name:literal)*) => {
        impl FrameType {
            $(#[doc = concat!("The `", $name, "` frame.")] pub const $constant: Self = Self($number);)*

            /// The type's name, if it is a known one.
            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

frame_types! {
    1 TIMESTAMP "timestamp"
    2 SAMPLE "sample"
    3 MAP "map"
    4 PROCESS "process"
    5 FORK "fork"
    6 EXIT "exit"
    7 JITMAP "jitmap"
    8 COUNTER_DEFINE "ctrdef"
    9 COUNTER_SET "ctrset"
    10 MARK "mark"
    11 METADATA "metadata"
    12 LOG "log"
    13 FILE_CHUNK "file_chunk"
    14 ALLOCATION "allocation"
    15 OVERLAY "overlay"
    16 TRACE "trace"
    17 DBUS_MESSAGE "dbus_message"
}

/// One frame. Frames are not in time order in real files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// Nanoseconds, from any origin.
    pub time: i64,
    /// The CPU, or -1 for none.
    pub cpu: i16,
    /// The process, or -1 for none.
    pub pid: i32,
    /// What the frame says.
    pub body: Body<'a>,
}

impl<'a> Frame<'a> {
    /// A frame from its parts.
    pub fn new(time: i64, cpu: i16, pid: i32, body: Body<'a>) -> Self {
        Self { time, cpu, pid, body }
    }

    /// A frame that belongs to no CPU and no process.
    pub(crate) fn global(time: i64, body: Body<'a>) -> Self {
        Self { time, cpu: -1, pid: -1, body }
    }

    /// The frame's time, plus its duration if it is a mark.
    pub fn end_time(&self) -> i64 {
        match self.body {
            Body::Mark { duration, .. } => self.time.saturating_add(duration.max(0)),
            _ => self.time,
        }
    }
}

/// What a frame says. Strings are raw bytes without their NUL. Those with a fixed size in the
/// format are cut to fit when written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Body<'a> {
    /// Only a time. Index frames read as this.
    Timestamp,
    /// A stack, innermost first, with [`context`] markers.
    Sample { tid: i32, addresses: Addresses<'a> },
    /// The file from `offset` on is mapped at `start..end`. The build id is hexadecimal text.
    Map { start: u64, end: u64, offset: u64, inode: u64, path: &'a [u8], build_id: Option<&'a [u8]> },
    /// Names a process, anew after an exec or a rename.
    Process { command: &'a [u8] },
    /// A new process or thread.
    Fork { child: i32 },
    /// A process ended.
    Exit,
    /// Names for invented addresses, shared by all processes.
    Jitmap(Vec<JitSymbol<'a>>),
    /// Introduces at most 511 counters.
    CounterDefine(Vec<CounterDefinition<'a>>),
    /// Counter ids with their values' bits. See [`CounterKind::value`].
    CounterSet(Vec<(u32, u64)>),
    /// Something that began at the frame's time.
    Mark { duration: i64, group: &'a [u8], name: &'a [u8], message: &'a [u8] },
    /// A fact for display.
    Metadata { key: &'a [u8], value: &'a [u8] },
    /// Severity is a GLib level: 4 error, 8 critical, 16 warning, 32 message, 64 info, 128 debug.
    Log { severity: u16, domain: &'a [u8], message: &'a [u8] },
    /// A piece of an embedded file. See [`crate::Files`].
    FileChunk { path: &'a [u8], is_last: bool, data: &'a [u8] },
    /// Memory was allocated, or with size 0 freed.
    Allocation { address: u64, size: i64, tid: i32, addresses: Addresses<'a> },
    /// The process sees the folder `source` at `destination`.
    Overlay { layer: u8, source: &'a [u8], destination: &'a [u8] },
    /// A function was entered or left.
    Trace { tid: i32, entering: bool, addresses: Addresses<'a> },
    /// Bus 1 is the system's, 2 the session's. Flag 1 says that the message was too large to keep.
    DbusMessage { bus: u8, flags: u16, message: &'a [u8] },
    /// A type that this crate does not know, with the bytes after its header.
    Unknown { frame_type: FrameType, data: &'a [u8] },
}

/// A name for an invented address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JitSymbol<'a> {
    /// [`Self::BASE`] plus a number from 1.
    pub address: u64,
    /// The function's name.
    pub name: &'a [u8],
}

impl JitSymbol<'_> {
    /// The bits that mark an address as a jitmap's.
    pub const BASE: u64 = 0xE000_0000_0000_0000;
}

/// How a counter's eight bytes are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CounterKind {
    /// As an `i64`.
    Integer,
    /// As an `f64`.
    Float,
}

impl CounterKind {
    /// The number that `bits` stand for.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Integer => bits as i64 as f64,
            Self::Float => f64::from_bits(bits),
        }
    }
}

/// Introduces a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterDefinition<'a> {
    /// The id that counter sets use, from 1 to 2^24 - 1.
    pub id: u32,
    /// How to read its values.
    pub kind: CounterKind,
    /// The bits of its first value.
    pub initial: u64,
    /// The text that decides where a viewer shows it, of up to 31 bytes.
    pub category: &'a [u8],
    /// Its name, of up to 31 bytes.
    pub name: &'a [u8],
    /// What it counts, in up to 51 bytes.
    pub description: &'a [u8],
}

/// A stack's addresses, borrowed from a capture or from a `[u64]`.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) order: ByteOrder,
}

impl<'a> Addresses<'a> {
    /// How many there are, markers included.
    pub fn len(&self) -> usize {
        self.bytes.len() / ADDRESS_LEN
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// All of them, innermost first.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + use<'a> {
        let order = self.order;
        let words = <[U64]>::ref_from_bytes(self.bytes).unwrap_or_default();
        words.iter().map(move |word| word.get(order))
    }
}

impl<'a> From<&'a [u64]> for Addresses<'a> {
    fn from(addresses: &'a [u64]) -> Self {
        Self { bytes: addresses.as_bytes(), order: ByteOrder::NATIVE }
    }
}

impl PartialEq for Addresses<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Addresses<'_> {}

impl std::fmt::Debug for Addresses<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:x?}", self.iter().collect::<Vec<_>>())
    }
}

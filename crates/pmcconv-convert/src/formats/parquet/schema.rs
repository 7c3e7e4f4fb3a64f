//! The table's columns.
//!
//! The schema is a stored format, which docs/fleet.md describes. Files of many ages are queried together,
//! so a column may be added, but a change to the name, type or meaning of one needs a new [`VERSION`].

/// A file has this in its metadata.
#[cfg(feature = "parquet")]
pub(super) const VERSION: u32 = 1;

#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    Host,
    Recording,
    Label { key: &'a str },
    Event,
    Unit,
    Period,
    Time,
    Elapsed,
    Cpu,
    Pid,
    Tid,
    Process,
    Thread,
    Kernel,
    Idle,
    Samples,
    Weight,
    StackId,
    Leaf,
    LeafFile,
    Stack,
}

impl<'a> Column<'a> {
    /// Returns the columns in their order. Labels come last, so that the others have fixed places.
    pub fn all(label_keys: &[&'a str]) -> Vec<Self> {
        let mut columns = vec![
            Self::Host,
            Self::Recording,
            Self::Event,
            Self::Unit,
            Self::Period,
            Self::Time,
            Self::Elapsed,
            Self::Cpu,
            Self::Pid,
            Self::Tid,
            Self::Process,
            Self::Thread,
            Self::Kernel,
            Self::Idle,
            Self::Samples,
            Self::Weight,
            Self::StackId,
            Self::Leaf,
            Self::LeafFile,
            Self::Stack,
        ];
        columns.extend(label_keys.iter().map(|key| Self::Label { key }));
        columns
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Host => "host",
            Self::Recording => "recording",
            Self::Label { key } => key,
            Self::Event => "event",
            Self::Unit => "unit",
            Self::Period => "period",
            Self::Time => "time",
            Self::Elapsed => "elapsed_ns",
            Self::Cpu => "cpu",
            Self::Pid => "pid",
            Self::Tid => "tid",
            Self::Process => "process",
            Self::Thread => "thread",
            Self::Kernel => "kernel",
            Self::Idle => "idle",
            Self::Samples => "samples",
            Self::Weight => "weight",
            Self::StackId => "stack_id",
            Self::Leaf => "leaf",
            Self::LeafFile => "leaf_file",
            Self::Stack => "stack",
        }
    }

    /// Returns the column's field in Parquet's schema language. Spark has neither unsigned integers nor
    /// timestamps in nanoseconds.
    #[cfg(feature = "parquet")]
    pub fn declaration(self) -> String {
        let name = self.name();
        match self {
            Self::Host | Self::Recording | Self::Label { .. } | Self::Event | Self::Unit | Self::Leaf => {
                format!("required binary {name} (STRING);")
            }
            Self::Process | Self::Thread | Self::LeafFile => format!("optional binary {name} (STRING);"),
            Self::Time => format!("optional int64 {name} (TIMESTAMP(MICROS, true));"),
            Self::Cpu | Self::Pid => format!("optional int32 {name};"),
            Self::Period | Self::Elapsed | Self::Tid => format!("optional int64 {name};"),
            Self::Kernel | Self::Idle => format!("required boolean {name};"),
            Self::Samples | Self::Weight | Self::StackId => format!("required int64 {name};"),
            Self::Stack => format!(
                "required group {name} (LIST) {{ repeated group list {{ required binary element (STRING); }} }}"
            ),
        }
    }
}

//! The flags that every command accepts, though some inputs or outputs have no use for them.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    Root,
    KernelDir,
    DebugDir,
    WordSize,
    ClockHz,
    Period,
    Nodes,
    Graft,
    Weight,
    GroupBy,
    Threads,
    ShowFrom,
    Hide,
    MaxDepth,
    CollapseRecursion,
    NoInline,
    NoDemangle,
    Parameters,
    Lines,
    Addresses,
    Annotate,
}

impl Flag {
    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "--root",
            Self::KernelDir => "--kernel-dir",
            Self::DebugDir => "--debug-dir",
            Self::WordSize => "--word-size",
            Self::ClockHz => "--clock-hz",
            Self::Period => "--period",
            Self::Nodes => "--nodes",
            Self::Graft => "--graft",
            Self::Weight => "--weight",
            Self::GroupBy => "--group-by",
            Self::Threads => "--threads",
            Self::ShowFrom => "--show-from",
            Self::Hide => "--hide",
            Self::MaxDepth => "--max-depth",
            Self::CollapseRecursion => "--collapse-recursion",
            Self::NoInline => "--no-inline",
            Self::NoDemangle => "--no-demangle",
            Self::Parameters => "--parameters",
            Self::Lines => "--lines",
            Self::Addresses => "--addresses",
            Self::Annotate => "--annotate",
        }
    }
}

/// Returns the flags that are there, of a list with an entry for each that might be.
pub fn given<T>(flags: impl IntoIterator<Item = Option<T>>) -> Vec<T> {
    flags.into_iter().flatten().collect()
}

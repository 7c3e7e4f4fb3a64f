//! The ways to compare two events, which flame graphs and tables share.

/// How two events are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// Each is taken as shares of its own total.
    Shares,
    /// Each is taken as it was counted.
    Counts,
    /// The first is divided by the second.
    Ratio,
}

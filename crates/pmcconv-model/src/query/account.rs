//! What became of the samples.

use crate::diagnostic::Diagnostic;

/// A number of samples and what they weigh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// How many samples there are.
    pub samples: u64,
    /// Their [`crate::Weight`].
    pub weight: u64,
}

impl std::ops::AddAssign for Amount {
    /// The sum saturates. A total that does so is refused before anything is written.
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.weight = self.weight.saturating_add(other.weight);
    }
}

/// What a view kept of a profile. The rest of [`crate::Event::samples`] was filtered out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Account {
    /// What was kept of each event, by [`crate::EventId`].
    pub kept: Vec<Amount>,
    /// Filters that matched nothing, and files that were missing or suspect.
    pub diagnostics: Vec<Diagnostic>,
}

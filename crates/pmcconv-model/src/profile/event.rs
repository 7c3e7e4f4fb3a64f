//! The things that were sampled or counted.

/// Where an event's name came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameOrigin {
    /// The input holds it.
    Recorded,
    /// A table gave it for the input's id.
    LookedUp,
    /// A table gave it, but may not be the table that was used for recording.
    Doubtful,
    /// None is known, so the name only shows the id.
    Unknown,
    /// The user gave it.
    Given,
}

/// Something that was sampled or counted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Its name, which no other event of the profile has.
    pub name: String,
    /// How far the name can be trusted.
    pub origin: NameOrigin,
    /// The input's own number for it.
    pub id: Option<u64>,
    /// What its amounts are called: `samples`, `hits`, `bytes`.
    pub unit: String,
    /// How many events a sample stands for, on average, if known.
    pub period: Option<u64>,
    /// Whether its samples always weigh their period, as an allocation weighs its size.
    pub is_sized: bool,
    /// Whether it was sampled in every process and not only in chosen ones, if the input says.
    pub is_system_wide: Option<bool>,
    /// How many samples the input has.
    pub samples: u64,
}

impl Event {
    /// An event with a recorded name and no samples yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            origin: NameOrigin::Recorded,
            id: None,
            unit: "samples".into(),
            period: None,
            is_sized: false,
            is_system_wide: None,
            samples: 0,
        }
    }
}

//! Times on an input's own clock.

/// A point on the input's own clock, which need only put its records in order.
pub(crate) type RawTime = i64;

/// The start of whatever was already there when the recording began.
pub(super) const ALWAYS: RawTime = RawTime::MIN;

/// Returns the time from `origin` to `time`, for a clock that counts nanoseconds. The result is kept far
/// from overflow, whatever a file says.
pub(crate) fn since(origin: RawTime, time: RawTime) -> i64 {
    time.saturating_sub(origin).clamp(i64::MIN / 4, i64::MAX / 4)
}

/// The times from one record to another, including both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimeSpan {
    pub earliest: RawTime,
    pub latest: RawTime,
}

impl TimeSpan {
    /// Returns the span that holds only `time`.
    #[inline(always)]
    pub fn at(time: RawTime) -> Self {
        Self { earliest: time, latest: time }
    }

    /// Returns the span that holds each of its times after any shift within `shifts`.
    pub fn shifted_by_any(self, shifts: Self) -> Self {
        Self {
            earliest: self.earliest.saturating_add(shifts.earliest),
            latest: self.latest.saturating_add(shifts.latest),
        }
    }

    /// Returns the shortest span that holds both.
    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { earliest: self.earliest.min(other.earliest), latest: self.latest.max(other.latest) }
    }
}

/// How far a record's time can be from what the record reports.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// This allows for skew between the CPUs' clocks, and for records that are stamped late.
    pub short: RawTime,
    /// This allows for the opening list of mappings to be written, and for a process to finish exiting.
    pub long: RawTime,
}

impl Tolerance {
    pub const NANOSECONDS: Self = Self::of_clock(1_000_000_000);

    /// Returns a hundredth of a second and a second, on a clock of this frequency.
    pub const fn of_clock(ticks_per_second: RawTime) -> Self {
        Self { short: ticks_per_second / 100, long: ticks_per_second }
    }
}

//! Finding the times that damage has moved far outside a recording, on a clock of nanoseconds.
//!
//! Records are only roughly in order, and a healthy recording can be silent for long. So distance alone
//! proves nothing. A time that lies between those of its two neighbours in the file is trusted, and the
//! trusted times give the recording's span. In `10 11 4108 13 14`, that leaves 4108 far outside the span,
//! and one flipped bit would make it 12. It is a stray, and gets the time 11.

use crate::history::{RawTime, TimeSpan};
use foldhash::HashMap;
use pmcconv_model::Diagnostic;

/// A time may stretch the span by one part in this many without being questioned.
const MARGIN_PARTS: u64 = 12;
/// One time is close to another if it misses by one part in this many of the distance to be explained.
const TOLERANCE_PARTS: u64 = 100;
/// No record stands alone at this many spans from the rest, if that is also more than [`HOUR`].
const ABSURD_SPANS: u64 = 100;
const HOUR: u64 = 3600 * 1_000_000_000;
/// With fewer trusted times, a flipped bit would explain too much by chance.
const MIN_TRUSTED_FOR_A_SPAN: u64 = 4;
/// With fewer trusted times, their mean spacing says little.
const MIN_TRUSTED_FOR_A_SPACING: u64 = 64;
/// More doubtful times than this outside the span are the input's habit, and not damage.
const MAX_DOUBTFUL_TIMES: usize = 4096;

/// Returns how far `time` lies outside `span`.
pub(crate) fn distance(span: TimeSpan, time: RawTime) -> u64 {
    time.abs_diff(time.clamp(span.earliest, span.latest))
}

fn length(span: TimeSpan) -> u64 {
    span.latest.abs_diff(span.earliest)
}

/// Returns how far outside `span` a time may lie without being questioned.
pub(crate) fn margin(span: TimeSpan) -> u64 {
    length(span) / MARGIN_PARTS
}

/// Tells whether `time` is too far from `span` to belong to the same recording.
pub(crate) fn is_absurd(span: TimeSpan, time: RawTime) -> bool {
    distance(span, time) > length(span).saturating_mul(ABSURD_SPANS).max(HOUR)
}

/// Tells whether flipping one bit of `time` brings it within `tolerance` of `target`.
pub(crate) fn is_one_bit_from(target: TimeSpan, tolerance: u64, time: RawTime) -> bool {
    (0..RawTime::BITS).any(|bit| distance(target, time ^ (1 << bit)) <= tolerance)
}

/// A record's time, with those of the records around it. At an end of the file, one stands for both.
#[derive(Clone, Copy)]
struct DoubtfulTime {
    before: RawTime,
    time: RawTime,
    after: RawTime,
}

/// What else an input says of its times.
#[derive(Default)]
pub(crate) struct Evidence<'a> {
    /// The span that the input's header gives.
    pub declared: Option<TimeSpan>,
    /// The times of records that were not watched. One of these vouches for a time that is close to it.
    pub witnesses: &'a [RawTime],
}

/// Watches the times of records, in file order.
#[derive(Default)]
pub(crate) struct TimeWatch {
    before_last: Option<RawTime>,
    last: Option<RawTime>,
    trusted: Option<TimeSpan>,
    trusted_count: u64,
    doubtful: Vec<DoubtfulTime>,
}

impl TimeWatch {
    /// Takes the next time, which settles whether the one before it is trusted.
    #[inline]
    pub fn add(&mut self, next: RawTime) {
        match (self.before_last, self.last) {
            (Some(before), Some(time)) if (before.min(next)..=before.max(next)).contains(&time) => {
                self.trust(time);
            }
            (before, Some(time)) => {
                self.doubt(DoubtfulTime { before: before.unwrap_or(next), time, after: next })
            }
            (_, None) => {}
        }
        self.before_last = self.last.replace(next);
    }

    #[inline]
    fn trust(&mut self, time: RawTime) {
        let point = TimeSpan::at(time);
        self.trusted = Some(self.trusted.map_or(point, |span| span.union(point)));
        self.trusted_count += 1;
    }

    fn doubt(&mut self, doubtful: DoubtfulTime) {
        self.doubtful.push(doubtful);
        if self.doubtful.len() < 2 * MAX_DOUBTFUL_TIMES {
            return;
        }
        if let Some(span) = self.trusted {
            self.doubtful.retain(|doubtful| distance(span, doubtful.time) > 0);
        }
        if self.doubtful.len() > MAX_DOUBTFUL_TIMES {
            for doubtful in std::mem::take(&mut self.doubtful) {
                self.trust(doubtful.time);
            }
        }
    }

    pub fn finish(mut self, evidence: &Evidence<'_>) -> StrayTimes {
        if let (Some(before), Some(time)) = (self.before_last, self.last) {
            self.doubtful.push(DoubtfulTime { before, time, after: before });
        }
        let mut doubtful = std::mem::take(&mut self.doubtful);
        for DoubtfulTime { time, .. } in &doubtful {
            if evidence.declared.is_some_and(|declared| distance(declared, *time) == 0) {
                self.trust(*time);
            }
        }
        let mut strays = StrayTimes::default();
        let Some(mut span) = self.trusted else {
            return strays;
        };
        // The nearest are judged first, since each that is believed widens the span for the rest.
        doubtful.sort_by_key(|doubtful| distance(span, doubtful.time));
        for doubtful in doubtful {
            if self.is_stray(doubtful, span, evidence) {
                strays.replacements.insert(doubtful.time, doubtful.before.clamp(span.earliest, span.latest));
            } else {
                span = span.union(TimeSpan::at(doubtful.time));
            }
        }
        strays
    }

    /// Finds only the times that no recording could have. This suits records too rare to give a span.
    pub fn finish_with_absurd_only(self) -> StrayTimes {
        let trusted = self.trusted;
        let mut strays = self.finish(&Evidence::default());
        strays.replacements.retain(|&time, _| trusted.is_some_and(|span| is_absurd(span, time)));
        strays
    }

    fn is_stray(&self, doubtful: DoubtfulTime, span: TimeSpan, evidence: &Evidence<'_>) -> bool {
        let DoubtfulTime { before, time, after } = doubtful;
        let known = evidence.declared.map_or(span, |declared| declared.union(span));
        if distance(span, time) <= margin(span) || distance(known, time) == 0 {
            return false;
        }
        let tolerance = distance(span, time) / TOLERANCE_PARTS;
        if evidence.witnesses.iter().any(|witness| witness.abs_diff(time) <= tolerance) {
            return false;
        }
        if is_absurd(span, time) {
            return true;
        }
        // Recorders date some records before their start, but none after their end.
        if evidence.declared.is_some() && time > known.latest && distance(known, time) > margin(known) {
            return is_one_bit_from(known, 0, time);
        }
        if self.trusted_count < MIN_TRUSTED_FOR_A_SPAN {
            return false;
        }
        let has_spacing = self.trusted_count >= MIN_TRUSTED_FOR_A_SPACING;
        let spacing = if has_spacing { length(span) / self.trusted_count } else { 0 };
        let fits = |target| is_one_bit_from(target, tolerance.max(spacing), time);
        if before <= after {
            fits(TimeSpan { earliest: before, latest: after })
        } else {
            fits(TimeSpan::at(before)) || fits(TimeSpan::at(after))
        }
    }
}

/// The damaged times of an input, each with the time that is used in its place.
#[derive(Clone, Default)]
pub(crate) struct StrayTimes {
    replacements: HashMap<RawTime, RawTime>,
}

impl StrayTimes {
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// Returns the time to use for a record that has this one.
    #[inline]
    pub fn correct(&self, time: RawTime) -> RawTime {
        if self.is_empty() { time } else { self.replacements.get(&time).copied().unwrap_or(time) }
    }

    pub fn absorb(&mut self, other: Self) {
        self.replacements.extend(other.replacements);
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        let subject = match self.replacements.len() {
            0 => return None,
            1 => "1 record has".into(),
            count => format!("{count} records have"),
        };
        Some(Diagnostic::damage(format!(
            "{subject} a damaged time, far outside the recording; the time of a neighbour is used"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strays(times: &[RawTime]) -> StrayTimes {
        let mut watch = TimeWatch::default();
        times.iter().for_each(|&time| watch.add(time));
        watch.finish(&Evidence::default())
    }

    #[test]
    fn a_flipped_bit_is_found_in_any_place() {
        let healthy: Vec<RawTime> = (0..100).map(|index| 77_000_000_000 + index * 1_000_000).collect();
        for index in 0..healthy.len() {
            for bit in 27..RawTime::BITS {
                let mut times = healthy.clone();
                times[index] ^= 1 << bit;
                let corrected = strays(&times).correct(times[index]);
                assert!(corrected.abs_diff(healthy[index]) <= 2_000_000, "bit {bit} of time {index}");
            }
        }
    }

    #[test]
    fn a_last_sample_after_a_long_sleep_is_believed() {
        assert!(strays(&[1000, 2000, 3000, 4000, 5000, 6000, 7000, 10_000_000_000]).is_empty());
    }
}

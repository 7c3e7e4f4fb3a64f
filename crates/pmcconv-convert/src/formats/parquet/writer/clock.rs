//! The buckets of time, and their dates.

use crate::formats::parquet::options::{Bucket, ParquetOptions};
use pmcconv_model::{Diagnostic, Profile};

const NANOSECONDS_PER_MICROSECOND: i64 = 1000;

/// Puts the times of a profile, which are nanoseconds from its start, into buckets.
pub(super) struct Clock {
    bucket: Bucket,
    has_times: bool,
    /// Time 0 in nanoseconds since 1970.
    started: Option<i64>,
    /// The time at which the first recording ends, if others follow. Merging has moved their times, so
    /// they have no date.
    first_seam: Option<i64>,
}

impl Clock {
    pub fn new(profile: &Profile, options: &ParquetOptions) -> Self {
        Self {
            bucket: if profile.holds.times { options.bucket } else { Bucket::All },
            has_times: profile.holds.times,
            started: options.started.or(profile.started),
            first_seam: profile.seams.first().copied(),
        }
    }

    /// Returns the start of the bucket that holds `time`.
    #[inline]
    pub fn bucket_start(&self, time: i64) -> i64 {
        let start = match self.bucket {
            Bucket::Sample => time,
            Bucket::All => 0,
            Bucket::Nanoseconds(length) => {
                // Buckets count from 1970 where they can, so that those of different hosts line up.
                let since_1970 = time.saturating_add(self.started.unwrap_or(0));
                let length = i64::try_from(length.get()).unwrap_or(i64::MAX);
                time.saturating_sub(since_1970.rem_euclid(length))
            }
        };
        match self.first_seam {
            // A bucket that has a date must not take the samples that have none.
            Some(seam) if time > seam && self.dates_buckets_apart() => start.max(seam + 1),
            _ => start,
        }
    }

    fn dates_buckets_apart(&self) -> bool {
        self.started.is_some() && self.bucket != Bucket::All
    }

    /// Returns the column `time`, in microseconds since 1970.
    pub fn date(&self, bucket_start: i64) -> Option<i64> {
        if self.first_seam.is_some_and(|seam| bucket_start > seam) {
            return None;
        }
        Some(self.started?.checked_add(bucket_start)?.div_euclid(NANOSECONDS_PER_MICROSECOND))
    }

    /// Returns the column `elapsed_ns`. The first bucket can begin before the recording does.
    pub fn elapsed(&self, bucket_start: i64) -> Option<i64> {
        self.has_times.then_some(bucket_start.max(0))
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        let message = "recordings were laid end to end, so `time` is null for all but the first; \
                       convert each by itself to keep its date";
        (self.first_seam.is_some() && self.dates_buckets_apart()).then(|| Diagnostic::warning(message))
    }
}

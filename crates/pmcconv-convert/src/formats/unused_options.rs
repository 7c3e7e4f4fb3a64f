//! Telling which of the options that a caller gave had no effect on an input.

use super::import_options::{ImportOptions, InputFormat, ReadingOption};
use super::sysprof;
use pmcconv_model::{Presence, Profile};
use pmclog::{Records, Stamp};

const ALL_OPTIONS: [ReadingOption; 5] = [
    ReadingOption::Period,
    ReadingOption::ClockRate,
    ReadingOption::WordSize,
    ReadingOption::Roots,
    ReadingOption::EventNames,
];

/// An input that has just been read.
pub(super) struct FreshImport<'a> {
    pub format: InputFormat,
    /// The options that the format can act on.
    pub takes: &'a [ReadingOption],
    /// The input's first bytes.
    pub head: &'a [u8],
    pub options: &'a ImportOptions,
    pub profile: &'a Profile,
}

impl FreshImport<'_> {
    pub fn unused_options(&self) -> Vec<ReadingOption> {
        ALL_OPTIONS.into_iter().filter(|&option| self.was_given(option) && !self.was_used(option)).collect()
    }

    fn was_given(&self, option: ReadingOption) -> bool {
        let options = self.options;
        match option {
            ReadingOption::Period => options.period.is_some(),
            ReadingOption::ClockRate => options.clock_hz.is_some(),
            ReadingOption::WordSize => options.word_size.is_some(),
            ReadingOption::EventNames => !options.event_names.is_empty(),
            ReadingOption::Roots => {
                let search = options.finder.search();
                // The images of raw addresses are given by their paths, but their debug files are sought.
                let has_images = self.format == InputFormat::RAW_PC && !options.raw_pc.images.is_empty();
                let has_debug_dirs = !search.debug_dirs.is_empty() && !has_images;
                !search.roots.is_empty() || search.kernel_dir.is_some() || has_debug_dirs
            }
        }
    }

    fn was_used(&self, option: ReadingOption) -> bool {
        if !self.takes.contains(&option) {
            return false;
        }
        let mut events = self.profile.events.iter();
        match option {
            ReadingOption::Period => events.any(|event| event.period == self.options.period.map(u64::from)),
            ReadingOption::ClockRate => !self.is_log_with_wall_clock(),
            ReadingOption::WordSize => true,
            ReadingOption::Roots => !self.is_capture_with_fixed_names(),
            ReadingOption::EventNames => {
                events.filter_map(|event| event.id).any(|id| self.options.event_names.contains_key(&id))
            }
        }
    }

    /// The records of generation A bear the time of day, so there are no ticks to convert.
    fn is_log_with_wall_clock(&self) -> bool {
        let mut records = Records::new(self.head).flatten();
        records.any(|entry| matches!(entry.stamp(), Stamp::WallClock { .. }))
    }

    fn is_capture_with_fixed_names(&self) -> bool {
        self.format == InputFormat::SYSPROF
            && sysprof::is_own_output(self.head)
            && self.profile.images.iter().all(|image| image.presence == Presence::NotNeeded)
    }
}

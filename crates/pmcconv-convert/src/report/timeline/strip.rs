//! Showing many CPUs in one narrow column, with a character for each CPU or for each few.

use super::counts::{Counts, Row};
use crate::units::kept_cpus;
use pmcconv_model::{Cpu, Profile, View};
use std::collections::BTreeSet;
use std::ops::Range;

/// This leaves room in 80 columns for a time, a count and a function.
const MAX_CHARACTERS: usize = 32;
/// The heading names a CPU once in this many characters.
const CHARACTERS_PER_LABEL: usize = 8;

/// These stand for more and more samples, from none to the most that any CPU has in any row.
const LEVELS: &[u8] = b".123456789";
const NO_DATA: char = '?';

struct StripCpu {
    cpu: Cpu,
    /// Its index in [`Row::busy_by_cpu`], if it has samples.
    column: Option<usize>,
    gaps: Vec<Range<i64>>,
}

impl StripCpu {
    fn busy(&self, row: &Row) -> u64 {
        self.column.map_or(0, |column| row.busy_by_cpu[column])
    }
}

pub(super) struct Strip {
    cpus: Vec<StripCpu>,
    cpus_per_character: usize,
    peak: u64,
}

impl Strip {
    /// A CPU that had a counter but has no samples keeps its place, so that the others can be counted off.
    pub fn new(profile: &Profile, view: &View, counts: &Counts) -> Self {
        let shown: BTreeSet<_> = kept_cpus(profile, view).chain(&counts.cpus).collect();
        let describe = |&cpu: &Cpu| StripCpu {
            cpu,
            column: counts.cpus.binary_search(&cpu).ok(),
            gaps: profile.gaps.iter().filter(|gap| gap.cpu == cpu).map(|gap| gap.time.clone()).collect(),
        };
        let cpus: Vec<_> = shown.into_iter().map(describe).collect();
        let peak = counts.rows.iter().flat_map(|row| &row.busy_by_cpu).copied().max().unwrap_or(0);
        Self { cpus_per_character: cpus.len().div_ceil(MAX_CHARACTERS).max(1), cpus, peak }
    }

    pub fn width(&self) -> usize {
        self.cpus.len().div_ceil(self.cpus_per_character)
    }

    pub fn has_shared_characters(&self) -> bool {
        self.cpus_per_character > 1
    }

    /// Returns a ruler, as in `cpu0    16      32      48      `.
    pub fn heading(&self) -> String {
        let mut heading = String::from("cpu");
        let labelled = self.cpus.iter().step_by(self.cpus_per_character * CHARACTERS_PER_LABEL);
        for (index, first) in labelled.enumerate() {
            heading += &first.cpu.0.to_string();
            let next_label = ((index + 1) * CHARACTERS_PER_LABEL).min(self.width());
            heading = format!("{heading:next_label$}");
        }
        heading
    }

    /// Draws the row that begins at `start`.
    pub fn text(&self, row: &Row, start: i64) -> String {
        self.cpus.chunks(self.cpus_per_character).map(|cpus| self.character(cpus, row, start)).collect()
    }

    /// Several CPUs are shown by their busiest, since a mean would hide the one that is the limit.
    fn character(&self, cpus: &[StripCpu], row: &Row, start: i64) -> char {
        let busy = cpus.iter().map(|cpu| cpu.busy(row)).max().unwrap_or(0);
        let is_missing = |cpu: &StripCpu| cpu.gaps.iter().any(|gap| gap.contains(&start));
        if busy == 0 && cpus.iter().any(is_missing) {
            return NO_DATA;
        }
        let top_level = LEVELS.len() as u128 - 1;
        let level = (u128::from(busy) * top_level).div_ceil(self.peak.max(1).into());
        LEVELS[level as usize].into()
    }

    /// Returns the CPU with the most busy samples in a row, and of equal ones the first.
    pub fn busiest(&self, row: &Row) -> Option<Cpu> {
        let busy_cpus = self.cpus.iter().filter(|cpu| cpu.busy(row) > 0);
        busy_cpus.rev().max_by_key(|cpu| cpu.busy(row)).map(|busiest| busiest.cpu)
    }

    /// Returns the sentences that explain the characters.
    pub fn legend(&self) -> Vec<String> {
        let character = match self.cpus_per_character {
            1 => "A character is one CPU.".into(),
            count => format!("A character is the busiest of {count} CPUs, and top is the busiest of all."),
        };
        let levels =
            format!("9 is up to {} busy samples, 1 a ninth of that, . none and ? no data.", self.peak);
        vec![character, levels]
    }
}

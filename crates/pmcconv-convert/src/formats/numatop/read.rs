//! Reading a numatop dump. Each cell of its tables becomes a counter.

use super::window::{Window, is_row, parse_value};
use crate::builder::profile_builder::{CounterIndex, ProfileBuilder};
use crate::formats::import_options::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, for_each_line};
use crate::input::store::Store;
use crate::input::text_head::TextHead;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Counter, Diagnostic, Error, Profile};
use std::collections::hash_map::Entry;

pub(crate) const NAME: &str = "numatop";

const TITLE_PREFIX: &str = "*** ";
/// In a title, this precedes the time since the screen was last drawn.
const INTERVAL_LABEL: &str = "interval: ";
const DEFAULT_INTERVAL_SECONDS: f64 = 5.0;
const MAX_INTERVAL_SECONDS: f64 = 1e5;
const NANOSECONDS_PER_SECOND: f64 = 1e9;
const MAX_CATEGORY_CHARS: usize = 256;

pub(crate) fn recognises(head: &[u8]) -> bool {
    TextHead::new(head).lines().iter().any(|line| {
        let line = String::from_utf8_lossy(line);
        line.starts_with(TITLE_PREFIX) && line.contains(INTERVAL_LABEL)
    })
}

pub(crate) fn read(store: &Store, _: &ImportOptions) -> Result<Profile, Error> {
    let mut transcript = Transcript {
        builder: ProfileBuilder::new(NAME),
        counters: HashMap::default(),
        window: None,
        time: 0,
        windows_passed_over: 0,
        damage: Damage::default(),
    };
    for_each_line(store.reader(0), |line| transcript.read_line(&line))?;
    Ok(transcript.finish())
}

#[derive(PartialEq, Eq, Hash)]
struct CounterKey {
    row: String,
    column: &'static str,
}

/// What has been read of a dump so far.
struct Transcript {
    builder: ProfileBuilder,
    counters: HashMap<CounterKey, CounterIndex>,
    /// The window whose lines are being read, if it has a table.
    window: Option<Window>,
    /// The sum of the intervals so far, in nanoseconds.
    time: i64,
    windows_passed_over: u64,
    damage: Damage,
}

impl Transcript {
    fn read_line(&mut self, line: &Line<'_>) -> Result<(), Error> {
        limits::NAME_LEN.check(line.text.len())?;
        let text = String::from_utf8_lossy(line.text);
        if let Some(title) = text.strip_prefix(TITLE_PREFIX) {
            self.start_window(title);
            return Ok(());
        }
        let Some(window) = &mut self.window else { return Ok(()) };
        if !is_row(&text) {
            window.read_captions(&text);
            return Ok(());
        }
        let Some(row) = window.parse_row(&text) else {
            self.damage.add_line(line.number, "does not fit its table");
            return Ok(());
        };
        for (column, value) in window.columns.iter().zip(row.values) {
            let Some(value) = value else { continue };
            let key = CounterKey { row: row.about.clone(), column: column.caption };
            let counter = match self.counters.entry(key) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(vacant) => {
                    let category: String = row.about.chars().take(MAX_CATEGORY_CHARS).collect();
                    let counter = Counter::new(category, column.caption, column.unit());
                    *vacant.insert(self.builder.add_counter(counter)?)
                }
            };
            self.builder.add_counter_value(counter, self.time, value)?;
        }
        Ok(())
    }

    fn start_window(&mut self, title: &str) {
        // The second title on a screen has no interval.
        if let Some((_, interval)) = title.rsplit_once(INTERVAL_LABEL) {
            let seconds =
                interval.split('s').next().and_then(parse_value).unwrap_or(DEFAULT_INTERVAL_SECONDS);
            let nanoseconds = seconds.clamp(0.0, MAX_INTERVAL_SECONDS) * NANOSECONDS_PER_SECOND;
            self.time = (self.time + nanoseconds as i64).min(limits::LATEST_TIME);
        }
        self.window = Window::titled(title);
        if self.window.is_none() {
            self.windows_passed_over += 1;
        }
    }

    fn finish(self) -> Profile {
        let mut profile = self.builder.finish();
        profile.span = 0..self.time;
        // There are no samples to lack these, so no output needs to be refused for want of them.
        profile.holds.times = true;
        profile.holds.processes = true;
        profile.holds.cpus = true;
        profile.why_empty = Some("numatop ranks its call chains but gives them no counts".into());
        profile.diagnostics = self.damage.into_diagnostics();
        profile.diagnostics.push(Diagnostic::note(format!(
            "a numatop dump is partial: it has only the rows that were on the screen, and times are sums of its \
             intervals. {} windows without a table of processes, threads or nodes were passed over",
            self.windows_passed_over
        )));
        profile
    }
}

//! Counter frames, filed under categories that Sysprof 48 shows.

use super::pid_map::{NO_CPU, NO_PID};
use crate::formats::sysprof::side_file::CounterLabels;
use pmcconv_model::{Counter, Profile, printable};
use std::collections::BTreeMap;
use std::io::{self, Write};
use sysprof_capture::{Body, CounterDefinition, CounterKind, Frame, Writer};

/// Sysprof 48 has no page for a category that begins otherwise.
const SHOWN_CATEGORIES: [&str; 9] =
    ["CPU ", "RAPL", "Battery", "Disk", "Network", "gtk", "mutter", "gio", "webkit"];
/// Other counters are put on the CPU page, whose chart runs from 0 to 100.
const FALLBACK_CATEGORY: &str = "CPU Events";
/// A counter that never rises above zero is scaled as if this were its peak.
const LEAST_PEAK: f64 = 1e-9;

const MOST_DEFINITIONS_IN_FRAME: usize = 511;
/// A frame has room for 682 groups of 8 values.
const MOST_VALUES_IN_FRAME: usize = 682 * 8;

/// Writes the profile's counters and then the derived ones. Returns the true labels of the profile's
/// own by their ids, so that they can be read back.
pub(super) fn write(
    writer: &mut Writer<impl Write>,
    profile: &Profile,
    derived: &[Counter],
) -> io::Result<BTreeMap<u32, CounterLabels>> {
    let mut shown = ShownCounters { start: profile.span.start, labels: Vec::new(), values: Vec::new() };
    let mut own_labels = BTreeMap::new();
    for counter in &profile.counters {
        own_labels.insert(shown.next_id(), labels_of(counter));
        shown.add(counter);
    }
    for counter in derived {
        shown.add(counter);
    }
    shown.write_definitions(writer)?;
    shown.write_values(writer)?;
    Ok(own_labels)
}

fn labels_of(counter: &Counter) -> CounterLabels {
    CounterLabels {
        category: counter.category.clone(),
        name: counter.name.clone(),
        description: counter.description.clone(),
    }
}

/// The counters as the viewer gets them.
struct ShownCounters {
    /// The time in the profile that is the capture's time 0.
    start: i64,
    /// These are in the order of their ids, which begin at 1.
    labels: Vec<CounterLabels>,
    values: Vec<CounterValue>,
}

struct CounterValue {
    time: i64,
    id: u32,
    value: f64,
}

impl ShownCounters {
    fn next_id(&self) -> u32 {
        self.labels.len() as u32 + 1
    }

    /// A counter that must go on the CPU page is followed by a copy that is scaled to fit the chart.
    fn add(&mut self, counter: &Counter) {
        let Counter { category, name, description, points, .. } = counter;
        if SHOWN_CATEGORIES.iter().any(|shown| category.starts_with(shown)) {
            self.add_scaled(labels_of(counter), counter, 1.0);
            return;
        }
        let unscaled = CounterLabels {
            category: FALLBACK_CATEGORY.into(),
            name: name.clone(),
            description: format!("{category} {description}"),
        };
        self.add_scaled(unscaled, counter, 1.0);

        let peak = points.iter().map(|&(_, value)| value).fold(0.0, f64::max);
        let in_percent = CounterLabels {
            category: FALLBACK_CATEGORY.into(),
            name: format!("% {name}"),
            description: format!("{category}, percent of peak {peak:.1}"),
        };
        self.add_scaled(in_percent, counter, 100.0 / peak.max(LEAST_PEAK));
    }

    fn add_scaled(&mut self, labels: CounterLabels, counter: &Counter, scale: f64) {
        let id = self.next_id();
        self.labels.push(CounterLabels {
            category: printable(&labels.category).into(),
            name: printable(&labels.name).into(),
            description: printable(&labels.description).into(),
        });
        for &(time, value) in &counter.points {
            self.values.push(CounterValue { time: time - self.start, id, value: value * scale });
        }
    }

    fn write_definitions(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        let definitions = (1..).zip(&self.labels).map(|(id, labels)| CounterDefinition {
            id,
            kind: CounterKind::Float,
            initial: 0,
            category: labels.category.as_bytes(),
            name: labels.name.as_bytes(),
            description: labels.description.as_bytes(),
        });
        for in_frame in definitions.collect::<Vec<_>>().chunks(MOST_DEFINITIONS_IN_FRAME) {
            writer.write(&Frame::new(0, NO_CPU, NO_PID, Body::CounterDefine(in_frame.into())))?;
        }
        Ok(())
    }

    /// Values that have the same time share a frame.
    fn write_values(mut self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        self.values.sort_by_key(|value| (value.time, value.id));
        for simultaneous in self.values.chunk_by(|a, b| a.time == b.time) {
            let time = simultaneous[0].time.max(0);
            for in_frame in simultaneous.chunks(MOST_VALUES_IN_FRAME) {
                let values = in_frame.iter().map(|set| (set.id, set.value.to_bits())).collect();
                writer.write(&Frame::new(time, NO_CPU, NO_PID, Body::CounterSet(values)))?;
            }
        }
        Ok(())
    }
}

//! Counter frames, filed so that Sysprof 48 shows them.

use crate::formats::sysprof::side_file::SideFile;
use pmcconv_model::{Counter, printable};
use std::io::{self, Write};
use sysprof_capture::{Body, CounterDefinition, CounterKind, Frame, Writer};

/// Sysprof 48 has no page for any other category.
const SHOWN: [&str; 9] = ["CPU ", "RAPL", "Battery", "Disk", "Network", "gtk", "mutter", "gio", "webkit"];
/// On the CPU page, whose chart runs from 0 to 100.
const FALLBACK: &str = "CPU Events";
const MOST_DEFINITIONS: usize = 511;
const MOST_VALUES: usize = 682 * 8;

/// The first `own` counters are the profile's, and are to be read back.
pub(super) fn write<'a>(
    writer: &mut Writer<impl Write>,
    counters: impl Iterator<Item = &'a Counter>,
    own: usize,
    side: &mut SideFile,
) -> io::Result<()> {
    let (mut texts, mut values, shift) = (Vec::<[String; 3]>::new(), Vec::new(), side.time_shift);
    for (index, counter) in counters.enumerate() {
        let Counter { category, name, description, points, .. } = counter;
        if index < own {
            side.counters.insert(texts.len() as u32 + 1, [category, name, description].map(String::clone));
        }
        let mut add = |words: [&str; 3], scale: f64| {
            texts.push(words.map(|word| printable(word).into_owned()));
            values.extend(
                points
                    .iter()
                    .map(|&(time, value)| (time + shift, texts.len() as u32, (value * scale).to_bits())),
            );
        };
        if SHOWN.iter().any(|shown| category.starts_with(shown)) {
            add([category, name, description], 1.0);
            continue;
        }
        let peak = points.iter().map(|&(_, value)| value).fold(0.0, f64::max);
        add([FALLBACK, name, &format!("{category} {description}")], 1.0);
        add(
            [FALLBACK, &format!("% {name}"), &format!("{category}, percent of peak {peak:.1}")],
            100.0 / peak.max(1e-9),
        );
    }
    let definitions = (1..).zip(&texts).map(|(id, [category, name, description])| {
        let (category, name, description) = (category.as_bytes(), name.as_bytes(), description.as_bytes());
        CounterDefinition { id, kind: CounterKind::Float, initial: 0, category, name, description }
    });
    for definitions in definitions.collect::<Vec<_>>().chunks(MOST_DEFINITIONS) {
        writer.write(&Frame::new(0, -1, -1, Body::CounterDefine(definitions.into())))?;
    }
    values.sort_by_key(|&(time, id, _)| (time, id));
    for values in values.chunk_by(|a, b| a.0 == b.0).flat_map(|at_once| at_once.chunks(MOST_VALUES)) {
        let body = Body::CounterSet(values.iter().map(|&(_, id, bits)| (id, bits)).collect());
        writer.write(&Frame::new(values[0].0.max(0), -1, -1, body))?;
    }
    Ok(())
}

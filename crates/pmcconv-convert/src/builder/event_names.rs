//! Telling apart events that have the same name.

use pmcconv_model::{Event, printable};
use std::collections::HashSet;

/// Appends `#2`, `#3` and so on to events that share a name. One with samples keeps the plain name.
pub(crate) fn make_names_unique(events: &mut [Event]) {
    let mut events: Vec<_> = events.iter_mut().collect();
    events.sort_by_key(|event| event.samples == 0);
    let mut taken = HashSet::new();
    for event in events {
        let plain = printable(&event.name).into_owned();
        event.name = plain.clone();
        let mut number = 1;
        while !taken.insert(event.name.clone()) {
            number += 1;
            event.name = format!("{plain}#{number}");
        }
    }
}

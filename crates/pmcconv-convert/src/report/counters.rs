//! The table of the counters' values.

use super::cell::Cell;
use super::table::Table;
use super::title::counted;
use pmcconv_model::{Counter, Profile, View};

/// One value of one counter.
struct Reading<'a> {
    time: i64,
    counter: &'a Counter,
    value: f64,
}

/// Lists every value of every counter, in time order.
pub fn counters(profile: &Profile, view: &View) -> Table {
    let mut readings = Vec::new();
    for counter in &profile.counters {
        for &(time, value) in &counter.points {
            if view.filter.time.as_ref().is_none_or(|wanted| wanted.contains(&time)) {
                readings.push(Reading { time, counter, value });
            }
        }
    }
    readings.sort_by_key(|reading| reading.time);

    let title = counted(profile.counters.len(), "counter");
    let mut table = Table::new(title, &["time", "category", "counter", "value"]);
    for Reading { time, counter, value } in readings {
        table.rows.push(vec![
            Cell::time(time),
            Cell::text(&counter.category),
            Cell::text(&counter.name),
            Cell::Number { value, decimals: 2 },
        ]);
    }
    table
}

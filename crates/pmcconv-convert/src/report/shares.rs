//! The table of each function's, file's or group's share of the samples.

use super::by::By;
use super::cell::Cell;
use super::sums::Sums;
use super::table::{SCREENFUL, Table};
use super::title::describe_events;
use crate::units::percent;
use pmcconv_model::{Account, Error, Profile, View};

/// Lists self and total shares, the largest first. Several events stand side by side, and then
/// each column's name begins with its event's.
pub fn shares(profile: &Profile, view: &View, by: By) -> Result<(Table, Account), Error> {
    let sums = Sums::new(profile, view, by)?;
    let title = describe_events(profile, view, &sums.account);
    let mut table = Table::with_names(title, &sums.name_columns, &[]);
    table.default_top = Some(SCREENFUL);

    for event in &view.events {
        let event_name = &profile.events[event.index()].name;
        let prefix = if view.events.len() > 1 { format!("{event_name} ") } else { String::new() };
        for scope in sums.scopes {
            table.columns.push(format!("{prefix}{}", scope.name()));
            table.columns.push(format!("{prefix}{}_percent", scope.name()));
        }
    }
    for row in sums.rows {
        let mut cells = row.names;
        for (sum, event) in row.by_event.iter().zip(&view.events) {
            let whole = sums.account.kept[event.index()].weight;
            for &scope in sums.scopes {
                let weight = sum.amount(scope).weight;
                cells.push(Cell::Count(weight));
                cells.push(Cell::Percent(percent(weight, whole)));
            }
        }
        table.rows.push(cells);
    }
    Ok((table, sums.account))
}

//! The table of each function's, file's or group's share of the samples.

use super::busy::busy_shares;
use super::by::By;
use super::cell::Cell;
use super::sums::{Scope, SumRow, Sums};
use super::table::whole::whole_weights;
use super::table::{SCREENFUL, Table};
use super::title::describe_events;
use crate::units::percent;
use pmcconv_model::{Account, Error, EventId, Profile, View};

/// A column's name is that of its [`Series`], followed by one of these.
const COUNT: &str = "";
const SHARE: &str = "_percent";
const WHOLE_SHARE: &str = "_whole_percent";

const BUSY_SHARE: &str = "busy_percent";

/// What the rows of [`shares_with`] are ranked by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sort {
    /// The samples whose innermost frame belongs to the row. Tables call this `self`.
    #[default]
    Own,
    /// The samples with any frame that belongs to the row.
    Total,
}

/// The settings of [`shares_with`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ShareOptions {
    /// There is a row for each combination of these, and a column for each. An empty list means functions.
    pub by: Vec<By>,
    /// The order of the rows.
    pub sort: Sort,
    /// Whether to add shares of all of an event's samples, beside those of what the filters keep.
    pub shows_whole: bool,
}

/// Lists self and total shares, the largest first. Several events stand side by side, and then
/// each column's name begins with its event's.
pub fn shares(profile: &Profile, view: &View, by: By) -> Result<(Table, Account), Error> {
    shares_with(profile, view, &ShareOptions { by: vec![by], ..ShareOptions::default() })
}

/// Does what [`shares`] does, with more choices.
pub fn shares_with(
    profile: &Profile,
    view: &View,
    options: &ShareOptions,
) -> Result<(Table, Account), Error> {
    let mut sums = Sums::by_all(profile, view, &options.by)?;
    if options.sort == Sort::Total {
        sums.sort_by_total();
    }
    let mut table = Table::for_sums(describe_events(profile, view, &sums.account), &sums);
    table.default_top = Some(SCREENFUL);

    let all_series = Series::all(profile, view, sums.scopes);
    for series in &all_series {
        table.columns.extend([COUNT, SHARE].map(|figure| series.column(figure)));
    }
    for row in &mut sums.rows {
        let mut cells = std::mem::take(&mut row.names);
        for series in &all_series {
            let weight = series.weight(row);
            let kept = sums.account.kept[series.event.index()].weight;
            cells.extend([Cell::Count(weight), Cell::Percent(percent(weight, kept))]);
        }
        table.rows.push(cells);
    }
    if options.by == [By::Cpu] {
        append_busy_shares(&mut table, profile, view, &sums.rows)?;
    }
    if options.shows_whole {
        let wholes = whole_weights(profile, view)?;
        for series in &all_series {
            let whole = wholes[series.event.index()];
            let shares = sums.rows.iter().map(|row| Cell::Percent(percent(series.weight(row), whole)));
            table.append_column(&series.column(WHOLE_SHARE), shares);
        }
    }
    plan_narrowing(&mut table, &all_series, options);
    if view.events.len() > 1 {
        number_events(&mut table, profile, view);
    }
    Ok((table, sums.account))
}

/// The self or total weight of one event.
struct Series {
    event: EventId,
    /// The event's place in the view.
    place: usize,
    scope: Scope,
    /// What its columns' names begin with, to tell them from those of other events.
    prefix: String,
}

impl Series {
    fn all(profile: &Profile, view: &View, scopes: &[Scope]) -> Vec<Self> {
        let mut all_series = Vec::new();
        for (place, &event) in view.events.iter().enumerate() {
            let prefix = column_prefix(profile, view, event);
            all_series.extend(scopes.iter().map(|&scope| Self {
                event,
                place,
                scope,
                prefix: prefix.clone(),
            }));
        }
        all_series
    }

    fn column(&self, figure: &str) -> String {
        format!("{}{}{figure}", self.prefix, self.scope.name())
    }

    fn weight(&self, row: &SumRow) -> u64 {
        row.by_event[self.place].amount(self.scope).weight
    }
}

fn column_prefix(profile: &Profile, view: &View, event: EventId) -> String {
    if view.events.len() > 1 { format!("{} ", profile.events[event.index()].name) } else { String::new() }
}

/// Says how busy each row's CPU was, by each event that counts cycles or time.
fn append_busy_shares(
    table: &mut Table,
    profile: &Profile,
    view: &View,
    rows: &[SumRow],
) -> Result<(), Error> {
    for &event in &view.events {
        let Some(busy) = busy_shares(profile, view, event)? else { continue };
        let column = format!("{}{BUSY_SHARE}", column_prefix(profile, view, event));
        let share = |row: &SumRow| busy.by_cpu.get(&row.cpu?).copied();
        table.append_column(&column, rows.iter().map(|row| share(row).map_or(Cell::Empty, Cell::Percent)));
        if busy.by_cpu.is_empty() {
            table.layout.hide(&[&column]);
        }
        table.notes.push(busy.assumption);
    }
    Ok(())
}

/// Says which columns a narrow table does without. The shares that the rows are ranked by stay.
fn plan_narrowing(table: &mut Table, all_series: &[Series], options: &ShareOptions) {
    let is_by_code = all_series.iter().any(|series| series.scope == Scope::Total);
    let ranked = if options.sort == Sort::Total && is_by_code { Scope::Total } else { Scope::Own };
    let columns = |figure: &str, is_ranked: bool| {
        let chosen = all_series.iter().filter(|series| (series.scope == ranked) == is_ranked);
        Vec::from_iter(chosen.map(|series| series.column(figure)))
    };
    let is_file_incidental = !options.by.contains(&By::File);
    let spare = &mut table.layout.spare;
    spare.extend(columns(COUNT, false));
    spare.extend(columns(WHOLE_SHARE, false));
    spare.extend(columns(COUNT, true));
    spare.extend(is_file_incidental.then(|| By::File.name().into()));
    if options.by.contains(&By::Address) && !options.by.contains(&By::Line) {
        spare.push(By::Line.name().into());
    }
    spare.extend(columns(SHARE, false));
}

/// Gives the events numbers, which stand for their long names in a narrow table's headings.
fn number_events(table: &mut Table, profile: &Profile, view: &View) {
    let mut explanations = Vec::new();
    for (number, &event) in (1..).zip(&view.events) {
        let prefix = column_prefix(profile, view, event);
        for column in &table.columns {
            if let Some(figure) = column.strip_prefix(&prefix) {
                table.layout.rename(column, &format!("{number}:{figure}"));
            }
        }
        explanations.push(format!("{number} is {}", profile.events[event.index()].name));
    }
    table.layout.legend = Some(format!("In the headings, {}.", explanations.join(", ")));
}

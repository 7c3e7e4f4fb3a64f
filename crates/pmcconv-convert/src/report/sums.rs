//! Self and total amounts by function, line, file or group.

use super::By;
use super::cell::Cell;
use foldhash::HashMap;
use pmcconv_model::{Account, Amount, Detail, Error, Frame, Profile, Stacks, View, base_name, tally};

/// One event's samples in one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    /// Those whose innermost frame is here.
    pub own: Amount,
    /// Those with any frame here, each counted once.
    pub total: Amount,
}

pub(super) struct Entry {
    /// One for each of [`Sums::columns`].
    pub names: Vec<Cell>,
    /// By the view's events.
    pub sums: Vec<Sum>,
}

pub(super) struct Sums {
    pub columns: Vec<&'static str>,
    pub entries: Vec<Entry>,
    /// Whether totals can differ from self amounts.
    pub has_totals: bool,
    pub account: Account,
}

impl Sums {
    pub fn new(profile: &Profile, view: &View, by: By) -> Result<Self, Error> {
        let mut view = view.clone();
        view.group_by = by.group().into_iter().collect();
        let stacks = tally(profile, &view, if by == By::Line { Detail::Line } else { Detail::Function })?;
        crate::limits::REPORT_CELLS
            .check(stacks.frames.len().max(stacks.groups.len()).saturating_mul(view.events.len()))?;
        let mut columns = vec![by.name()];
        let (keys, names) = match by {
            By::Area | By::Source => {
                return Err(Error::Unavailable(format!("--by {} needs --memory", by.name())));
            }
            By::Function | By::Line | By::File => frame_keys(profile, &stacks, by, &mut columns),
            _ => (Vec::new(), stacks.groups.iter().map(|group| vec![by.cell(&group.labels[0])]).collect()),
        };
        let blank = vec![Sum::default(); view.events.len()];
        let mut entries: Vec<_> =
            names.into_iter().map(|names| Entry { names, sums: blank.clone() }).collect();
        let mut last_rows = vec![usize::MAX; entries.len()];
        for (number, row) in stacks.rows.iter().enumerate() {
            let column = view.events.iter().position(|&event| event == row.event).unwrap_or(0);
            let mut innermost = row.group.index();
            for key in stacks.stack(row).iter().filter_map(|frame| keys.get(frame.index())) {
                if std::mem::replace(&mut last_rows[*key], number) != number {
                    entries[*key].sums[column].total += row.amount;
                }
                innermost = *key;
            }
            entries[innermost].sums[column].own += row.amount;
        }
        entries.retain(|entry| entry.sums.iter().any(|sum| sum.own.samples > 0 || sum.total.samples > 0));
        let weights = |entry: &Entry| {
            entry.sums.iter().map(|sum| (sum.own.weight, sum.total.weight)).collect::<Vec<_>>()
        };
        entries.sort_by_cached_key(|entry| std::cmp::Reverse(weights(entry)));
        Ok(Self { columns, entries, has_totals: by.group().is_none(), account: stacks.into_account() })
    }
}

/// The row of each frame, and each row's names. Functions of one name are one row, as in a flame graph.
fn frame_keys(
    profile: &Profile,
    stacks: &Stacks,
    by: By,
    columns: &mut Vec<&'static str>,
) -> (Vec<usize>, Vec<Vec<Cell>>) {
    let paths: Vec<_> = profile.images.iter().map(|image| image.path_text()).collect();
    let path = |frame: &Frame| {
        frame.image.map(|image| paths[image.index()].as_str()).filter(|path| !path.is_empty())
    };
    let (mut indexes, mut rows) = (HashMap::default(), Vec::<(&Frame, Vec<&str>)>::new());
    let keys = stacks.frames.iter().map(|frame| {
        let key =
            if by == By::File { (path(frame), None) } else { (Some(&*frame.label), frame.line.as_ref()) };
        let index = *indexes.entry(key).or_insert(rows.len());
        if index == rows.len() {
            rows.push((frame, Vec::new()));
        }
        let files = &mut rows[index].1;
        files.extend(path(frame).map(base_name).filter(|name| files.len() < 3 && !files.contains(name)));
        index
    });
    let keys = keys.collect();
    let names = rows.into_iter().map(|(frame, files)| {
        let files = match files[..] {
            [] => Cell::Empty,
            [first, second, _] => Cell::text(format!("{first} {second} ...")),
            _ => Cell::text(files.join(" ")),
        };
        let line = frame.line.as_ref().map_or(Cell::Empty, |line| Cell::text(super::line_name(line)));
        match by {
            By::File => vec![Cell::text(path(frame).unwrap_or("[unknown]"))],
            By::Line => vec![line, Cell::text(&frame.label)],
            _ => vec![Cell::text(&frame.label), files],
        }
    });
    columns.extend(match by {
        By::File => None,
        By::Line => Some("function"),
        _ => Some("file"),
    });
    (keys, names.collect())
}

//! Adding samples up by stack.

use crate::account::{Ledger, list_missing_images};
use crate::dictionary::{Dictionary, Site};
use crate::group::{GroupKey, Grouper};
use crate::intern::{Entry, Interned, Piece, StackTable};
use crate::select::Selector;
use crate::sort::sort_and_merge;
use crate::{
    Account, Detail, Error, FrameId, Group, GroupId, Location, PerWorker, Profile, Row, Stacks, View,
};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// Adds up the samples that `view` keeps.
pub fn tally(profile: &Profile, view: &View, detail: Detail) -> Result<Stacks, Error> {
    let mut dictionary = Dictionary::new(profile, view, detail);
    let (tables, mut pieces): (Vec<_>, Vec<_>) = intern_stacks(&dictionary)?.into_iter().unzip();
    let distinct = distinct_locations(&tables);
    let sites = dictionary.add_all_in_order(&distinct);
    let (groups, group_ids) = number_groups(profile, view, &pieces);
    let tables: Vec<_> = tables.into_par_iter().map(|table| table.with_sites(&distinct, &sites)).collect();

    let row_count = pieces.iter().flatten().map(Piece::len).sum();
    let mut rows: Vec<_> = rayon::iter::repeat_n(Row::EMPTY, row_count).collect();
    let (mut jobs, mut free_rows) = (Vec::new(), &mut rows[..]);
    for (table, piece) in
        tables.iter().zip(&mut pieces).flat_map(|(table, own)| own.drain(..).map(move |piece| (table, piece)))
    {
        jobs.push((table, free_rows.split_off_mut(..piece.len()).unwrap_or_default(), piece));
    }
    let shapers = PerWorker::<Shaper>::default();
    let shape = |(index, (table, rows, piece))| {
        shapers.with(|shaper| shaper.shape((&dictionary, table, &group_ids), (index as u32, piece), rows))
    };
    let pieces: Vec<_> = jobs.into_par_iter().enumerate().with_max_len(1).map(shape).collect();
    sort_and_merge(&mut rows, &pieces);
    let ledgers = shapers.into_states().into_iter().map(|shaper| shaper.ledger);
    let account = Account::settle(&dictionary, ledgers.collect())?;
    Ok(Stacks { frames: dictionary.frames, groups, rows, account, pieces })
}

/// The locations that one worker met.
struct Table {
    locations: Vec<Location>,
    /// In order, each with its index.
    sorted: Vec<(Location, u32)>,
    /// Beside `locations`, once they are named.
    sites: Vec<Site>,
}

impl Table {
    fn new(locations: Vec<Location>) -> Self {
        let mut sorted: Vec<_> = locations.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by_key(|&(location, _)| location);
        Self { locations, sorted, sites: Vec::new() }
    }

    /// `all` are the locations of every worker, in order.
    fn with_sites(mut self, all: &[Location], sites: &[Site]) -> Self {
        self.sites.resize(self.locations.len(), Site::default());
        let mut named = all.iter().zip(sites);
        for (location, index) in std::mem::take(&mut self.sorted) {
            let site = named.find(|(other, _)| **other == location).map(|(_, &site)| site);
            self.sites[index as usize] = site.unwrap_or_default();
        }
        self
    }
}

/// One worker's means of turning stacks of locations into rows.
#[derive(Default)]
struct Shaper {
    ledger: Ledger,
    frames: Vec<FrameId>,
}

impl Shaper {
    /// Sets a row for each entry that the view keeps, and returns their frames.
    fn shape(
        &mut self,
        (dictionary, table, group_ids): (&Dictionary<'_>, &Table, &HashMap<GroupKey, GroupId>),
        (index, piece): (u32, Piece),
        rows: &mut [Row],
    ) -> Vec<FrameId> {
        let (mut frames, mut missing) = (Vec::new(), Vec::new());
        self.frames.clear();
        for (row, (&Entry { event, group, amount, .. }, stack)) in rows.iter_mut().zip(piece.entries()) {
            let sites = stack.iter().map(|&index| table.sites[index as usize]);
            let Some(traits) = dictionary.shape(sites, &mut frames) else {
                continue;
            };
            let locations = stack.iter().map(|&index| table.locations[index as usize]);
            list_missing_images(dictionary.profile, traits, locations, &mut missing);
            self.ledger.add(event, amount, &missing);
            let (group, start, len) = (group_ids[&group], self.frames.len() as u32, frames.len() as u32);
            *row = Row { group, event, amount, piece: index, start, len, ..Row::EMPTY };
            self.frames.extend_from_slice(&frames);
        }
        let mut shaped = piece.into_room();
        shaped.reserve_exact(self.frames.len());
        shaped.extend_from_slice(&self.frames);
        shaped
    }
}

/// Reads every batch into a table for each worker.
fn intern_stacks(dictionary: &Dictionary<'_>) -> Result<Vec<(Table, Vec<Piece>)>, Error> {
    let (profile, view) = (dictionary.profile, dictionary.view);
    let (selector, grouper) = (Selector::new(profile, view)?, Grouper::new(profile, &view.group_by));
    let workers = PerWorker::<StackTable>::default();
    let add = |index| workers.with(|table| table.add(index, dictionary, &selector, &grouper));
    (0..profile.source.batch_count()).into_par_iter().with_max_len(16).try_for_each(add)?;
    let finish = |table: StackTable| {
        let Interned { locations, pieces } = table.close();
        (Table::new(locations), pieces)
    };
    Ok(workers.into_states().into_par_iter().map(finish).collect())
}

fn distinct_locations(tables: &[Table]) -> Vec<Location> {
    let mut all: Vec<_> =
        tables.iter().flat_map(|table| &table.sorted).map(|&(location, _)| location).collect();
    // This sort merges runs that are already in order.
    all.par_sort();
    all.dedup();
    all
}

fn number_groups(
    profile: &Profile,
    view: &View,
    pieces: &[Vec<Piece>],
) -> (Vec<Group>, HashMap<GroupKey, GroupId>) {
    let pieces = pieces.par_iter().flatten();
    let keys: Vec<HashSet<_>> =
        pieces.map(|piece| piece.entries().map(|(entry, _)| entry.group).collect()).collect();
    let keys: HashSet<_> = keys.into_iter().flatten().collect();
    let labels =
        |(thread, cpu): GroupKey| view.group_by.iter().map(|by| by.label(profile, thread, cpu)).collect();
    let mut labelled: Vec<(Vec<_>, _)> = keys.into_iter().map(|key| (labels(key), key)).collect();
    labelled.par_sort_unstable();
    let (mut groups, mut ids) = (Vec::<Group>::new(), HashMap::default());
    for (labels, (thread, cpu)) in labelled {
        if groups.last().is_none_or(|last| last.labels != labels) {
            groups.push(Group { labels, thread, cpu });
        }
        ids.insert((thread, cpu), GroupId::at(groups.len() - 1));
    }
    (groups, ids)
}

//! Adding samples up by stack.

use crate::account::{Ledger, add_missing_images};
use crate::dictionary::Dictionary;
use crate::group::{GroupKey, Grouper};
use crate::intern::{Entry, Interned, Piece, StackTable};
use crate::select::Selector;
use crate::sort::{Parting, sort_and_merge};
use crate::{
    Account, Amount, Detail, Error, EventId, Frame, FrameId, Group, GroupId, Location, PerWorker, Profile,
    View,
};
use foldhash::{HashMap, HashSet};
use prefetch_index::prefetch_index;
use rayon::prelude::*;
use std::borrow::Borrow;

/// The samples of one event and group that have the same [`Stacks::stack`].
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Their labels.
    pub group: GroupId,
    /// Their event.
    pub event: EventId,
    /// Their total.
    pub amount: Amount,
    piece: u32,
    start: u32,
    len: u32,
    pub(crate) parting: Parting,
}

impl Row {
    #[inline]
    pub(crate) fn stack<'a>(&self, pieces: &'a [Vec<FrameId>]) -> &'a [FrameId] {
        &pieces[self.piece as usize][self.start as usize..][..self.len as usize]
    }

    /// Starts fetching the stack from memory, from `depth` on.
    #[inline]
    pub(crate) fn prefetch(&self, pieces: &[Vec<FrameId>], depth: usize) {
        let stack = self.stack(pieces);
        for frame in [depth, (depth + stack.len()) / 2, stack.len() - 1] {
            prefetch_index(stack, frame);
        }
    }
}

/// A profile's distinct stacks. Frames and groups are numbered in the order of their labels, and
/// rows are sorted by group, frames and event. So rows come as in a walk of the call tree.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stacks {
    /// Every frame that was met, some perhaps only in stacks that were filtered out.
    pub frames: Vec<Frame>,
    /// The groups.
    pub groups: Vec<Group>,
    /// The stacks.
    pub rows: Vec<Row>,
    /// What was kept.
    pub account: Account,
    /// The rows' frames, many to an allocation.
    pieces: Vec<Vec<FrameId>>,
}

impl Stacks {
    /// The frames of one of its rows, outermost first. There is at least one.
    #[inline]
    pub fn stack(&self, row: &Row) -> &[FrameId] {
        row.stack(&self.pieces)
    }

    /// These rows with their stacks. Stacks do not lie in the rows' order, so this fetches them ahead.
    pub fn walk<'a, R: Borrow<Row>>(
        &'a self,
        rows: &'a [R],
    ) -> impl Iterator<Item = (&'a Row, &'a [FrameId])> {
        rows.chunks(32).flat_map(|rows| {
            rows.iter().for_each(|row| row.borrow().prefetch(&self.pieces, 0));
            rows.iter().map(|row| (row.borrow(), self.stack(row.borrow())))
        })
    }

    /// The account, once the stacks have been used. Freeing them takes a while, so it is left to the pool.
    pub fn into_account(self) -> Account {
        let Self { frames, rows, pieces, account, .. } = self;
        rayon::spawn(|| drop((pieces, rows, frames)));
        account
    }
}

/// Adds up the samples that `view` keeps.
pub fn tally(profile: &Profile, view: &View, detail: Detail) -> Result<Stacks, Error> {
    let mut dictionary = Dictionary::new(profile, view, detail);
    let tables = intern_stacks(&dictionary)?;
    let distinct = distinct_locations(&tables);
    let sites = dictionary.add_all_in_order(&distinct);
    let (groups, group_ids) = number_groups(profile, view, &tables);

    let ledgers = PerWorker::<(Ledger, Vec<FrameId>)>::default();
    let mut rows = Vec::with_capacity(tables.iter().map(|(table, _)| table.len).sum());
    let mut pieces = Vec::new();
    for (Interned { locations, pieces: own_pieces, .. }, sorted) in tables {
        let mut own_sites = vec![Default::default(); locations.len()];
        let mut named = distinct.iter().zip(&sites);
        for (location, index) in sorted {
            own_sites[index as usize] =
                named.find(|(other, _)| **other == location).map(|(_, &site)| site).unwrap_or_default();
        }
        let shape = |(index, piece): (usize, Piece), (ledger, frames): &mut (Ledger, Vec<FrameId>)| {
            let (mut shaped, mut missing) = (Vec::with_capacity(piece.frame_count()), Vec::new());
            let rows = piece.entries().filter_map(|(&Entry { event, group, amount, .. }, stack)| {
                let traits =
                    dictionary.shape(stack.iter().map(|&index| own_sites[index as usize]), frames)?;
                missing.clear();
                if traits.lacks_a_file() {
                    add_missing_images(
                        profile,
                        stack.iter().map(|&index| locations[index as usize]),
                        &mut missing,
                    );
                }
                ledger.add(event, amount, &missing);
                let (piece, start, len) =
                    ((pieces.len() + index) as u32, shaped.len() as u32, frames.len() as u32);
                shaped.extend_from_slice(frames);
                Some(Row {
                    group: group_ids[&group],
                    event,
                    amount,
                    piece,
                    start,
                    len,
                    parting: Parting::default(),
                })
            });
            (rows.collect::<Vec<_>>(), shaped)
        };
        let own_pieces = own_pieces.into_par_iter().enumerate().with_max_len(1);
        for (more_rows, shaped) in
            own_pieces.map(|piece| ledgers.with(|state| shape(piece, state))).collect::<Vec<_>>()
        {
            rows.extend(more_rows);
            pieces.push(shaped);
        }
    }
    sort_and_merge(&mut rows, &pieces);
    let account =
        Account::settle(&dictionary, ledgers.into_states().into_iter().map(|state| state.0).collect())?;
    Ok(Stacks { frames: dictionary.frames, groups, rows, account, pieces })
}

/// A worker's stacks, and its locations in order, each with its index.
type Table = (Interned, Vec<(Location, u32)>);

/// Reads every batch into a table for each worker.
fn intern_stacks(dictionary: &Dictionary<'_>) -> Result<Vec<Table>, Error> {
    let (profile, view) = (dictionary.profile, dictionary.view);
    let (selector, grouper) = (Selector::new(profile, view)?, Grouper::new(profile, &view.group_by));
    let workers = PerWorker::<StackTable>::default();
    let add = |index| workers.with(|table| table.add(index, dictionary, &selector, &grouper));
    (0..profile.source.batch_count()).into_par_iter().with_max_len(16).try_for_each(add)?;
    let finish = |table: StackTable| {
        let table = table.close();
        let mut sorted: Vec<_> = table.locations.iter().copied().zip(0..).collect();
        sorted.sort_unstable_by_key(|&(location, _)| location);
        (table, sorted)
    };
    Ok(workers.into_states().into_par_iter().map(finish).collect())
}

fn distinct_locations(tables: &[Table]) -> Vec<Location> {
    let mut all: Vec<_> =
        tables.iter().flat_map(|(_, sorted)| sorted).map(|&(location, _)| location).collect();
    // This sort merges runs that are already in order.
    all.par_sort();
    all.dedup();
    all
}

fn number_groups(
    profile: &Profile,
    view: &View,
    tables: &[Table],
) -> (Vec<Group>, HashMap<GroupKey, GroupId>) {
    let pieces = tables.par_iter().flat_map(|(table, _)| &table.pieces);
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

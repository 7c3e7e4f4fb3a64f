//! Adding samples up by stack.

use crate::account::Ledger;
use crate::dictionary::{Coarsener, Dictionary, SiteId};
use crate::group::{GroupKey, Grouper};
use crate::intern::StackTable;
use crate::select::Selector;
use crate::{
    Account, Amount, Batch, Detail, Error, EventId, Frame, FrameId, Group, GroupId, Location, PerWorker, Profile, View,
};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// The samples of one event and group that have the same stack.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// Their labels.
    pub group: GroupId,
    /// Their stack, outermost first. It is never empty.
    pub frames: Box<[FrameId]>,
    /// Their event.
    pub event: EventId,
    /// Their total.
    pub amount: Amount,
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
}

impl Stacks {
    /// The account, once the stacks have been used. Freeing them takes a while, so it is left to the pool.
    pub fn into_account(self) -> Account {
        let Self { frames, rows, account, .. } = self;
        rayon::spawn(|| drop((frames, rows)));
        account
    }
}

/// Adds up the samples that `view` keeps.
pub fn tally(profile: &Profile, view: &View, detail: Detail) -> Result<Stacks, Error> {
    let mut dictionary = Dictionary::new(profile, view, detail);
    let tables = intern_stacks(&dictionary)?;
    let (locations, site_ids) = number_sites(&tables);
    dictionary.add(&locations);
    dictionary.sort_frames();
    let (groups, group_ids) = number_groups(profile, view, &tables);

    let ledgers = PerWorker::<(Ledger, Vec<FrameId>)>::default();
    let mut rows = Vec::with_capacity(tables.iter().map(|table| table.entries.len()).sum());
    for (table, site_ids) in tables.into_iter().zip(site_ids) {
        rows.par_extend(table.entries.par_chunks(1024).flat_map_iter(|entries| {
            ledgers.with(|(ledger, frames)| {
                let rows = entries.iter().filter_map(|entry| {
                    let sites = table.stack(entry).iter().map(|&local| site_ids[local as usize]);
                    let traits = dictionary.shape(sites.clone(), frames)?;
                    let (group, event, amount) = (group_ids[&entry.group], entry.event, entry.amount);
                    ledger.add(&dictionary, (event, amount), traits, sites);
                    Some(Row { group, frames: frames[..].into(), event, amount })
                });
                rows.collect::<Vec<_>>()
            })
        }));
    }
    rows.par_sort_unstable_by(|a, b| (a.group, &a.frames, a.event).cmp(&(b.group, &b.frames, b.event)));
    rows.dedup_by(|next, row| {
        let same = (next.group, next.event) == (row.group, row.event) && next.frames == row.frames;
        if same {
            row.amount += next.amount;
        }
        same
    });
    let account = Account::settle(&dictionary, ledgers.into_states().into_iter().map(|state| state.0).collect())?;
    Ok(Stacks { frames: dictionary.frames, groups, rows, account })
}

/// Reads every batch into a table for each worker.
fn intern_stacks(dictionary: &Dictionary<'_>) -> Result<Vec<StackTable>, Error> {
    let (profile, view) = (dictionary.profile, dictionary.view);
    let (selector, grouper) = (Selector::new(profile, view)?, Grouper::new(profile, &view.group_by));
    let (source, coarse) = (&*profile.source, dictionary.is_coarse());
    let workers = PerWorker::<(StackTable, Batch, Coarsener)>::default();
    (0..source.batch_count()).into_par_iter().try_for_each(|index| {
        workers.with(|(table, batch, coarsener)| {
            batch.refill(source, index)?;
            if coarse {
                for sample in &batch.samples {
                    coarsener.apply(dictionary, &mut batch.locations[sample.stack().start]);
                }
            }
            for sample in &batch.samples {
                if let Some(weight) = selector.weigh(batch, sample) {
                    let amount = Amount { samples: sample.count, weight };
                    table.add(sample.event, grouper.key(sample), &batch.locations[sample.stack()], amount);
                }
            }
            Ok::<_, Error>(())
        })
    })?;
    let mut tables: Vec<_> = workers.into_states().into_iter().map(|(table, ..)| table).collect();
    tables.iter_mut().for_each(StackTable::close);
    Ok(tables)
}

/// The distinct locations in order, and for each table the place of its own among them.
fn number_sites(tables: &[StackTable]) -> (Vec<Location>, Vec<Vec<SiteId>>) {
    let mut all = Vec::with_capacity(tables.iter().map(|table| table.locations.len()).sum());
    for (number, table) in (0u32..).zip(tables) {
        all.extend((0u32..).zip(&table.locations).map(|(local, &location)| (location, number, local)));
    }
    all.par_sort_unstable_by_key(|&(location, ..)| location);
    let mut ids: Vec<_> = tables.iter().map(|table| vec![SiteId::default(); table.locations.len()]).collect();
    let mut distinct = Vec::new();
    for (location, table, local) in all {
        if distinct.last() != Some(&location) {
            distinct.push(location);
        }
        ids[table as usize][local as usize] = SiteId(distinct.len() as u32 - 1);
    }
    (distinct, ids)
}

fn number_groups(profile: &Profile, view: &View, tables: &[StackTable]) -> (Vec<Group>, HashMap<GroupKey, GroupId>) {
    let keys: HashSet<_> = tables.iter().flat_map(|table| &table.entries).map(|entry| entry.group).collect();
    let labels = |(thread, cpu): GroupKey| view.group_by.iter().map(|by| by.label(profile, thread, cpu)).collect();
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

//! Adding up the stacks of one group after another, by the parts of the code that they pass through.

use super::Sum;
use super::names::CodeParts;
use crate::report::totals::Totals;
use pmcconv_model::{Amount, EventId, Row, Stacks};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The events are added up side by side, since each run of a comparison is one.
pub(super) struct Adder<'a> {
    stacks: &'a Stacks,
    code: &'a CodeParts<'a>,
    events: Vec<EventAdder<'a>>,
}

struct EventAdder<'a> {
    event: EventId,
    /// These are the rows that are still to be added.
    rows: Vec<&'a Row>,
    totals: Totals<'a, CodeParts<'a>>,
    /// This has the self amount of each part.
    own: Vec<Amount>,
}

impl<'a> Adder<'a> {
    pub fn new(events: &[EventId], stacks: &'a Stacks, code: &'a CodeParts<'a>) -> Self {
        let adder = |&event: &EventId| EventAdder {
            event,
            rows: Vec::new(),
            totals: Totals::new(code),
            own: vec![Amount::default(); code.parts.len()],
        };
        Self { stacks, code, events: events.iter().map(adder).collect() }
    }

    /// Returns each event's sum for the parts that these rows pass through, by the parts' indexes.
    pub fn add_up(&mut self, rows: &'a [Row]) -> BTreeMap<usize, Vec<Sum>> {
        for row in rows {
            if let Some(adder) = self.events.iter_mut().find(|adder| adder.event == row.event) {
                adder.rows.push(row);
            }
        }
        self.events.par_iter_mut().for_each(|adder| adder.add_rows(self.stacks, self.code));

        let event_count = self.events.len();
        let mut sums = BTreeMap::new();
        for (index, EventAdder { totals, own, .. }) in self.events.iter_mut().enumerate() {
            totals.drain(|part, total| {
                let by_event = sums.entry(part).or_insert_with(|| vec![Sum::default(); event_count]);
                by_event[index] = Sum { own: std::mem::take(&mut own[part]), total };
            });
        }
        sums
    }
}

impl<'a> EventAdder<'a> {
    fn add_rows(&mut self, stacks: &'a Stacks, code: &CodeParts<'_>) {
        let rows = std::mem::take(&mut self.rows);
        // `walk` fetches the stacks ahead, but lends them only for as long as `rows` lives.
        for (row, _) in stacks.walk(&rows) {
            let stack = stacks.stack(row);
            self.totals.add(stack, row.amount);
            if let Some(leaf) = stack.last() {
                self.own[code.part_of_frame[leaf.index()]] += row.amount;
            }
        }
    }
}

//! Putting overlapping batches into time order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Merges runs of timed items. It holds only the runs that overlap the present, which for a log is
/// about one for each CPU. Items of equal time keep the order in which they were added.
#[derive(Debug)]
pub struct TimeOrder<T> {
    /// Each run has its earliest item last, from where it is cheap to take.
    runs: Vec<Vec<(i64, T)>>,
    heads: BinaryHeap<Reverse<Head>>,
}

/// The earliest item that is left of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    time: i64,
    run: usize,
}

impl<T> Default for TimeOrder<T> {
    fn default() -> Self {
        Self { runs: Vec::new(), heads: BinaryHeap::new() }
    }
}

impl<T> TimeOrder<T> {
    /// Adds items in any order.
    pub fn add(&mut self, mut run: Vec<(i64, T)>) {
        run.sort_by_key(|&(time, _)| time);
        run.reverse();
        if let Some(&(time, _)) = run.last() {
            self.heads.push(Reverse(Head { time, run: self.runs.len() }));
            self.runs.push(run);
        }
    }

    /// Takes the earliest item, unless it is later than `horizon`.
    pub fn pop_until(&mut self, horizon: i64) -> Option<(i64, T)> {
        let Reverse(head) = *self.heads.peek()?;
        if head.time > horizon {
            return None;
        }
        self.heads.pop();
        let run = &mut self.runs[head.run];
        let item = run.pop();
        match run.last() {
            Some(&(time, _)) => self.heads.push(Reverse(Head { time, run: head.run })),
            // A run that is used up gives its memory back.
            None => *run = Vec::new(),
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_runs_come_out_in_time_order_up_to_the_horizon() {
        let mut order = TimeOrder::default();
        order.add(vec![(5, 'c'), (1, 'a'), (5, 'd'), (9, 'f')]);
        order.add(vec![(2, 'b'), (5, 'e')]);
        let mut until = |horizon| {
            std::iter::from_fn(|| order.pop_until(horizon)).map(|(_, item)| item).collect::<String>()
        };
        assert_eq!(until(5), "abcde");
        assert_eq!(until(i64::MAX), "f");
    }
}

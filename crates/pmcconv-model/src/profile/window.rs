//! A range of time as an event of its own, so that two ranges can be compared as two runs are.

use super::batch::Batch;
use super::ids::EventId;
use super::source::{Source, Stored};
use super::tables::Profile;
use crate::error::Error;
use std::ops::Range;

impl Profile {
    /// Adds a copy of `event` that has only its samples within `time`, and returns the copy's id.
    ///
    /// The copy keeps the original's name and its count of samples, so the samples outside the window
    /// are accounted for as filtered out. Windows may overlap. The profile must hold times.
    pub fn add_window(&mut self, event: EventId, time: Range<i64>) -> Result<EventId, Error> {
        if !self.holds.times {
            return Err(Error::Unavailable(format!("this {} input holds no times", self.format)));
        }
        let copy = EventId::at(self.events.len());
        self.events.push(self.events[event.index()].clone());
        let whole = std::mem::replace(&mut self.source, Box::new(Stored::default()));
        self.source = Box::new(WindowSource { whole, original: event, copy, time });
        Ok(copy)
    }
}

/// Gives all samples of another source, and those in the window once more under another event.
struct WindowSource {
    whole: Box<dyn Source>,
    original: EventId,
    copy: EventId,
    time: Range<i64>,
}

impl Source for WindowSource {
    fn batch_count(&self) -> usize {
        self.whole.batch_count()
    }

    fn earliest(&self, index: usize) -> i64 {
        self.whole.earliest(index)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        self.whole.read(index, batch)?;
        for position in 0..batch.samples.len() {
            let sample = &batch.samples[position];
            if sample.event == self.original && self.time.contains(&sample.time) {
                // The copy shares the original's stack and memory access.
                let mut copy = sample.clone();
                copy.event = self.copy;
                batch.samples.push(copy);
            }
        }
        Ok(())
    }
}

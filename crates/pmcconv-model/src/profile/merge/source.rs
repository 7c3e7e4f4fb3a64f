//! The samples of a merged profile, which get the ids and times of the whole as they are read.

use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::ids::{EventId, ImageId};
use crate::profile::location::Location;
use crate::profile::source::Source;

/// The source of one of the merged profiles, and where its ids and times lie in the whole.
pub(super) struct Part {
    pub source: Box<dyn Source>,
    /// The id in the whole of each of its events.
    pub events: Vec<EventId>,
    /// The id in the whole of each of its images.
    pub images: Vec<ImageId>,
    /// Whether those are the ids that they had. Recordings of one machine often list their images alike.
    pub keeps_image_ids: bool,
    pub first_batch: usize,
    pub first_thread: u32,
    pub delay: i64,
}

impl Part {
    /// Gives a batch of this part the ids and times of the whole.
    fn renumber(&self, batch: &mut Batch) {
        for sample in &mut batch.samples {
            sample.event = self.events[sample.event.index()];
            sample.thread.0 += self.first_thread;
            sample.time = sample.time.saturating_add(self.delay);
        }
        self.renumber_locations(&mut batch.locations);
        for access in &mut batch.accesses {
            access.area = access.area.map(|image| self.images[image.index()]);
        }
    }

    fn renumber_locations(&self, locations: &mut [Location]) {
        if self.keeps_image_ids {
            return;
        }
        for location in locations {
            if let Some(image) = location.image() {
                *location = location.moved(self.images[image.index()], location.offset());
            }
        }
    }

    /// Completes a batch of a part that is kept apart. Its events are then in a row, and it has no delay.
    fn complete(&self, index: usize, batch: &mut Batch) {
        let first_event = self.events.first().map_or(0, |event| event.0);
        let wanted = batch.wanted.clone();
        // The part's source must see its samples as it made them.
        for &position in &wanted {
            batch.samples[position].event.0 -= first_event;
            batch.samples[position].thread.0 -= self.first_thread;
        }
        let first_new = batch.locations.len();
        self.source.complete(index, batch);
        self.renumber_locations(&mut batch.locations[first_new..]);
        for &position in &wanted {
            batch.samples[position].event.0 += first_event;
            batch.samples[position].thread.0 += self.first_thread;
        }
    }
}

/// The batches of all parts, one part after another.
#[derive(Default)]
pub(super) struct MergedSource {
    parts: Vec<Part>,
    pub batch_count: usize,
    /// Whether each part has events of its own. Only then may it skim, because the same skimmed callers can
    /// mean other locations in another part.
    keeps_parts_apart: bool,
}

impl MergedSource {
    pub fn new(keeps_parts_apart: bool) -> Self {
        Self { keeps_parts_apart, ..Self::default() }
    }

    pub fn push(&mut self, part: Part) {
        self.batch_count += part.source.batch_count();
        self.parts.push(part);
    }

    fn part_with_batch(&self, index: usize) -> &Part {
        &self.parts[self.parts.partition_point(|part| part.first_batch <= index) - 1]
    }
}

impl Source for MergedSource {
    fn batch_count(&self) -> usize {
        self.batch_count
    }

    fn earliest(&self, index: usize) -> i64 {
        let part = self.part_with_batch(index);
        part.source.earliest(index - part.first_batch).saturating_add(part.delay)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let part = self.part_with_batch(index);
        part.source.read(index - part.first_batch, batch)?;
        part.renumber(batch);
        Ok(())
    }

    fn skim(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        if !self.keeps_parts_apart {
            return self.read(index, batch);
        }
        let part = self.part_with_batch(index);
        part.source.skim(index - part.first_batch, batch)?;
        part.renumber(batch);
        Ok(())
    }

    fn complete(&self, index: usize, batch: &mut Batch) {
        if self.keeps_parts_apart {
            let part = self.part_with_batch(index);
            part.complete(index - part.first_batch, batch);
        }
    }
}

//! Naming each distinct location once, and numbering the frames that come of it.

use super::file_filter::FileFilter;
use super::frame_filter::FrameFilter;
use super::idle::IdleLoops;
use super::kernel_roots::KernelRoots;
use super::location_frames::LocationFrames;
use super::named_locations::{NamedLocation, NamedLocations};
use super::view::View;
use crate::engine::frame_interner::FrameInterner;
use crate::engine::frame_order::FrameOrder;
use crate::profile::frame::{Detail, Frame};
use crate::profile::ids::FrameId;
use crate::profile::location::Location;
use crate::profile::tables::Profile;
use rayon::prelude::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// One job names at most this many locations, which is few enough to spread an image over the threads.
const MAX_LOCATIONS_PER_JOB: usize = 4096;
/// A stream brings few new locations at a time, which are shared out in smaller jobs. This many are still enough
/// for the locations of a function to share its name.
const MIN_LOCATIONS_PER_JOB: usize = 64;
const JOBS_PER_THREAD: usize = 4;

/// The frames of all the locations that a query has met.
pub(crate) struct Symbolizer<'a> {
    pub profile: &'a Profile,
    pub view: &'a View,
    pub detail: Detail,
    pub frames: Vec<Frame>,
    /// The function name of each frame. It stays empty unless a pattern or recursion needs names.
    pub function_names: Vec<Arc<str>>,
    /// Every location that has been named.
    pub locations: Vec<Location>,
    /// The frames of the locations that have several, for one location after another.
    inline_chains: Vec<FrameId>,
    interner: FrameInterner,
    idle_loops: IdleLoops,
    /// Whether any location has a source line.
    pub has_lines: bool,
    kernel_roots: Mutex<KernelRoots>,
    pub(super) file_filter: Option<FileFilter>,
    pub(super) frame_filter: Option<FrameFilter<'a>>,
}

impl<'a> Symbolizer<'a> {
    pub fn new(profile: &'a Profile, view: &'a View, detail: Detail) -> Self {
        Self {
            profile,
            view,
            detail,
            frames: Vec::new(),
            function_names: Vec::new(),
            locations: Vec::new(),
            inline_chains: Vec::new(),
            interner: FrameInterner::default(),
            idle_loops: IdleLoops::of(profile),
            has_lines: false,
            kernel_roots: Mutex::default(),
            file_filter: FileFilter::new(profile, &view.filter.files),
            frame_filter: FrameFilter::new(&view.filter),
        }
    }

    /// The roots of the kernel's stacks that have been named. Each worker adds its own after a job.
    pub(super) fn kernel_roots(&self) -> MutexGuard<'_, KernelRoots> {
        self.kernel_roots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Names locations that are new, distinct and sorted. New frames get the next ids.
    pub fn add(&mut self, locations: &[Location]) -> Vec<LocationFrames> {
        let jobs = self.name_in_parallel(locations);
        // Most frames are known, and only the others need one thread to number them in order.
        let frames = jobs.par_iter().flat_map_iter(|job| &job.frames);
        let known_ids: Vec<_> = frames.map(|frame| self.interner.get(frame, &self.frames)).collect();
        let mut ids = Vec::with_capacity(known_ids.len());
        let mut known_ids = known_ids.into_iter();
        for job in &jobs {
            for ((index, frame), known_id) in job.frames.iter().enumerate().zip(&mut known_ids) {
                ids.push(known_id.unwrap_or_else(|| self.intern(frame, job.function_names.get(index))));
            }
        }
        self.add_locations(locations, jobs, &ids)
    }

    fn intern(&mut self, frame: &Frame, function_name: Option<&Arc<str>>) -> FrameId {
        let next_id = FrameId::at(self.frames.len());
        let id = self.interner.intern(frame, &mut self.frames);
        if id == next_id {
            self.function_names.extend(function_name.cloned());
        }
        id
    }

    /// Names all of a query's locations, which are distinct and sorted, in place of any call to
    /// [`Self::add`]. Frames are numbered in the order of their labels.
    pub fn add_all_in_order(&mut self, locations: &[Location]) -> Vec<LocationFrames> {
        let jobs = self.name_in_parallel(locations);
        let frames: Vec<_> = jobs.iter().flat_map(|job| &job.frames).collect();
        let names: Vec<_> = jobs.iter().flat_map(|job| &job.function_names).collect();
        let order = FrameOrder::new(&frames);
        self.frames = order.distinct.par_iter().map(|&index| frames[index].clone()).collect();
        if !names.is_empty() {
            self.function_names = order.distinct.iter().map(|&index| names[index].clone()).collect();
        }
        self.add_locations(locations, jobs, &order.ids)
    }

    /// The frames of a location that has several, outermost first.
    #[inline]
    pub fn inline_chain(&self, location: LocationFrames) -> &[FrameId] {
        &self.inline_chains[location.first as usize..][..location.len.into()]
    }

    fn needs_hidden_stand_in(&self) -> bool {
        !self.view.filter.hide.is_empty()
    }

    /// Returns the frames that each job found. If the stand-in for hidden frames is needed, it comes last.
    fn name_in_parallel(&self, locations: &[Location]) -> Vec<NamedLocations> {
        let even_share = locations.len() / (JOBS_PER_THREAD * rayon::current_num_threads());
        let job_len = even_share.clamp(MIN_LOCATIONS_PER_JOB, MAX_LOCATIONS_PER_JOB);
        let by_image = locations.chunk_by(|a, b| a.image() == b.image());
        let jobs: Vec<_> = by_image.flat_map(|locations| locations.chunks(job_len)).collect();
        let name = |locations: &[Location]| {
            let image = locations[0].image().map(|id| &self.profile.images[id.index()]);
            NamedLocations::new(locations, image, self.view, self.detail, self.idle_loops)
        };
        let mut named: Vec<_> = jobs.into_par_iter().map(name).collect();
        if self.needs_hidden_stand_in() {
            named.push(NamedLocations::hidden_stand_in(self.view, self.detail));
        }
        named
    }

    /// Returns the frames of each location. `ids` has the id of each frame that `jobs` found, in order.
    fn add_locations(
        &mut self,
        locations: &[Location],
        jobs: Vec<NamedLocations>,
        ids: &[FrameId],
    ) -> Vec<LocationFrames> {
        let stand_in = if self.needs_hidden_stand_in() { ids.last().copied() } else { None };
        if let Some(frame_filter) = &mut self.frame_filter {
            frame_filter.match_new_frames(&self.function_names);
            frame_filter.stand_in = stand_in;
        }
        self.locations.extend_from_slice(locations);
        let mut added = Vec::with_capacity(locations.len());
        let mut later_ids = ids;
        for job in &jobs {
            self.has_lines |= job.has_lines;
            let job_ids = later_ids.split_off(..job.frames.len()).unwrap_or_default();
            let mut frames = job.frame_indexes.iter().map(|&index| job_ids[index as usize]);
            for &NamedLocation { frame_count, flags } in &job.locations {
                let first = if frame_count == 1 {
                    frames.next().unwrap_or_default().0
                } else {
                    let start = self.inline_chains.len() as u32;
                    self.inline_chains.extend(frames.by_ref().take(frame_count.into()));
                    start
                };
                added.push(LocationFrames { first, len: frame_count, flags });
            }
        }
        // There can be millions of labels to free.
        jobs.into_par_iter().for_each(drop);
        added
    }
}

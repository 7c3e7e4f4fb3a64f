//! Counting a profile's samples by CPU, process and file.

use foldhash::HashMap;
use pmcconv_model::{Cpu, ImageId, NamedBatch, Presence, Profile, ThreadId};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

/// The samples of one CPU.
#[derive(Clone, Copy)]
pub(super) struct CpuSamples {
    pub samples: u64,
    pub first_time: i64,
    pub last_time: i64,
}

/// The samples of the processes that have one pid and name.
pub(super) struct ProcessSamples<'a> {
    pub pid: i32,
    pub name: &'a str,
    pub samples: u64,
}

/// A file that is needed to name frames. Several images can stand for the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NeededFile<'a> {
    /// Its path on the recorded machine.
    pub path: &'a [u8],
    pub is_kernel: bool,
    /// Its path on this machine, if it was found.
    pub found_at: Option<&'a Path>,
}

/// The samples that have a frame in one file.
#[derive(Debug)]
pub(super) struct FileSamples<'a> {
    pub file: NeededFile<'a>,
    /// One of the images that stand for the file.
    pub image: ImageId,
    pub samples: u64,
}

/// Numbers of samples. Each worker keeps a census of its own, and they are merged at the end.
#[derive(Default)]
pub(super) struct Census {
    pub cpus: BTreeMap<Cpu, CpuSamples>,
    threads: HashMap<ThreadId, u64>,
    /// A sample counts once for each image in which it has a frame.
    images: HashMap<ImageId, u64>,
}

#[inline]
fn add(total: &mut u64, samples: u64) {
    *total = total.saturating_add(samples);
}

impl Census {
    pub fn count_batch(&mut self, profile: &Profile, batch: NamedBatch<'_>) {
        let frames = batch.frames();
        let mut images = Vec::new();
        batch.for_each(|named| {
            let sample = named.sample;
            // A sized event repeats the samples of another event.
            if profile.events[sample.event.index()].is_sized {
                return;
            }
            if let Some(cpu) = sample.cpu {
                let time = sample.time;
                self.add_to_cpu(cpu, CpuSamples { samples: sample.count, first_time: time, last_time: time });
            }
            add(self.threads.entry(sample.thread).or_default(), sample.count);

            images.extend(named.stack.iter().filter_map(|frame| frames[frame.index()].image));
            // Most frames are in their caller's image, so the first pass leaves little to sort.
            images.dedup();
            images.sort_unstable();
            images.dedup();
            for image in images.drain(..) {
                add(self.images.entry(image).or_default(), sample.count);
            }
        });
    }

    pub fn merge(&mut self, other: Self) {
        for (cpu, samples) in other.cpus {
            self.add_to_cpu(cpu, samples);
        }
        for (thread, samples) in other.threads {
            add(self.threads.entry(thread).or_default(), samples);
        }
        for (image, samples) in other.images {
            add(self.images.entry(image).or_default(), samples);
        }
    }

    fn add_to_cpu(&mut self, cpu: Cpu, more: CpuSamples) {
        let known = self.cpus.entry(cpu).or_insert(CpuSamples { samples: 0, ..more });
        known.samples += more.samples;
        known.first_time = known.first_time.min(more.first_time);
        known.last_time = known.last_time.max(more.last_time);
    }

    pub fn samples(&self) -> u64 {
        self.threads.values().copied().fold(0, u64::saturating_add)
    }

    /// Returns the processes that have samples, the busiest first.
    pub fn processes<'a>(&self, profile: &'a Profile) -> Vec<ProcessSamples<'a>> {
        if !profile.holds.processes {
            return Vec::new();
        }
        let mut by_pid_and_name = BTreeMap::new();
        for (&thread, &samples) in &self.threads {
            let process = profile.process_of(thread);
            let empty = ProcessSamples { pid: process.pid, name: process.label(), samples: 0 };
            let known = by_pid_and_name.entry((empty.pid, empty.name)).or_insert(empty);
            add(&mut known.samples, samples);
        }
        let mut processes: Vec<_> = by_pid_and_name.into_values().collect();
        processes.sort_by_key(|process| Reverse(process.samples));
        processes
    }

    /// Returns the files that the samples need, the most needed first.
    pub fn files<'a>(&self, profile: &'a Profile) -> Vec<FileSamples<'a>> {
        let mut by_file = BTreeMap::new();
        for (&id, &samples) in &self.images {
            let image = &profile.images[id.index()];
            if image.presence != Presence::NotNeeded {
                let found_at = image.found_at.as_deref();
                let file = NeededFile { path: &image.path, is_kernel: image.is_kernel, found_at };
                let known = by_file.entry(file).or_insert(FileSamples { file, image: id, samples: 0 });
                add(&mut known.samples, samples);
            }
        }
        // A sample that is in two images of one file has been counted twice.
        let total = self.samples();
        let mut files: Vec<_> = by_file
            .into_values()
            .map(|file| FileSamples { samples: total.min(file.samples), ..file })
            .collect();
        files.sort_by_key(|file| Reverse(file.samples));
        files
    }
}

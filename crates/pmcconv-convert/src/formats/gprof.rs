//! Writing BSD gprof files, one for each event and image, as `pmcstat -g` does.
//!
//! A file has the `struct gmonhdr` of `<sys/gmon.h>`, a histogram of the samples over the image's
//! code, and then the arcs of the call graph. All are in the image's word size and byte order.

use crate::formats::job::Job;
use crate::limits;
use crate::sink::{Members, file_name_part};
use pmcconv_model::{
    Account, Detail, Diagnostic, Error, EventId, Frame, Image, ImageId, Presence, Profile, Stacks, tally,
};
use pmcconv_symbols::ModuleText;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

const GMON_VERSION: u64 = 0x0005_1879;
/// At one sample a second, the seconds that gprof shows are numbers of samples.
const SAMPLES_PER_SECOND: u64 = 1;
/// After its two addresses, the header has this many ints: size, version, rate and three spare ones.
const HEADER_INTS: usize = 6;
const INT_LEN: usize = 4;
/// Each bucket of the histogram covers this many bytes of code.
const CODE_PER_BUCKET: u64 = 4;
/// Each bucket is a `u16`.
const BUCKET_LEN: usize = size_of::<u16>();

/// What one file is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GmonKey {
    event: EventId,
    image: ImageId,
}

/// A call within one image, as two of its file's addresses.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CallArc {
    call_site: u64,
    callee_start: u64,
}

/// The numbers of samples in one file.
#[derive(Default)]
struct GmonCounts {
    by_bucket: BTreeMap<u64, u64>,
    by_arc: BTreeMap<CallArc, u64>,
}

/// The numbers of samples in all files.
#[derive(Default)]
struct FolderCounts {
    files: BTreeMap<GmonKey, GmonCounts>,
    /// The samples whose innermost frame is in no image that was found.
    left_out: u64,
    /// The samples whose innermost frame is in a relocatable module, but not in its `.text`.
    outside_text: u64,
}

/// The addresses by which gprof knows the code of the images that were found. It needs their files for names.
struct FileAddresses<'a> {
    profile: &'a Profile,
    /// gprof does not lay out the sections of these modules, and knows only their `.text`.
    relocatable: HashMap<ImageId, ModuleText>,
}

/// A frame that gprof can name.
#[derive(Clone, Copy)]
struct FoundFrame {
    image: ImageId,
    address: u64,
    function_start: u64,
}

impl<'a> FileAddresses<'a> {
    fn new(profile: &'a Profile, frames: &[Frame]) -> Self {
        let sampled: HashSet<ImageId> = frames.iter().filter_map(|frame| frame.image).collect();
        let with_text = |image: ImageId| {
            let path = profile.images[image.index()].found_at.as_ref()?;
            Some((image, ModuleText::read(path)?))
        };
        Self { profile, relocatable: sampled.into_iter().filter_map(with_text).collect() }
    }

    fn find(&self, frame: &Frame) -> Option<FoundFrame> {
        let image =
            frame.image.filter(|image| self.profile.images[image.index()].presence == Presence::Found)?;
        let address = self.address(image, frame.offset?)?;
        let function_start = frame.start.and_then(|start| self.address(image, start)).unwrap_or(address);
        Some(FoundFrame { image, address, function_start })
    }

    fn address(&self, image: ImageId, offset: u64) -> Option<u64> {
        let address = self.profile.images[image.index()].base.wrapping_add(offset);
        let Some(text) = self.relocatable.get(&image) else { return Some(address) };
        let is_in_text = text.addresses.contains(&address);
        is_in_text.then(|| text.stated_start.wrapping_add(address - text.addresses.start))
    }

    fn is_in_relocatable_module(&self, frame: &Frame) -> bool {
        frame.image.is_some_and(|image| self.relocatable.contains_key(&image))
    }
}

pub(crate) fn write(job: &Job<'_>) -> Result<(Members, Account), Error> {
    let profile = job.profile;
    let mut view = job.view.clone();
    view.group_by.clear();
    view.naming.inline = false;
    let stacks = tally(profile, &view, Detail::Address)?;
    let addresses = FileAddresses::new(profile, &stacks.frames);
    let counts = count(&addresses, &stacks);
    let mut account = stacks.account;

    let mut members = Members::new();
    let mut taken_paths = HashSet::new();
    let mut histogram_bytes = 0usize;
    for (key, file) in &counts.files {
        let Some(histogram) = Histogram::new(&file.by_bucket) else { continue };
        histogram_bytes = histogram_bytes.saturating_add(histogram.byte_len());
        limits::HISTOGRAM.check(histogram_bytes)?;

        let path = unused_path(profile, key, &mut taken_paths);
        if histogram.scale > 1 {
            let scale = histogram.scale;
            let message = format!("{} counts one for each {scale} samples, to fit 16 bits", path.display());
            account.diagnostics.push(Diagnostic::warning(message));
        }
        if addresses.relocatable.get(&key.image).is_some_and(|text| text.has_other_code) {
            let message = format!(
                "gprof may give wrong names for {}, since it takes the module's sections of code to overlap",
                path.display()
            );
            account.diagnostics.push(Diagnostic::warning(message));
        }
        members.push((path, encode(&profile.images[key.image.index()], &histogram, &file.by_arc)));
    }
    let keeps_no_sample = account.kept.iter().all(|kept| kept.samples == 0);
    if keeps_no_sample {
        return Err(Error::Unavailable("gprof output needs samples, and none are kept".into()));
    }
    let hides_frames = !view.filter.hide.is_empty();
    if members.is_empty() && hides_frames && profile.images.iter().any(|image| image.symbols.is_some()) {
        return Err(Error::Invalid("gprof output needs samples in frames that are not hidden".into()));
    }
    if members.is_empty() {
        return Err(Error::Unavailable("gprof output needs samples in files that were found".into()));
    }
    if counts.left_out > 0 {
        let or_hidden = if hides_frames { " or have only hidden frames" } else { "" };
        let message =
            format!("{} samples are in no file that was found{or_hidden}, and are left out", counts.left_out);
        account.diagnostics.push(Diagnostic::warning(message));
    }
    if counts.outside_text > 0 {
        let message =
            format!("{} samples are outside their module's .text, and are left out", counts.outside_text);
        account.diagnostics.push(Diagnostic::warning(message));
    }
    Ok((members, account))
}

fn count(addresses: &FileAddresses<'_>, stacks: &Stacks) -> FolderCounts {
    let mut counts = FolderCounts::default();
    for row in &stacks.rows {
        let samples = row.amount.samples;
        let mut previous: Option<FoundFrame> = None;
        for frame in stacks.stack(row) {
            let current = addresses.find(&stacks.frames[frame.index()]);
            if let Some(caller) = previous
                && let Some(callee) = current
                && caller.image == callee.image
            {
                let file = counts.files.entry(GmonKey { event: row.event, image: caller.image }).or_default();
                let arc = CallArc { call_site: caller.address, callee_start: callee.function_start };
                let total = file.by_arc.entry(arc).or_default();
                *total = total.saturating_add(samples);
            }
            previous = current;
        }
        let innermost = stacks.stack(row).last().map(|frame| &stacks.frames[frame.index()]);
        match previous {
            Some(leaf) => {
                let file = counts.files.entry(GmonKey { event: row.event, image: leaf.image }).or_default();
                *file.by_bucket.entry(leaf.address / CODE_PER_BUCKET).or_default() += samples;
            }
            None if innermost.is_some_and(|frame| addresses.is_in_relocatable_module(frame)) => {
                counts.outside_text = counts.outside_text.saturating_add(samples);
            }
            None => counts.left_out = counts.left_out.saturating_add(samples),
        }
    }
    counts
}

/// Returns `EVENT/IMAGE.gmon`, or if that is taken `EVENT/IMAGE~001.gmon` and so on.
fn unused_path(profile: &Profile, key: &GmonKey, taken: &mut HashSet<PathBuf>) -> PathBuf {
    let folder = PathBuf::from(file_name_part(&profile.events[key.event.index()].name));
    let name = file_name_part(&profile.images[key.image.index()].name());
    let mut path = folder.join(format!("{name}.gmon"));
    let mut number = 0;
    while !taken.insert(path.clone()) {
        number += 1;
        path = folder.join(format!("{name}~{number:03}.gmon"));
    }
    path
}

/// The buckets from the first that has samples to the last.
struct Histogram<'a> {
    by_bucket: &'a BTreeMap<u64, u64>,
    buckets: Range<u64>,
    /// How many samples count as one, so that the fullest bucket fits.
    scale: u64,
}

impl<'a> Histogram<'a> {
    /// Returns `None` if no bucket has samples.
    fn new(by_bucket: &'a BTreeMap<u64, u64>) -> Option<Self> {
        let first = *by_bucket.keys().next()?;
        let last = *by_bucket.keys().next_back()?;
        let fullest = by_bucket.values().max()?;
        Some(Self { by_bucket, buckets: first..last + 1, scale: fullest.div_ceil(u16::MAX.into()).max(1) })
    }

    fn byte_len(&self) -> usize {
        let bucket_count = usize::try_from(self.buckets.end - self.buckets.start).unwrap_or(usize::MAX);
        bucket_count.saturating_mul(BUCKET_LEN)
    }

    /// Returns a bucket's count, scaled and rounded.
    fn value(&self, bucket: u64) -> u64 {
        self.by_bucket.get(&bucket).map_or(0, |samples| (samples + self.scale / 2) / self.scale)
    }
}

fn encode(image: &Image, histogram: &Histogram<'_>, by_arc: &BTreeMap<CallArc, u64>) -> Vec<u8> {
    let word_len = usize::from(image.word_size);
    let mut bytes = Vec::new();
    let mut put = |value: u64, len: usize| {
        if image.is_big_endian {
            bytes.extend(&value.to_be_bytes()[size_of::<u64>() - len..]);
        } else {
            bytes.extend(&value.to_le_bytes()[..len]);
        }
    };

    put(histogram.buckets.start * CODE_PER_BUCKET, word_len);
    put(histogram.buckets.end.wrapping_mul(CODE_PER_BUCKET), word_len);
    let header_len = 2 * word_len + HEADER_INTS * INT_LEN;
    let arcs_offset = (header_len + histogram.byte_len()) as u64;
    let ints: [u64; HEADER_INTS] = [arcs_offset, GMON_VERSION, SAMPLES_PER_SECOND, 0, 0, 0];
    for int in ints {
        put(int, INT_LEN);
    }
    for bucket in histogram.buckets.clone() {
        put(histogram.value(bucket), BUCKET_LEN);
    }
    for (arc, &samples) in by_arc {
        put(arc.call_site, word_len);
        put(arc.callee_start, word_len);
        put(samples, word_len);
    }
    bytes
}

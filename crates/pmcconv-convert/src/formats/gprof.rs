//! BSD gprof files, one for each event and image, as `pmcstat -g` writes.

use crate::formats::export::{Job, Members, file_name_part};
use crate::limits;
use pmcconv_model::{Account, Detail, Diagnostic, Error, EventId, Image, ImageId, Presence, tally};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

const VERSION: u64 = 0x0005_1879;
/// Bytes of code for each bucket.
const BUCKET: u64 = 4;

/// Offsets in one image.
#[derive(Default)]
struct Counts {
    own: BTreeMap<u64, u64>,
    arcs: BTreeMap<(u64, u64), u64>,
}

pub(crate) fn write(job: &Job<'_>) -> Result<(Members, Account), Error> {
    let mut view = job.view.clone();
    (view.group_by, view.naming.inline) = (Vec::new(), false);
    let mut stacks = tally(job.profile, &view, Detail::Address)?;
    let (mut counts, mut left_out) = (BTreeMap::<(EventId, ImageId), Counts>::new(), 0u64);
    for row in &stacks.rows {
        let places = stacks.stack(row).iter().map(|frame| {
            let frame = &stacks.frames[frame.index()];
            let image =
                frame.image.filter(|image| job.profile.images[image.index()].presence == Presence::Found)?;
            Some((image, frame.offset?, frame.start.or(frame.offset)?))
        });
        for (caller, callee) in places.clone().zip(places.clone().skip(1)).filter_map(|(a, b)| a.zip(b)) {
            if caller.0 == callee.0 {
                let arc = counts
                    .entry((row.event, caller.0))
                    .or_default()
                    .arcs
                    .entry((caller.1, callee.2))
                    .or_default();
                *arc = arc.saturating_add(row.amount.samples);
            }
        }
        match places.clone().next_back().flatten() {
            Some((image, offset, _)) => {
                *counts.entry((row.event, image)).or_default().own.entry(offset / BUCKET).or_default() +=
                    row.amount.samples;
            }
            None => left_out = left_out.saturating_add(row.amount.samples),
        }
    }
    let (mut members, mut taken, diagnostics) =
        (Members::new(), HashSet::new(), &mut stacks.account.diagnostics);
    let mut budget = 0;
    for ((event, image), counts) in counts.iter().filter(|(_, counts)| !counts.own.is_empty()) {
        let (event, image) =
            (file_name_part(&job.profile.events[event.index()].name), &job.profile.images[image.index()]);
        let name = file_name_part(&image.name());
        let names = std::iter::once(format!("{name}.gmon"))
            .chain((1..).map(|number| format!("{name}~{number:03}.gmon")));
        let path = names
            .map(|name| PathBuf::from(&event).join(name))
            .find(|path| taken.insert(path.clone()))
            .unwrap_or_default();
        let scale = counts.own.values().max().map_or(1, |most| most.div_ceil(u16::MAX.into()).max(1));
        if scale > 1 {
            diagnostics.push(Diagnostic::warning(format!(
                "{} counts one for each {scale} samples, to fit 16 bits",
                path.display()
            )));
        }
        members.push((path, encode(image, counts, scale, &mut budget)?));
    }
    if members.is_empty() {
        return Err(Error::Unavailable(
            "gprof output needs samples in files that were found (see --root)".into(),
        ));
    }
    if left_out > 0 {
        diagnostics.push(Diagnostic::warning(format!(
            "{left_out} samples are in no file that was found, and are left out"
        )));
    }
    Ok((members, stacks.account))
}

fn encode(image: &Image, counts: &Counts, scale: u64, budget: &mut usize) -> Result<Vec<u8>, Error> {
    let (first, last) = (counts.own.keys().next().unwrap_or(&0), counts.own.keys().last().unwrap_or(&0));
    let (word, histogram_len) = (usize::from(image.word_size), 2 * (last - first + 1));
    *budget = budget.saturating_add(histogram_len.try_into().unwrap_or(usize::MAX));
    limits::HISTOGRAM.check(*budget)?;
    let mut bytes = Vec::new();
    let mut put = |value: u64, len: usize| match image.is_big_endian {
        true => bytes.extend(&value.to_be_bytes()[8 - len..]),
        false => bytes.extend(&value.to_le_bytes()[..len]),
    };
    let address = |offset: u64| image.base.wrapping_add(offset);
    put(address(first * BUCKET), word);
    put(address((last + 1) * BUCKET), word);
    // At a rate of 1, gprof's seconds are samples.
    [2 * word as u64 + 24 + histogram_len, VERSION, 1, 0, 0, 0].into_iter().for_each(|field| put(field, 4));
    (*first..=*last)
        .for_each(|bucket| put(counts.own.get(&bucket).map_or(0, |count| (count + scale / 2) / scale), 2));
    for (&(caller, callee), &count) in &counts.arcs {
        [address(caller), address(callee), count].into_iter().for_each(|field| put(field, word));
    }
    Ok(bytes)
}

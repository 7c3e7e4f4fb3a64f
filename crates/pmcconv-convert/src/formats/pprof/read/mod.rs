//! Reading a pprof profile.
//!
//! The fields of a file can come in any order, and most writers put the strings last. So the file is
//! read twice: first for its tables, and then for its samples.

mod detect;
mod events;
mod fields;
mod frames;
mod labels;
mod tables;

pub(crate) use detect::recognises;

use super::proto;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::limits;
use events::SampleTypes;
use fields::{Field, Fields};
use frames::Frames;
use labels::Labels;
use pmcconv_model::{Diagnostic, Error, Profile};
use prost::Message;
use std::io::BufReader;
use tables::Tables;

pub(crate) const NAME: &str = "pprof";

/// `info` shows no more of a file's comments than this.
const COMMENTS_SHOWN: usize = 20;

pub(crate) fn read(store: &Store, _options: &ImportOptions) -> Result<Profile, Error> {
    let mut damage = Damage::default();
    let tables = Tables::read(Fields::new(BufReader::new(store.reader(0))), &mut damage)?;
    let mut builder = ProfileBuilder::new(NAME).with_mangled_names();
    let types = SampleTypes::new(&tables, &mut builder)?;
    let mut frames = Frames::new(&tables);
    let mut labels = Labels::new(&tables);

    let mut fields = Fields::new(BufReader::new(store.reader(0)));
    while let Some(field) = fields.next_field()? {
        let Field::Sample(bytes) = field else { continue };
        let Some(sample) = proto::Sample::decode(bytes).ok().filter(|sample| types.fit(sample)) else {
            let offset = fields.field_offset();
            damage.add(format_args!("the sample at byte {offset} is malformed, and is left out"), 0);
            continue;
        };
        if types.are_all_zero(&sample) {
            continue;
        }
        let stack = frames.stack(&sample.location_id, &mut builder, &mut damage)?;
        let origin = labels.origin(&sample.label, &mut builder, &mut damage)?;
        for column in &types.columns {
            for new in column.samples(&sample.value) {
                builder.add_sample(origin.apply_to(new), stack.iter().copied())?;
            }
        }
    }

    let mut profile = builder.finish();
    // A file without samples has no labels, which must not fail a query by thread or spoil a merge.
    if profile.events.iter().all(|event| event.samples == 0) {
        profile.holds.processes = true;
        profile.holds.cpus = true;
    }
    profile.diagnostics = damage.into_diagnostics();
    profile.diagnostics.extend(types.warning);
    profile.diagnostics.extend(frames.unnamed_note());
    profile.diagnostics.extend(labels.unused_note());
    describe(&mut profile, &tables);
    Ok(profile)
}

/// Adds what the file says of the recording as a whole.
fn describe(profile: &mut Profile, tables: &Tables) {
    let header = &tables.header;
    let text = |index| tables.strings.text(index).unwrap_or_default();
    profile.started = (header.time_nanos > 0).then_some(header.time_nanos);
    profile.span = 0..header.duration_nanos.clamp(0, limits::LATEST_TIME);
    if let Some(period_type) = header.period_type
        && header.period > 0
    {
        let name = text(period_type.r#type);
        let unit = text(period_type.unit);
        profile.add_fact("period", format!("{} ({name}, {unit})", header.period));
    }
    for &comment in header.comment.iter().take(COMMENTS_SHOWN) {
        profile.add_fact("comment", text(comment));
    }
    if !text(header.drop_frames).is_empty() {
        profile.diagnostics.push(Diagnostic::note(
            "the file asks viewers to drop some innermost frames, as pprof does; they are kept here",
        ));
    }
}

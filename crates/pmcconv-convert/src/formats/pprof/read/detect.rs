//! Telling a pprof profile by its first bytes. The format has no magic number, so its fields are tried.

use super::fields::{Fault, Field, Fields};
use crate::formats::pprof::proto;
use prost::Message;

/// So many sound entries in a row are no accident, whatever follows them.
const CONVINCING_ENTRIES: usize = 8;
/// A sample type is two keys and two numbers. Other protobufs have longer messages in their first field.
const MAX_SAMPLE_TYPE_LEN: usize = 22;

pub(crate) fn recognises(head: &[u8]) -> bool {
    let mut fields = Fields::new(head);
    let mut entries = 0;
    let mut has_sample_type = false;
    let mut has_strings = false;
    loop {
        let field = match fields.next_field() {
            Ok(Some(field)) => field,
            Ok(None) => return has_sample_type && fields.fault != Some(Fault::Malformed),
            // The reader will name the limit that this field is past.
            Err(_) => return has_sample_type,
        };
        let is_sound = match field {
            Field::SampleType(bytes) => is_sample_type(bytes),
            Field::Sample(bytes) => proto::Sample::decode(bytes).is_ok_and(|it| !it.value.is_empty()),
            Field::Mapping(bytes) => proto::Mapping::decode(bytes).is_ok_and(|it| it.id != 0),
            Field::Location(bytes) => proto::Location::decode(bytes).is_ok_and(|it| it.id != 0),
            Field::Function(bytes) => proto::Function::decode(bytes).is_ok_and(|it| it.id != 0),
            Field::String(bytes) => has_strings || bytes.is_empty(),
            // Much text can pass for these, so they prove nothing.
            Field::Header(bytes) if proto::Profile::decode(bytes).is_ok() => continue,
            Field::Unknown if entries > 0 => continue,
            Field::Header(_) | Field::Unknown => false,
        };
        if !is_sound {
            return false;
        }
        has_sample_type |= matches!(field, Field::SampleType(_));
        has_strings |= matches!(field, Field::String(_));
        entries += 1;
        if entries == CONVINCING_ENTRIES {
            return true;
        }
    }
}

fn is_sample_type(bytes: &[u8]) -> bool {
    let is_named = |sample_type: proto::ValueType| sample_type.r#type != 0 || sample_type.unit != 0;
    bytes.len() <= MAX_SAMPLE_TYPE_LEN && proto::ValueType::decode(bytes).is_ok_and(is_named)
}

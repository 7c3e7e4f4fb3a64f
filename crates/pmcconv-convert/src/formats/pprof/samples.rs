//! Encoding pprof's samples straight into bytes, since a file can have millions.
//!
//! A sample with the locations 1 and 300 and the value 7 becomes `12 08`, then `0a 03 01 ac 02` and
//! `12 01 07`. Each part is a field's key, a length and its content. Labels follow, and those are the
//! same for a whole group, so they are encoded once.

use super::proto;
use prost::Message;
use prost::encoding::encode_varint;

/// A key is a field's number, and then three bits which here say that a length follows.
const fn key_of(field: u8) -> u8 {
    field << 3 | 2
}

const PROFILE_SAMPLE: u8 = key_of(2);
const SAMPLE_LOCATION_IDS: u8 = key_of(1);
const SAMPLE_VALUES: u8 = key_of(2);

/// The labels of a sample, as its last fields.
pub(super) struct EncodedLabels(Vec<u8>);

impl EncodedLabels {
    pub fn new(label: Vec<proto::Label>) -> Self {
        Self(proto::Sample { label, ..Default::default() }.encode_to_vec())
    }
}

/// Builds a [`proto::Profile`] that has only samples.
#[derive(Default)]
pub(super) struct SampleEncoder {
    pub bytes: Vec<u8>,
    sample: Vec<u8>,
    numbers: Vec<u8>,
}

impl SampleEncoder {
    /// Adds a sample, which has at least one location and one value.
    pub fn add(
        &mut self,
        location_ids: impl Iterator<Item = u64>,
        values: impl Iterator<Item = u64>,
        labels: &EncodedLabels,
    ) {
        self.sample.clear();
        self.add_numbers(SAMPLE_LOCATION_IDS, location_ids);
        self.add_numbers(SAMPLE_VALUES, values);
        self.sample.extend_from_slice(&labels.0);
        push_field(&mut self.bytes, PROFILE_SAMPLE, &self.sample);
    }

    fn add_numbers(&mut self, key: u8, numbers: impl Iterator<Item = u64>) {
        self.numbers.clear();
        numbers.for_each(|number| encode_varint(number, &mut self.numbers));
        push_field(&mut self.sample, key, &self.numbers);
    }
}

#[inline]
fn push_field(bytes: &mut Vec<u8>, key: u8, content: &[u8]) {
    bytes.push(key);
    encode_varint(content.len() as u64, bytes);
    bytes.extend_from_slice(content);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_numbers(random: &mut fastrand::Rng) -> Vec<u64> {
        (0..random.usize(1..60)).map(|_| random.u64(..) >> random.u32(..64)).collect()
    }

    #[test]
    fn samples_have_the_bytes_that_prost_gives_them() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut encoder = SampleEncoder::default();
        let mut plain = proto::Profile::default();
        for label_count in (0..4).cycle().take(200) {
            let location_id = random_numbers(&mut random);
            let value = random_numbers(&mut random);
            let label = vec![proto::Label { key: 1, num: random.i64(..), ..Default::default() }; label_count];
            let labels = EncodedLabels::new(label.clone());
            encoder.add(location_id.iter().copied(), value.iter().copied(), &labels);
            plain.sample.push(proto::Sample { location_id, value, label });
        }
        assert_eq!(encoder.bytes, plain.encode_to_vec());
    }
}

//! What ties a side file to its log, whatever the log's name, date or compression.

use crate::formats::hwpmc::hex::hex;
use crate::input::store::Store;
use pmcconv_model::Error;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Only this much of each end is hashed. Every record bears its time, so that tells recordings apart.
const HASHED_LEN: u64 = 64 << 10;

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    size: u64,
    ends_sha256: String,
}

impl Fingerprint {
    pub fn of(log: &Store) -> Result<Self, Error> {
        Self::of_first_bytes(log, log.len())
    }

    /// A log may have grown, since the kernel can write its last buffers after pmcstat was killed.
    pub fn fits(&self, log: &Store) -> Result<bool, Error> {
        Ok(self.size <= log.len() && *self == Self::of_first_bytes(log, self.size)?)
    }

    fn of_first_bytes(log: &Store, size: u64) -> Result<Self, Error> {
        let end_len = size.min(HASHED_LEN);
        let mut hasher = Sha256::new();
        let mut buffer = Vec::new();
        for offset in [0, size - end_len] {
            hasher.update(log.read(offset, end_len as usize, &mut buffer)?);
        }
        Ok(Self { size, ends_sha256: hex(&hasher.finalize()) })
    }
}

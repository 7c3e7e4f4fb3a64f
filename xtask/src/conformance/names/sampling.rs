//! Asking pmcconv for the frames at given addresses of a file.

use super::code::Code;
use crate::conformance::compare::printed_stacks;
use crate::conformance::suite::Suite;
use crate::shell::name_of;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use sysprof_capture::{Body, Frame, Header, Writer};

const LOAD_BIAS: u64 = 0x7f00_0000_0000;
const PID: i32 = 1;

/// The frames at each address, outermost first. An unnamed address has none.
pub type FramesByAddress = BTreeMap<u64, Vec<String>>;

/// A capture with one sample at each sampled address of a file.
///
/// Folded stacks show no addresses, so each sample has its address as its thread id.
pub struct Capture {
    path: PathBuf,
    sample_count: usize,
    /// The frame that pmcconv shows for an address of the file that it cannot name.
    unnamed_frame: String,
}

impl Capture {
    pub fn write(code: &Code, path: &Path) -> Result<Self> {
        let mut writer = Writer::new(Vec::new(), &Header::new("", 0, 0))?;
        for section in &code.sections {
            let map = Body::Map {
                start: LOAD_BIAS + section.addresses.start,
                end: LOAD_BIAS + section.addresses.end,
                offset: section.file_offset,
                inode: 0,
                path: code.path.as_os_str().as_encoded_bytes(),
                build_id: None,
            };
            writer.write(&Frame::new(0, 0, PID, map))?;
        }
        let addresses = code.sampled_addresses();
        for (time, &address) in (1..).zip(&addresses) {
            let stack = [LOAD_BIAS + address];
            let sample = Body::Sample { tid: address.try_into()?, addresses: stack[..].into() };
            writer.write(&Frame::new(time, 0, PID, sample))?;
        }
        fs::write(path, writer.finish()?)?;
        let unnamed_frame = format!("[{}]", name_of(&code.path));
        Ok(Self { path: path.into(), sample_count: addresses.len(), unnamed_frame })
    }

    /// The frames that `fold` gives with these further flags.
    pub fn frames(&self, suite: &Suite, flags: &[&str]) -> Result<FramesByAddress> {
        let mut fold = suite.pmcconv("fold", &self.path);
        fold.args(["--root=/", "--group-by=tid"]).args(flags);
        let mut frames_by_address = FramesByAddress::new();
        for stack in printed_stacks(&mut fold)?.keys() {
            let (thread, frames) = stack.split_once(';').with_context(|| format!("{stack} has no frame"))?;
            let named = frames.split(';').filter(|frame| *frame != self.unnamed_frame);
            frames_by_address.insert(thread_id(thread)?, named.map(String::from).collect());
        }
        let found = frames_by_address.len();
        ensure!(found == self.sample_count, "{} samples gave {found} stacks", self.sample_count);
        Ok(frames_by_address)
    }
}

/// The id is the last number in a thread's frame.
fn thread_id(frame: &str) -> Result<u64> {
    let id = frame.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
    Ok(id.with_context(|| format!("{frame} has no thread id"))?.parse()?)
}

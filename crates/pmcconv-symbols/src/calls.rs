//! Telling from machine code whether addresses can be return addresses.

use crate::{Family, Headers, Machine, Segment};
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

const PAGE: u64 = 4096;
/// The longest call instruction, without prefixes, fits.
const WINDOW: usize = 8;
/// How many addresses take part in a vote or a check. More would not change the outcome.
const VOTERS: usize = 128;
/// The accepted chance that a program that did not run fits as well.
const CHANCE: f64 = 0.01;

#[derive(Clone, Copy)]
enum Instructions {
    X86,
    Arm64,
}

impl Instructions {
    fn of(machine: Machine) -> Option<Self> {
        match machine.family? {
            Family::X86 => Some(Self::X86),
            Family::Arm if machine.is_wide => Some(Self::Arm64),
            _ => None,
        }
    }

    /// Whether `before`, the bytes up to `address`, end in a call. A direct one must stay in `reach`.
    fn end_in_call(self, before: &[u8; WINDOW], address: u64, reach: &Range<u64>) -> bool {
        let [.., a, b, c, d] = *before;
        let word = u32::from_le_bytes([a, b, c, d]);
        match self {
            Self::X86 => {
                let direct =
                    before[3] == 0xE8 && reach.contains(&address.wrapping_add_signed((word as i32).into()));
                direct || [2, 3, 4, 6, 7].into_iter().any(|len| is_indirect_call(&before[WINDOW - len..]))
            }
            // BL, BLR, and BLR with pointer authentication.
            Self::Arm64 => {
                address.is_multiple_of(4) && (word >> 26 == 0x25 || word & 0xFEFF_F000 == 0xD63F_0000)
            }
        }
    }
}

/// Whether `bytes` are exactly one x86 `FF /2`.
fn is_indirect_call(bytes: &[u8]) -> bool {
    let [0xFF, modrm, ref rest @ ..] = *bytes else {
        return false;
    };
    let (mode, base) = (modrm >> 6, modrm & 7);
    let has_index = mode != 3 && base == 4;
    let base = if has_index { rest.first().map_or(0, |index| index & 7) } else { base };
    let displacement = match mode {
        0 if base == 5 => 4,
        1 => 1,
        2 => 4,
        _ => 0,
    };
    modrm >> 3 & 7 == 2 && rest.len() == usize::from(has_index) + displacement
}

fn read_code(file: &mut File, segment: &Segment, addresses: Range<u64>) -> Option<Vec<u8>> {
    let skipped = addresses.start.checked_sub(segment.addresses.start)?;
    let len = (addresses.end - addresses.start).min(segment.file_len.checked_sub(skipped)?);
    file.seek(SeekFrom::Start(segment.file_offset.checked_add(skipped)?)).ok()?;
    let mut bytes = Vec::new();
    file.take(len).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// At most [`VOTERS`] of `addresses`, evenly spread.
fn spread(addresses: &[u64]) -> impl Iterator<Item = u64> + Clone {
    addresses.iter().copied().step_by(addresses.len().div_ceil(VOTERS).max(1))
}

/// Of some of `returns`: how many follow a call, and for how many the file holds code to tell.
pub(crate) fn count_calls(path: &Path, headers: &Headers, returns: &[u64]) -> Option<(usize, usize)> {
    let (instructions, mut file) = (Instructions::of(headers.machine)?, File::open(path).ok()?);
    let verdicts = spread(returns).filter_map(|address| {
        let start = address.checked_sub(WINDOW as u64)?;
        let segment = headers.code().find(|segment| segment.addresses.contains(&start))?;
        let before: [u8; WINDOW] = read_code(&mut file, segment, start..address)?.try_into().ok()?;
        (before != [0; WINDOW]).then(|| instructions.end_in_call(&before, address, &headers.extent()))
    });
    Some(verdicts.fold((0, 0), |(calls, all), is_call| (calls + usize::from(is_call), all + 1)))
}

/// Every address in a program that follows a call.
pub(crate) struct ReturnSites {
    /// Sorted by their place in a page, which loading does not change.
    sites: Vec<u64>,
    code: Range<u64>,
    /// Addresses that follow only zeros, and so are no evidence either way. Sorted.
    blanks: Vec<Range<u64>>,
    /// The chance that an address picked blindly is among them.
    density: f64,
}

impl ReturnSites {
    pub fn scan(path: &Path, headers: &Headers) -> Option<Self> {
        let (instructions, mut file) = (Instructions::of(headers.machine)?, File::open(path).ok()?);
        let code = headers.code().next()?.addresses.start..headers.code().last()?.addresses.end;
        let (mut sites, mut blanks) = (Vec::new(), Vec::<Range<u64>>::new());
        for segment in headers.code().take(16) {
            let bytes = read_code(&mut file, segment, segment.addresses.clone())?;
            for (skipped, before) in (WINDOW as u64..).zip(bytes.windows(WINDOW)) {
                let address = segment.addresses.start.saturating_add(skipped).min(u64::MAX - 1);
                if before == [0; WINDOW] {
                    let start =
                        blanks.pop_if(|blank| blank.end == address).map_or(address, |blank| blank.start);
                    blanks.push(start..address + 1);
                } else if before
                    .try_into()
                    .is_ok_and(|before| instructions.end_in_call(before, address, &code))
                {
                    sites.push(address);
                }
            }
        }
        sites.sort_unstable_by_key(|&site| (site % PAGE, site));
        let alignment = if matches!(instructions, Instructions::Arm64) { 4.0 } else { 1.0 };
        let density = alignment * sites.len() as f64 / code.end.saturating_sub(code.start).max(PAGE) as f64;
        Some(Self { sites, code, blanks, density })
    }

    fn is_blank(&self, address: u64) -> bool {
        self.blanks
            .get(self.blanks.partition_point(|blank| blank.end <= address))
            .is_some_and(|blank| blank.contains(&address))
    }

    /// The page-aligned bias under which `returns` follow calls, if clearly there is just one.
    pub fn infer_bias(&self, returns: &[u64]) -> Option<u64> {
        let mut votes = HashMap::<u64, usize>::new();
        for address in spread(returns) {
            let first = self.sites.partition_point(|site| site % PAGE < address % PAGE);
            let alike = self.sites[first..].iter().take_while(|&site| site % PAGE == address % PAGE);
            for bias in alike.filter_map(|&site| address.checked_sub(site)) {
                *votes.entry(bias).or_default() += 1;
            }
        }
        let (&bias, &hits) = votes.iter().max_by_key(|&(_, hits)| hits)?;
        let rival =
            votes.iter().filter(|&(&other, _)| other != bias).map(|(_, &hits)| hits).max().unwrap_or(0);
        // An address just outside the code counts against it too: a larger program ran.
        let code_len = self.code.end.saturating_sub(self.code.start);
        let placed = self.code.start.saturating_add(bias)..self.code.end.saturating_add(bias);
        let around = placed.start.saturating_sub(code_len)..placed.end.saturating_add(code_len);
        let near = spread(returns)
            .filter(|address| around.contains(address) && !self.is_blank(address.wrapping_sub(bias)))
            .count();
        let misses = near.saturating_sub(hits);
        let ways: f64 = (1..=misses).map(|miss| (hits + miss) as f64 / miss as f64).product();
        let chance = code_len.div_ceil(PAGE) as f64 * ways * self.density.powi(hits as i32);
        (hits >= 2 && hits > rival && 5 * misses <= near && chance < CHANCE).then_some(bias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn x86_call(code: &[u8]) -> bool {
        let mut before = [0x90; WINDOW];
        before[WINDOW - code.len()..].copy_from_slice(code);
        Instructions::X86.end_in_call(&before, 0x2000, &(0x1000..0x3000))
    }

    #[test]
    fn every_x86_call_form_is_known_and_jumps_are_not() {
        let calls: [&[u8]; 7] = [
            &[0xE8, 0x10, 0, 0, 0],
            &[0x41, 0xFF, 0xD3],
            &[0xFF, 0x50, 0x08],
            &[0xFF, 0x54, 0x24, 0x08],
            &[0xFF, 0x15, 1, 2, 3, 4],
            &[0xFF, 0x14, 0xC5, 1, 2, 3, 4],
            &[0xFF, 0x94, 0x24, 1, 2, 3, 4],
        ];
        assert!(calls.into_iter().all(x86_call));
        let others: [&[u8]; 4] =
            [&[0xE9, 0x10, 0, 0, 0], &[0xFF, 0xE0], &[0xE8, 0, 0, 0, 0x40], &[0xFF, 0x50]];
        assert!(!others.into_iter().any(x86_call));
    }

    #[test]
    fn a_bias_needs_a_single_clear_fit() {
        let program = |sites: &[u64]| ReturnSites {
            sites: sites.into(),
            code: 0x1000..0x4000,
            blanks: Vec::new(),
            density: 0.02,
        };
        let returns = [0x5_1010, 0x5_2020, 0x5_1030];
        assert_eq!(program(&[0x1010, 0x2020, 0x1030]).infer_bias(&returns), Some(0x5_0000));
        assert_eq!(program(&[0x1010, 0x2020, 0x1031]).infer_bias(&returns), None);
        assert_eq!(program(&[0x1010, 0x2010, 0x2020, 0x3020, 0x1030, 0x2030]).infer_bias(&returns), None);
        assert_eq!(program(&[0x1010]).infer_bias(&returns[..1]), None);
    }
}

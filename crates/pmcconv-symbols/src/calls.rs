//! Telling from machine code whether addresses can be return addresses.

use crate::headers::{Headers, Segment};
use crate::instruction_set::{InstructionSet, WINDOW};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

const PAGE: u64 = 4096;
/// How many addresses take part in a vote or a check. More would not change the outcome.
const VOTERS: usize = 128;
/// The accepted chance that a program that did not run fits as well.
const MAX_CHANCE: f64 = 0.01;
/// A bias needs at least this many addresses that follow calls.
const MIN_HITS: usize = 2;
/// Of the addresses near the code, at most one in this many may follow no call.
const NEAR_PER_MISS: usize = 5;
/// A scan reads no more code segments than this. Real programs have one or two.
const MAX_CODE_SEGMENTS: usize = 16;
/// No program's code spans more bytes than this, since a call could not reach across it.
const MAX_CODE_SPAN: u64 = 1 << 31;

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

/// What a file's code says of some return addresses.
#[derive(Default)]
pub(crate) struct CallCount {
    /// For this many, the file holds code to tell by.
    pub judged: usize,
    /// This many of those follow a call.
    pub calls: usize,
}

/// Judges up to [`VOTERS`] of `returns`, if the file can be read and its instruction set is known.
pub(crate) fn count_calls(path: &Path, headers: &Headers, returns: &[u64]) -> Option<CallCount> {
    let instruction_set = InstructionSet::of(headers.machine)?;
    let mut file = File::open(path).ok()?;
    let mut count = CallCount::default();
    for address in spread(returns) {
        if let Some(before) = code_before(&mut file, headers, address)
            && before != [0; WINDOW]
        {
            count.judged += 1;
            count.calls += usize::from(instruction_set.ends_in_call(&before, address, &headers.extent()));
        }
    }
    Some(count)
}

fn code_before(file: &mut File, headers: &Headers, address: u64) -> Option<[u8; WINDOW]> {
    let start = address.checked_sub(WINDOW as u64)?;
    let segment = headers.code().find(|segment| segment.addresses.contains(&start))?;
    read_code(file, segment, start..address)?.try_into().ok()
}

/// The bias that has the most votes so far.
#[derive(Default)]
struct Winner {
    bias: u64,
    hits: usize,
    is_tied: bool,
}

impl Winner {
    /// Takes note that `bias` has got one more vote, and now has `hits`.
    fn challenge(&mut self, bias: u64, hits: usize) {
        if hits > self.hits {
            *self = Self { bias, hits, is_tied: false };
        } else if hits == self.hits {
            self.is_tied = true;
        }
    }
}

/// Every address in a program that follows a call.
pub(crate) struct ReturnSites {
    /// They are sorted by their place in a page, which loading does not change.
    sites: Vec<u64>,
    /// The numbers of the pages from the first site's to the last's.
    pages: Range<u64>,
    code: Range<u64>,
    /// The sorted ranges of addresses that follow only zeros, and so are no evidence either way.
    blanks: Vec<Range<u64>>,
    /// The chance that an address picked blindly is among the sites.
    density: f64,
}

impl ReturnSites {
    pub fn scan(path: &Path, headers: &Headers) -> Option<Self> {
        let instruction_set = InstructionSet::of(headers.machine)?;
        let mut file = File::open(path).ok()?;
        let code = headers.code().next()?.addresses.start..headers.code().last()?.addresses.end;
        let mut sites = Vec::new();
        let mut blanks: Vec<Range<u64>> = Vec::new();
        for segment in headers.code().take(MAX_CODE_SEGMENTS) {
            let bytes = read_code(&mut file, segment, segment.addresses.clone())?;
            for (skipped, before) in (WINDOW as u64..).zip(bytes.windows(WINDOW)) {
                let address = segment.addresses.start.saturating_add(skipped).min(u64::MAX - 1);
                if before == [0; WINDOW] {
                    let adjoining = blanks.pop_if(|blank| blank.end == address);
                    let start = adjoining.map_or(address, |blank| blank.start);
                    blanks.push(start..address + 1);
                } else if let Ok(before) = before.try_into()
                    && instruction_set.ends_in_call(before, address, &code)
                {
                    sites.push(address);
                }
            }
        }
        let code_len = code.end.saturating_sub(code.start).max(PAGE);
        let density = instruction_set.alignment() as f64 * sites.len() as f64 / code_len as f64;
        Self::new(sites, code, blanks, density)
    }

    fn new(mut sites: Vec<u64>, code: Range<u64>, blanks: Vec<Range<u64>>, density: f64) -> Option<Self> {
        let pages = sites.iter().min()? / PAGE..sites.iter().max()? / PAGE + 1;
        if pages.end - pages.start > MAX_CODE_SPAN / PAGE {
            return None;
        }
        sites.sort_unstable_by_key(|&site| (site % PAGE, site));
        sites.dedup();
        Some(Self { sites, pages, code, blanks, density })
    }

    fn is_blank(&self, address: u64) -> bool {
        let next = self.blanks.partition_point(|blank| blank.end <= address);
        self.blanks.get(next).is_some_and(|blank| blank.contains(&address))
    }

    /// The page-aligned bias under which `returns` follow calls, if clearly there is just one.
    pub fn infer_bias(&self, returns: &[u64]) -> Option<u64> {
        let Winner { bias, hits, is_tied } = self.vote(returns);
        let near = self.count_near(returns, bias);
        let misses = near.saturating_sub(hits);
        let is_clear = hits >= MIN_HITS
            && !is_tied
            && NEAR_PER_MISS * misses <= near
            && self.chance_of_fit(hits, misses) < MAX_CHANCE;
        is_clear.then_some(bias)
    }

    /// Finds the bias that puts the most of `returns` after a call.
    ///
    /// A large program has hundreds of sites at each place in a page, so the votes are counted in an array
    /// with an entry for each page. Addresses that are further apart than the code is long cannot vote for
    /// one bias. So each cluster of addresses has a short array of its own.
    fn vote(&self, returns: &[u64]) -> Winner {
        let page_count = self.pages.end - self.pages.start;
        let mut voters: Vec<_> = spread(returns).collect();
        voters.sort_unstable();
        let mut winner = Winner::default();
        for cluster in voters.chunk_by(|low, high| high / PAGE - low / PAGE < page_count) {
            let first_page = cluster[0] / PAGE;
            let last_page = cluster[cluster.len() - 1] / PAGE;
            let mut votes = vec![0u8; (last_page - first_page + page_count) as usize];
            for &address in cluster {
                for &site in self.sites_like(address).take_while(|&&site| site <= address) {
                    let pages_after_site = self.pages.end - 1 - site / PAGE;
                    let hits = &mut votes[(address / PAGE - first_page + pages_after_site) as usize];
                    *hits += 1;
                    winner.challenge(address - site, usize::from(*hits));
                }
            }
        }
        winner
    }

    /// The sites that have the same place in a page as `address`, in order.
    fn sites_like(&self, address: u64) -> impl Iterator<Item = &u64> {
        let first = self.sites.partition_point(|site| site % PAGE < address % PAGE);
        self.sites[first..].iter().take_while(move |&site| site % PAGE == address % PAGE)
    }

    /// How many of `returns` are in or near the code if it was loaded with `bias`. An address just outside
    /// the code counts against a bias too, since it shows that a larger program ran.
    fn count_near(&self, returns: &[u64], bias: u64) -> usize {
        let start = self.code.start.saturating_add(bias).saturating_sub(self.code_len());
        let end = self.code.end.saturating_add(bias).saturating_add(self.code_len());
        spread(returns)
            .filter(|address| (start..end).contains(address) && !self.is_blank(address.wrapping_sub(bias)))
            .count()
    }

    /// A bound on the chance that unrelated addresses get as many hits under some bias.
    fn chance_of_fit(&self, hits: usize, misses: usize) -> f64 {
        let biases = self.code_len().div_ceil(PAGE) as f64;
        let ways_to_miss: f64 = (1..=misses).map(|miss| (hits + miss) as f64 / miss as f64).product();
        biases * ways_to_miss * self.density.powi(hits as i32)
    }

    fn code_len(&self) -> u64 {
        self.code.end.saturating_sub(self.code.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;
    use std::hash::{DefaultHasher, Hasher};

    fn program(sites: &[u64]) -> ReturnSites {
        ReturnSites::new(sites.into(), 0x1000..0x4000, Vec::new(), 0.02).unwrap()
    }

    #[test]
    fn the_winner_is_that_of_a_plain_count() {
        for seed in 0..500 {
            let mut hasher = DefaultHasher::new();
            let mut address_in = |pages: Range<u64>| {
                hasher.write_u64(seed);
                let random = hasher.finish();
                (pages.start + random / PAGE % (pages.end - pages.start)) * PAGE + random % 4
            };
            let program = program(&[(); 12].map(|()| address_in(3..12)));
            let returns = [(); 10].map(|()| address_in(0..60));
            let mut votes = BTreeMap::<u64, usize>::new();
            for address in returns {
                let biases = program.sites.iter().filter_map(|&site| address.checked_sub(site));
                for bias in biases.filter(|bias| bias % PAGE == 0) {
                    *votes.entry(bias).or_default() += 1;
                }
            }
            let most = *votes.values().max().unwrap();
            votes.retain(|_, hits| *hits == most);

            let winner = program.vote(&returns);
            assert_eq!(votes.get(&winner.bias), Some(&winner.hits), "seed {seed}");
            assert_eq!(winner.is_tied, votes.len() > 1, "seed {seed}");
        }
    }

    #[test]
    fn a_bias_needs_a_single_clear_fit() {
        let returns = [0x5_1010, 0x5_2020, 0x5_1030];
        assert_eq!(program(&[0x1010, 0x2020, 0x1030]).infer_bias(&returns), Some(0x5_0000));
        assert_eq!(program(&[0x1010, 0x2020, 0x1031]).infer_bias(&returns), None);
        assert_eq!(program(&[0x1010, 0x2010, 0x2020, 0x3020, 0x1030, 0x2030]).infer_bias(&returns), None);
        assert_eq!(program(&[0x1010]).infer_bias(&returns[..1]), None);
    }
}

//! The Linux kernel's list of its own symbols.

use crate::binaries::binary_symbols::display_name;
use crate::limits;
use pmcconv_model::{Error, Function, Location, Naming, Symbols};
use std::ops::Range;
use std::sync::Arc;

/// How far the last symbol reaches.
const LAST_LEN: u64 = 0xFFFF;

/// Which of several names for one address to take, so as to agree with the tool that recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alias {
    First,
    Last,
}

pub(crate) struct Kallsyms {
    /// By address, with where each name lies in `text`.
    symbols: Vec<(u64, Range<u32>)>,
    text: Vec<u8>,
}

impl Kallsyms {
    /// Lines are `ADDRESS TYPE NAME`. Without privilege every address reads as 0, and the list is empty.
    pub fn parse(text: Vec<u8>, alias: Alias) -> Result<Self, Error> {
        let mut symbols = Vec::new();
        for line in text.split(|&byte| byte == b'\n') {
            let mut words =
                line.split(|byte| byte.is_ascii_whitespace() || *byte == 0).filter(|word| !word.is_empty());
            let address =
                words.next().and_then(|word| u64::from_str_radix(std::str::from_utf8(word).ok()?, 16).ok());
            if let (Some(address @ 1..), Some(name)) = (address, words.nth(1)) {
                let start = (name.as_ptr().addr() - text.as_ptr().addr()) as u32;
                limits::NAME_LEN.check(name.len())?;
                limits::NAMES.check(symbols.len())?;
                symbols.push((address, start..start + name.len() as u32));
            }
        }
        if alias == Alias::Last {
            symbols.reverse();
        }
        symbols.sort_by_key(|&(address, _)| address);
        Ok(Self { symbols, text })
    }

    fn name(&self, range: &Range<u32>) -> &[u8] {
        &self.text[range.start as usize..range.end as usize]
    }

    pub fn address_of(&self, name: &[u8]) -> Option<u64> {
        self.symbols.iter().find(|(_, range)| self.name(range) == name).map(|&(address, _)| address)
    }

    /// The addresses of its code, leaving out the offsets of per-CPU variables far below.
    pub fn extent(&self) -> Option<Range<u64>> {
        let end = self.symbols.last()?.0.saturating_add(LAST_LEN);
        let lowest = end.saturating_sub(Location::OFFSET_LIMIT);
        Some(self.symbols.get(self.symbols.partition_point(|&(address, _)| address < lowest))?.0..end)
    }

    fn find(&self, address: u64) -> Option<&(u64, Range<u32>)> {
        let passed = self.symbols.partition_point(|&(start, _)| start <= address);
        let start = self.symbols[..passed].last()?.0;
        let aliases = self.symbols[..passed].iter().rev().take(64).take_while(|symbol| symbol.0 == start);
        aliases.last().filter(|_| passed < self.symbols.len() || address - start <= LAST_LEN)
    }
}

/// Names one mapping of the kernel's.
pub(crate) struct KernelSymbols {
    pub list: Arc<Kallsyms>,
    /// The list's address for offset 0.
    pub base: u64,
}

impl KernelSymbols {
    /// A symbol from before the mapping belongs to another module.
    fn find(&self, offset: u64) -> Option<(u64, &[u8])> {
        let (start, name) = self.list.find(self.base.wrapping_add(offset))?;
        Some((start.checked_sub(self.base)?, self.list.name(name)))
    }
}

impl Symbols for KernelSymbols {
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        for (index, &offset) in offsets.iter().enumerate() {
            if let Some((start, name)) = self.find(offset) {
                let mut function = Function::new(display_name(name, naming));
                function.start = Some(start);
                found(index, function);
            }
        }
    }

    fn extent(&self, offset: u64, _: Naming) -> Range<u64> {
        let (address, symbols) = (self.base.wrapping_add(offset), &self.list.symbols);
        let next = symbols.get(symbols.partition_point(|&(start, _)| start <= address));
        match self.find(offset).zip(next) {
            Some(((start, _), (end, _))) => start..end.wrapping_sub(self.base),
            None => offset..offset + 1,
        }
    }
}

//! The Linux kernel's list of its own symbols.

use crate::binaries::names::display_name;
use crate::limits;
use pmcconv_model::{Error, Function, Location, Naming, Symbols};
use std::ops::Range;
use std::sync::Arc;

/// Linux offers the list under this path.
pub(crate) const PATH: &[u8] = b"/proc/kallsyms";

/// The list gives no sizes. A symbol reaches to the next one, and the last is taken to reach this far.
const LAST_SYMBOL_LEN: u64 = 0xFFFF;
/// A lookup passes at most this many names for one address, so that a hostile list cannot slow it.
const MOST_ALIASES: usize = 64;

/// Which of several names for one address to take, so as to agree with the tool that recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alias {
    First,
    Last,
}

struct KernelSymbol {
    address: u64,
    /// Where the name lies in [`Kallsyms::text`].
    name: Range<u32>,
}

pub(crate) struct Kallsyms {
    /// These are sorted by address, and the preferred alias comes first.
    symbols: Vec<KernelSymbol>,
    text: Vec<u8>,
}

impl Kallsyms {
    /// Reads lines of the form `ADDRESS TYPE NAME`. A reader without privilege is shown 0 for every
    /// address, and such a list comes out empty.
    pub fn parse(text: Vec<u8>, alias: Alias) -> Result<Self, Error> {
        let is_separator = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0;
        let mut symbols = Vec::new();
        for line in text.split(|&byte| byte == b'\n') {
            let mut words = line.split(is_separator).filter(|word| !word.is_empty());
            let Some(address @ 1..) = words.next().and_then(parse_hex) else {
                continue;
            };
            let _symbol_type = words.next();
            let Some(name) = words.next() else {
                continue;
            };
            limits::NAME_LEN.check(name.len())?;
            limits::NAMES.check(symbols.len())?;
            let name_start = (name.as_ptr().addr() - text.as_ptr().addr()) as u32;
            symbols.push(KernelSymbol { address, name: name_start..name_start + name.len() as u32 });
        }
        if alias == Alias::Last {
            symbols.reverse();
        }
        symbols.sort_by_key(|symbol| symbol.address);
        Ok(Self { symbols, text })
    }

    pub fn address_of(&self, name: &[u8]) -> Option<u64> {
        self.symbols.iter().find(|symbol| self.name_of(symbol) == name).map(|symbol| symbol.address)
    }

    /// Returns the addresses of the kernel's code. The list also has the offsets of per-CPU variables,
    /// which lie far below and are left out.
    pub fn extent(&self) -> Option<Range<u64>> {
        let end = self.symbols.last()?.address.saturating_add(LAST_SYMBOL_LEN);
        let lowest = end.saturating_sub(Location::OFFSET_LIMIT);
        let first = self.symbols.get(self.symbols.partition_point(|symbol| symbol.address < lowest))?;
        Some(first.address..end)
    }

    fn name_of(&self, symbol: &KernelSymbol) -> &[u8] {
        &self.text[symbol.name.start as usize..symbol.name.end as usize]
    }

    /// Returns the index of the first symbol that starts above an address.
    fn index_above(&self, address: u64) -> usize {
        self.symbols.partition_point(|symbol| symbol.address <= address)
    }

    fn symbol_at(&self, address: u64) -> Option<&KernelSymbol> {
        let (below, above) = self.symbols.split_at(self.index_above(address));
        let start = below.last()?.address;
        if above.is_empty() && address - start > LAST_SYMBOL_LEN {
            return None;
        }
        below.iter().rev().take(MOST_ALIASES).take_while(|alias| alias.address == start).last()
    }
}

fn parse_hex(word: &[u8]) -> Option<u64> {
    u64::from_str_radix(std::str::from_utf8(word).ok()?, 16).ok()
}

/// The names for one image: the kernel itself, or one of its modules.
pub(crate) struct KernelSymbols {
    pub kallsyms: Arc<Kallsyms>,
    /// The address in the list that is the image's offset 0.
    pub base: u64,
}

impl KernelSymbols {
    /// A symbol that starts before the image belongs to another module, and does not count.
    fn symbol_at(&self, offset: u64) -> Option<&KernelSymbol> {
        self.kallsyms.symbol_at(self.base.wrapping_add(offset)).filter(|symbol| symbol.address >= self.base)
    }
}

impl Symbols for KernelSymbols {
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        for (index, &offset) in offsets.iter().enumerate() {
            if let Some(symbol) = self.symbol_at(offset) {
                let mut function = Function::new(display_name(self.kallsyms.name_of(symbol), naming));
                function.start = Some(symbol.address - self.base);
                found(index, function);
            }
        }
    }

    fn extent(&self, offset: u64, _: Naming) -> Range<u64> {
        let next_index = self.kallsyms.index_above(self.base.wrapping_add(offset));
        if let Some(symbol) = self.symbol_at(offset)
            && let Some(next) = self.kallsyms.symbols.get(next_index)
        {
            symbol.address - self.base..next.address - self.base
        } else {
            offset..offset + 1
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &[u8] = b"0000000000000040 A per_cpu_offset\n\
        ffffffff81000000 T _stext\n\
        ffffffff81000000 T startup_64\n\
        ffffffffc0000000 t in_module\t[module]\n";
    const KERNEL_START: u64 = 0xFFFF_FFFF_8100_0000;
    const MODULE_START: u64 = 0xFFFF_FFFF_C000_0000;

    fn name_at(address: u64, alias: Alias) -> Option<String> {
        let kallsyms = Kallsyms::parse(LIST.into(), alias).unwrap();
        kallsyms.symbol_at(address).map(|symbol| String::from_utf8_lossy(kallsyms.name_of(symbol)).into())
    }

    #[test]
    fn the_chosen_alias_names_an_address() {
        assert_eq!(name_at(KERNEL_START + 8, Alias::First).unwrap(), "_stext");
        assert_eq!(name_at(KERNEL_START + 8, Alias::Last).unwrap(), "startup_64");
    }

    #[test]
    fn the_last_symbol_has_an_end() {
        assert_eq!(name_at(MODULE_START + LAST_SYMBOL_LEN, Alias::First).unwrap(), "in_module");
        assert_eq!(name_at(MODULE_START + LAST_SYMBOL_LEN + 1, Alias::First), None);
    }

    #[test]
    fn the_extent_leaves_out_per_cpu_offsets_and_hidden_addresses() {
        let extent_of = |text: &[u8]| Kallsyms::parse(text.into(), Alias::First).unwrap().extent();
        assert_eq!(extent_of(LIST), Some(KERNEL_START..MODULE_START + LAST_SYMBOL_LEN));
        assert_eq!(extent_of(b"0000000000000000 T _stext\n"), None);
    }
}

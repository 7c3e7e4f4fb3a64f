//! The functions of one unit and the calls that were inlined into them, as a table that any thread can read.
//!
//! A scope is a function or an inlined call, and knows the scope that it was inlined into. Each address
//! belongs to its innermost scope. So if `main` has `clamp` inlined and `clamp` has `min`, one search finds
//! `min`, the links give `clamp` and `main`, and the stretch that was found has those frames throughout.

use super::entry::{EntryBytes, FunctionEntry, UnitContext};
use super::labels::named_ranges;
use super::lines::Place;
use super::range_map::{Claim, RangeMap, overlap};
use crate::table::{append, name_at};
use gimli::{Abbreviation, UnitOffset};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// Where a name starts in [`ScopeTable::names`].
type NameStart = u32;
/// No name starts here, so it reads as an empty one.
const NO_NAME: NameStart = NameStart::MAX;
/// No scope has this index.
const NO_CALLER: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Scope {
    name: NameStart,
    caller: u32,
}

pub(super) struct ScopeTable {
    /// Its owners are indexes of scopes.
    map: RangeMap,
    scopes: Box<[Scope]>,
    /// Each is ended by a zero byte.
    names: Box<[u8]>,
    /// Whether some of the unit could not be read.
    pub is_damaged: bool,
}

/// All that one reading of a unit's entries gives.
pub(super) struct UnitScopes {
    pub table: ScopeTable,
    /// For each scope, where its caller has the call.
    pub call_places: Vec<Place>,
}

impl UnitScopes {
    /// A damaged unit gives the scopes that come before the damage.
    pub fn read(context: UnitContext<'_>) -> Self {
        let mut builder = Builder::default();
        builder.is_damaged |= builder.add_labels(context).is_err();
        builder.is_damaged |= builder.add_functions(context).is_err();
        builder.finish()
    }

    /// The scopes of a unit that cannot be read at all.
    pub fn unreadable() -> Self {
        Builder { is_damaged: true, ..Builder::default() }.finish()
    }
}

impl ScopeTable {
    /// The addresses in a row around `address` that have the same scopes.
    #[inline]
    pub fn extent(&self, address: u64) -> Range<u64> {
        self.map.find(address).addresses()
    }

    #[inline]
    pub fn prefetch(&self, address: u64) {
        self.map.prefetch(address);
    }

    /// The indexes of the scopes at `address`, innermost first.
    pub fn chain(&self, address: u64) -> impl Iterator<Item = usize> {
        std::iter::successors(self.map.find(address).owner(), |&scope| {
            let caller = self.scopes[scope].caller;
            (caller != NO_CALLER).then_some(caller as usize)
        })
    }

    pub fn name(&self, scope: usize) -> Option<&[u8]> {
        let name = name_at(&self.names, self.scopes[scope].name as usize);
        (!name.is_empty()).then_some(name)
    }
}

/// Where scopes overlap, these decide in turn which one gets the addresses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A function beats a discarded one, which a linker moves to 0. Any function beats a label.
    function_start: Option<u64>,
    /// Of functions that a linker has folded into one, the first counts.
    function: Reverse<u32>,
    /// An inlined call comes after its caller.
    scope: u32,
}

/// A function or an inlined call whose children are being read.
struct OpenEntry {
    depth: isize,
    /// This is `None` if the entry has no code.
    code: Option<Code>,
}

#[derive(Clone)]
struct Code {
    scope: u32,
    /// The indexes of the claims of the function that holds it.
    function_claims: Range<usize>,
}

#[derive(Default)]
struct Builder {
    claims: Vec<Claim<Rank>>,
    scopes: Vec<Scope>,
    call_places: Vec<Place>,
    names: Vec<u8>,
    /// A function that is inlined many times has its name looked up and stored once.
    names_by_origin: BTreeMap<UnitOffset, NameStart>,
    is_damaged: bool,
}

impl Builder {
    /// The lists are copied, since shrinking them would leave holes in the heap.
    fn finish(self) -> UnitScopes {
        let table = ScopeTable {
            map: RangeMap::new(self.claims),
            scopes: self.scopes[..].into(),
            names: self.names[..].into(),
            is_damaged: self.is_damaged,
        };
        UnitScopes { table, call_places: self.call_places }
    }

    fn add_labels(&mut self, context: UnitContext<'_>) -> gimli::Result<()> {
        for label in named_ranges(context.unit)? {
            let name = self.store_name(&label.name);
            let scope = self.add_scope(Scope { name, caller: NO_CALLER }, Place::new(None, 0));
            let rank = Rank { function_start: None, function: Reverse(scope), scope };
            self.claims.push(Claim { addresses: label.addresses, rank, owner: scope });
        }
        Ok(())
    }

    fn add_functions(&mut self, context: UnitContext<'_>) -> gimli::Result<()> {
        let bytes = EntryBytes::at(context.unit, context.unit.header.root_offset())?;
        let mut entries = bytes.entries();
        let mut open = Vec::<OpenEntry>::new();
        let mut ranges = Vec::new();
        while !entries.is_empty() {
            let depth = entries.next_depth();
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            while open.pop_if(|entry| entry.depth >= depth).is_some() {}
            let is_function = abbreviation.tag() == gimli::DW_TAG_subprogram;
            if !is_function && abbreviation.tag() != gimli::DW_TAG_inlined_subroutine {
                entries.skip_attributes(abbreviation.attributes())?;
                continue;
            }
            let caller = if is_function { None } else { open.last().and_then(|entry| entry.code.clone()) };
            let mut code = None;
            if has_addresses(abbreviation) && (is_function || caller.is_some()) {
                let mut entry = FunctionEntry::default();
                entry.read(&mut entries, abbreviation)?;
                self.is_damaged |= entry.list_ranges(context.unit, &mut ranges).is_err();
                if !ranges.is_empty() {
                    code = Some(self.add_code(&entry, &ranges, caller, context));
                }
            } else {
                entries.skip_attributes(abbreviation.attributes())?;
            }
            open.push(OpenEntry { depth, code });
        }
        Ok(())
    }

    fn add_code(
        &mut self,
        entry: &FunctionEntry<'_>,
        ranges: &[Range<u64>],
        caller: Option<Code>,
        context: UnitContext<'_>,
    ) -> Code {
        let call_place = entry.call_place();
        let name = self.name_of(entry, context);
        let calling_scope = caller.as_ref().map_or(NO_CALLER, |code| code.scope);
        let scope = self.add_scope(Scope { name, caller: calling_scope }, call_place);
        let function_claims = match caller {
            Some(Code { function_claims, .. }) => {
                self.claim_for_call(scope, ranges, function_claims.clone());
                function_claims
            }
            None => self.claim_for_function(scope, ranges),
        };
        Code { scope, function_claims }
    }

    /// Returns the indexes of the new claims.
    fn claim_for_function(&mut self, scope: u32, ranges: &[Range<u64>]) -> Range<usize> {
        let first = self.claims.len();
        for range in ranges {
            let rank = Rank { function_start: Some(range.start), function: Reverse(scope), scope };
            self.claims.push(Claim { addresses: range.clone(), rank, owner: scope });
        }
        first..self.claims.len()
    }

    /// An inlined call gets nothing outside its function, so that it cannot misname a neighbour.
    fn claim_for_call(&mut self, scope: u32, ranges: &[Range<u64>], function_claims: Range<usize>) {
        for index in function_claims {
            let rank = Rank { scope, ..self.claims[index].rank };
            for range in ranges {
                let addresses = overlap(range, &self.claims[index].addresses);
                if !addresses.is_empty() {
                    self.claims.push(Claim { addresses, rank, owner: scope });
                }
            }
        }
    }

    fn add_scope(&mut self, scope: Scope, call_place: Place) -> u32 {
        self.call_places.push(call_place);
        self.scopes.push(scope);
        self.scopes.len() as u32 - 1
    }

    fn name_of(&mut self, entry: &FunctionEntry<'_>, context: UnitContext<'_>) -> NameStart {
        let origin = entry.name_origin();
        if let Some(&known) = origin.and_then(|origin| self.names_by_origin.get(&origin)) {
            return known;
        }
        let name = entry.find_name(context, |name| self.store_name(name));
        self.is_damaged |= name.is_err();
        let stored = if let Ok(Some(start)) = name { start } else { NO_NAME };
        if let Some(origin) = origin {
            self.names_by_origin.insert(origin, stored);
        }
        stored
    }

    fn store_name(&mut self, name: &[u8]) -> NameStart {
        if self.names.len() + name.len() >= NO_NAME as usize {
            self.is_damaged = true;
            return NO_NAME;
        }
        append(&mut self.names, name) as NameStart
    }
}

/// Most entries of functions only declare them, and can be skipped unread.
fn has_addresses(abbreviation: &Abbreviation) -> bool {
    let mut attributes = abbreviation.attributes().iter();
    attributes.any(|attribute| matches!(attribute.name(), gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
}

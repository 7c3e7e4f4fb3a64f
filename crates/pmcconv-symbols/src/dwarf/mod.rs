//! Inlined functions, source lines, and the names that only DWARF holds.
//!
//! An address leads to a unit (`unit_index`), and the unit to a table of its functions (`scopes`) and
//! another of its lines (`lines`). Each table is made by the first thread that needs it, and is then
//! read without a lock.

mod address_list;
mod entry;
mod frame;
mod labels;
mod lines;
mod range_map;
mod scopes;
mod search;
mod sections;
mod split;
mod supplement;
mod unit_index;
mod units;

pub use frame::{SourceFrame, SourceFrameRef};
pub(crate) use range_map::overlap;
pub(crate) use search::PartSearch;

use crate::headers::{Headers, Linking, Parsed};
use entry::UnitContext;
use indexmap::IndexSet;
use lines::{LineTable, Place};
use scopes::{ScopeTable, UnitScopes};
use split::{Skeleton, SplitUnits};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use supplement::{Supplement, SupplementLink};
use unit_index::UnitIndex;
use units::{InfoSection, Units};

/// What has been made of one unit so far.
#[derive(Default)]
struct UnitTables {
    scopes: OnceLock<ScopeTable>,
    /// These take as much memory as the scopes themselves, so they are kept only once lines are asked for.
    call_places: OnceLock<Box<[Place]>>,
    lines: OnceLock<gimli::Result<LineTable>>,
}

impl UnitTables {
    fn is_damaged(&self) -> bool {
        self.scopes.get().is_some_and(|scopes| scopes.is_damaged)
            || self.lines.get().is_some_and(Result::is_err)
    }
}

/// A file's debug information.
pub(crate) struct Dwarf {
    units: Units,
    index: UnitIndex,
    /// There is one for each unit.
    tables: Vec<UnitTables>,
    split_units: Mutex<SplitUnits>,
    supplement: Option<Supplement>,
    /// The recorded name of the supplement, if there should be one and it was not found.
    missing_supplement: Option<Vec<u8>>,
    /// A sentence for each supplement that could not be read.
    supplement_problems: Vec<String>,
    /// Whether an address was in no unit.
    has_missed: AtomicBool,
}

impl Dwarf {
    pub fn read(file: &Parsed<'_>, headers: &Headers, search: PartSearch) -> Result<Self, String> {
        let placed = (headers.linking == Linking::Relocatable).then(|| headers.place_sections(file));
        let mut sections = sections::read(file, placed.as_ref())?;
        let info = InfoSection::of(file, &search.dwarf_file, placed.as_ref())?;

        let mut supplement_problems = Vec::new();
        let link = SupplementLink::of(file);
        let supplement = link.as_ref().and_then(|link| link.follow(&search, &mut supplement_problems));
        let missing_supplement = if supplement.is_none() { link.map(|link| link.path) } else { None };
        sections.sup = supplement.as_ref().map(|supplement| supplement.units.sections.clone());

        let units = Units::new(Arc::new(sections), info).map_err(|error| error.to_string())?;
        Ok(Self {
            index: UnitIndex::new(&units),
            tables: std::iter::repeat_with(UnitTables::default).take(units.count()).collect(),
            units,
            split_units: Mutex::new(SplitUnits::new(search)),
            supplement,
            missing_supplement,
            supplement_problems,
            has_missed: AtomicBool::new(false),
        })
    }

    /// Replaces `frames` with the functions at `address`, outermost first.
    pub fn list_frames<'a>(&'a self, address: u64, with_lines: bool, frames: &mut Vec<SourceFrameRef<'a>>) {
        frames.clear();
        let Some(unit) = self.index.map.find(address).owner() else {
            self.has_missed.store(true, Ordering::Relaxed);
            return;
        };
        let call_places = if with_lines { self.call_places(unit) } else { &[] };
        let scopes = self.scopes(unit);
        let lines = if with_lines { self.lines(unit) } else { None };
        let frame = |name, place: Option<Place>| SourceFrameRef {
            name,
            file: lines.zip(place).and_then(|(lines, place)| lines.file(place)),
            line: place.map_or(0, |place| place.line),
        };
        let mut place = lines.and_then(|lines| lines.find(address));
        for scope in scopes.chain(address) {
            frames.push(frame(scopes.name(scope), place));
            place = call_places.get(scope).copied();
        }
        if frames.is_empty() && place.is_some() {
            frames.push(frame(None, place));
        }
        frames.reverse();
    }

    /// The addresses in a row around `address` that have the same functions.
    #[inline]
    pub fn extent(&self, address: u64) -> Range<u64> {
        let stretch = self.index.map.find(address);
        match stretch.owner() {
            Some(unit) => overlap(&stretch.addresses(), &self.scopes(unit).extent(address)),
            None => stretch.addresses(),
        }
    }

    /// Starts fetching from memory what [`Self::extent`] will need. It reads nothing from the file.
    #[inline]
    pub fn prefetch(&self, address: u64) {
        if let Some(unit) = self.index.map.find(address).owner()
            && let Some(scopes) = self.tables[unit].scopes.get()
        {
            scopes.prefetch(address);
        }
    }

    #[inline]
    fn scopes(&self, unit: usize) -> &ScopeTable {
        self.tables[unit].scopes.get_or_init(|| self.read_scopes(unit).table)
    }

    /// The unit's scopes are kept from the same reading, unless they are already there.
    fn call_places(&self, unit: usize) -> &[Place] {
        let tables = &self.tables[unit];
        tables.call_places.get_or_init(|| {
            let UnitScopes { table, call_places } = self.read_scopes(unit);
            tables.scopes.get_or_init(|| table);
            call_places.into()
        })
    }

    fn read_scopes(&self, unit: usize) -> UnitScopes {
        self.try_read_scopes(unit).unwrap_or_else(|_| UnitScopes::unreadable())
    }

    /// A skeleton whose split unit is missing may still list some inlined calls itself.
    fn try_read_scopes(&self, index: usize) -> gimli::Result<UnitScopes> {
        let sections = &*self.units.sections;
        let supplement = self.supplement.as_ref().map(|supplement| &supplement.units);
        let unit = self.units.read(index)?;
        let skeleton = Skeleton::of(unit.unit_ref(sections));
        if let Some(split) = skeleton.and_then(|skeleton| self.split_units().require(skeleton, sections)) {
            let header = split.sections.units().next()?.ok_or(gimli::Error::MissingSplitUnit)?;
            let mut split_unit = split.sections.unit(header)?;
            split_unit.copy_relocated_attributes(&unit);
            let unit = split_unit.unit_ref(&split.sections);
            return Ok(UnitScopes::read(UnitContext { unit, neighbours: None, supplement }));
        }
        let unit = unit.unit_ref(sections);
        Ok(UnitScopes::read(UnitContext { unit, neighbours: Some(&self.units), supplement }))
    }

    /// The lines of a split unit stay with its skeleton.
    fn lines(&self, unit: usize) -> Option<&LineTable> {
        let read = || LineTable::read(self.units.read(unit)?.unit_ref(&self.units.sections));
        self.tables[unit].lines.get_or_init(read).as_ref().ok()
    }

    fn split_units(&self) -> MutexGuard<'_, SplitUnits> {
        self.split_units.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The supplement, packages and `.dwo` files that exist for all the units, sampled or not.
    pub fn part_paths(&self) -> IndexSet<PathBuf> {
        let sections = &*self.units.sections;
        let split_units = (0..self.units.count()).filter_map(|index| {
            let skeleton = Skeleton::of(self.units.read(index).ok()?.unit_ref(sections))?;
            self.split_units().find(&skeleton, sections)
        });
        let supplement = self.supplement.iter().map(|supplement| supplement.path.clone());
        supplement.chain(split_units.map(|unit| unit.path)).collect()
    }

    /// The recorded names of the files that lookups have needed in vain.
    pub fn missing_files(&self) -> Vec<String> {
        let split_units = self.split_units();
        let names: BTreeSet<_> = self.missing_supplement.iter().chain(&split_units.missing).collect();
        names.into_iter().map(|name| String::from_utf8_lossy(name).into()).collect()
    }

    /// A sentence for each supplement, package or `.dwo` file that could not be read.
    pub fn problems(&self) -> Vec<String> {
        self.supplement_problems.iter().chain(&self.split_units().problems).cloned().collect()
    }

    /// Whether damage may have cost a lookup its answer.
    pub fn is_damaged(&self) -> bool {
        let may_have_missed_a_unit = self.index.is_incomplete && self.has_missed.load(Ordering::Relaxed);
        may_have_missed_a_unit || self.tables.iter().any(UnitTables::is_damaged)
    }
}

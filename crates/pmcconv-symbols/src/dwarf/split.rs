//! Split DWARF, which leaves a skeleton of each unit in the binary and the rest in a `.dwo` or `.dwp` file.

use super::search::PartSearch;
use super::sections::{self, Bytes, Sections};
use crate::headers::{Parsed, with_file};
use gimli::{DwarfPackage, DwoId, SectionId, UnitRef};
use object::{Object, ObjectSection};
use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What a binary says of a unit that is kept elsewhere.
pub(super) struct Skeleton {
    id: DwoId,
    compile_folder: Vec<u8>,
    dwo_name: Vec<u8>,
}

impl Skeleton {
    /// Returns `None` for a unit that is whole.
    pub fn of(unit: UnitRef<'_, Bytes>) -> Option<Self> {
        let id = unit.dwo_id?;
        let name = unit.dwo_name().ok().flatten().and_then(|name| unit.attr_string(name).ok());
        Some(Self {
            id,
            compile_folder: unit.comp_dir.as_deref().unwrap_or_default().into(),
            dwo_name: name.as_deref().unwrap_or_default().into(),
        })
    }
}

/// The rest of a unit, and the file that it came from.
pub(super) struct SplitUnit {
    pub path: PathBuf,
    pub sections: Sections,
}

struct Package {
    path: PathBuf,
    units: DwarfPackage<Bytes>,
}

/// Finds the split units of one binary.
pub(super) struct SplitUnits {
    search: PartSearch,
    /// They are read when the first unit is asked for.
    packages: Option<Vec<Package>>,
    /// A sentence for each file that could not be read. They are sorted, since threads add them in any order.
    pub problems: BTreeSet<String>,
    /// The recorded names of the files that were required and not found.
    pub missing: BTreeSet<Vec<u8>>,
}

impl SplitUnits {
    pub fn new(search: PartSearch) -> Self {
        Self { search, packages: None, problems: BTreeSet::new(), missing: BTreeSet::new() }
    }

    /// Finds a unit that a lookup needs, or else notes that it is missing.
    pub fn require(&mut self, skeleton: Skeleton, parent: &Sections) -> Option<SplitUnit> {
        let unit = self.find(&skeleton, parent);
        if unit.is_none() {
            self.missing.insert(skeleton.dwo_name);
        }
        unit
    }

    /// Looks in the packages and then in `.dwo` files for the unit with the skeleton's id.
    pub fn find(&mut self, skeleton: &Skeleton, parent: &Sections) -> Option<SplitUnit> {
        let Self { search, packages, problems, .. } = self;
        for package in packages.get_or_insert_with(|| read_packages(search, problems)) {
            let found = package.units.find_cu(skeleton.id, parent).map_err(Into::into);
            if let Some(Some(sections)) = unless_unreadable(found, &package.path, problems) {
                return Some(SplitUnit { path: package.path.clone(), sections });
            }
        }
        search.dwo_files(&skeleton.compile_folder, &skeleton.dwo_name).into_iter().find_map(|path| {
            let found = read_file(&path, |file| read_dwo(file, skeleton.id, parent));
            let sections = unless_unreadable(found, &path, problems)??;
            Some(SplitUnit { path, sections })
        })
    }
}

fn unless_unreadable<T>(outcome: Outcome<T>, path: &Path, problems: &mut BTreeSet<String>) -> Option<T> {
    outcome.map_err(|why| problems.insert(format!("passed over {}: {why}", path.display()))).ok()
}

fn read_file<T>(path: &Path, read: impl FnOnce(&Parsed<'_>) -> Outcome<T>) -> Outcome<T> {
    with_file(path, read)?
}

fn read_packages(search: &PartSearch, problems: &mut BTreeSet<String>) -> Vec<Package> {
    let packages = search.packages().into_iter().filter_map(|path| {
        let units = unless_unreadable(read_file(&path, read_package), &path, problems)?;
        Some(Package { path, units })
    });
    packages.collect()
}

fn read_package(file: &Parsed<'_>) -> Outcome<DwarfPackage<Bytes>> {
    let empty = sections::in_byte_order_of(file, Arc::default());
    DwarfPackage::load(|id| Ok(sections::read_split(file, id)?), empty)
}

/// Returns the file's sections with the unit of this id as their first, as a package gives them.
/// Type units may come before it, and GCC gives each of them a section of the same name.
fn read_dwo(file: &Parsed<'_>, id: DwoId, parent: &Sections) -> Outcome<Option<Sections>> {
    let mut dwo = Sections::load(|section| sections::read_split(file, section))?;
    dwo.make_dwo(parent);
    for section in file.sections().filter(|section| section.name().ok() == SectionId::DebugInfo.dwo_name()) {
        let bytes = sections::in_byte_order_of(file, sections::contents(file, &section, None)?);
        let mut headers = gimli::DebugInfo::from(bytes.clone()).units();
        while let Some(header) = headers.next()? {
            let start = header.offset().0;
            if dwo.unit(header)?.dwo_id == Some(id) {
                dwo.debug_info = bytes.range_from(start..).into();
                return Ok(Some(dwo));
            }
        }
    }
    Ok(None)
}

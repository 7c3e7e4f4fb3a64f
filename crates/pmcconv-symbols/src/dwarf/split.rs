//! Split DWARF, which leaves a skeleton of each unit in the binary and the rest in a `.dwo` or `.dwp` file.

use super::search::PartSearch;
use super::sections::{self, Bytes, Sections};
use crate::headers::{Parsed, with_file};
use gimli::{DwarfPackage, DwoId, SectionId};
use indexmap::IndexSet;
use object::{Object, ObjectSection};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What a binary says of a unit that is kept elsewhere.
pub(super) struct Skeleton {
    id: DwoId,
    compile_folder: Vec<u8>,
    pub dwo_name: Vec<u8>,
}

impl Skeleton {
    pub fn new(id: DwoId, compile_folder: Option<Bytes>, dwo_name: Option<Bytes>) -> Self {
        Self {
            id,
            compile_folder: compile_folder.as_deref().unwrap_or_default().into(),
            dwo_name: dwo_name.as_deref().unwrap_or_default().into(),
        }
    }

    /// Lists the skeletons among the readable units of `sections`.
    pub fn all_in(sections: &Sections) -> Vec<Self> {
        let mut skeletons = Vec::new();
        let mut headers = sections.units();
        while let Ok(Some(header)) = headers.next() {
            if let Ok(unit) = sections.unit(header)
                && let Some(id) = unit.dwo_id
            {
                let name = unit.dwo_name().ok().flatten();
                let name = name.and_then(|name| sections.attr_string(&unit, name).ok());
                skeletons.push(Self::new(id, unit.comp_dir, name));
            }
        }
        skeletons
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
    /// A sentence for each file that could not be read.
    pub problems: IndexSet<String>,
}

impl SplitUnits {
    pub fn new(search: PartSearch) -> Self {
        Self { search, packages: None, problems: IndexSet::new() }
    }

    /// Looks in the packages and then in `.dwo` files for the unit with the skeleton's id.
    pub fn find(&mut self, skeleton: &Skeleton, parent: &Sections) -> Option<SplitUnit> {
        let Self { search, packages, problems } = self;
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

fn unless_unreadable<T>(outcome: Outcome<T>, path: &Path, problems: &mut IndexSet<String>) -> Option<T> {
    outcome.map_err(|why| problems.insert(format!("passed over {}: {why}", path.display()))).ok()
}

fn read_file<T>(path: &Path, read: impl FnOnce(&Parsed<'_>) -> Outcome<T>) -> Outcome<T> {
    with_file(path, read)?
}

fn read_packages(search: &PartSearch, problems: &mut IndexSet<String>) -> Vec<Package> {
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

/// Returns the file's sections with only the unit of this id in them, since addr2line takes the first unit.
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

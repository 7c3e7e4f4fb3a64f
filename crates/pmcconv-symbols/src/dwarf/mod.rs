//! Inlined functions, source lines, and the names that only DWARF holds.

mod labels;
mod search;
mod sections;
mod split;
mod supplement;

pub(crate) use search::PartSearch;

use crate::headers::{Headers, Linking, Parsed};
use addr2line::{LookupContinuation, LookupResult};
use indexmap::IndexSet;
use labels::Labels;
use sections::{Bytes, Sections};
use split::{Skeleton, SplitUnits};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use supplement::SupplementLink;

/// A function that debug information places at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The function's name, which is mangled if the compiler mangled it.
    pub name: Option<Vec<u8>>,
    /// The file and line reached in it.
    pub line: Option<(String, u32)>,
}

/// A file's debug information, held in memory.
pub(crate) struct Dwarf {
    sections: Arc<Sections>,
    context: addr2line::Context<Bytes>,
    /// They are read when an address first lies in no function.
    labels: Option<Labels>,
    split_units: SplitUnits,
    supplement_path: Option<PathBuf>,
    /// A sentence for each supplement that could not be read.
    supplement_problems: Vec<String>,
    /// The recorded names of the supplement and `.dwo` files that were needed and not found.
    missing_files: BTreeSet<Vec<u8>>,
    /// Whether a lookup met data that it could not read.
    has_failed: bool,
    /// Whether a lookup found nothing.
    has_missed: bool,
}

impl Dwarf {
    pub fn read(file: &Parsed<'_>, headers: &Headers, search: PartSearch) -> Result<Self, String> {
        let placed = (headers.linking == Linking::Relocatable).then(|| headers.place_sections(file));
        let mut sections = sections::read(file, placed.as_ref())?;
        let mut supplement_path = None;
        let mut supplement_problems = Vec::new();
        let mut missing_files = BTreeSet::new();
        if let Some(link) = SupplementLink::of(file) {
            if let Some(supplement) = link.follow(&search, &mut supplement_problems) {
                sections.set_sup(supplement.sections);
                supplement_path = Some(supplement.path);
            } else {
                missing_files.insert(link.path);
            }
        }
        let sections = Arc::new(sections);
        let context =
            addr2line::Context::from_arc_dwarf(sections.clone()).map_err(|error| error.to_string())?;
        Ok(Self {
            sections,
            context,
            labels: None,
            split_units: SplitUnits::new(search),
            supplement_path,
            supplement_problems,
            missing_files,
            has_failed: false,
            has_missed: false,
        })
    }

    /// The functions at `address`, outermost first.
    pub fn frames(&mut self, address: u64) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        self.has_failed |= self.append_frames(address, &mut frames).is_err();
        self.has_missed |= frames.is_empty();
        frames.reverse();
        if frames.iter().all(|frame| frame.name.is_none())
            && let Some(label) = self.labels.get_or_insert_with(|| Labels::read(&self.sections)).find(address)
        {
            let line = frames.pop().and_then(|frame| frame.line);
            return vec![SourceFrame { name: Some(label.into()), line }];
        }
        frames
    }

    fn append_frames(&mut self, address: u64, frames: &mut Vec<SourceFrame>) -> gimli::Result<()> {
        let mut lookup = self.context.find_frames(address);
        let mut found = loop {
            match lookup {
                LookupResult::Output(found) => break found?,
                LookupResult::Load { load, continuation } => {
                    let skeleton = Skeleton::new(load.dwo_id, load.comp_dir, load.path);
                    let unit = self.split_units.find(&skeleton, &self.sections);
                    if unit.is_none() {
                        self.missing_files.insert(skeleton.dwo_name);
                    }
                    lookup = continuation.resume(unit.map(|unit| Arc::new(unit.sections)));
                }
            }
        };
        while let Some(frame) = found.next()? {
            let name = frame.function.map(|function| function.name.to_vec());
            let line = frame.location.and_then(|at| Some((at.file?.to_owned(), at.line.unwrap_or(0))));
            frames.push(SourceFrame { name, line });
        }
        Ok(())
    }

    /// The supplement, packages and `.dwo` files that exist for all the units, sampled or not.
    pub fn part_paths(&mut self) -> IndexSet<PathBuf> {
        let skeletons = Skeleton::all_in(&self.sections);
        let units = skeletons.iter().filter_map(|skeleton| self.split_units.find(skeleton, &self.sections));
        self.supplement_path.iter().cloned().chain(units.map(|unit| unit.path)).collect()
    }

    /// The recorded names of the files that lookups have needed in vain.
    pub fn missing_files(&self) -> Vec<String> {
        self.missing_files.iter().map(|name| String::from_utf8_lossy(name).into()).collect()
    }

    /// A sentence for each supplement, package or `.dwo` file that could not be read.
    pub fn problems(&self) -> Vec<String> {
        self.supplement_problems.iter().chain(&self.split_units.problems).cloned().collect()
    }

    /// Whether damage may have cost a lookup its answer. addr2line passes over a unit that it cannot read
    /// without a word, so the units are checked once an address has been in none of them.
    pub fn is_damaged(&self) -> bool {
        self.has_failed || (self.has_missed && self.check_units().is_err())
    }

    fn check_units(&self) -> gimli::Result<()> {
        let mut headers = self.sections.units();
        while let Some(header) = headers.next()? {
            self.sections.unit(header)?;
        }
        Ok(())
    }
}

//! The file into which `dwz` moves what several binaries' DWARF has in common.

use super::search::PartSearch;
use super::sections::{self, Bytes};
use super::units::{InfoSection, Units};
use crate::headers::{Parsed, with_file};
use gimli::Reader as _;
use object::Object;
use std::path::{Path, PathBuf};

/// `.debug_sup` starts with a version and a flag that says whether the file is itself a supplement.
const DEBUG_SUP_HEADER_LEN: usize = 3;

/// What a file says of its supplement.
pub(super) struct SupplementLink {
    pub path: Vec<u8>,
    /// The supplement's build id, or in DWARF 5 its checksum.
    id: Vec<u8>,
}

pub(super) struct Supplement {
    pub path: PathBuf,
    pub units: Units,
}

impl SupplementLink {
    pub fn of(file: &Parsed<'_>) -> Option<Self> {
        match file.gnu_debugaltlink() {
            Ok(Some((path, id))) => Some(Self { path: path.into(), id: id.into() }),
            _ => Self::from_debug_sup(file),
        }
    }

    fn from_debug_sup(file: &Parsed<'_>) -> Option<Self> {
        let contents = sections::contents(file, &file.section_by_name(".debug_sup")?, None).ok()?;
        Self::parse_debug_sup(sections::in_byte_order_of(file, contents)).ok()
    }

    fn parse_debug_sup(mut bytes: Bytes) -> gimli::Result<Self> {
        bytes.skip(DEBUG_SUP_HEADER_LEN)?;
        let path = bytes.read_null_terminated_slice()?.to_vec();
        let id_len = bytes.read_uleb128_u16()?;
        Ok(Self { path, id: bytes.split(id_len.into())?.to_vec() })
    }

    /// Reads the first file that has the right id. Each unreadable one adds a sentence to `problems`.
    pub fn follow(&self, search: &PartSearch, problems: &mut Vec<String>) -> Option<Supplement> {
        for path in search.supplements(&self.path, &self.id) {
            let read = with_file(&path, |file| self.leads_to(file).then(|| read_units(file, &path)));
            match read.and_then(Option::transpose) {
                Ok(Some(units)) => return Some(Supplement { path, units }),
                Ok(None) => {}
                Err(why) => problems.push(format!("passed over {}: {why}", path.display())),
            }
        }
        None
    }

    /// A supplement's own `.debug_sup` repeats the checksum, and has no path.
    fn leads_to(&self, file: &Parsed<'_>) -> bool {
        file.build_id() == Ok(Some(&self.id[..]))
            || Self::from_debug_sup(file).is_some_and(|own| own.path.is_empty() && own.id == self.id)
    }
}

fn read_units(file: &Parsed<'_>, path: &Path) -> Result<Units, String> {
    let sections = sections::read(file, None)?;
    Units::new(sections.into(), InfoSection::of(file, path, None)?).map_err(|error| error.to_string())
}

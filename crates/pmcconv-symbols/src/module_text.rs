//! Where a relocatable module's code lies for tools that do not lay out its sections.

use crate::headers::{Headers, Linking, ModuleLayout};
use std::ops::Range;
use std::path::Path;

/// The `.text` section of a relocatable module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModuleText {
    /// Its addresses in the layout that [`Headers::segments`] gives.
    pub addresses: Range<u64>,
    /// The address in its section header, which is usually 0.
    pub stated_start: u64,
    /// Whether the module has other sections of code.
    pub has_other_code: bool,
}

impl ModuleText {
    /// Returns `None` unless the file is a relocatable module with such a section.
    pub fn read(path: &Path) -> Option<Self> {
        let headers = Headers::read(path, ModuleLayout::default()).ok()?;
        if headers.linking != Linking::Relocatable {
            return None;
        }
        let text = headers.sections.iter().find(|section| section.name == b".text")?;
        let has_other_code = headers.code().any(|segment| segment.addresses != text.addresses);
        Some(Self { addresses: text.addresses.clone(), stated_start: text.stated_start, has_other_code })
    }
}

//! What a file's headers say of where its code goes.

use crate::machine::Machine;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader};
use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSegment, ReadCache, ReadRef, SectionFlags, SectionIndex,
    elf,
};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

/// Where a relocatable module's sections are put. DWARF readers take address 0 for discarded code.
const MODULE_BASE: u64 = 1 << 28;
/// Longer section names are cut, so that a file's names cannot fill memory.
const MAX_SECTION_NAME_LEN: usize = 256;

pub(crate) type Data<'a> = &'a ReadCache<std::fs::File>;
pub(crate) type Parsed<'a> = File<'a, Data<'a>>;

/// Runs `read` on a parsed file. Only the parts that it touches are read.
pub(crate) fn with_file<T>(path: &Path, read: impl FnOnce(&Parsed<'_>) -> T) -> Result<T, String> {
    let data = ReadCache::new(std::fs::File::open(path).map_err(|error| error.to_string())?);
    let file = File::parse(&data).map_err(|error| format!("not a readable ELF or Mach-O file ({error})"))?;
    Ok(read(&file))
}

/// How a file is placed in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    /// At its own addresses.
    Fixed,
    /// As a whole, anywhere.
    PositionIndependent,
    /// Section by section, as amd64 kernel modules are.
    Relocatable,
}

/// Which sections FreeBSD gives room to when it loads a relocatable module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ModuleLayout {
    /// Those marked as taking memory.
    #[default]
    Allocated,
    /// All those with contents, as FreeBSD 10 does.
    All,
}

/// A part of a file that is loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// The file's own addresses for it.
    pub addresses: Range<u64>,
    /// Where it starts in the file.
    pub file_offset: u64,
    /// How much of it the file holds.
    pub file_len: u64,
    /// Whether it is code.
    pub is_executable: bool,
}

/// What a file's `.gnu_debuglink` section says of its debug file.
#[derive(Clone, Debug)]
pub(crate) struct DebugLink {
    pub name: Vec<u8>,
    /// The CRC-32 of the whole debug file.
    pub checksum: u32,
}

/// The addresses of a file's sections, by section index. One that takes no memory has none.
pub(crate) struct PlacedSections(Vec<Option<Range<u64>>>);

impl PlacedSections {
    pub fn get(&self, index: SectionIndex) -> Option<&Range<u64>> {
        self.0.get(index.0)?.as_ref()
    }
}

/// A section that takes memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Section {
    pub name: Vec<u8>,
    pub addresses: Range<u64>,
    pub is_executable: bool,
    /// The address in its header. In a relocatable module this is usually 0.
    pub stated_start: u64,
    /// Whether the file holds its bytes, which a debug file does not.
    pub is_in_file: bool,
}

/// A file's layout and identity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Headers {
    /// What it was built for.
    pub machine: Machine,
    /// How it is placed.
    pub linking: Linking,
    /// Its first instruction.
    pub entry: u64,
    /// The run-time linker that it asks for. The path is empty in a debug file, which does not keep it.
    pub interpreter: Option<Vec<u8>>,
    /// Its segments by rising address, of which there is at least one. For a relocatable module, they are
    /// its sections as the kernel lays them out.
    pub segments: Vec<Segment>,
    /// Its build id, which is empty if it has none.
    pub build_id: Vec<u8>,
    pub(crate) sections: Vec<Section>,
    pub(crate) debug_link: Option<DebugLink>,
    pub(crate) has_dwarf: bool,
}

impl Headers {
    pub(crate) fn read(path: &Path, layout: ModuleLayout) -> Result<Self, String> {
        let headers = with_file(path, |file| Self::of(file, layout))?;
        if headers.segments.is_empty() { Err("it has no code to load".into()) } else { Ok(headers) }
    }

    fn of(file: &Parsed<'_>, layout: ModuleLayout) -> Self {
        let linking = match file.kind() {
            ObjectKind::Relocatable if file.format() == object::BinaryFormat::Elf => Linking::Relocatable,
            ObjectKind::Dynamic => Linking::PositionIndependent,
            _ => Linking::Fixed,
        };
        let mut sections = Vec::new();
        let mut segments = Vec::new();
        let mut module_end = MODULE_BASE;
        for section in file.sections() {
            let Flags { has_contents, is_allocated, is_executable } = Flags::of(&section);
            let mut start = section.address();
            if linking == Linking::Relocatable {
                start = module_end;
                if has_contents && section.size() > 0 && (is_allocated || layout == ModuleLayout::All) {
                    start = module_end.checked_next_multiple_of(section.align().max(1)).unwrap_or(u64::MAX);
                    module_end = start.saturating_add(section.size());
                    let (file_offset, file_len) = section.file_range().unwrap_or_default();
                    segments.push(Segment {
                        addresses: start..module_end,
                        file_offset,
                        file_len,
                        is_executable,
                    });
                }
            }
            if is_allocated {
                sections.push(Section {
                    name: section_name(&section).into(),
                    addresses: start..start.saturating_add(section.size()),
                    is_executable,
                    stated_start: section.address(),
                    is_in_file: section.file_range().is_some(),
                });
            }
        }
        // Mach-O programs reserve the low addresses with a segment that cannot be read.
        let loaded =
            file.segments().filter(|segment| segment.size() > 0 && segment.name() != Ok(Some("__PAGEZERO")));
        segments.extend(loaded.map(|segment| {
            let (file_offset, file_len) = segment.file_range();
            Segment {
                addresses: segment.address()..segment.address().saturating_add(segment.size()),
                file_offset,
                file_len,
                is_executable: segment.permissions().executable(),
            }
        }));
        segments.sort_by_key(|segment| segment.addresses.start);
        let debug_link = file.gnu_debuglink().ok().flatten();
        let debug_info = file.section_by_name(".debug_info").and_then(|section| section.file_range());
        Self {
            machine: Machine::of(file),
            linking,
            entry: file.entry(),
            interpreter: match file {
                File::Elf32(file) => interpreter(file),
                File::Elf64(file) => interpreter(file),
                _ => None,
            },
            segments,
            build_id: file.build_id().ok().flatten().unwrap_or_default().into(),
            sections,
            debug_link: debug_link.map(|(name, checksum)| DebugLink { name: name.into(), checksum }),
            has_dwarf: debug_info.is_some_and(|(_offset, len)| len > 0),
        }
    }

    /// The addresses from its lowest loaded one to its highest.
    pub fn extent(&self) -> Range<u64> {
        let ends = self.segments.iter().map(|segment| segment.addresses.end);
        self.segments[0].addresses.start..ends.max().unwrap_or_default()
    }

    /// The segments that hold code.
    pub fn code(&self) -> impl Iterator<Item = &Segment> + Clone {
        self.segments.iter().filter(|segment| segment.is_executable)
    }

    /// An address as objdump shows it. It differs only in a relocatable module, where each section counts
    /// from the address in its own header, which is usually 0.
    pub fn stated_address(&self, address: u64) -> u64 {
        match self.section_at(address) {
            Some(section) => section.stated_start.wrapping_add(address - section.addresses.start),
            None => address,
        }
    }

    pub(crate) fn section_at(&self, address: u64) -> Option<&Section> {
        // A section that is given no room, such as a module's notes, overlaps those after it.
        self.sections.iter().rfind(|section| section.addresses.contains(&address))
    }

    /// The addresses of the section of code that holds `address`.
    pub(crate) fn code_section_at(&self, address: u64) -> Option<&Range<u64>> {
        let code = self.sections.iter().filter(|section| section.is_executable);
        code.map(|section| &section.addresses).find(|addresses| addresses.contains(&address))
    }

    /// The addresses of each section of `file`, by index. It is this file or its debug file, whose
    /// sections have other indexes and, in a relocatable module, no addresses.
    pub(crate) fn place_sections<'a>(&self, file: &impl Object<'a>) -> PlacedSections {
        // Sections of one name are paired in order, so each list is reversed for `pop`.
        let mut by_name = HashMap::<&[u8], Vec<_>>::new();
        for section in self.sections.iter().rev() {
            by_name.entry(&section.name).or_default().push(section.addresses.clone());
        }
        let mut placed = Vec::new();
        for section in file.sections().filter(|section| Flags::of(section).is_allocated) {
            placed.resize(section.index().0, None);
            placed.push(match self.linking {
                Linking::Relocatable => by_name.get_mut(section_name(&section)).and_then(Vec::pop),
                _ => Some(section.address()..section.address().saturating_add(section.size())),
            });
        }
        PlacedSections(placed)
    }
}

fn section_name<'a>(section: &impl ObjectSection<'a>) -> &'a [u8] {
    let name = section.name_bytes().unwrap_or_default();
    &name[..name.len().min(MAX_SECTION_NAME_LEN)]
}

/// What a section's type and flags say of loading it.
struct Flags {
    has_contents: bool,
    is_allocated: bool,
    is_executable: bool,
}

impl Flags {
    fn of<'a>(section: &impl ObjectSection<'a>) -> Self {
        const LAID_OUT: [u32; 5] = [
            elf::SHT_PROGBITS.0,
            elf::SHT_NOBITS.0,
            elf::SHT_X86_64_UNWIND.0,
            elf::SHT_INIT_ARRAY.0,
            elf::SHT_FINI_ARRAY.0,
        ];
        match section.flags() {
            SectionFlags::Elf { sh_type, sh_flags } => Self {
                has_contents: LAID_OUT.contains(&sh_type.0),
                is_allocated: sh_flags.0 & elf::SHF_ALLOC.0 != 0,
                is_executable: sh_flags.0 & elf::SHF_EXECINSTR.0 != 0,
            },
            _ => Self {
                has_contents: true,
                is_allocated: true,
                is_executable: section.kind() == object::SectionKind::Text,
            },
        }
    }
}

fn interpreter<'a, Elf: FileHeader, R: ReadRef<'a>>(file: &ElfFile<'a, Elf, R>) -> Option<Vec<u8>> {
    let header =
        file.elf_program_headers().iter().find(|header| header.p_type(file.endian()) == elf::PT_INTERP)?;
    let path = header.interpreter(file.endian(), file.data()).ok().flatten();
    Some(path.filter(|path| path.starts_with(b"/")).unwrap_or_default().into())
}

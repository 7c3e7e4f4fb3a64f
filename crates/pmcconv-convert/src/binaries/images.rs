//! The files that an input maps, each looked for once.

use crate::binaries::binary_symbols::BinarySymbols;
use crate::history::Mapping;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Image, ImageId, Location, Presence};
use pmcconv_symbols::{Binary, Finder, Headers, Lookup, Wanted};
use std::ops::Range;
use std::sync::Arc;

/// The largest page of any supported machine. An image's offset 0 is a multiple of it.
const LARGEST_PAGE: u64 = 1 << 16;

/// An image, with its file if that was found.
#[derive(Clone)]
pub(crate) struct ImageFile {
    pub id: ImageId,
    pub binary: Option<Arc<Binary>>,
    base: u64,
}

impl ImageFile {
    pub fn headers(&self) -> Option<&Headers> {
        self.binary.as_ref().map(|binary| binary.headers())
    }

    /// The file's own `addresses`, moved by `bias`.
    pub fn mapping(&self, addresses: Range<u64>, bias: u64) -> Mapping {
        let (start, len) =
            (addresses.start.wrapping_add(bias), addresses.end.saturating_sub(addresses.start));
        match addresses.start.wrapping_sub(self.base) {
            offset @ ..Location::OFFSET_LIMIT => {
                Mapping::new(start..start.saturating_add(len), Location::new(self.id, offset))
            }
            _ => Mapping::NONE,
        }
    }

    /// What `mmap` gave: the file from `file_offset` on, at `addresses`.
    pub fn mapping_of_bytes(&self, addresses: Range<u64>, file_offset: u64) -> Mapping {
        let len = addresses.end.saturating_sub(addresses.start);
        let overlaps = |segment: &&pmcconv_symbols::Segment| {
            let held = segment.addresses.end - segment.addresses.start;
            segment.file_offset < file_offset.saturating_add(len)
                && file_offset < segment.file_offset.saturating_add(held)
        };
        let Some(headers) = self.headers() else {
            let offset = if file_offset < Location::OFFSET_LIMIT / 2 { file_offset } else { 0 };
            return Mapping::new(addresses, Location::new(self.id, offset));
        };
        let Some(segment) = headers.code().find(overlaps).or_else(|| headers.segments.iter().find(overlaps))
        else {
            return Mapping::NONE;
        };
        let own = segment.addresses.start.wrapping_sub(segment.file_offset).wrapping_add(file_offset);
        self.mapping(own.max(self.base)..own.saturating_add(len), addresses.start.wrapping_sub(own))
    }
}

/// What tells the files of one input apart.
#[derive(Clone, Copy)]
pub(crate) struct FileKey<'a> {
    pub path: &'a [u8],
    pub build_id: &'a [u8],
    pub inode: u64,
    pub is_kernel: bool,
}

impl<'a> FileKey<'a> {
    pub fn new(path: &'a [u8], is_kernel: bool) -> Self {
        Self { path, build_id: &[], inode: 0, is_kernel }
    }
}

pub(crate) struct Images<'a> {
    finder: &'a Finder,
    /// What all the input's files have in common.
    template: Wanted<'a>,
    /// By the bytes of their keys.
    known: HashMap<Vec<u8>, ImageFile>,
    key: Vec<u8>,
    pub list: Vec<Image>,
}

impl<'a> Images<'a> {
    pub fn new(finder: &'a Finder, template: Wanted<'a>) -> Self {
        Self { finder, template, known: HashMap::default(), key: Vec::new(), list: Vec::new() }
    }

    pub fn get(&mut self, key: FileKey<'_>) -> Result<ImageFile, Error> {
        self.key.clear();
        for part in [&key.inode.to_le_bytes()[..], &[key.is_kernel.into()], key.path, &[0], key.build_id] {
            self.key.extend_from_slice(part);
        }
        if let Some(placed) = self.known.get(&self.key) {
            return Ok(placed.clone());
        }
        let mut wanted = self.template;
        (wanted.path, wanted.is_kernel, wanted.inode) = (key.path, key.is_kernel, key.inode);
        wanted.build_id = key.build_id;
        // The kernels' words for what has no file: `unknown`, `[vdso]`, `//anon`.
        let is_file = !matches!(wanted.path, [] | b"unknown" | [b'[', ..] | [b'/', b'/', ..]);
        let lookup = if is_file { self.finder.find(&wanted) } else { Lookup::default() };
        let mut image =
            Image::new(wanted.path, if is_file { Presence::Missing } else { Presence::NotNeeded });
        (image.is_kernel, image.build_id) = (key.is_kernel, wanted.build_id.into());
        if let Some(machine) = wanted.machine {
            (image.word_size, image.is_big_endian) =
                (if machine.is_wide { 8 } else { 4 }, machine.is_big_endian);
        }
        let placed = self.add_with(image, lookup.binary, lookup.passed_over)?;
        self.known.insert(self.key.clone(), placed.clone());
        Ok(placed)
    }

    pub fn add(&mut self, image: Image) -> Result<ImageId, Error> {
        limits::IMAGES.check(self.list.len() + 1)?;
        self.list.push(image);
        Ok(ImageId::at(self.list.len() - 1))
    }

    pub fn add_with(
        &mut self,
        mut image: Image,
        binary: Option<Arc<Binary>>,
        passed_over: Vec<String>,
    ) -> Result<ImageFile, Error> {
        if let Some(headers) = binary.as_ref().map(|binary| binary.headers()) {
            image.presence = Presence::Found;
            image.base = headers.extent().start / LARGEST_PAGE * LARGEST_PAGE;
            image.word_size = if headers.machine.is_wide { 8 } else { 4 };
            image.is_big_endian = headers.machine.is_big_endian;
            image.build_id.clone_from(&headers.build_id);
        }
        image.found_at = binary.as_ref().map(|binary| binary.path().into());
        let base = image.base;
        image.symbols = Some(Arc::new(BinarySymbols { binary: binary.clone(), base, passed_over }));
        Ok(ImageFile { id: self.add(image)?, binary, base })
    }
}

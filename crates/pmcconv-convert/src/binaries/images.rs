//! The files that an input maps, each looked for once.

use crate::binaries::binary_symbols::{BinarySymbols, BuildIdProof, ImageRole};
use crate::history::Mapping;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Image, ImageId, Location, Presence};
use pmcconv_symbols::{Binary, Finder, Headers, Lookup, Machine, Segment, System, Wanted};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// The largest page of any supported machine. An image's offset 0 is a multiple of it.
const LARGEST_PAGE: u64 = 1 << 16;

/// An image, with its file if that was found.
#[derive(Clone)]
pub(crate) struct ImageFile {
    pub id: ImageId,
    pub binary: Option<Arc<Binary>>,
    /// The file's own address for offset 0.
    base: u64,
}

impl ImageFile {
    pub fn headers(&self) -> Option<&Headers> {
        self.binary.as_ref().map(|binary| binary.headers())
    }

    /// Whether a call instruction has its last byte at `offset`, if the file has code to tell by.
    pub fn has_call_at(&self, offset: u64) -> Option<bool> {
        self.binary.as_ref()?.follows_call(self.base.wrapping_add(offset + 1))
    }

    /// Maps the file's own `addresses`, moved by `bias`.
    pub fn mapping(&self, addresses: Range<u64>, bias: u64) -> Mapping {
        let offset = addresses.start.wrapping_sub(self.base);
        if offset >= Location::OFFSET_LIMIT {
            return Mapping::NONE;
        }
        let start = addresses.start.wrapping_add(bias);
        let len = addresses.end.saturating_sub(addresses.start);
        Mapping::new(start..start.saturating_add(len), Location::new(self.id, offset))
    }

    /// Maps the file as `mmap` does: its bytes from `file_offset` on lie at `addresses`.
    pub fn mapping_of_bytes(&self, addresses: Range<u64>, file_offset: u64) -> Mapping {
        let Some(headers) = self.headers() else {
            // Anonymous memory can have its address as its offset, which is too large for a location.
            let offset = if file_offset < Location::OFFSET_LIMIT / 2 { file_offset } else { 0 };
            return Mapping::new(addresses, Location::new(self.id, offset));
        };
        let len = addresses.end.saturating_sub(addresses.start);
        let Some(segment) = segment_holding(headers, file_offset..file_offset.saturating_add(len)) else {
            return Mapping::NONE;
        };
        let own_start = segment.addresses.start.wrapping_sub(segment.file_offset).wrapping_add(file_offset);
        let bias = addresses.start.wrapping_sub(own_start);
        self.mapping(own_start.max(self.base)..own_start.saturating_add(len), bias)
    }
}

/// Finds a segment that has some of these bytes of the file. Segments can share a page, and then code wins.
fn segment_holding(headers: &Headers, bytes: Range<u64>) -> Option<&Segment> {
    let overlaps = |segment: &&Segment| {
        let len = segment.addresses.end - segment.addresses.start;
        segment.file_offset < bytes.end && bytes.start < segment.file_offset.saturating_add(len)
    };
    headers.code().find(overlaps).or_else(|| headers.segments.iter().find(overlaps))
}

/// The files that several roots hold at one path. Roots that hold the same build share one image.
pub(crate) struct Copies {
    /// The search finds this one first.
    first: ImageFile,
    by_root: Vec<Option<ImageFile>>,
}

impl Copies {
    pub fn in_root(&self, root: usize) -> Option<&ImageFile> {
        self.by_root[root].as_ref()
    }

    /// Returns a root's own copy, or else the first.
    pub fn for_root(&self, root: usize) -> &ImageFile {
        self.in_root(root).unwrap_or(&self.first)
    }

    fn files(&self) -> impl Iterator<Item = &ImageFile> {
        self.by_root.iter().flatten()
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

    /// Replaces `bytes` with a form of the key that borrows nothing.
    fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.clear();
        bytes.extend_from_slice(&self.inode.to_le_bytes());
        bytes.push(self.is_kernel.into());
        bytes.extend_from_slice(self.path);
        bytes.push(0);
        bytes.extend_from_slice(self.build_id);
    }

    /// Kernels write `unknown`, `[vdso]` or `//anon` for memory that has no file.
    fn names_a_file(&self) -> bool {
        !matches!(self.path, [] | b"unknown" | [b'[', ..] | [b'/', b'/', ..])
    }

    /// The vDSO is no file, but perf keeps a copy of it under its build id.
    fn may_be_cached(&self) -> bool {
        self.path.starts_with(b"[vdso") && !self.build_id.is_empty()
    }
}

/// The images of a profile that is being read.
pub(crate) struct Images<'a> {
    finder: &'a Finder,
    /// What all the input's files have in common.
    template: Wanted<'a>,
    by_encoded_key: HashMap<Vec<u8>, ImageFile>,
    /// This is reused, so that finding a known image allocates nothing.
    encoded_key: Vec<u8>,
    /// The key is the image of the first copy.
    copies: HashMap<ImageId, Rc<Copies>>,
    /// The build that lay at each path after the recording. It stands in where a key has no build id.
    pub build_ids_by_path: HashMap<Vec<u8>, Vec<u8>>,
    pub list: Vec<Image>,
}

impl<'a> Images<'a> {
    pub fn new(finder: &'a Finder, template: Wanted<'a>) -> Self {
        Self {
            finder,
            template,
            by_encoded_key: HashMap::default(),
            encoded_key: Vec::new(),
            copies: HashMap::default(),
            build_ids_by_path: HashMap::default(),
            list: Vec::new(),
        }
    }

    /// Returns the image of a file, which is looked for when it is first met.
    pub fn get(&mut self, key: FileKey<'_>) -> Result<ImageFile, Error> {
        key.encode(&mut self.encoded_key);
        if let Some(known) = self.by_encoded_key.get(&self.encoded_key) {
            return Ok(known.clone());
        }
        let file = self.find_and_add(key)?;
        self.by_encoded_key.insert(self.encoded_key.clone(), file.clone());
        Ok(file)
    }

    fn find_and_add(&mut self, key: FileKey<'_>) -> Result<ImageFile, Error> {
        let mut image = Image::new(key.path, Presence::NotNeeded);
        image.is_kernel = key.is_kernel;
        image.build_id = key.build_id.into();
        if let Some(machine) = self.template.machine {
            set_machine(&mut image, machine);
        }
        let mut lookup = Lookup::default();
        if key.names_a_file() {
            lookup = self.look_up(key);
            image.presence = Presence::Missing;
        } else if key.may_be_cached() {
            lookup = self.look_up(key);
        }
        if lookup.binary.is_none() {
            image.build_id = self.wanted(key).build_id.into();
        }
        self.add_with(image, lookup.binary, lookup.passed_over)
    }

    /// Looks for a file, and adds no image.
    pub fn look_up(&self, key: FileKey<'_>) -> Lookup {
        self.finder.find(&self.wanted(key))
    }

    fn wanted<'k>(&'k self, key: FileKey<'k>) -> Wanted<'k> {
        let mut wanted: Wanted<'k> = self.template;
        wanted.path = key.path;
        wanted.is_kernel = key.is_kernel;
        wanted.inode = key.inode;
        wanted.build_id = match self.build_ids_by_path.get(key.path) {
            Some(at_path) if key.build_id.is_empty() => at_path,
            _ => key.build_id,
        };
        wanted
    }

    /// Adds an image as it is.
    pub fn add(&mut self, image: Image) -> Result<ImageId, Error> {
        let index = self.list.len();
        limits::IMAGES.check(index + 1)?;
        self.list.push(image);
        Ok(ImageId::at(index))
    }

    /// Adds an image that `binary` names. `passed_over` says why other files were not taken for it.
    pub fn add_with(
        &mut self,
        mut image: Image,
        binary: Option<Arc<Binary>>,
        passed_over: Vec<String>,
    ) -> Result<ImageFile, Error> {
        let mut proof = BuildIdProof::None;
        if let Some(binary) = &binary {
            let headers = binary.headers();
            proof = self.proof_for(&image, headers);
            image.presence = Presence::Found;
            image.found_at = Some(binary.path().into());
            image.base = headers.extent().start / LARGEST_PAGE * LARGEST_PAGE;
            image.build_id.clone_from(&headers.build_id);
            set_machine(&mut image, headers.machine);
        }
        let base = image.base;
        let role = self.role_of(&image);
        let symbols = BinarySymbols { binary: binary.clone(), base, passed_over, role, proof };
        image.symbols = Some(Arc::new(symbols));
        Ok(ImageFile { id: self.add(image)?, binary, base })
    }

    /// The finder passes over a file whose build id differs from the wanted one, so to have one is to match.
    fn proof_for(&self, image: &Image, found: &Headers) -> BuildIdProof {
        if found.build_id.is_empty() {
            BuildIdProof::None
        } else if !image.build_id.is_empty() {
            BuildIdProof::Ran
        } else if self.build_ids_by_path.contains_key(&image.path) {
            BuildIdProof::LayAtPath
        } else {
            BuildIdProof::None
        }
    }

    fn role_of(&self, image: &Image) -> ImageRole {
        if !image.is_kernel {
            ImageRole::Program
        } else if self.template.system == System::FreeBsd && !image.name().contains(".ko") {
            ImageRole::FreeBsdKernel
        } else {
            ImageRole::OtherKernelCode
        }
    }
}

/// Files of one path in several roots, as a jail and its host have.
impl Images<'_> {
    pub fn root_count(&self) -> usize {
        self.finder.search().roots.len()
    }

    /// Looks for a program or library in each root, and adds no image.
    pub fn look_up_in_each_root(&self, path: &[u8]) -> Vec<Option<Arc<Binary>>> {
        self.finder.find_in_each_root(&self.wanted(FileKey::new(path, false)))
    }

    /// Returns each root's copy of a program or library that [`Self::get`] gave. There are none to choose from
    /// if there is only one root, or if the file is missing.
    pub fn copies_of(&mut self, first: &ImageFile) -> Result<Option<Rc<Copies>>, Error> {
        if self.root_count() < 2 || first.binary.is_none() {
            return Ok(None);
        }
        if let Some(known) = self.copies.get(&first.id) {
            return Ok(Some(Rc::clone(known)));
        }
        let path = self.list[first.id.index()].path.clone();
        let mut copies = Copies { first: first.clone(), by_root: Vec::new() };
        for binary in self.look_up_in_each_root(&path) {
            let is_same =
                |file: &&ImageFile| file.binary.as_ref().map(Arc::as_ptr) == binary.as_ref().map(Arc::as_ptr);
            let mut copy = copies.files().chain([first]).find(is_same).cloned();
            if copy.is_none() && binary.is_some() {
                copy = Some(self.add_with(Image::new(&path, Presence::Found), binary, Vec::new())?);
            }
            copies.by_root.push(copy);
        }
        Ok(Some(Rc::clone(self.copies.entry(first.id).or_insert(Rc::new(copies)))))
    }

    /// Returns the files of which another root has a different copy.
    pub fn rivals(&self) -> HashMap<ImageId, ImageFile> {
        let differing =
            self.copies.values().filter(|copies| copies.files().any(|file| file.id != copies.first.id));
        differing.flat_map(|copies| copies.files()).map(|file| (file.id, file.clone())).collect()
    }

    /// Whether two roots give the same file for every path so far.
    pub fn roots_agree(&self, one: usize, other: usize) -> bool {
        self.copies.values().all(|copies| copies.for_root(one).id == copies.for_root(other).id)
    }
}

fn set_machine(image: &mut Image, machine: Machine) {
    let word_size = if machine.is_wide { size_of::<u64>() } else { size_of::<u32>() };
    image.word_size = word_size as u8;
    image.is_big_endian = machine.is_big_endian;
}

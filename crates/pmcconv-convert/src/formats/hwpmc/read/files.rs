//! The files that a recording maps, found by the ids of their paths.

use super::linker::{Abi, LinkerSearch, UNKNOWN_LINKER};
use super::recording::Recording;
use crate::binaries::images::{Copies, FileKey, ImageFile, Images};
use crate::input::strings::StringId;
use foldhash::HashMap;
use pmcconv_model::{Error, ImageId, Presence};
use pmcconv_symbols::Binary;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LoggedPath {
    path: StringId,
    is_kernel: bool,
}

/// What decides which linker an exec loads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct LinkerKey {
    pub program: ImageId,
    /// The root that the program came from, if there are several.
    pub root: Option<usize>,
    /// What the log shows of a missing program's ABI.
    pub abi: Option<Abi>,
}

pub(super) struct MappedFiles<'a, 'i> {
    images: &'a mut Images<'i>,
    recording: &'a Recording<'a>,
    /// This spares hashing a whole path for each mapping of it.
    by_path: HashMap<LoggedPath, Rc<ImageFile>>,
    linkers: HashMap<LinkerKey, Option<Rc<ImageFile>>>,
    /// Each missing program's image has one copy that may lie at any address.
    unplaced_copies: HashMap<ImageId, ImageId>,
    /// Tasks that read symbols ahead hold weak references to this, and do not start once it is dropped.
    read_ahead_permit: Option<Arc<()>>,
}

impl<'a, 'i> MappedFiles<'a, 'i> {
    /// With `reads_ahead`, idle threads read the symbols of each file that turns up, until this is dropped.
    pub fn new(images: &'a mut Images<'i>, recording: &'a Recording<'a>, reads_ahead: bool) -> Self {
        Self {
            images,
            recording,
            by_path: HashMap::default(),
            linkers: HashMap::default(),
            unplaced_copies: HashMap::default(),
            read_ahead_permit: reads_ahead.then(Arc::default),
        }
    }

    pub fn image_count(&self) -> usize {
        self.images.list.len()
    }

    pub fn path_text(&self, image: ImageId) -> String {
        self.images.list[image.index()].path_text()
    }

    pub fn get(&mut self, path: StringId, is_kernel: bool) -> Result<Rc<ImageFile>, Error> {
        let key = LoggedPath { path, is_kernel };
        if let Some(file) = self.by_path.get(&key) {
            return Ok(Rc::clone(file));
        }
        let mut file_key = FileKey::new(self.recording.scanned.strings.bytes(path), is_kernel);
        if let Some(kernel) = &self.recording.kernel
            && is_kernel
            && path == kernel.path
        {
            file_key.build_id = &kernel.build_id;
        }
        let file = Rc::new(self.images.get(file_key)?);
        self.read_symbols_ahead(&file);
        self.by_path.insert(key, Rc::clone(&file));
        Ok(file)
    }

    fn read_symbols_ahead(&self, file: &ImageFile) {
        if let Some(permit) = self.read_ahead_permit.as_ref().map(Arc::downgrade)
            && let Some(binary) = file.binary.clone()
        {
            rayon::spawn(move || {
                if permit.strong_count() > 0 {
                    binary.read_symbols();
                }
            });
        }
    }

    pub fn root_count(&self) -> usize {
        self.images.root_count()
    }

    pub fn copies_of(&mut self, file: &ImageFile) -> Result<Option<Rc<Copies>>, Error> {
        self.images.copies_of(file)
    }

    /// Returns the run-time linker of a program, unless the program is static.
    pub fn linker_of(&mut self, program: &ImageFile, key: LinkerKey) -> Result<Option<Rc<ImageFile>>, Error> {
        if let Some(known) = self.linkers.get(&key) {
            return Ok(known.clone());
        }
        let machine = self.recording.machine;
        let search = match &program.binary {
            Some(binary) => {
                LinkerSearch::of_program(binary, &self.images.list[program.id.index()].path, machine)
            }
            None => Some(LinkerSearch::usual(key.abi, machine)),
        };
        let mut linker = None;
        if let Some(search) = &search {
            let path = self.linker_path(search, key.root);
            linker = Some(Rc::new(self.images.get(FileKey::new(path, false))?));
        }
        self.linkers.insert(key, linker.clone());
        Ok(linker)
    }

    /// Returns the first path at which a linker is at hand, by preference in the program's own root.
    fn linker_path<'s>(&self, search: &'s LinkerSearch, root: Option<usize>) -> &'s [u8] {
        let fits = |binary: Option<&Binary>| {
            binary.is_some_and(|binary| binary.headers().machine.is_wide == search.is_wide)
        };
        let find = |path: &[u8]| self.images.look_up(FileKey::new(path, false)).binary;
        let paths = || search.paths.iter().map(Vec::as_slice);
        let in_own_root = root.and_then(|root| {
            paths().find(|path| fits(self.images.look_up_in_each_root(path)[root].as_deref()))
        });
        let at_hand = in_own_root.or_else(|| paths().find(|path| fits(find(path).as_deref())));
        // A missing linker is listed as such, but one of the wrong word size must give no names.
        at_hand.or_else(|| paths().find(|path| find(path).is_none())).unwrap_or(UNKNOWN_LINKER)
    }

    /// Returns the copy of a missing program's image that stands for it where its addresses are not known.
    pub fn unplaced_copy(&mut self, program: ImageId) -> Result<Option<ImageId>, Error> {
        let image = &self.images.list[program.index()];
        if image.is_missing() && !self.unplaced_copies.contains_key(&program) {
            let mut copy = image.clone();
            copy.presence = Presence::Unplaced;
            self.unplaced_copies.insert(program, self.images.add(copy)?);
        }
        Ok(self.unplaced_copies.get(&program).copied())
    }
}

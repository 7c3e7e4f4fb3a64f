//! The files that a recording maps, found by the ids of their paths.

use super::recording::Recording;
use crate::binaries::images::{FileKey, ImageFile, Images};
use crate::input::strings::StringId;
use foldhash::HashMap;
use pmcconv_model::{Error, ImageId, Presence};
use pmcconv_symbols::Machine;
use std::rc::Rc;
use std::sync::Arc;

const LINKER: &[u8] = b"/libexec/ld-elf.so.1";
const LINKER_32: &[u8] = b"/libexec/ld-elf32.so.1";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LoggedPath {
    path: StringId,
    is_kernel: bool,
}

pub(super) struct MappedFiles<'a, 'i> {
    images: &'a mut Images<'i>,
    recording: &'a Recording<'a>,
    /// This spares hashing a whole path for each mapping of it.
    by_path: HashMap<LoggedPath, Rc<ImageFile>>,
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

    /// Returns the run-time linker that a program asks for, or the usual one if the program is missing.
    pub fn linker_of(&mut self, program: &ImageFile, machine: Machine) -> Result<Option<ImageFile>, Error> {
        let path = match program.headers() {
            None => LINKER,
            Some(headers) => match headers.interpreter.as_deref() {
                None => return Ok(None),
                // A 64-bit kernel gives a 32-bit program its 32-bit linker.
                Some(LINKER | b"") if machine.is_wide && !headers.machine.is_wide => LINKER_32,
                Some(b"") => LINKER,
                Some(path) => path,
            },
        };
        self.images.get(FileKey::new(path, false)).map(Some)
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

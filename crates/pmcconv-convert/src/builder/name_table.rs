//! Frames whose names come with the input.

use crate::binaries::binary_symbols::display_name;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Function, Image, ImageId, Location, NameList, Naming, Presence, Symbols};
use std::sync::Arc;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum NameKind {
    #[default]
    Function,
    Inlined,
    Placeholder,
}

/// One of a [`NameTable`]'s files.
#[derive(Clone, Copy)]
pub(crate) struct FileIndex(usize);

#[derive(Default)]
struct File {
    path: Vec<u8>,
    is_kernel: bool,
    functions: Vec<Function>,
    /// By [`NameKind`].
    offsets: [HashMap<Arc<str>, u64>; 3],
}

/// Each file becomes two images: one whose offsets are indexes into its names, and one for the bare
/// addresses that it has no name for.
#[derive(Default)]
pub(crate) struct NameTable {
    first_image: usize,
    files: Vec<File>,
    indexes: [HashMap<Vec<u8>, FileIndex>; 2],
    names: usize,
    name_bytes: usize,
}

impl NameTable {
    /// Its images will follow `first_image` others.
    pub fn after(first_image: usize) -> Self {
        Self { first_image, ..Self::default() }
    }

    pub fn file(&mut self, path: &[u8], is_kernel: bool) -> Result<FileIndex, Error> {
        let indexes = &mut self.indexes[usize::from(is_kernel)];
        if let Some(&index) = indexes.get(path) {
            return Ok(index);
        }
        limits::IMAGES.check(self.files.len() + 1)?;
        indexes.insert(path.into(), FileIndex(self.files.len()));
        self.files.push(File { path: path.into(), is_kernel, ..File::default() });
        self.charge(path.len())?;
        Ok(FileIndex(self.files.len() - 1))
    }

    fn charge(&mut self, len: usize) -> Result<(), Error> {
        (self.names, self.name_bytes) = (self.names + 1, self.name_bytes + len);
        limits::NAME_LEN.check(len)?;
        limits::NAMES.check(self.names)?;
        limits::NAME_BYTES.check(self.name_bytes)
    }

    pub fn named(
        &mut self,
        FileIndex(index): FileIndex,
        name: &[u8],
        kind: NameKind,
    ) -> Result<Location, Error> {
        let (file, name) = (&mut self.files[index], String::from_utf8_lossy(name));
        let first = Location::new(ImageId::at(self.first_image + 2 * index), 0).in_kernel(file.is_kernel);
        if let Some(&offset) = file.offsets[kind as usize].get(&*name) {
            return Ok(first.plus(offset));
        }
        let (mut function, offset) = (Function::new(name.as_ref().into()), file.functions.len() as u64);
        (function.is_inlined, function.is_placeholder) =
            (kind == NameKind::Inlined, kind == NameKind::Placeholder);
        file.offsets[kind as usize].insert(function.name.clone(), offset);
        file.functions.push(function);
        self.charge(name.len())?;
        Ok(first.plus(offset))
    }

    pub fn unnamed(&self, FileIndex(index): FileIndex, offset: u64) -> Location {
        Location::new(ImageId::at(self.first_image + 2 * index + 1), offset)
            .in_kernel(self.files[index].is_kernel)
    }

    /// `are_mangled` says that the names are as a symbol table had them.
    pub fn into_images(self, are_mangled: bool) -> impl Iterator<Item = Image> {
        self.files.into_iter().flat_map(move |file| {
            let mut bare = Image::new(&file.path, Presence::NotNeeded);
            bare.is_kernel = file.is_kernel;
            let (mut named, list) = (bare.clone(), NameList(file.functions));
            named.symbols = Some(if are_mangled { Arc::new(Mangled(list)) } else { Arc::new(list) });
            [named, bare]
        })
    }
}

struct Mangled(NameList);

impl Symbols for Mangled {
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        self.0.functions(offsets, naming, &mut |index, mut function| {
            function.name = display_name(function.name.as_bytes(), naming);
            found(index, function);
        });
    }
}

/// `[libc.so.7]` and `[unknown]` are this tool's words, and others', for a frame with no name.
pub(crate) fn kind_of(name: &[u8]) -> NameKind {
    if matches!(name, [b'[', .., b']']) { NameKind::Placeholder } else { NameKind::Function }
}

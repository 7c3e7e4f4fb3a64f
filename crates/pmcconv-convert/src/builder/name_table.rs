//! Frames whose names come with the input.
//!
//! The model knows a frame only as a [`Location`], which is an image and an offset. So each file here
//! becomes two images. In the first, an offset is an index into the file's list of functions. The
//! second has no symbols, and holds the addresses that the input has no name for.

use crate::limits;
use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap, IndexSet};
use pmcconv_model::{
    Error, Function, Image, ImageId, Location, NameList, Naming, Presence, SourceLine, Symbols,
};
use pmcconv_symbols::demangle;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

const IMAGES_PER_FILE: usize = 2;

/// What a frame's name stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum NameKind {
    #[default]
    Function,
    /// A function that was inlined into its caller.
    Inlined,
    /// No function is known, and the name only stands in for one.
    Placeholder,
}

impl NameKind {
    /// Profilers put a stand-in for a name in brackets, as in `[libc.so.7]` and `[unknown]`.
    pub fn of(name: &[u8]) -> Self {
        if matches!(name, [b'[', .., b']']) { Self::Placeholder } else { Self::Function }
    }
}

/// A file that code ran from, as one [`crate::ProfileBuilder`] knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileIndex(usize);

/// A frame for [`crate::ProfileBuilder::frame`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct NewFrame<'a> {
    file: FileIndex,
    name: &'a [u8],
    kind: NameKind,
    line: Option<LineRef<'a>>,
}

impl<'a> NewFrame<'a> {
    /// Starts a frame of the function `name` in `file`. A name in brackets, such as `[unknown]`, counts
    /// as a frame that has no name.
    pub fn new(file: FileIndex, name: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let name = name.as_ref();
        Self { file, name, kind: NameKind::of(name), line: None }
    }

    /// Says that the function was inlined into its caller.
    pub fn inlined(self) -> Self {
        Self { kind: NameKind::Inlined, ..self }
    }

    /// Sets the place in the source code. Lines count from 1.
    pub fn line(self, source_path: &'a str, number: u32) -> Self {
        Self { line: Some(LineRef { source_path, number }), ..self }
    }
}

/// Gives each distinct frame a [`Location`], within the limits on names.
#[derive(Default)]
pub(crate) struct NameTable {
    /// How many images of the profile come before this table's.
    first_image: usize,
    files: IndexMap<FileKey, IndexSet<ListedFunction, RandomState>, RandomState>,
    source_paths: IndexSet<Arc<str>, RandomState>,
    name_count: usize,
    name_bytes: usize,
}

impl NameTable {
    /// Starts a table whose images will follow `first_image` others.
    pub fn after(first_image: usize) -> Self {
        Self { first_image, ..Self::default() }
    }

    /// Finds or adds a file.
    pub fn file(&mut self, path: &[u8], is_kernel: bool) -> Result<FileIndex, Error> {
        if let Some(index) = self.files.get_index_of(&FileKeyRef { path, is_kernel }) {
            return Ok(FileIndex(index));
        }
        limits::IMAGES.check(self.files.len() + 1)?;
        self.count_name(path.len())?;
        let (index, _) =
            self.files.insert_full(FileKey { path: path.into(), is_kernel }, IndexSet::default());
        Ok(FileIndex(index))
    }

    /// Finds or adds a function whose kind the input states.
    pub fn named(&mut self, file: FileIndex, name: &[u8], kind: NameKind) -> Result<Location, Error> {
        self.frame(NewFrame { file, name, kind, line: None })
    }

    /// Finds or adds a function.
    pub fn frame(&mut self, frame: NewFrame<'_>) -> Result<Location, Error> {
        let name = String::from_utf8_lossy(frame.name);
        let key = FunctionKey { name: &name, kind: frame.kind, line: frame.line };
        let index = match self.files[frame.file.0].get_index_of(&key) {
            Some(index) => index,
            None => self.add_function(frame.file, key)?,
        };
        let image = self.image_of_names(frame.file);
        Ok(Location::new(ImageId::at(image), index as u64).in_kernel(self.is_kernel(frame.file)))
    }

    /// Returns the location of an offset that has no name.
    pub fn unnamed(&self, file: FileIndex, offset: u64) -> Location {
        let image = self.image_of_names(file) + 1;
        Location::new(ImageId::at(image), offset).in_kernel(self.is_kernel(file))
    }

    /// Returns the images for the profile. `are_mangled` says that names are as a symbol table has them.
    pub fn into_images(self, are_mangled: bool) -> impl Iterator<Item = Image> {
        self.files.into_iter().flat_map(move |(file, functions)| -> [Image; IMAGES_PER_FILE] {
            let mut of_addresses = Image::new(&file.path, Presence::NotNeeded);
            of_addresses.is_kernel = file.is_kernel;
            let names = NameList(functions.into_iter().map(|listed| listed.0).collect());
            let mut of_names = of_addresses.clone();
            of_names.symbols =
                Some(if are_mangled { Arc::new(MangledNames(names)) } else { Arc::new(names) });
            [of_names, of_addresses]
        })
    }

    fn image_of_names(&self, file: FileIndex) -> usize {
        self.first_image + IMAGES_PER_FILE * file.0
    }

    fn is_kernel(&self, file: FileIndex) -> bool {
        self.files.get_index(file.0).is_some_and(|(key, _)| key.is_kernel)
    }

    fn add_function(&mut self, file: FileIndex, key: FunctionKey<'_>) -> Result<usize, Error> {
        self.count_name(key.name.len())?;
        let mut function = Function::new(key.name.into());
        function.is_inlined = key.kind == NameKind::Inlined;
        function.is_placeholder = key.kind == NameKind::Placeholder;
        if let Some(line) = key.line {
            function.line = Some(SourceLine { file: self.source_path(line.source_path)?, line: line.number });
        }
        let (index, _) = self.files[file.0].insert_full(ListedFunction(function));
        Ok(index)
    }

    /// Returns the one copy of `path` that all its lines share.
    fn source_path(&mut self, path: &str) -> Result<Arc<str>, Error> {
        if let Some(known) = self.source_paths.get(path) {
            return Ok(known.clone());
        }
        self.count_name(path.len())?;
        let path = Arc::<str>::from(path);
        self.source_paths.insert(path.clone());
        Ok(path)
    }

    /// Counts a name or a path of `len` bytes against the limits.
    pub fn count_name(&mut self, len: usize) -> Result<(), Error> {
        limits::NAME_LEN.check(len)?;
        self.name_count += 1;
        self.name_bytes += len;
        limits::NAMES.check(self.name_count)?;
        limits::NAME_BYTES.check(self.name_bytes)
    }
}

/// What tells files apart.
#[derive(PartialEq, Eq, Hash)]
struct FileKey {
    path: Vec<u8>,
    is_kernel: bool,
}

/// A [`FileKey`] that can be looked up without copying its path. The two hash alike.
#[derive(Hash)]
struct FileKeyRef<'a> {
    path: &'a [u8],
    is_kernel: bool,
}

impl Equivalent<FileKey> for FileKeyRef<'_> {
    fn equivalent(&self, key: &FileKey) -> bool {
        self.path == key.path && self.is_kernel == key.is_kernel
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct LineRef<'a> {
    source_path: &'a str,
    number: u32,
}

/// What tells the functions of a file apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FunctionKey<'a> {
    name: &'a str,
    kind: NameKind,
    line: Option<LineRef<'a>>,
}

/// A function that can be looked up by its [`FunctionKey`].
#[derive(PartialEq, Eq)]
struct ListedFunction(Function);

impl ListedFunction {
    fn key(&self) -> FunctionKey<'_> {
        let function = &self.0;
        let kind = if function.is_inlined {
            NameKind::Inlined
        } else if function.is_placeholder {
            NameKind::Placeholder
        } else {
            NameKind::Function
        };
        let line = function.line.as_ref().map(|line| LineRef { source_path: &line.file, number: line.line });
        FunctionKey { name: &function.name, kind, line }
    }
}

impl Hash for ListedFunction {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

impl Equivalent<ListedFunction> for FunctionKey<'_> {
    fn equivalent(&self, listed: &ListedFunction) -> bool {
        *self == listed.key()
    }
}

/// Names that are demangled when a view asks for that.
struct MangledNames(NameList);

impl Symbols for MangledNames {
    fn has_addresses(&self) -> bool {
        false
    }

    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        self.0.functions(offsets, naming, &mut |index, mut function| {
            if naming.demangle
                && let Some(demangled) = demangle(&function.name, naming.parameters)
            {
                function.name = demangled.into();
            }
            found(index, function);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_share_a_location_only_if_they_are_alike_in_every_way() {
        let mut table = NameTable::default();
        let user = table.file(b"a", false).unwrap();
        let kernel = table.file(b"a", true).unwrap();
        assert_eq!(table.file(b"a", true).unwrap(), kernel);
        let plain = NewFrame::new(user, "f");
        let frames = [
            plain,
            plain.inlined(),
            plain.line("a.c", 1),
            plain.line("a.c", 2),
            plain.line("b.c", 1),
            NewFrame::new(user, "[f]"),
            NewFrame::new(kernel, "f"),
        ];
        let locations = frames.map(|frame| table.frame(frame).unwrap());
        assert_eq!(std::collections::BTreeSet::from(locations).len(), frames.len());
        assert_eq!(frames.map(|frame| table.frame(frame).unwrap()), locations);
    }
}

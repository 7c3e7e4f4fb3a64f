//! Opening a profile.

use crate::arguments::{self, input_word};
use crate::compressed_name::has_compressed_name;
use crate::error::Error;
use crate::page::Origin;
use crate::profile::Profile;
use crate::side_files::{self, is_side_file};
use pmcconv_convert::{ImportOptions, Input, InputFormat, import};
use pmcconv_model::Naming;
use pmcconv_symbols::{Finder, Search};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// Opens profiles of any format, plain or compressed. Those that one reader opens share their symbols.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    search: Search,
    options: ImportOptions,
}

impl Reader {
    /// A reader that looks for binaries only if it runs on the system that recorded.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a copy of the recorded system's files.
    pub fn root(mut self, folder: impl AsRef<Path>) -> Self {
        self.search.roots.push(folder.as_ref().into());
        self.with_new_finder()
    }

    /// Sets the folder of the kernel and its modules. A file stands for the folder that it is in.
    pub fn kernel_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.search.kernel_dir = Some(folder.as_ref().into());
        self.with_new_finder()
    }

    /// Adds a folder of debug files.
    pub fn debug_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.search.debug_dirs.push(folder.as_ref().into());
        self.with_new_finder()
    }

    /// Sets the format, which is otherwise found from the first bytes.
    pub fn format(mut self, format: InputFormat) -> Self {
        self.options.format = Some(format);
        self
    }

    /// Gives cut stacks their lost callers, where the other stacks show only one way to reach them. The
    /// profile's diagnostics say how many samples that completed.
    pub fn graft(mut self) -> Self {
        self.options.graft = Some(Naming::default());
        self
    }

    /// Changes the rarer options, such as the clock rate of a log that gives none.
    pub fn configure(mut self, change: impl FnOnce(&mut ImportOptions)) -> Self {
        change(&mut self.options);
        self
    }

    /// Opens a file. Its samples stay there, and are read again for each output. If `pmcconv record` left a
    /// side file beside it, that is read too.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Profile, Error> {
        let path = path.as_ref();
        let input = open_input(path, self.options.format);
        self.import(input, Some(path))
    }

    /// Reads a stream to its end. A long one is kept in a temporary file.
    pub fn read(&self, stream: impl Read + Send + 'static) -> Result<Profile, Error> {
        self.import(Input::from_reader(stream), None)
    }

    fn with_new_finder(mut self) -> Self {
        self.options.finder = Arc::new(Finder::new(with_kernel_folder(self.search.clone())));
        self
    }

    fn import(
        &self,
        input: Result<Input, pmcconv_model::Error>,
        path: Option<&Path>,
    ) -> Result<Profile, Error> {
        check_folders(&self.search)?;
        let name = path.map(|path| path.display().to_string());
        let origin = Origin {
            inputs: Vec::from_iter(path.map(input_word)),
            reading: arguments::reading(&self.options),
        };
        match input.and_then(|input| import(input, &side_files::options_for(path, &self.options))) {
            Ok(imported) => Ok(Profile::new(imported, name, origin)),
            Err(cause) => Err(Error::new(name.as_deref(), cause)),
        }
    }
}

/// Refuses a mistyped folder, which would otherwise only leave frames unnamed.
pub(crate) fn check_folders(search: &Search) -> Result<(), pmcconv_model::Error> {
    let mut folders = search.roots.iter().chain(&search.debug_dirs);
    match folders.find(|folder| !folder.is_dir()) {
        Some(missing) => Err(pmcconv_model::Error::Invalid(format!("{}: no such folder", missing.display()))),
        None => Ok(()),
    }
}

/// What [`Search::kernel_dir`] leads to, on this machine or under a root.
#[derive(PartialEq, Eq)]
pub(crate) enum KernelPlace {
    Folder,
    File,
    Nowhere,
}

impl KernelPlace {
    pub(crate) fn of(search: &Search) -> Option<Self> {
        let path = search.kernel_dir.as_ref()?;
        let below_root = path.strip_prefix("/").unwrap_or(path);
        let mut places: Vec<_> = search.roots.iter().map(|root| root.join(below_root)).collect();
        // A link under a root can lead to a folder of that root, which only the finder can follow.
        let is_link_in_root = places.iter().any(|place| place.is_symlink() && !place.exists());
        if places.is_empty() {
            places.push(Path::new("/").join(below_root));
        }
        places.push(path.clone());
        if is_link_in_root || places.iter().any(|place| place.is_dir()) {
            Some(Self::Folder)
        } else if places.iter().any(|place| place.is_file()) {
            Some(Self::File)
        } else {
            Some(Self::Nowhere)
        }
    }
}

/// Takes the kernel's folder where the kernel itself was given, since the modules lie beside it.
pub(crate) fn with_kernel_folder(mut search: Search) -> Search {
    if KernelPlace::of(&search) == Some(KernelPlace::File) {
        search.kernel_dir = search.kernel_dir.map(|file| file.with_file_name("."));
    }
    search
}

pub(crate) fn open_input(path: &Path, format: Option<InputFormat>) -> Result<Input, pmcconv_model::Error> {
    if path.is_dir() {
        return Err(pmcconv_model::Error::Invalid("it is a folder".into()));
    }
    if is_side_file(path) {
        return Err(pmcconv_model::Error::Invalid(
            "it is the side file of a log; give the log itself".into(),
        ));
    }
    // Any four bytes can be an address, so only the name can say that raw addresses are compressed.
    if format == Some(InputFormat::RAW_PC) && !has_compressed_name(path) {
        return Input::open_plain(path);
    }
    Input::open(path)
}

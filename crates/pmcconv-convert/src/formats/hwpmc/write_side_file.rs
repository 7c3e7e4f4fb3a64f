//! Completing a side file with the build ids of the files that its log names, and writing it.

use super::hex::{hex, is_hex};
use super::read::read;
use super::side_file::contents::SideFile;
use super::side_file::stored;
use crate::formats::import_options::ImportOptions;
use crate::input::Input;
use indexmap::IndexSet;
use pmcconv_model::{Error, Image, Presence};
use pmcconv_symbols::Finder;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

impl SideFile {
    /// Writes it beside a log that has just been recorded, with the build ids of the files that the log names.
    /// Those are looked for where `finder` looks, or under `/` if that has no root.
    pub fn write_beside(&self, log: &Path, finder: &Finder) -> Result<(), Error> {
        let mut search = finder.search().clone();
        if search.roots.is_empty() {
            search.roots.push("/".into());
        }
        let options = ImportOptions { finder: Arc::new(Finder::new(search)), ..ImportOptions::default() };
        let (store, _) = Input::open(log)?.into_store()?;
        let mut contents = self.clone();
        contents.build_ids = build_ids(&read(&store, &options)?.images);
        contents.kernel_build_id.take_if(|id| !is_hex(id));
        stored::write(contents, log, &store)
    }
}

/// Leaves out a path at which several roots hold different builds, as a jail and its host do.
fn build_ids(images: &[Image]) -> BTreeMap<String, String> {
    let mut builds = BTreeMap::<&str, IndexSet<&[u8]>>::new();
    for image in images.iter().filter(|image| image.presence == Presence::Found) {
        if let Ok(path) = str::from_utf8(&image.path) {
            builds.entry(path).or_default().insert(&image.build_id);
        }
    }
    builds.retain(|_, ids| ids.len() == 1 && !ids[0].is_empty());
    builds.into_iter().map(|(path, ids)| (path.into(), hex(ids[0]))).collect()
}

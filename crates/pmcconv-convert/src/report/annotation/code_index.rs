//! What the images' symbols say of their code. Each list is made when it is first needed.

use pmcconv_model::{CodeRange, Function, ImageId, Naming, Profile, Symbols, printable};
use std::collections::BTreeMap;
use std::sync::OnceLock;

#[derive(Debug)]
pub(super) struct CodeIndex<'a> {
    pub profile: &'a Profile,
    naming: Naming,
    images: Vec<ImageCode>,
}

#[derive(Debug, Default)]
struct ImageCode {
    ranges: OnceLock<Vec<CodeRange>>,
    cold_pieces: OnceLock<BTreeMap<u64, u64>>,
}

impl<'a> CodeIndex<'a> {
    pub fn new(profile: &'a Profile, mut naming: Naming) -> Self {
        naming.lines = true;
        Self { profile, naming, images: profile.images.iter().map(|_| ImageCode::default()).collect() }
    }

    fn symbols(&self, image: ImageId) -> Option<&dyn Symbols> {
        self.profile.images[image.index()].symbols.as_deref()
    }

    /// Returns all of an image's code that has a symbol, in the order of its offsets.
    pub fn ranges(&self, image: ImageId) -> &[CodeRange] {
        let list = || self.symbols(image).map(|symbols| symbols.code_ranges(self.naming)).unwrap_or_default();
        self.images[image.index()].ranges.get_or_init(list)
    }

    /// Returns the start of each cold piece in an image, with that of its function.
    pub fn cold_pieces(&self, image: ImageId) -> &BTreeMap<u64, u64> {
        let list = || self.symbols(image).map(Symbols::cold_pieces).unwrap_or_default();
        self.images[image.index()].cold_pieces.get_or_init(list)
    }

    /// Returns the functions at each offset with their lines, outermost first.
    pub fn functions_at(&self, image: ImageId, offsets: &[u64]) -> Vec<Vec<Function>> {
        let mut functions = vec![Vec::new(); offsets.len()];
        if let Some(symbols) = self.symbols(image) {
            symbols.functions(offsets, self.naming, &mut |index, function| functions[index].push(function));
        }
        functions
    }

    /// Whether the outermost function at an offset has this name.
    pub fn is_named(&self, image: ImageId, offset: u64, name: &str) -> bool {
        self.functions_at(image, &[offset])[0].first().is_some_and(|outer| printable(&outer.name) == name)
    }
}

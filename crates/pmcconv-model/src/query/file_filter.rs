//! The filter that keeps the samples taken in some files: [`Filter::files`](crate::Filter::files).

use crate::profile::image::Image;
use crate::profile::location::Location;
use crate::profile::tables::Profile;
use crate::text::{UNKNOWN_NAME, base_name};
use std::path::Path;

/// Which of a profile's images the wanted files are.
pub(super) struct FileFilter {
    is_image_kept: Vec<bool>,
    keeps_code_in_no_image: bool,
}

impl FileFilter {
    /// Returns `None` if no file is asked for, so that all are kept.
    pub fn new(profile: &Profile, wanted: &[String]) -> Option<Self> {
        if wanted.is_empty() {
            return None;
        }
        let is_kept = |image| wanted.iter().any(|wanted| names_image(wanted, image));
        Some(Self {
            is_image_kept: profile.images.iter().map(is_kept).collect(),
            keeps_code_in_no_image: wanted.iter().any(|wanted| wanted == UNKNOWN_NAME),
        })
    }

    pub fn keeps(&self, leaf: Location) -> bool {
        leaf.image().map_or(self.keeps_code_in_no_image, |image| self.is_image_kept[image.index()])
    }
}

/// Whether `wanted` stands for this image, by its recorded path or by where it was found.
pub(super) fn names_image(wanted: &str, image: &Image) -> bool {
    if image.path.is_empty() {
        return wanted == UNKNOWN_NAME;
    }
    names_path(wanted, &image.path_text()) || image.found_at.as_deref() == Some(Path::new(wanted))
}

fn names_path(wanted: &str, path: &str) -> bool {
    // Old logs give only the name of a module, so there the folder of `wanted` cannot be checked.
    if !wanted.contains('/') || !path.contains('/') {
        return names_file(base_name(wanted), base_name(path));
    }
    Path::new(path).ends_with(wanted)
}

/// Whether `wanted` is `name`, or `name` up to one of its dots.
fn names_file(wanted: &str, name: &str) -> bool {
    let rest = without_brackets(name).strip_prefix(without_brackets(wanted));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A frame without a name shows its file as `[libc.so.7]`, and perf calls the kernel `[kernel.kallsyms]`.
fn without_brackets(name: &str) -> &str {
    name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::names_path;

    #[test]
    fn a_file_goes_by_its_name_or_the_end_of_its_path() {
        for wanted in ["libc.so.7", "libc.so", "libc", "[libc.so.7]", "lib/libc.so.7", "/lib/libc.so.7"] {
            assert!(names_path(wanted, "/lib/libc.so.7"), "{wanted}");
        }
        assert!(names_path("kernel", "[kernel.kallsyms]"));
        assert!(names_path("/boot/kernel/if_ix.ko", "if_ix.ko"));
    }

    #[test]
    fn a_folder_or_part_of_a_word_is_not_the_file() {
        assert!(!names_path("kernel", "/boot/kernel/if_ix.ko"));
        assert!(!names_path("if_ix", "/boot/kernel/if_ixl.ko"));
        assert!(!names_path("/lib/libc.so.7", "/jail/lib/libc.so.7"));
    }
}

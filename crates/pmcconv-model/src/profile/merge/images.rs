//! Which images of the merged profiles become one, so that each location is stored and named once.
//!
//! A query judges a file by all the calls in its image. If one of 400 logs ran another kernel, its calls
//! would be outvoted there, and its wrong names would get no warning. So each profile has a spot check
//! first, and only the images that pass it are shared.

use super::spot_check::SpotCheck;
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::error::Error;
use crate::profile::ids::ImageId;
use crate::profile::image::{Image, Presence};
use crate::profile::tables::Profile;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::path::PathBuf;

/// This many profiles are checked side by side.
const CHECKS_AT_ONCE: usize = 32;
/// A review reads the file. It is spared if no more than one call in this many is new.
const CALLS_PER_NEW_CALL: usize = 4;

/// The images of the whole.
#[derive(Default)]
pub(super) struct MergedImages {
    pub list: Vec<Image>,
    /// For each profile, the id in the whole of each of its images.
    pub ids: Vec<Vec<ImageId>>,
    shared: HashMap<ImageKey, SharedImage>,
}

/// All that two images must agree in.
#[derive(PartialEq, Eq, Hash)]
struct ImageKey {
    path: Vec<u8>,
    presence: std::mem::Discriminant<Presence>,
    found_at: Option<PathBuf>,
    is_kernel: bool,
    base: u64,
    word_size: u8,
    is_big_endian: bool,
    build_id: Vec<u8>,
    symbols: String,
}

impl ImageKey {
    fn of(image: &Image) -> Option<Self> {
        Some(Self {
            symbols: image.symbols.as_ref()?.sharing_key()?,
            path: image.path.clone(),
            presence: std::mem::discriminant(&image.presence),
            found_at: image.found_at.clone(),
            is_kernel: image.is_kernel,
            base: image.base,
            word_size: image.word_size,
            is_big_endian: image.is_big_endian,
            build_id: image.build_id.clone(),
        })
    }
}

#[derive(Default)]
struct SharedImage {
    /// This is `None` until an image has passed its spot check.
    id: Option<ImageId>,
    /// The calls of the spot checks that passed a review.
    trusted_calls: HashSet<u64>,
}

impl SharedImage {
    /// Whether `image`, which has the number `id` in its own profile, passes that profile's spot check.
    fn admits(&mut self, image: &Image, id: ImageId, check: &SpotCheck) -> bool {
        let (Presence::Found, Some(symbols)) = (image.presence, &image.symbols) else {
            return true;
        };
        let Some(calls) = check.calls_in(id) else {
            return false;
        };
        if image.is_kernel && symbols.review_kernel(&check.kernel_evidence(id)).is_some() {
            return false;
        }
        let new_calls = calls.iter().filter(|call| !self.trusted_calls.contains(call)).count();
        if new_calls * CALLS_PER_NEW_CALL <= calls.len() {
            return true;
        }
        let is_doubt = |diagnostic: &Diagnostic| matches!(diagnostic.kind, DiagnosticKind::WrongFile { .. });
        let is_trusted = !symbols.review(calls).iter().any(is_doubt);
        if is_trusted {
            self.trusted_calls.extend(calls);
        }
        is_trusted
    }
}

impl MergedImages {
    /// Takes the images out of `profiles`.
    pub fn take_from(profiles: &mut [Profile]) -> Result<Self, Error> {
        let profile_count = profiles.len();
        let mut merged = Self::default();
        for profiles in profiles.chunks_mut(CHECKS_AT_ONCE) {
            let checks: Vec<_> =
                profiles.par_iter().map(|profile| SpotCheck::new(profile, profile_count)).collect();
            for (profile, check) in profiles.iter_mut().zip(checks) {
                merged.add_all(std::mem::take(&mut profile.images), &check?);
            }
        }
        Ok(merged)
    }

    fn add_all(&mut self, images: Vec<Image>, check: &SpotCheck) {
        let mut ids = Vec::with_capacity(images.len());
        // What one profile tells apart stays apart, such as two missing files that had one path.
        let mut taken = HashSet::default();
        for (index, image) in images.into_iter().enumerate() {
            let new_id = ImageId::at(self.list.len());
            let shared_id = self.shared_id(&image, ImageId::at(index), check);
            let id = shared_id.filter(|&id| taken.insert(id)).unwrap_or(new_id);
            if id == new_id {
                self.list.push(image);
            }
            ids.push(id);
        }
        self.ids.push(ids);
    }

    /// Returns the id that `image` shares with its equals. The first of them gets the next free id.
    fn shared_id(&mut self, image: &Image, own_id: ImageId, check: &SpotCheck) -> Option<ImageId> {
        let shared = self.shared.entry(ImageKey::of(image)?).or_default();
        shared.admits(image, own_id, check).then(|| *shared.id.get_or_insert(ImageId::at(self.list.len())))
    }
}

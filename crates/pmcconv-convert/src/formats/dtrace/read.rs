//! Reading DTrace's stack aggregations.

use crate::formats::import_options::ImportOptions;
use crate::input::store::Store;
use pmcconv_model::{Error, Profile};

pub(crate) const NAME: &str = "dtrace";

pub(crate) fn recognises(_head: &[u8]) -> bool {
    false
}

pub(crate) fn read(_store: &Store, _options: &ImportOptions) -> Result<Profile, Error> {
    Err(Error::Invalid("this importer is not written yet".into()))
}

//! FreeBSD's hwpmc logs.

pub(crate) mod dump;
pub(crate) mod read;
pub(crate) mod write;

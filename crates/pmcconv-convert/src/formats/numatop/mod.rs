//! numatop's `-d` file, a transcript of its screen.

pub(crate) mod read;
mod window;

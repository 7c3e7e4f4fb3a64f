//! How busy each CPU was.

//! The timeline, and how busy each CPU was.

//! The files that a log needs, and outputs that go by file.

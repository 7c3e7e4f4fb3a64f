//! A profile that is narrowed to a range of time.

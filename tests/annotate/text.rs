//! The listing as a person reads it.

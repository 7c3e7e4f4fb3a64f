//! A picture carries its context.

//! The spans in which a profile departs from its usual mix.

//! Reading flame graphs.

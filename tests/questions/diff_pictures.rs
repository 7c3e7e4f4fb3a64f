//! The graph and the page of a comparison.

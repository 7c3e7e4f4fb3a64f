//! Batches name their inputs, and outputs are whole or absent.

//! Binaries that are not the ones that ran, or that lack debug information.

//! What is kept beside a log, and what later commands make of it.

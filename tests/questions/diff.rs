//! Comparisons of runs, windows and work done.

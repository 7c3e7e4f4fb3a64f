//! pprof for profile stores.

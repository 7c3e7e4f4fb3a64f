//! Reading pprof profiles.

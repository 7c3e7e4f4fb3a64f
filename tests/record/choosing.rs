//! The choice of events and rates, and the advice when recording cannot start.

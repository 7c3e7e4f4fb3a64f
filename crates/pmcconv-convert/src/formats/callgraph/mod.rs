//! The text of `pmcstat -G`. Each event has a section of trees, which lead from a sampled function to
//! its callers:
//!
//! ```text
//! @ cycles [4 samples]
//!
//! 100.0%  [4]        memcpy @ /boot/kernel/kernel
//!  75.00%  [3]         m_copydata
//! ```
//!
//! Here three samples have the stack `m_copydata;memcpy`, and one has only `memcpy`.

pub(crate) mod read;
mod survey;
mod syntax;
pub(crate) mod write;

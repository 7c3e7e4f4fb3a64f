//! The questions that users bring: is a change real, when did it happen, and which CPU is the limit.

mod bursts;
mod diff;
mod diff_pictures;
mod frame_filters;
mod graft;
mod tables;
mod timeline;
mod verdicts;

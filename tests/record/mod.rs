//! `record`, against a stand-in for pmcstat that replays real transcripts and logs.

mod choosing;
mod manners;
mod running;
mod side_file;
mod stand_in;

//! Running a command that takes any number of inputs, with the notes on its command line.

use super::destination;
use crate::batch;
use crate::batch::action::Action;
use crate::cli::common::CommonArgs;
use crate::cli::usage::Status;
use crate::output::console::Console;
use pmcconv_model::Diagnostic;

/// This stands in an input's place in a message that is about no one input.
pub const COMMAND_LINE: &str = "command line";

pub trait BatchCommand: Action + Sized {
    /// Returns notes on the flags that have no effect on this output, whatever the input.
    fn unused_flags(&self, args: &CommonArgs) -> Vec<Diagnostic>;

    fn run(&self, args: &CommonArgs, console: &Console) -> anyhow::Result<Status> {
        let kind = self.output_kind();
        let mut notes = self.unused_flags(args);
        notes.extend(args.reading.kernel_dir_note(&[]));
        notes.extend(destination::notes_before(kind, args));
        for note in &notes {
            console.diagnostic(COMMAND_LINE, note);
        }
        let status = batch::run(self, args, console)?;
        if status == Status::Done
            && let Some(note) = destination::unused_redirection(kind, &args.batch)
        {
            console.diagnostic(COMMAND_LINE, &note);
        }
        Ok(status)
    }
}

//! `man` and `completions`, which are made from the definitions of the command line.

use crate::cli::listing::{definition, definition_for_completions};
use crate::cli::usage::Status;
use crate::output::console::Console;
use crate::output::target::{Content, Target};
use std::path::Path;

pub fn completions(shell: clap_complete::Shell, console: &Console) -> anyhow::Result<Status> {
    // clap_complete panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition_for_completions(), "pmcconv", &mut script);
    Target::Stdout.write_bytes(Content::Text, console, &script)?;
    Ok(Status::Done)
}

pub fn pages(folder: &Path, console: &Console) -> anyhow::Result<Status> {
    let mut main = definition().disable_help_subcommand(true);
    main.build();
    for command in main.get_subcommands().chain([&main]) {
        let page = clap_mangen::Man::new(command.clone());
        let target = Target::File(folder.join(page.get_filename()));
        target.make_parent()?;
        target.write(Content::Text, console, |sink| Ok(page.render(sink)?))?;
    }
    Ok(Status::Done)
}

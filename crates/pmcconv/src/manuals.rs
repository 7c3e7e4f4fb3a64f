//! Manual pages and shell completions, from the definitions of the command line.

use crate::cli::Cli;
use crate::console::Console;
use crate::output::Target;
use clap::CommandFactory;
use std::path::Path;

pub fn completions(shell: clap_complete::Shell, console: &Console) -> anyhow::Result<()> {
    // clap_complete panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "pmcconv", &mut script);
    Target::Stdout.write(true, console, |sink| Ok(sink.write_all(&script)?))
}

pub fn pages(folder: &Path, console: &Console) -> anyhow::Result<()> {
    let mut main = Cli::command().disable_help_subcommand(true);
    main.build();
    for command in main.get_subcommands().chain([&main]) {
        let page = clap_mangen::Man::new(command.clone());
        let target = Target::File(folder.join(page.get_filename()));
        target.make_folder()?;
        target.write(true, console, |sink| Ok(page.render(sink)?))?;
    }
    Ok(())
}

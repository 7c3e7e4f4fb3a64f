//! Draws a flame graph: `cargo run --example flame -- LOG ROOT > log.svg`.

use pmcconv::{OutputFormat, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args_os().skip(1);
    let log = args.next().ok_or("give a log")?;
    let root = args.next().ok_or("give a copy of the recorded system's files")?;

    let profile = Reader::new().root(root).open(log)?;
    let account = profile.write(OutputFormat::FLAME, std::io::stdout())?;
    for diagnostic in profile.diagnostics().iter().chain(&account.diagnostics) {
        eprintln!("{}", diagnostic.message);
    }
    Ok(())
}

//! Lists the ten hottest kernel functions: `cargo run --example hot_functions -- LOG ROOT`.

use pmcconv::model::Mode;
use pmcconv::{By, Cell, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args_os().skip(1);
    let log = args.next().ok_or("give a log")?;
    let root = args.next().ok_or("give a copy of the recorded system's files")?;

    let profile = Reader::new().root(root).open(log)?;
    let mut view = profile.view();
    view.filter.mode = Some(Mode::Kernel);
    view.filter.no_idle = true;

    let table = profile.table(&view, By::Function)?;
    for row in table.rows().iter().take(10) {
        if let [Cell::Text(function), _file, Cell::Count(own_samples), ..] = &row[..] {
            println!("{own_samples:8} {function}");
        }
    }
    Ok(())
}

//! Runs the commands of the manual as they stand there.

use super::{Ran, Scratch, workspace};

/// Runs the first block of commands under a heading of a page in docs/.
/// The commands before the page's first section run first, since they set its variables.
pub fn run_recipe(scratch: &Scratch, page: &str, heading: &str) -> Ran {
    let text = std::fs::read_to_string(workspace().join("docs").join(page)).unwrap();
    let (opening, _) = text.split_once("\n## ").unwrap();
    let (_, section) = text.split_once(&format!("## {heading}")).unwrap();
    let setup = first_script(opening).unwrap_or_default();
    let recipe = first_script(section).unwrap();
    scratch.ok(&format!("{setup}{recipe}"))
}

fn first_script(text: &str) -> Option<&str> {
    let (_, from_script) = text.split_once("```sh\n")?;
    from_script.split("```").next()
}

//! Options spelt back as the command's arguments, so that an output can say how to make it again.
//!
//! They are spelt from the options and not taken from the command line, so the front door has them too.

mod reading;
pub(crate) mod spelling;
pub(crate) mod view;

pub(crate) use reading::reading;

use pmcconv_convert::CommandWords;
use pmcconv_model::{Profile, View};
use std::path::Path;

/// A flag, with its value if it takes one.
#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub flag: &'static str,
    pub value: Option<String>,
}

/// Flags in the order of a command line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Arguments(pub Vec<Argument>);

impl Arguments {
    pub fn switch(&mut self, flag: &'static str, is_on: bool) {
        if is_on {
            self.0.push(Argument { flag, value: None });
        }
    }

    /// Adds the flag once for each value.
    pub fn each(&mut self, flag: &'static str, values: impl IntoIterator<Item = impl ToString>) {
        self.0.extend(values.into_iter().map(|value| Argument { flag, value: Some(value.to_string()) }));
    }

    /// Adds the flag once with all the values, unless there are none.
    pub fn list(&mut self, flag: &'static str, values: &[impl ToString]) {
        if !values.is_empty() {
            self.each(flag, [spelling::list(values)]);
        }
    }

    /// Returns the unquoted words.
    pub fn words(self) -> Vec<String> {
        let mut words = Vec::new();
        for Argument { flag, value } in self.0 {
            match value {
                None => words.push(flag.into()),
                // By itself, such a value would be taken for a flag.
                Some(value) if value.starts_with('-') => words.push(format!("{flag}={value}")),
                Some(value) => words.extend([flag.into(), value]),
            }
        }
        words
    }
}

/// Returns the word that names an input file.
pub(crate) fn input_word(path: &Path) -> String {
    let name = path.display().to_string();
    if name.starts_with('-') { format!("./{name}") } else { name }
}

/// Returns the words that make `view` of the inputs, which the words in `inputs` name.
/// `flags` says how those are read.
pub(crate) fn command_words(
    inputs: Vec<String>,
    mut flags: Arguments,
    profile: &Profile,
    view: &View,
) -> CommandWords {
    flags.0.extend(view::stacks(profile, view).0);
    let mut words = CommandWords::default();
    words.inputs = inputs;
    words.flags = flags.words();
    words.filters = view::filters(&view.filter).words();
    words
}

//! Running commands on the example, and comparing what they gave with a snapshot.

use super::example;
use crate::support::Scratch;

pub struct Transcript {
    pub scratch: Scratch,
    text: String,
}

impl Transcript {
    pub fn new() -> Self {
        Self { scratch: example::scratch(), text: String::new() }
    }

    /// Runs a command that must succeed, and records its standard output and then its messages.
    #[track_caller]
    pub fn run(&mut self, command: &str) {
        let ran = self.scratch.ok(command);
        self.text += &format!("\n$ {command}\n{}", ran.out);
        for message in ran.err.lines() {
            self.text += &format!("stderr: {message}\n");
        }
    }

    /// Records a file that a command wrote, in the words that `decode` finds for it.
    #[track_caller]
    pub fn show(&mut self, file: &str, decode: fn(&[u8]) -> String) {
        self.text += &format!("\n{file}:\n{}", decode(&self.scratch.read(file)));
    }

    /// Compares the transcript with snapshots/NAME.snap.
    pub fn check(self, name: &str) {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, self.text.trim_start());
        });
    }
}

/// Checks the transcript of commands that print text.
#[track_caller]
pub fn check_commands(name: &str, commands: &[&str]) {
    let mut transcript = Transcript::new();
    for command in commands {
        transcript.run(command);
    }
    transcript.check(name);
}

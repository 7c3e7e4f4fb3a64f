//! The stand-in itself is held to the real transcripts, so that the other tests can trust it.

use crate::support::Scratch;
use crate::support::pmcstat::Machine;

/// Runs each pmcstat command of a transcript that `is_wanted`, and compares all that it gives.
#[track_caller]
fn replay(machine: Machine, file: &str, is_wanted: fn(&str) -> bool) {
    let scratch = machine.scratch();
    let transcript = format!("\n{}", scratch.text(&format!("corpora/recording/transcripts/{file}")));
    let mut replayed = 0;
    for entry in transcript.split("\n$ ").skip(1) {
        let (command, real) = entry.split_once('\n').unwrap();
        // The real machine ran a command without root through a program called `asuser`.
        let command = command.trim_start_matches("asuser ");
        if is_wanted(command) {
            assert_eq!(transcribe(&scratch, command), real.trim_end(), "{command}");
            replayed += 1;
        }
    }
    assert_ne!(replayed, 0);
}

fn transcribe(scratch: &Scratch, command: &str) -> String {
    let ran = scratch.run(command);
    format!("--- stdout\n{}--- stderr\n{}--- exit {}", ran.out, ran.err, ran.status.unwrap())
}

fn is_pmcstat(command: &str) -> bool {
    command.starts_with("pmcstat ")
}

#[test]
fn it_answers_as_the_real_tools_did() {
    let is_tool = |command: &str| {
        ["pmcstat ", "pmccontrol ", "kldstat ", "sysctl "].iter().any(|tool| command.starts_with(tool))
    };
    replay(Machine::virtual_machine().not_loaded(), "not-loaded.txt", is_tool);
    replay(Machine::virtual_machine(), "load.txt", is_tool);
    replay(Machine::virtual_machine(), "list-no-pmu.txt", is_tool);
    replay(Machine::virtual_machine(), "unknown-event.txt", is_pmcstat);
    replay(Machine::virtual_machine(), "command-fails.txt", is_pmcstat);
    replay(Machine::virtual_machine().not_root(), "not-root.txt", |command| command.contains(" -S "));
    replay(Machine::epyc(), "list-epyc.txt", is_pmcstat);
}

#[test]
fn a_counter_takes_only_the_options_before_it() {
    let scratch = Machine::epyc().scratch();
    scratch.ok("pmcstat -P instructions -d -U -n 4 -P CLOCK.PROF -O log.pmc true");
    let counters = "-P instructions period=65536 descendants=0 user_stacks=0\n\
                    -P CLOCK.PROF period=1000 descendants=1 user_stacks=1\n";
    assert_eq!(scratch.text("machine/counters"), counters);
}

#[test]
fn the_command_keeps_its_input_and_can_be_interrupted() {
    let scratch = Machine::epyc().scratch();
    let command = "sh -c 'cat; kill -INT $$; echo survived'";
    assert_eq!(scratch.out(&format!("echo typed | pmcstat -P instructions -O log.pmc {command}")), "typed\n");
}

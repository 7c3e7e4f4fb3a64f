//! The choice of events and rates, and the advice when recording cannot start.

use crate::support::pmcstat::Machine;
use crate::support::{Scratch, has};

const SILENT_LOG: &str = "corpora/recording/epyc-no-samples/log.pmc";
/// Records a command that leaves a line in `runs` each time that it runs.
const RECORD: &str = "pmcconv record -- sh -c 'echo ran >>runs'";

/// Puts a script in front of the stand-in pmcstat. The script can call that as `$real`.
fn wrap_pmcstat(scratch: &Scratch, script: &str) {
    let real = scratch.path("machine/bin/real-pmcstat");
    std::fs::rename(scratch.path("machine/bin/pmcstat"), &real).unwrap();
    scratch.write("machine/bin/pmcstat", format!("#!/bin/sh\nreal='{}'\n{script}\n", real.display()));
    scratch.ok("chmod +x machine/bin/pmcstat");
}

#[test]
fn a_machine_with_counters_samples_cycles() {
    let scratch = Machine::epyc().scratch();
    scratch.ok(RECORD);
    let counters = scratch.text("machine/counters");
    assert_eq!(counters, "-P unhalted-cycles period=2000003 descendants=1 user_stacks=0\n");
    assert_eq!(scratch.text("runs"), "ran\n");
}

#[test]
fn an_atom_samples_cycles_by_its_own_name() {
    let scratch = Machine::virtual_machine().scratch();
    let accept_atom_name = r#"
        for word; do
            shift
            if [ "$word" = cpu_clk_unhalted.core_p ]; then echo "$word" >accepted; word=CLOCK.HARD; fi
            set -- "$@" "$word"
        done
        exec "$real" "$@""#;
    wrap_pmcstat(&scratch, accept_atom_name);
    scratch.ok(RECORD);
    assert_eq!(scratch.text("accepted"), "cpu_clk_unhalted.core_p\n");
    has(&scratch.text("machine/counters"), "period=2000003");
}

#[test]
fn a_machine_without_counters_samples_the_clock_and_runs_the_command_once() {
    let scratch = Machine::virtual_machine().mincount(1).scratch();
    has(&scratch.ok(RECORD).err, "so the event is the clock, CLOCK.PROF");
    has(&scratch.text("machine/counters"), "-P CLOCK.PROF period=4 ");
    assert_eq!(scratch.text("runs"), "ran\n");
}

#[test]
fn a_counter_that_gives_no_samples_gives_way_to_the_clock() {
    let scratch = Machine::epyc().mincount(1).log(SILENT_LOG).scratch();
    has(&scratch.run(RECORD).err, "unhalted-cycles gives no samples");
    has(&scratch.text("machine/counters"), "-P CLOCK.PROF period=4 ");
    assert_eq!(scratch.text("runs"), "ran\n");

    has(&scratch.run("pmcconv record -e instructions true").err, "use --event CLOCK.PROF");
    has(&scratch.text("machine/counters"), "-P instructions ");
}

#[test]
fn every_event_gets_its_own_period_and_user_stacks() {
    let scratch = Machine::epyc().scratch();
    scratch.ok("pmcconv record -a -U -e instructions,usr -e ic_fw32_miss -e PAGE_FAULT.ALL true");
    let expected = "\
        -S instructions,usr period=2000003 descendants=0 user_stacks=1\n\
        -S ic_fw32_miss period=100003 descendants=0 user_stacks=1\n\
        -S PAGE_FAULT.ALL period=1000 descendants=0 user_stacks=1\n";
    assert_eq!(scratch.text("machine/counters"), expected);

    scratch.ok("pmcconv record --period 5000 true");
    has(&scratch.text("machine/counters"), "-P unhalted-cycles period=5000 ");
}

#[test]
fn what_is_in_the_way_is_told_before_the_command_runs() {
    let refuses = |machine: Machine, flags: &str, advice: &str| {
        let scratch = machine.scratch();
        scratch.fails(&format!("pmcconv record {flags} -- touch ran"), 1, advice);
        assert!(!scratch.path("ran").exists() && !scratch.path("pmcconv.pmc").exists(), "{advice}");
    };
    refuses(Machine::epyc().not_loaded(), "", "run: kldload hwpmc");
    refuses(Machine::epyc().not_root(), "-a", "needs root; run: sudo pmcconv record -a -- touch ran");
    refuses(Machine::virtual_machine().not_root(), "-a", "needs root");
    refuses(Machine::virtual_machine(), "", "run: sysctl kern.hwpmc.mincount=1");
    refuses(Machine::epyc(), "--period 999", "from 999 to 1000");
    refuses(Machine::epyc(), "-e ls_not_halted", "unknown event ls_not_halted; nearest: ls_not_halted_cyc");
    refuses(Machine::virtual_machine(), "-e PAGEFAULT.ALL", "nearest: PAGE_FAULT.ALL");
    refuses(Machine::epyc(), "-e cycles", "use --event unhalted-cycles");
    refuses(Machine::epyc(), "-e cpu_clk_unhalted.thread", "use --event unhalted-cycles");
    refuses(Machine::virtual_machine(), "-e unhalted-cycles", "use --event CLOCK.PROF");
    refuses(Machine::epyc().read_only(), "", "--log FILE");
}

#[test]
fn no_tool_but_pmcstat_is_needed() {
    let machine = Machine::virtual_machine().mincount(1);
    let scratch = machine.without("sysctl").without("kldstat").without("pmccontrol").scratch();
    scratch.ok(RECORD);
    has(&scratch.text("machine/counters"), "-P CLOCK.PROF period=4 ");
}

#[test]
fn a_dry_run_prints_words_that_a_shell_reads_back() {
    let scratch = Machine::epyc().scratch();
    let command = r#"printf '<%s>' 'a b' "it's" '$(touch x)' '' '*'"#;
    let printed = scratch.out(&format!("pmcconv record --dry-run --log host:80 -- {command}"));
    assert_eq!(scratch.text("machine/calls"), "");

    let recording = printed.lines().find(|line| line.starts_with("pmcstat ")).unwrap();
    has(recording, "-O ./host:80");
    assert_eq!(scratch.out(recording), "<a b><it's><$(touch x)><><*>");
}

#[test]
fn a_dry_run_spells_out_control_characters() {
    let printed = Scratch::new().out(r#"pmcconv record --dry-run -- echo "$(printf 'a\033[2J\377')""#);
    has(&printed, r"echo $'a\033[2J\377'");
}

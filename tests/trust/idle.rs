//! What counts as idle.

use crate::support::elf::Elf;
use crate::support::log::{KERNEL, LOAD_BIAS, Log, inside};
use crate::support::{Scratch, total};

fn without_idle(text: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("in.txt", text);
    scratch.out("pmcconv fold in.txt --no-idle")
}

#[test]
fn the_idle_loop_is_known_however_it_is_spelt() {
    for name in [
        "sched_ule_idletd",
        "sched_4bsd_idletd",
        "sched_idletd_[k]",
        "kernel`sched_idletd",
        "kernel`sched_ule_idletd+0x4a1",
        "kernel`cpu_idle+0x1f_[k]",
        "cpu_idle_poll.isra.0",
        "do_idle",
    ] {
        assert_eq!(without_idle(&format!("start;{name};halt 9\nstart;work 1\n")), "start;work 1\n", "{name}");
    }
}

#[test]
fn busy_functions_with_like_names_are_kept() {
    let busy = "a;cpu_idle_wakeup 1\na;libuv.so.1`do_idle 2\na;kernel`cpu_idleclock 4\n";
    assert_eq!(total(&without_idle(busy)), 7);
}

#[test]
fn a_frame_without_the_mark_is_a_programs_if_others_have_it() {
    assert_eq!(without_idle("main;do_idle 1\nstart_[k];do_idle_[k] 9\n"), "main;do_idle 1\n");
}

#[test]
fn a_programs_function_is_never_the_idle_loop() {
    let scratch = Scratch::new();
    let mut log = Log::new();
    log.map(1, -1, "/boot/kernel/kernel", KERNEL);
    log.exec(1, 7, "/app", LOAD_BIAS);
    log.sample(100, 7, &[inside(LOAD_BIAS, 0)]);
    log.sample(101, 7, &[inside(KERNEL, 0)]);
    scratch.write("log.pmc", log.bytes());
    scratch.write("root/app", Elf::new(0, &["do_idle"]).bytes());
    scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &["sched_ule_idletd"]).bytes());
    assert_eq!(scratch.out("pmcconv fold log.pmc -r root --group-by none --no-idle"), "do_idle 1\n");
}

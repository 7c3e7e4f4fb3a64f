//! The timeline, and how busy each CPU was.

use crate::support::elf::Elf;
use crate::support::log::{CALL_CHAINS, KERNEL, Log, SOFT_EVENT, amd64, inside};
use crate::support::recipe::run_recipe;
use crate::support::{Scratch, has};
use pmclog::{CallChain, CounterId, Generation, Initialize, Record};
use serde_json::Value;

const FUNCTIONS: [&str; 3] = ["ip_tryforward", "pf_test", "sched_idletd"];
const FORWARD: u64 = 0;
const FIREWALL: u64 = 1;
const IDLE: u64 = 2;

const CYCLES: &str = "cpu_clk_unhalted.thread";
const CLOCK: &str = "CLOCK.PROF";

/// These are fields of a counter's id.
const CPU_SHIFT: u32 = 20;
const SYSTEM_WIDE: u32 = 0x0_0F00;
const PER_PROCESS: u32 = 0x2_0F00;

/// A log in which a CPU that is always busy has a sample every millisecond.
struct Machine {
    log: Log,
    mode: u32,
}

impl Machine {
    fn new(event: &str, cpus: u16) -> Self {
        Self::with(event, cpus, SYSTEM_WIDE, |_| {})
    }

    fn with(event: &str, cpus: u16, mode: u32, adjust: impl FnOnce(&mut Initialize<'static>)) -> Self {
        let mut machine = Self { log: Log::open(amd64(Generation::B10), adjust), mode };
        for cpu in 0..cpus {
            machine.log.allocate(0, machine.counter(cpu), SOFT_EVENT, CALL_CHAINS, Some(event));
        }
        machine.log.map(0, -1, "kernel", KERNEL);
        machine
    }

    fn counter(&self, cpu: u16) -> CounterId {
        CounterId(u32::from(cpu) << CPU_SHIFT | self.mode)
    }

    fn run(mut self, cpu: u16, function: u64, times: impl IntoIterator<Item = u32>) -> Self {
        let stack = [inside(KERNEL, function)];
        for time in times {
            let mut chain = CallChain::new(self.counter(cpu), 0, &stack[..]);
            chain.tid = Some(100_000 + u32::from(cpu));
            chain.cpu = cpu;
            chain.user_mode = false;
            self.log.add(time, Record::CallChain(chain));
        }
        self
    }

    /// Returns a folder with `log.pmc`, which ends at `time`, and `root`.
    fn closed_at(mut self, time: u32) -> Scratch {
        self.log.add(time, Record::CloseLog);
        self.unclosed()
    }

    fn unclosed(self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("root/boot/kernel/kernel", Elf::new(KERNEL, &FUNCTIONS).bytes());
        scratch.write("log.pmc", self.log.bytes());
        scratch
    }
}

/// CPU 0 is always busy for a second, and CPU 1 for the first quarter of it.
fn one_and_a_quarter(machine: Machine) -> Scratch {
    machine.run(0, FORWARD, 1..=1000).run(1, FIREWALL, 1..=250).closed_at(1000)
}

fn by_cpu(scratch: &Scratch, arguments: &str) -> Value {
    scratch.json(&format!("pmcconv report {arguments} --by cpu --json"))
}

/// Returns the whole percentages of the CPUs that have one, in the order of the CPUs.
fn busy(table: &Value) -> Vec<u64> {
    let mut rows = table["rows"].as_array().unwrap().clone();
    rows.sort_by_key(|row| row["cpu"].as_u64());
    rows.iter().filter_map(|row| row["busy_percent"].as_f64()).map(|share| share.round() as u64).collect()
}

#[track_caller]
fn assert_unknown(table: &Value, reason: &str) {
    assert_eq!(busy(table), [0; 0]);
    has(&table["notes"].to_string(), reason);
}

#[test]
fn cycles_tell_how_busy_each_cpu_was() {
    let scratch = one_and_a_quarter(Machine::new(CYCLES, 2));
    let table = by_cpu(&scratch, "log.pmc -r root");
    assert_eq!(busy(&table), [100, 25]);
    has(&table["notes"].to_string(), "It assumes a steady");
    assert_eq!(busy(&by_cpu(&scratch, "log.pmc -r root --time 0..0.5")), [100, 50]);
    assert_eq!(busy(&by_cpu(&scratch, "log.pmc -r root --time 0.1..60")), [100, 17]);
}

#[test]
fn other_filters_do_not_make_a_cpu_less_busy() {
    let machine = Machine::new(CYCLES, 1).run(0, FORWARD, 1..=500).run(0, FIREWALL, 501..=1000);
    assert_eq!(busy(&by_cpu(&machine.closed_at(1000), "log.pmc -r root --focus pf_test")), [100]);
}

#[test]
fn the_time_before_the_counters_start_and_after_a_lost_buffer_does_not_count() {
    let machine = Machine::new(CYCLES, 3).run(0, FORWARD, 2001..=3000).run(1, FORWARD, 2001..=2500);
    let scratch = machine.unclosed();
    assert_eq!(busy(&by_cpu(&scratch, "log.pmc -r root")), [100, 100]);
    assert_eq!(busy(&by_cpu(&scratch, "log.pmc log.pmc --merge -r root")), [100, 100]);
    scratch.ok("pmcconv log2sysprof log.pmc -r root -o log.syscap");
    let from_capture = by_cpu(&scratch, "log.syscap");
    assert_eq!(busy(&from_capture), [100, 100]);
    has(&from_capture["notes"].to_string(), "may have been busier");
}

#[test]
fn turbo_is_shown_and_explained() {
    let machine = Machine::new(CYCLES, 1).run(0, FORWARD, 1..=1000).run(0, FORWARD, 1..=300);
    let table = by_cpu(&machine.closed_at(1000), "log.pmc -r root");
    assert_eq!(busy(&table), [130]);
    has(&table["notes"].to_string(), "turbo");
}

#[test]
fn an_idle_cpu_is_not_busy_whether_or_not_its_clock_runs() {
    let machine = Machine::new(CLOCK, 3).run(0, FORWARD, 1..=1000);
    let machine = machine.run(1, FORWARD, 1..=400).run(1, IDLE, 401..=1000);
    let scratch = machine.run(2, FORWARD, (1..=1000).step_by(5)).closed_at(1000);
    assert_eq!(busy(&by_cpu(&scratch, "log.pmc -r root")), [100, 40, 20]);
    assert_unknown(&by_cpu(&scratch, "log.pmc"), "the idle loop cannot be recognised");
}

#[test]
fn a_log_that_cannot_tell_says_why() {
    let reason_for =
        |machine, reason| assert_unknown(&by_cpu(&one_and_a_quarter(machine), "log.pmc"), reason);
    reason_for(Machine::with(CYCLES, 2, PER_PROCESS, |_| {}), "only chosen processes");
    reason_for(Machine::with(CYCLES, 2, SYSTEM_WIDE, |initialize| initialize.tick_hz = 0), "frequency");
    let scratch = one_and_a_quarter(Machine::new(CYCLES, 2));
    assert_unknown(&by_cpu(&scratch, "log.pmc --time 1ms..4ms"), "too short");
}

#[test]
fn the_timer_of_arm64_is_not_taken_for_its_cpus_frequency() {
    let arguments = "corpora/15.1-arm64/sys-threads/log.pmc* --clock-hz 62.5e6";
    assert_unknown(&by_cpu(&Scratch::new(), arguments), "frequency");
}

#[test]
fn times_that_are_coarser_than_the_clock_give_no_figure() {
    assert_unknown(&by_cpu(&Scratch::new(), "corpora/10.4-amd64/sys-threads/log.pmc"), "coarse");
}

#[test]
fn an_event_that_is_not_time_has_no_such_column() {
    for event in ["inst_retired.any", "cpu_clk_unhalted.ref_xclk", "cycle_activity.stalls_total"] {
        let csv = one_and_a_quarter(Machine::new(event, 2)).out("pmcconv report log.pmc --by cpu --csv");
        assert_eq!(csv.lines().next(), Some("cpu,self,self_percent"));
    }
}

#[test]
fn each_row_names_its_top_function_that_is_not_idle() {
    let machine = Machine::new(CLOCK, 2).run(0, IDLE, 0..300).run(1, FORWARD, 0..130);
    let scratch = machine.run(1, FIREWALL, 130..200).closed_at(299);
    let csv = scratch.out("pmcconv report log.pmc -r root --timeline --step 100ms --csv");
    let bar = "#".repeat(30);
    let expected = [
        "from,to,samples,busy,cpu0,cpu1,load,function".into(),
        format!("0,0.1,200,100,0,100,{bar},ip_tryforward"),
        format!("0.1,0.2,200,100,0,100,{bar},pf_test"),
        "0.2,0.3,100,0,0,0,,".into(),
    ];
    assert_eq!(Vec::from_iter(csv.lines()), expected);
}

/// Every CPU has a little work, and CPU 37 is saturated in the second half.
fn one_hot_cpu(cpus: u16) -> Scratch {
    let mut machine = Machine::new(CYCLES, cpus);
    for cpu in 0..cpus {
        machine = machine.run(cpu, FORWARD, [10, 110]);
    }
    machine.run(37, FIREWALL, 100..199).closed_at(199)
}

#[test]
fn sixty_four_cpus_fit_in_eighty_columns() {
    let scratch = one_hot_cpu(64);
    let text = scratch.out("pmcconv report log.pmc -r root --timeline --step 100ms");
    let expected = [
        "cpu_clk_unhalted.thread: 227 samples",
        "  from  busy  cpu0    16      32      48        top  function",
        "  0.00    64  11111111111111111111111111111111    0  ip_tryforward",
        "  0.10   163  11111111111111111191111111111111   37  pf_test",
        "  A character is the busiest of 2 CPUs, and top is the busiest of all.",
        "  9 is up to 100 busy samples, 1 a ninth of that, . none and ? no data.",
    ];
    assert_eq!(Vec::from_iter(text.lines()), expected);
    let table = scratch.json("pmcconv report log.pmc -r root --timeline --step 100ms --json");
    assert_eq!(table["rows"][1]["cpu37"], 100);
}

#[test]
fn one_hot_cpu_of_256_is_still_named() {
    let text = one_hot_cpu(256).out("pmcconv report log.pmc -r root --timeline --step 100ms");
    has(&text, "11119111111111111111111111111111   37  ");
    assert!(text.lines().all(|line| line.len() <= 80), "{text}");
}

#[test]
fn a_cpu_without_data_is_not_drawn_as_idle() {
    let mut machine = Machine::new(CYCLES, 20);
    for cpu in 1..20 {
        machine = machine.run(cpu, FORWARD, if cpu == 2 { 0..100 } else { 0..200 });
    }
    let text = machine.unclosed().out("pmcconv report log.pmc -r root --timeline --step 100ms");
    has(&text, " ?9999999999999999999 ");
    has(&text, " ?9?99999999999999999 ");
}

#[test]
fn the_recipe_finds_the_cpu_that_is_the_limit() {
    let out = run_recipe(&Scratch::new(), "cpus.md", "Which CPU is the limit").out;
    has(&out, "busy%");
    has(&out, "It assumes a sample every 0.49");
    has(&out, "wl-pie");
}

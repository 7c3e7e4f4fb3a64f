//! Reading pprof profiles.

use crate::support::{Scratch, TWO_EVENTS, has};

// These are the numbers of the fields of `Profile`.
const SAMPLE_TYPE: u8 = 1;
const SAMPLE: u8 = 2;
const MAPPING: u8 = 3;
const LOCATION: u8 = 4;
const FUNCTION: u8 = 5;
const STRING: u8 = 6;
const DEFAULT_SAMPLE_TYPE: u8 = 14;

// These are the ids of the locations of [`Pprof::new`].
const IN_MAIN: i64 = 10;
const IN_INLINED_PARSE: i64 = 20;
const UNNAMED: i64 = 30;

fn varint(number: i64) -> Vec<u8> {
    let mut rest = number as u64;
    let mut bytes = Vec::new();
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

fn number(field: u8, value: i64) -> Vec<u8> {
    [vec![field << 3], varint(value)].concat()
}

fn nested(field: u8, bytes: &[u8]) -> Vec<u8> {
    [&[field << 3 | 2], &varint(bytes.len() as i64)[..], bytes].concat()
}

/// Encodes a message whose fields 1, 2 and so on are these numbers.
fn numbers(values: &[i64]) -> Vec<u8> {
    values.iter().zip(1..).flat_map(|(&value, field)| number(field, value)).collect()
}

/// A small profile, encoded without pmcconv's code.
struct Pprof {
    fields: Vec<Vec<u8>>,
    strings: Vec<String>,
}

impl Pprof {
    /// Starts a profile with types such as `cpu/nanoseconds`, and with tables whose ids have gaps.
    fn new(types: &[&str]) -> Self {
        let mut pprof = Self { fields: Vec::new(), strings: vec![String::new()] };
        for sample_type in types {
            let strings: Vec<_> = sample_type.split('/').map(|text| pprof.string(text)).collect();
            pprof.add(SAMPLE_TYPE, &numbers(&strings));
        }
        let [path, main, parse, source] = ["/bin/app", "main", "parse", "app.c"].map(|it| pprof.string(it));
        pprof.add(MAPPING, &numbers(&[7, 0x5000, 0x6000, 0x100, path]));
        pprof.add(FUNCTION, &numbers(&[3, main, 0, source]));
        // This function has only its system name.
        pprof.add(FUNCTION, &numbers(&[5, 0, parse, source]));
        let line = |function, line| nested(4, &numbers(&[function, line]));
        pprof.add(LOCATION, &[numbers(&[IN_MAIN, 7, 0x5010]), line(3, 11)].concat());
        pprof.add(LOCATION, &[numbers(&[IN_INLINED_PARSE, 7, 0x5020]), line(5, 40), line(3, 12)].concat());
        pprof.add(LOCATION, &numbers(&[UNNAMED, 7, 0x5030]));
        pprof
    }

    fn string(&mut self, text: &str) -> i64 {
        self.strings.push(text.into());
        self.strings.len() as i64 - 1
    }

    fn add(&mut self, field: u8, bytes: &[u8]) {
        self.fields.push(nested(field, bytes));
    }

    /// Adds a sample. Its labels are given as `KEY=VALUE`.
    fn sample(mut self, locations: &[i64], values: &[i64], labels: &[&str]) -> Self {
        let mut bytes: Vec<_> = locations.iter().flat_map(|&id| number(1, id)).collect();
        bytes.extend(values.iter().flat_map(|&value| number(2, value)));
        for label in labels {
            let strings: Vec<_> = label.split('=').map(|text| self.string(text)).collect();
            bytes.extend(nested(3, &numbers(&strings)));
        }
        self.add(SAMPLE, &bytes);
        self
    }

    fn string_table(&self) -> Vec<u8> {
        self.strings.iter().flat_map(|text| nested(STRING, text.as_bytes())).collect()
    }

    fn bytes(&self) -> Vec<u8> {
        [self.fields.concat(), self.string_table()].concat()
    }

    /// Writes it as `in` in a new folder.
    fn saved(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("in", self.bytes());
        scratch
    }
}

fn cpu_profile() -> Pprof {
    let pprof = Pprof::new(&["samples/count", "cpu/nanoseconds"]);
    pprof.sample(&[IN_MAIN], &[3, 1000], &[]).sample(&[IN_INLINED_PARSE], &[1, 500], &[])
}

#[test]
fn our_own_output_reads_back_as_the_stacks_of_the_log() {
    let scratch = Scratch::new();
    scratch.ok(&format!("pmcconv convert {TWO_EVENTS} -o out.pb.gz"));
    for flags in ["", "--threads", "--event PAGE_FAULT.ALL", "--annotate", "--kernel-only", "--cpu 1"] {
        let expected = scratch.out(&format!("pmcconv fold {TWO_EVENTS} {flags}"));
        assert!(!expected.is_empty(), "{flags}");
        assert_eq!(scratch.out(&format!("pmcconv fold out.pb.gz {flags}")), expected, "{flags}");
    }
    assert_eq!(
        scratch.out("pmcconv fold out.pb.gz --event CLOCK.PROF_events"),
        scratch.out(&format!("pmcconv fold {TWO_EVENTS} --weight events"))
    );
}

#[test]
fn each_type_is_an_event_and_the_default_is_the_named_or_the_last() {
    let scratch = cpu_profile().saved();
    assert_eq!(scratch.out("pmcconv fold in"), "main 1000\nmain;parse 500\n");
    assert_eq!(scratch.out("pmcconv fold in --event samples"), "main 3\nmain;parse 1\n");
    has(&scratch.out("pmcconv report in"), "1500 nanoseconds");
    // A nanosecond is no sample.
    has(&scratch.ok("pmcconv flame in -o out.svg").err, "kept 4 of 4 samples of cpu");

    let mut pprof = cpu_profile();
    let default = pprof.string("samples");
    pprof.fields.push(number(DEFAULT_SAMPLE_TYPE, default));
    assert_eq!(pprof.saved().out("pmcconv fold in"), "main 3\nmain;parse 1\n");
}

#[test]
fn fields_can_come_in_any_order() {
    let mut pprof = cpu_profile();
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    // The sample types must keep their order among themselves.
    let types: Vec<_> = pprof.fields.drain(..2).flatten().collect();
    let mut fields = [vec![types, pprof.string_table(), number(9, 1)], pprof.fields].concat();
    for _ in 0..20 {
        random.shuffle(&mut fields);
        scratch.write("in", fields.concat());
        assert_eq!(scratch.out("pmcconv fold in"), "main 1000\nmain;parse 500\n");
    }
    assert_eq!(scratch.out("gzip < in | pmcconv fold -"), "main 1000\nmain;parse 500\n");
}

#[test]
fn lines_inlined_frames_and_unnamed_locations_are_kept() {
    let scratch = Pprof::new(&["samples/count"]).sample(&[UNNAMED, IN_INLINED_PARSE], &[2], &[]).saved();
    assert_eq!(scratch.out("pmcconv fold in --lines"), "main (app.c:12);parse (app.c:40);[app] 2\n");
    assert_eq!(scratch.out("pmcconv fold in --no-inline --addresses"), "main;app+0x130 2\n");
    has(&scratch.ok("pmcconv fold in").err, "names no function for 1 of its 2 locations");
}

#[test]
fn labels_give_processes_and_cpus_and_the_others_are_noted() {
    let scratch = Pprof::new(&["samples/count"])
        .sample(&[IN_MAIN], &[1], &["process=web", "pid=7", "thread=io", "cpu=3", "tenant=blue"])
        .sample(&[IN_MAIN], &[2], &["pid=none"])
        .saved();
    let ran = scratch.ok("pmcconv fold in");
    assert_eq!(ran.out, "[unknown];main 2\nweb;main 1\n");
    has(&ran.err, "added together: pid, tenant;");
    assert_eq!(scratch.out("pmcconv fold in --pid 7 --cpu 3 --threads"), "web;io;main 1\n");
}

#[test]
fn a_file_without_samples_can_be_folded_by_thread() {
    let ran = Pprof::new(&["samples/count"]).saved().ok("pmcconv fold in --threads");
    assert_eq!(ran.out, "");
    has(&ran.err, "there are no samples");
}

#[test]
fn a_type_with_negative_values_is_not_read() {
    let scratch = cpu_profile().sample(&[IN_MAIN], &[1, -1], &[]).saved();
    let ran = scratch.ok("pmcconv fold in");
    assert_eq!(ran.out, "main 4\nmain;parse 1\n");
    has(&ran.err, "negative values in cpu,");
    let scratch = cpu_profile().sample(&[IN_MAIN], &[-1, -1], &[]).saved();
    scratch.fails("pmcconv fold in", 1, "compare the two profiles instead");
}

#[test]
fn bad_ids_and_indexes_are_reported_and_the_rest_is_kept() {
    let mut pprof = cpu_profile().sample(&[99, IN_MAIN], &[1, 7], &[]).sample(&[IN_MAIN], &[1], &[]);
    pprof.add(FUNCTION, &numbers(&[6, 9999]));
    pprof.add(LOCATION, &[numbers(&[40, 8]), nested(4, &numbers(&[6])), nested(4, &numbers(&[77]))].concat());
    let ran = pprof.sample(&[40], &[1, 9], &[]).saved().run("pmcconv fold in");
    assert_eq!(ran.out, "[unknown];[unknown] 9\nmain 1000\nmain;[unknown] 7\nmain;parse 500\n");
    for fault in ["location 99", "is malformed", "mapping 8", "string 9999", "function 77"] {
        has(&ran.err, fault);
    }
}

#[test]
fn joined_files_and_files_cut_before_their_strings_are_refused() {
    let pprof = cpu_profile();
    let scratch = pprof.saved();
    scratch.fails("cat in in | pmcconv fold -", 1, "two mappings have the id 7");
    scratch.write("cut", &pprof.bytes()[..pprof.fields.concat().len() - 1]);
    scratch.fails("pmcconv fold cut", 1, "lacks the names of its sample types: the file is cut short");
}

#[test]
fn entries_past_the_limits_are_refused() {
    let scratch = cpu_profile().sample(&[IN_INLINED_PARSE; 9000], &[1, 1], &[]).saved();
    scratch.fails("pmcconv fold in", 1, "frames in a stack");
    scratch.write("in", [cpu_profile().bytes(), vec![SAMPLE << 3 | 2], varint(1 << 40)].concat());
    scratch.fails("pmcconv fold in", 1, "bytes in a pprof sample or entry");
}

#[test]
fn text_that_begins_like_a_protobuf_is_not_taken() {
    let scratch = Scratch::new();
    for text in ["\n\nmain;f 1\n", "2to3;f 1\n", "\"a\";f 1\n", "*a;f 1\n", "hh;p 1\n"] {
        scratch.write("in", text);
        assert_eq!(scratch.out("pmcconv fold in"), text.trim_start());
    }
}

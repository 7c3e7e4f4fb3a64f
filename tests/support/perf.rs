//! A `perf.data` stream, built from the layouts in linux/perf_event.h.

use super::log::inside;

const RECORD_MMAP: u64 = 1;
const RECORD_COMM: u64 = 3;
const RECORD_SAMPLE: u64 = 9;
const RECORD_LOST_SAMPLES: u64 = 13;
const RECORD_HEADER_ATTR: u64 = 64;
const MISC_USER: u64 = 2;
const MISC_MMAP_DATA: u64 = 1 << 13;
const CONTEXT_USER: u64 = -512_i64 as u64;

const ATTRIBUTE_LEN: u64 = 64;
const PERIOD: u64 = 1000;
/// A sample has IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, WEIGHT and DATA_SRC.
const SAMPLE_TYPE: u64 = 0b1100_0000_1111_1111;
/// A sample's READ is of the whole group, with each event's id.
const READ_FORMAT: u64 = 0b1100;
const HW_CPU_CYCLES: u64 = 0;
const HW_INSTRUCTIONS: u64 = 1;
const CYCLES_ID: u64 = 11;
const INSTRUCTIONS_ID: u64 = 12;

/// This data source is in the older form: a hit in remote RAM, one hop away.
const REMOTE_DRAM: u64 = (0x100 | 2) << 5;
/// This data source is in the newer form, which numbers the levels.
const LOCAL_DRAM: u64 = 0xD << 33;

const PID_AND_TID: u64 = 7 << 32 | 7;
const PAGE: u64 = 0x1000;
const HEAP: u64 = 0x9000;

/// The stream has two events that are read as a group, as numatop sets them up. It is in parts, so that
/// a test can put them out of order.
pub struct PerfPipe {
    pub header: Vec<u8>,
    pub cycles: Vec<u8>,
    pub instructions: Vec<u8>,
    pub records: Vec<u8>,
}

struct Sample {
    time: u64,
    total_cycles: u64,
    total_instructions: u64,
    source: u64,
}

impl PerfPipe {
    /// The program `/p` is loaded at `base`. Two samples are in its second function, and five were lost.
    pub fn new(base: u64) -> Self {
        let stack = [inside(base, 1), inside(base, 0)];
        let records = [
            record(RECORD_COMM, 0, [words(&[PID_AND_TID]), name("p")].concat()),
            page_mapped(MISC_USER, base + PAGE, PAGE, "/p"),
            page_mapped(MISC_USER | MISC_MMAP_DATA, HEAP, 0, "[heap]"),
            Sample { time: 100, total_cycles: 1000, total_instructions: 400, source: REMOTE_DRAM }.at(stack),
            Sample { time: 200, total_cycles: 2000, total_instructions: 400, source: LOCAL_DRAM }.at(stack),
            record(RECORD_LOST_SAMPLES, 0, words(&[5])),
        ];
        let header_len = 16;
        Self {
            header: [b"PERFILE2".to_vec(), words(&[header_len])].concat(),
            cycles: attribute(HW_CPU_CYCLES, CYCLES_ID),
            instructions: attribute(HW_INSTRUCTIONS, INSTRUCTIONS_ID),
            records: records.concat(),
        }
    }

    pub fn bytes(self) -> Vec<u8> {
        [self.header, self.cycles, self.instructions, self.records].concat()
    }
}

impl Sample {
    fn at(self, stack: [u64; 2]) -> Vec<u8> {
        let cpu = 1;
        let latency = 250;
        let fields = [
            words(&[stack[0], PID_AND_TID, self.time, HEAP + 8, CYCLES_ID, cpu]),
            words(&[2, self.total_cycles, CYCLES_ID, self.total_instructions, INSTRUCTIONS_ID]),
            words(&[3, CONTEXT_USER, stack[0], stack[1]]),
            words(&[latency, self.source]),
        ];
        record(RECORD_SAMPLE, MISC_USER, fields.concat())
    }
}

fn attribute(config: u64, id: u64) -> Vec<u8> {
    let fields = [ATTRIBUTE_LEN << 32, config, PERIOD, SAMPLE_TYPE, READ_FORMAT, 0, 0, 0, id];
    record(RECORD_HEADER_ATTR, 0, words(&fields))
}

fn page_mapped(misc: u64, start: u64, offset: u64, path: &str) -> Vec<u8> {
    record(RECORD_MMAP, misc, [words(&[PID_AND_TID, start, PAGE, offset]), name(path)].concat())
}

fn record(kind: u64, misc: u64, body: Vec<u8>) -> Vec<u8> {
    let len = 8 + body.len() as u64;
    [words(&[kind | misc << 32 | len << 48]), body].concat()
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn name(name: &str) -> Vec<u8> {
    format!("{name:\0<8}").into_bytes()
}

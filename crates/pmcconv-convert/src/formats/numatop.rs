//! numatop's `-d` file, a transcript of its screen. Its tables become counters.

use crate::formats::import::ImportOptions;
use crate::input::damage::Damage;
use crate::input::lines::{Line, first_lines, for_each_line};
use crate::input::store::Store;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Counter, Diagnostic, Error, Profile};

pub(crate) const NAME: &str = "numatop";
const DEFAULT_INTERVAL: f64 = 5.0;

/// A column's caption and its width in a row.
type Column = (&'static str, usize);

const TOP: &[Column] = &[("RMA(K)", 11), ("LMA(K)", 11), ("RMA/LMA", 11), ("CPI", 11), ("CPU%", 10)];
const TOP_NORMALISED: &[Column] =
    &[("RPI(K)", 11), ("LPI(K)", 11), ("RMA/LMA", 11), ("CPI", 11), ("CPU%", 10)];
const DETAIL: &[Column] = &[
    ("RPI(K)", 10),
    ("LPI(K)", 10),
    ("RMA(K)", 11),
    ("LMA(K)", 11),
    ("RMA/LMA", 10),
    ("CPI", 10),
    ("CPU%", 9),
];
const NODES: &[Column] =
    &[("MEM.ALL", 12), ("MEM.FREE", 12), ("RMA(K)", 11), ("LMA(K)", 11), ("RMA/LMA", 11), ("CPU%", 11)];
const NODE_ACCESSES: &[Column] = &[("ACCESS%", 14), ("LAT(ns)", 15)];
const CACHE: &[Column] = &[("RMA(K)", 11), ("LMA(K)", 11), ("LLC.OCCUPANCY(MB)", 21), ("CPU%", 10)];
const BANDWIDTH: &[Column] =
    &[("RMA(K)", 10), ("LMA(K)", 10), ("MBAND.TOTAL", 14), ("MBAND.LOCAL", 14), ("CPU%", 9)];

pub(crate) fn recognises(head: &[u8]) -> bool {
    let is_title =
        |line: &Vec<u8>| line.starts_with(b"*** ") && memchr::memmem::find(line, b"interval: ").is_some();
    first_lines(head).iter().any(is_title)
}

struct Table {
    columns: &'static [Column],
    /// What a row's first number is: a process, a thread or a node.
    subject: &'static str,
    /// Whose rows they are, if the title says.
    owner: String,
}

fn table(title: &str) -> Option<Table> {
    let quoted = title.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
    let (name, after_name) = quoted.unwrap_or_default();
    let number_in = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit()).find(|word| !word.is_empty()).unwrap_or("").to_owned()
    };
    let (columns, subject, owner) = match title.strip_prefix("Monitoring ").unwrap_or(title) {
        rest if quoted.is_some() && rest.starts_with("the process") => {
            (DETAIL, "node", format!("process {} ({name}) ", number_in(after_name)))
        }
        rest if quoted.is_some() && rest.starts_with("the thread") => {
            (DETAIL, "node", format!("thread {} ({name}) ", number_in(rest)))
        }
        rest if quoted.is_some() && rest.starts_with("all threads") => {
            (DETAIL, "thread", format!("process {} ({name}) ", number_in(after_name)))
        }
        rest if rest.contains("LLC occupancy") => (CACHE, "process", String::new()),
        rest if rest.contains("memory bandwidth") => (BANDWIDTH, "process", String::new()),
        rest if rest.contains("processes and") => (TOP, "process", String::new()),
        rest if rest.starts_with("Node Overview") => (NODES, "node", String::new()),
        rest if rest.starts_with("Memory access node") => (NODE_ACCESSES, "node", String::new()),
        _ => return None,
    };
    Some(Table { columns, subject, owner })
}

/// Sizes are given in bytes.
fn value(text: &str) -> Option<f64> {
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let shift = match text[digits.len()..].trim() {
        "" | "%" | "%%" => 0,
        "K" | "KB" => 10,
        "M" | "MB" => 20,
        "G" | "GB" => 30,
        _ => return None,
    };
    digits
        .trim()
        .parse()
        .ok()
        .map(|number: f64| number * f64::from(1 << shift))
        .filter(|number| number.is_finite())
}

/// What precedes the values, and the values. They are taken from the right, since a name can hold
/// spaces and the first column's width depends on the release.
fn split_row<'a>(row: &'a str, columns: &[Column]) -> Option<(&'a str, Vec<f64>)> {
    let by = |field_start: fn(&str, usize) -> Option<usize>| {
        let (mut rest, mut values) = (row, Vec::new());
        for &(_, width) in columns.iter().rev() {
            let field;
            (rest, field) = rest.split_at_checked(field_start(rest, width)?)?;
            values.insert(0, value(field)?);
        }
        Some((rest.trim(), values))
    };
    // Large numbers touch, and only the widths part them.
    by(|rest, _| rest.trim_end().rfind(' ')).or_else(|| by(|rest, width| rest.len().checked_sub(width)))
}

#[derive(Default)]
struct Transcript {
    counters: Vec<Counter>,
    indexes: HashMap<(String, &'static str), usize>,
    table: Option<Table>,
    time: i64,
    points: usize,
    other_windows: u64,
    damage: Damage,
}

pub(crate) fn read(store: &Store, _: &ImportOptions) -> Result<Profile, Error> {
    let mut transcript = Transcript::default();
    for_each_line(store.reader(0), |line| transcript.read_line(&line))?;
    let mut profile = Profile::new(NAME);
    (profile.holds.times, profile.holds.processes, profile.holds.cpus) = (true, true, true);
    (profile.span, profile.counters) = (0..transcript.time, transcript.counters);
    profile.why_empty = Some(
        "numatop ranks its call chains but gives them no counts; its tables are in `report --csv` and `log2sysprof`".into(),
    );
    profile.diagnostics = transcript.damage.into_diagnostics();
    profile.diagnostics.push(Diagnostic::note(format!(
        "a numatop dump is partial: it has only the rows that were on the screen, and times are sums of its intervals. \
         {} windows without a table of processes, threads or nodes were passed over",
        transcript.other_windows
    )));
    Ok(profile)
}

impl Transcript {
    fn read_line(&mut self, line: &Line<'_>) -> Result<(), Error> {
        limits::NAME_LEN.check(line.text.len())?;
        let text = String::from_utf8_lossy(line.text);
        if let Some(title) = text.strip_prefix("*** ") {
            // The second title of a window has no interval.
            if let Some((_, interval)) = title.rsplit_once("interval: ") {
                let seconds = interval.split('s').next().and_then(value).unwrap_or(DEFAULT_INTERVAL);
                self.time += (seconds.clamp(0.0, 1e5) * 1e9) as i64;
                self.time = self.time.min(i64::MAX / 4);
            }
            self.table = table(title);
            self.other_windows += u64::from(self.table.is_none());
            return Ok(());
        }
        let (Some(table), first) = (&mut self.table, text.trim_start_matches([' ', '*'])) else {
            return Ok(());
        };
        if !first.starts_with(|c: char| c.is_ascii_digit()) {
            if first.starts_with("LWP") {
                table.subject = "thread";
            }
            if table.columns == TOP && first.contains("RPI(K)") {
                table.columns = TOP_NORMALISED;
            }
            return Ok(());
        }
        let Some((who, values)) = split_row(&text, table.columns) else {
            self.damage.add(format!("line {} does not fit its table, and is left out", line.number), 0);
            return Ok(());
        };
        let who = who.trim_start_matches([' ', '*']);
        let (id, name) = who.split_at(who.find(|c: char| !c.is_ascii_digit()).unwrap_or(who.len()));
        let name = name.trim_start_matches([' ', '*']);
        let name = if name.is_empty() { String::new() } else { format!(" ({name})") };
        let category = format!("{}{} {id}{name}", table.owner, table.subject);
        for (&(caption, _), value) in table.columns.iter().zip(values) {
            let index = *self.indexes.entry((category.clone(), caption)).or_insert(self.counters.len());
            if index == self.counters.len() {
                let unit =
                    if caption.starts_with("MEM") || caption.starts_with("MBAND") { "bytes" } else { "" };
                self.counters.push(Counter::new(
                    category.chars().take(256).collect::<String>(),
                    caption,
                    unit,
                ));
            }
            self.counters[index].points.push((self.time, value));
        }
        self.points += table.columns.len();
        limits::COUNTERS.check(self.counters.len())?;
        limits::RECORDS.check(self.points)
    }
}

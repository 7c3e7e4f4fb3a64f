//! The layouts of those of numatop's windows that show a table of processes, threads or nodes.

/// numatop shows this for what the CPU cannot count.
const NO_VALUE: &str = "-";

#[derive(PartialEq)]
pub(super) struct Column {
    pub caption: &'static str,
    /// How many characters it takes in a row.
    width: usize,
}

impl Column {
    /// Returns the unit of the column's values, unless the caption says it.
    pub fn unit(&self) -> &'static str {
        if self.caption.starts_with("MEM") || self.caption.starts_with("MBAND") { "bytes" } else { "" }
    }
}

const fn column(caption: &'static str, width: usize) -> Column {
    Column { caption, width }
}

const TOP: &[Column] = &[
    column("RMA(K)", 11),
    column("LMA(K)", 11),
    column("RMA/LMA", 11),
    column("CPI", 11),
    column("CPU%", 10),
];
const TOP_NORMALISED: &[Column] = &[
    column("RPI(K)", 11),
    column("LPI(K)", 11),
    column("RMA/LMA", 11),
    column("CPI", 11),
    column("CPU%", 10),
];
const DETAIL: &[Column] = &[
    column("RPI(K)", 10),
    column("LPI(K)", 10),
    column("RMA(K)", 11),
    column("LMA(K)", 11),
    column("RMA/LMA", 10),
    column("CPI", 10),
    column("CPU%", 9),
];
const NODES: &[Column] = &[
    column("MEM.ALL", 12),
    column("MEM.FREE", 12),
    column("RMA(K)", 11),
    column("LMA(K)", 11),
    column("RMA/LMA", 11),
    column("CPU%", 11),
];
const NODE_ACCESSES: &[Column] = &[column("ACCESS%", 14), column("LAT(ns)", 15)];
const CACHE: &[Column] =
    &[column("RMA(K)", 11), column("LMA(K)", 11), column("LLC.OCCUPANCY(MB)", 21), column("CPU%", 10)];
const BANDWIDTH: &[Column] = &[
    column("RMA(K)", 10),
    column("LMA(K)", 10),
    column("MBAND.TOTAL", 14),
    column("MBAND.LOCAL", 14),
    column("CPU%", 9),
];

/// A window that shows a table.
pub(super) struct Window {
    /// The columns of numbers, which follow those that say what a row is about.
    pub columns: &'static [Column],
    /// What a row's first number is the id of: a process, a thread or a node.
    subject: &'static str,
    /// The process or thread that the whole window is about, if the title names one.
    owner: Option<String>,
}

/// A row of a window's table.
pub(super) struct WindowRow {
    /// What the row is about, as in `process 812 (server) node 0`.
    pub about: String,
    /// It has an entry for each column, which is `None` where numatop had no value.
    pub values: Vec<Option<f64>>,
}

impl Window {
    /// Returns the window that has this title, if it is one with a table.
    pub fn titled(title: &str) -> Option<Self> {
        let title = title.strip_prefix("Monitoring ").unwrap_or(title);
        Self::of_one_owner(title).or_else(|| Self::of_whole_system(title))
    }

    /// The title of such a window has the name of a process in quotes.
    fn of_one_owner(title: &str) -> Option<Self> {
        let (_, after_quote) = title.split_once('"')?;
        let (name, after_name) = after_quote.rsplit_once('"')?;
        let process = format!("process {} ({name})", first_number(after_name));
        let window = |subject, owner| Some(Self { columns: DETAIL, subject, owner: Some(owner) });
        if title.starts_with("the process") {
            window("node", process)
        } else if title.starts_with("the thread") {
            window("node", format!("thread {} ({name})", first_number(title)))
        } else if title.starts_with("all threads") {
            window("thread", process)
        } else {
            None
        }
    }

    fn of_whole_system(title: &str) -> Option<Self> {
        let window = |subject, columns| Some(Self { columns, subject, owner: None });
        if title.contains("LLC occupancy") {
            window("process", CACHE)
        } else if title.contains("memory bandwidth") {
            window("process", BANDWIDTH)
        } else if title.contains("processes and") {
            window("process", TOP)
        } else if title.starts_with("Node Overview") {
            window("node", NODES)
        } else if title.starts_with("Memory access node") {
            window("node", NODE_ACCESSES)
        } else {
            None
        }
    }

    /// Takes from the line of captions what the title does not say.
    pub fn read_captions(&mut self, line: &str) {
        if without_margin(line).starts_with("LWP") {
            self.subject = "thread";
        }
        if self.columns == TOP && line.contains("RPI(K)") {
            self.columns = TOP_NORMALISED;
        }
    }

    /// Returns `None` if the line does not fit the table.
    pub fn parse_row(&self, line: &str) -> Option<WindowRow> {
        // Large numbers touch each other, and then only the widths of the columns part them.
        self.parse_row_by(line, |rest, _| rest.trim_end().rfind(' '))
            .or_else(|| self.parse_row_by(line, |rest, column| rest.len().checked_sub(column.width)))
    }

    /// Takes the values from the right, since a name can hold spaces and the first column's width
    /// depends on the release.
    fn parse_row_by(
        &self,
        line: &str,
        start_of_last: fn(&str, &Column) -> Option<usize>,
    ) -> Option<WindowRow> {
        let mut rest = line;
        let mut values = Vec::new();
        for column in self.columns.iter().rev() {
            let (before, field) = rest.split_at_checked(start_of_last(rest, column)?)?;
            let value = if field.trim() == NO_VALUE { None } else { Some(parse_value(field)?) };
            values.push(value);
            rest = before;
        }
        values.reverse();
        Some(WindowRow { about: self.describe(rest.trim()), values })
    }

    fn describe(&self, id_and_name: &str) -> String {
        let id_and_name = without_margin(id_and_name);
        let after_id = id_and_name.trim_start_matches(|c: char| c.is_ascii_digit());
        let id = &id_and_name[..id_and_name.len() - after_id.len()];
        let subject = match without_margin(after_id) {
            "" => format!("{} {id}", self.subject),
            name => format!("{} {id} ({name})", self.subject),
        };
        match &self.owner {
            Some(owner) => format!("{owner} {subject}"),
            None => subject,
        }
    }
}

/// A row begins with an id.
pub(super) fn is_row(line: &str) -> bool {
    without_margin(line).starts_with(|c: char| c.is_ascii_digit())
}

/// numatop marks some rows and captions with a star.
fn without_margin(text: &str) -> &str {
    text.trim_start_matches([' ', '*'])
}

fn first_number(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or_default()
}

/// Reads a number with its unit. A size, such as `1.5G`, comes back in bytes.
pub(super) fn parse_value(text: &str) -> Option<f64> {
    const KIB: f64 = 1024.0;
    let number = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let scale = match text[number.len()..].trim() {
        "" | "%" | "%%" => 1.0,
        "K" | "KB" => KIB,
        "M" | "MB" => KIB * KIB,
        "G" | "GB" => KIB * KIB * KIB,
        _ => return None,
    };
    let value = number.trim().parse::<f64>().ok()? * scale;
    value.is_finite().then_some(value)
}

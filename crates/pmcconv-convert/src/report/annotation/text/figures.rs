//! The columns of counts at the left of a listing.

use crate::report::annotation::Counts;
use crate::units::percent;

/// Columns of totals are given up before the code has less room than this.
const CODE_WIDTH: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    Share,
    Landed,
    Total,
}

impl Figure {
    fn heading(self) -> &'static str {
        match self {
            Self::Share => "self%",
            Self::Landed => "self",
            Self::Total => "total",
        }
    }

    /// A zero is left blank, so that the eye finds the samples.
    fn text(self, part: Counts, whole: Counts) -> String {
        match self {
            Self::Share if part.landed > 0 => format!("{:.1}%", percent(part.landed, whole.landed)),
            Self::Landed if part.landed > 0 => part.landed.to_string(),
            Self::Total if part.total > 0 => part.total.to_string(),
            _ => String::new(),
        }
    }
}

struct Column {
    event: usize,
    figure: Figure,
    width: usize,
}

pub(super) struct Figures<'a> {
    /// The function's counts, for each event.
    whole: &'a [Counts],
    columns: Vec<Column>,
}

impl<'a> Figures<'a> {
    pub fn new(whole: &'a [Counts], line_width: Option<usize>) -> Self {
        if whole.len() == 1 {
            return Self::with(whole, &[Figure::Share, Figure::Landed, Figure::Total]);
        }
        let with_totals = Self::with(whole, &[Figure::Landed, Figure::Total]);
        let fits = line_width.is_none_or(|width| with_totals.blank().len() + CODE_WIDTH <= width);
        if fits { with_totals } else { Self::with(whole, &[Figure::Landed]) }
    }

    fn with(whole: &'a [Counts], figures: &[Figure]) -> Self {
        let mut columns = Vec::new();
        for (event, &counts) in whole.iter().enumerate() {
            for &figure in figures {
                let width = figure.text(counts, counts).len().max(figure.heading().len());
                columns.push(Column { event, figure, width });
            }
        }
        Self { whole, columns }
    }

    pub fn has_totals(&self) -> bool {
        self.columns.iter().any(|column| column.figure == Figure::Total)
    }

    /// Returns the line that says which event each column is of, if there are several.
    pub fn event_headings(&self) -> Option<String> {
        (self.whole.len() > 1).then(|| self.line(|column| event_label(column.event)))
    }

    pub fn headings(&self) -> String {
        self.line(|column| column.figure.heading().into())
    }

    pub fn of(&self, part: &[Counts]) -> String {
        self.line(|column| column.figure.text(part[column.event], self.whole[column.event]))
    }

    pub fn blank(&self) -> String {
        self.line(|_| String::new())
    }

    fn line(&self, text_of: impl Fn(&Column) -> String) -> String {
        let cells = self.columns.iter().map(|column| format!("{:>1$} ", text_of(column), column.width));
        cells.collect::<String>() + " "
    }
}

/// Events have long names, so their columns are headed by numbers.
pub(super) fn event_label(event: usize) -> String {
    format!("[{}]", event + 1)
}

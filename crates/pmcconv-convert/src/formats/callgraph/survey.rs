//! A first pass over the text of `pmcstat -G`. It finds the events, and how each section shows the depth
//! of its lines, since text that was pasted into a mail or a web page may be indented or flattened.

use super::syntax::{Heading, TreeLine, unquoted};
use crate::input::lines::for_each_line;
use crate::input::store::Store;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::Error;
use std::cmp::Reverse;

/// pmcstat rounds a share to a hundredth, so each may be too large by this many percent.
const SHARE_ROUNDING: f64 = 0.01;

/// What shows the depth of a section's lines.
#[derive(Clone, Copy)]
pub(super) enum DepthCue {
    /// The indentation beyond that of the sampled functions.
    Indentation { margin: usize },
    /// The gap before the function, which is left when lines have lost their leading spaces.
    Gap,
}

impl DepthCue {
    pub fn depth_of(self, line: &TreeLine<'_>) -> usize {
        match self {
            Self::Indentation { margin } => line.indentation.saturating_sub(margin),
            Self::Gap => line.depth_by_gap.unwrap_or(0),
        }
    }
}

pub(super) struct Survey {
    /// The events in the order in which they were set up, which is the reverse of their sections'. This
    /// is empty if the text has no heading.
    pub event_names: Vec<Vec<u8>>,
    /// There is one cue for each section. Text without a heading is one section.
    pub cues: Vec<DepthCue>,
}

impl Survey {
    pub fn of(store: &Store) -> Result<Self, Error> {
        let mut last_line_of = HashMap::default();
        let mut cues = Vec::new();
        let mut shape = SectionShape::default();
        for_each_line(store.reader(0), |line| {
            let text = unquoted(line.text);
            let Some(heading) = Heading::parse(text) else {
                shape.add(text);
                return Ok(());
            };
            limits::NAME_LEN.check(heading.event.len())?;
            last_line_of.insert(heading.event.to_vec(), line.number);
            if shape.heading_samples.is_some() {
                cues.push(shape.depth_cue()?);
            }
            shape = SectionShape { heading_samples: Some(heading.samples), ..SectionShape::default() };
            limits::RECORDS.check(cues.len())?;
            limits::EVENTS.check(last_line_of.len())
        })?;
        if last_line_of.is_empty() && shape.margin.is_none() {
            return Err(Error::NotAProfile("no line is a heading like `@ EVENT [N samples]`".into()));
        }
        cues.push(shape.depth_cue()?);
        let mut event_names: Vec<_> = last_line_of.keys().cloned().collect();
        event_names.sort_by_cached_key(|name| Reverse(last_line_of[name]));
        Ok(Self { event_names, cues })
    }
}

/// What the lines of one section look like.
#[derive(Default)]
struct SectionShape {
    heading_samples: Option<u64>,
    /// The least indentation of any line.
    margin: Option<usize>,
    /// Whether lines differ in their indentation. If they do, the fields below are not needed.
    is_nested: bool,
    samples: u64,
    /// The least that the shares of the lines can add up to, in percent.
    shares: f64,
    /// Whether a gap before a function is narrower than pmcstat makes it.
    has_squeezed_gap: bool,
    /// Whether a gap before a function is that of a caller.
    has_callers_gap: bool,
}

impl SectionShape {
    fn add(&mut self, text: &[u8]) {
        if self.is_nested && self.margin == Some(0) {
            return;
        }
        let Some(line) = TreeLine::parse(text) else { return };
        let margin = self.margin.unwrap_or(line.indentation);
        self.is_nested |= line.indentation != margin;
        self.margin = Some(margin.min(line.indentation));
        self.samples = self.samples.saturating_add(line.samples);
        self.shares += line.share().map_or(0.0, |share| share - SHARE_ROUNDING);
        self.has_squeezed_gap |= line.depth_by_gap.is_none();
        self.has_callers_gap |= line.depth_by_gap.is_some_and(|depth| depth > 0);
    }

    fn depth_cue(&self) -> Result<DepthCue, Error> {
        let indentation = DepthCue::Indentation { margin: self.margin.unwrap_or(0) };
        if self.is_nested || self.heading_samples == Some(self.samples) {
            return Ok(indentation);
        }
        if self.has_callers_gap && !self.has_squeezed_gap {
            return Ok(DepthCue::Gap);
        }
        let cause = match self.heading_samples {
            Some(counted) if self.samples > counted => {
                format!("its lines hold {} samples where the heading counts {counted}", self.samples)
            }
            Some(_) if self.shares > 100.0 => "its shares add up to more than 100%".into(),
            None if self.shares > 100.0 => {
                "its shares add up to more than 100% (unless it joins several events)".into()
            }
            _ => return Ok(indentation),
        };
        Err(Error::Invalid(format!(
            "this pmcstat -G text has lost the indentation that tells callers from sampled functions: \
             {cause}; give the file as pmcstat wrote it"
        )))
    }
}

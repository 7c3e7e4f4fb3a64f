//! The code of a page's hottest functions, as the `Annotations` of `explorer/data/annotation-types.js`.
//!
//! It takes only the room that the samples leave, so it never costs a page any detail.

use super::meta::Request;
use super::page::{self, Section};
use super::quoted_source::QuotedSource;
use super::sections::{PlainSection, deflate_all};
use crate::report::annotation::{
    Annotation, Annotator, Candidate, Counts, InlinedFrame, Row, SKID_NOTE, Syntax,
};
use foldhash::HashMap;
use indexmap::IndexSet;
use pmcconv_model::{Diagnostic, Error, Image, SourceLine, folded_name, printable};
use serde_json::{Value, json};

const MAX_FUNCTIONS: usize = 32;
/// A browser is slow to lay out a longer table.
const MAX_ROWS_OF_FUNCTION: usize = 20_000;
/// The code may fill this part of the page's size limit.
const PART_OF_LIMIT: u64 = 20;

/// The hottest functions, the hottest first.
pub(super) struct HotFunctions(Vec<HotFunction>);

struct HotFunction {
    selector: String,
    annotation: Annotation,
}

/// A section, and what the user should know of the source text in it.
pub(super) struct EncodedFunctions {
    pub section: Section,
    pub diagnostics: Vec<Diagnostic>,
}

impl HotFunctions {
    /// Reads the samples by address. Returns `None` for a comparison, and if no file gives code.
    pub fn read(request: &Request<'_>) -> Result<Option<Self>, Error> {
        let has_code = |image: &Image| image.symbols.as_ref().is_some_and(|symbols| symbols.has_addresses());
        if request.comparison.is_some() || !request.profile.images.iter().any(has_code) {
            return Ok(None);
        }
        let annotator = match Annotator::new(request.profile, request.view) {
            Err(Error::Unavailable(_)) => return Ok(None),
            other => other?,
        };
        let hottest = hottest(request, &annotator);
        let annotations = annotator.annotate_all(&hottest, Syntax::default());
        let functions = std::iter::zip(hottest, annotations)
            .filter(|(_, annotation)| annotation.rows.len() <= MAX_ROWS_OF_FUNCTION)
            .map(|(function, annotation)| HotFunction { selector: function.selector.clone(), annotation })
            .collect();
        annotator.free_in_background();
        Ok(Some(Self(functions)))
    }

    /// Encodes as many functions as fit in `room` bytes of a page. Returns `None` if an empty list is too long.
    pub fn encode(&self, request: &Request<'_>, room: u64) -> Result<Option<EncodedFunctions>, Error> {
        let room = room.min(request.html.max_size / PART_OF_LIMIT);
        let mut functions = &self.0[..];
        loop {
            let encoded = encode(request, functions)?;
            if page::size_of(&encoded.section) <= room {
                return Ok(Some(encoded));
            }
            if functions.is_empty() {
                return Ok(None);
            }
            functions = &functions[..functions.len() * 2 / 3];
        }
    }
}

/// Returns the functions with the greatest share of any event.
fn hottest<'a>(request: &Request<'_>, annotator: &'a Annotator<'_>) -> Vec<&'a Candidate> {
    let kept = request.view.events.iter().map(|event| annotator.account().kept[event.index()].weight);
    let greatest_share = |function: &Candidate| {
        let shares = function.counts.iter().zip(kept.clone());
        shares.map(|(counts, kept)| counts.landed as f64 / kept.max(1) as f64).fold(0.0, f64::max)
    };
    let mut functions = annotator.hottest(usize::MAX);
    functions.sort_by(|a, b| greatest_share(b).total_cmp(&greatest_share(a)));
    functions.truncate(MAX_FUNCTIONS);
    functions
}

fn encode(request: &Request<'_>, functions: &[HotFunction]) -> Result<EncodedFunctions, Error> {
    let lines = functions.iter().flat_map(|function| named_lines(&function.annotation));
    let source = request.html.source.as_ref().map(|finder| QuotedSource::find(finder, lines));
    let content = json!({
        "functions": Value::from_iter(functions.iter().map(|function| function.to_json(source.as_ref()))),
        "hasSource": source.is_some(),
        "skid": SKID_NOTE,
    });
    let plain = PlainSection { name: "annotations", bytes: content.to_string().into_bytes() };
    Ok(EncodedFunctions {
        section: deflate_all(&[plain])?.remove(0),
        diagnostics: source.map(QuotedSource::into_diagnostics).unwrap_or_default(),
    })
}

/// Returns the distinct lines of a function and of the code that is inlined in it.
fn named_lines(annotation: &Annotation) -> IndexSet<&SourceLine> {
    let own = annotation.rows.iter().map(|row| &row.line);
    let inlined = annotation.rows.iter().flat_map(|row| &row.inlined).map(|frame| &frame.line);
    own.chain(inlined).flatten().collect()
}

impl HotFunction {
    fn to_json(&self, source: Option<&QuotedSource>) -> Value {
        let Self { selector, annotation } = self;
        let lines = named_lines(annotation);
        let mut notes: IndexSet<_> = annotation.notes.iter().map(|note| note.message.clone()).collect();
        notes.extend(lines.iter().filter_map(|line| source?.caution(line)));
        let line_json = |line: &&SourceLine| {
            json!({
                "file": printable(&line.file),
                "number": line.line,
                "text": source.and_then(|source| source.text(line)),
                "total": annotation.lines.get(line).map(|counts| column(counts, |counts| counts.total)),
            })
        };
        json!({
            "name": folded_name(&annotation.name),
            "selector": selector,
            "file": annotation.file,
            "counts": counts_json(&annotation.counts),
            "own": column(&annotation.counts, |counts| counts.own),
            "notes": Vec::from_iter(notes),
            "lines": Value::from_iter(lines.iter().map(line_json)),
            "rows": rows_json(&annotation.rows, &lines),
        })
    }
}

fn rows_json(rows: &[Row], lines: &IndexSet<&SourceLine>) -> Value {
    // The sections of a kernel module each have addresses of their own, so the symbol is part of the key.
    let row_indexes: HashMap<_, _> =
        rows.iter().enumerate().map(|(index, row)| ((&row.symbol, row.address), index)).collect();
    let line_index = |line: &Option<SourceLine>| lines.get_index_of(&line.as_ref()?);
    let frame_json = |frame: &InlinedFrame| json!({ "name": &*frame.name, "line": line_index(&frame.line) });
    Value::from_iter(rows.iter().map(|row| {
        json!({
            "address": format!("{:x}", row.address),
            "instruction": row.instruction,
            "jumpsTo": row.flow.jump_target().and_then(|target| row_indexes.get(&(&row.symbol, target))),
            "symbol": folded_name(&row.symbol),
            "line": line_index(&row.line),
            "inlined": Value::from_iter(row.inlined.iter().map(frame_json)),
            "counts": counts_json(&row.counts),
        })
    }))
}

/// Self is all that landed, so that inlined code is charged to the line that calls it.
fn counts_json(counts: &[Counts]) -> Value {
    json!({ "self": column(counts, |counts| counts.landed), "total": column(counts, |counts| counts.total) })
}

fn column(counts: &[Counts], pick: fn(&Counts) -> u64) -> Vec<u64> {
    counts.iter().map(pick).collect()
}

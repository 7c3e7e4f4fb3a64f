//! What a picture says below its subtitle, so that it does not mislead whoever sees it alone.

use crate::formats::job::ExportOptions;
use indexmap::IndexSet;
use inferno::flamegraph::color::Color;
use pmcconv_model::{Account, Diagnostic, DiagnosticKind, Level, Profile, printable};

/// A merge may have hundreds of inputs. Those past this number are only counted.
const MAX_NAMED_INPUTS: usize = 8;

/// The lines between the subtitle and the frames.
pub(super) struct Context {
    /// The inputs, their hosts and the filters.
    pub origin: Vec<Statement>,
    pub warnings: Vec<Statement>,
    pub legend: Vec<LegendEntry>,
}

/// A text that is shown after its label, as in `Input: pmc.out`.
pub(super) struct Statement {
    pub label: &'static str,
    pub text: String,
}

/// What one colour stands for.
pub(super) struct LegendEntry {
    pub colour: Color,
    pub name: String,
}

impl Context {
    /// Returns the context of a picture whose inputs are added together.
    pub fn new(profile: &Profile, account: &Account, options: &ExportOptions) -> Self {
        Self::with_inputs(list_inputs(&options.caption.inputs), profile, account, options)
    }

    /// Returns the context of a picture that compares an old input with a new one, or two events of one.
    pub fn of_comparison(profile: &Profile, account: &Account, options: &ExportOptions) -> Self {
        let [old, new] = &options.caption.inputs[..] else {
            return Self::new(profile, account, options);
        };
        let inputs =
            [Statement { label: "Old", text: old.clone() }, Statement { label: "New", text: new.clone() }];
        Self::with_inputs(inputs, profile, account, options)
    }

    fn with_inputs(
        inputs: impl IntoIterator<Item = Statement>,
        profile: &Profile,
        account: &Account,
        options: &ExportOptions,
    ) -> Self {
        let mut origin = Vec::from_iter(inputs);
        origin.extend(list_hosts(profile));
        let filters = &options.caption.filters;
        if !filters.is_empty() {
            origin.push(Statement { label: "Filters", text: filters.join(" ") });
        }
        let diagnostics = profile.diagnostics.iter().chain(&account.diagnostics);
        let shown: IndexSet<_> = diagnostics.filter(|diagnostic| is_shown(diagnostic)).collect();
        let warning = |diagnostic: &Diagnostic| Statement {
            label: if diagnostic.level == Level::Note { "Note" } else { "Warning" },
            text: options.advice.explain(diagnostic),
        };
        Self { origin, warnings: shown.into_iter().map(warning).collect(), legend: Vec::new() }
    }
}

fn list_inputs(inputs: &[String]) -> Option<Statement> {
    list("Input", "Inputs", inputs)
}

/// Names the FreeBSD machines, which only a log's side file tells.
fn list_hosts(profile: &Profile) -> Option<Statement> {
    let values_of = |wanted: &'static str| {
        profile
            .facts
            .iter()
            .filter(move |(key, _)| key == wanted)
            .map(|(_, value)| printable(value).into_owned())
    };
    if !values_of("system").any(|system| system == "FreeBSD") {
        return None;
    }
    list("Host", "Hosts", &Vec::from_iter(values_of("hostname")))
}

fn list(singular: &'static str, plural: &'static str, names: &[String]) -> Option<Statement> {
    if names.is_empty() {
        return None;
    }
    let (named, others) = names.split_at(names.len().min(MAX_NAMED_INPUTS));
    let mut text = named.join(", ");
    if !others.is_empty() {
        text += &format!(" and {} more", others.len());
    }
    Some(Statement { label: if names.len() == 1 { singular } else { plural }, text })
}

fn is_shown(diagnostic: &Diagnostic) -> bool {
    match diagnostic.level {
        Level::Damage => true,
        Level::Warning => {
            diagnostic.kind.belongs_on_a_picture() || diagnostic.kind == DiagnosticKind::NarrowChart
        }
        _ => matches!(diagnostic.kind, DiagnosticKind::Grafted | DiagnosticKind::FromPicture),
    }
}

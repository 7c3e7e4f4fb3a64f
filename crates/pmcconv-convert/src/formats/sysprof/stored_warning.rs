//! The warnings that a side file keeps, since they hold for whatever is made from the capture.

use pmcconv_model::{Diagnostic, DiagnosticKind, Level};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredWarning {
    message: String,
    #[serde(flatten)]
    kind: StoredKind,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum StoredKind {
    IncompleteRecording {
        all_present: Option<Range<i64>>,
    },
    LostSamples,
    WrongFile {
        is_kernel: bool,
    },
    Grafted,
    /// A later version wrote a kind that this one does not know.
    #[serde(other)]
    Other,
}

impl StoredWarning {
    /// Returns `None` unless the diagnostic warns of an incomplete recording, lost samples or a wrong file,
    /// or says that frames are inferred.
    pub fn of(diagnostic: &Diagnostic) -> Option<Self> {
        if diagnostic.level == Level::Note && diagnostic.kind != DiagnosticKind::Grafted {
            return None;
        }
        let kind = match diagnostic.kind.clone() {
            DiagnosticKind::IncompleteRecording { all_present } => {
                StoredKind::IncompleteRecording { all_present }
            }
            DiagnosticKind::LostSamples => StoredKind::LostSamples,
            DiagnosticKind::WrongFile { is_kernel } => StoredKind::WrongFile { is_kernel },
            DiagnosticKind::Grafted => StoredKind::Grafted,
            _ => return None,
        };
        Some(Self { message: diagnostic.message.clone(), kind })
    }

    pub fn into_diagnostic(self) -> Diagnostic {
        const RECONVERT: &str = ". The capture's names are fixed, so convert its source again";
        let mut message = self.message;
        let kind = match self.kind {
            StoredKind::IncompleteRecording { all_present } => {
                DiagnosticKind::IncompleteRecording { all_present }
            }
            StoredKind::LostSamples => DiagnosticKind::LostSamples,
            StoredKind::WrongFile { is_kernel } => {
                if !message.ends_with(RECONVERT) {
                    message.push_str(RECONVERT);
                }
                DiagnosticKind::WrongFile { is_kernel }
            }
            StoredKind::Grafted => return Diagnostic::note(message).of_kind(DiagnosticKind::Grafted),
            StoredKind::Other => DiagnosticKind::Other,
        };
        Diagnostic::warning(message).of_kind(kind)
    }
}

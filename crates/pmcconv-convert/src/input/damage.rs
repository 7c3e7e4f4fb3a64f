//! Reporting unreadable stretches without flooding the user.

use pmcconv_model::Diagnostic;
use std::fmt::Display;

/// How many stretches are told one by one.
const TOLD: usize = 5;

#[derive(Default)]
pub(crate) struct Damage {
    told: Vec<(String, u64)>,
    untold: u64,
    untold_bytes: u64,
}

impl Damage {
    /// `fault` says where and what. `skipped` is 0 if bytes are not the measure.
    pub fn add(&mut self, fault: impl Display, skipped: u64) {
        if self.told.len() < TOLD {
            self.told.push((fault.to_string(), skipped));
        } else {
            self.untold += 1;
            self.untold_bytes += skipped;
        }
    }

    pub fn append(&mut self, later: Self) {
        later.told.into_iter().for_each(|(fault, skipped)| self.add(fault, skipped));
        self.untold += later.untold;
        self.untold_bytes += later.untold_bytes;
    }

    pub fn first(&self) -> Option<&str> {
        self.told.first().map(|(fault, _)| fault.as_str())
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let rest = (self.untold > 0)
            .then(|| (format!("{} more places are damaged", self.untold), self.untold_bytes));
        let describe = |(fault, skipped)| match skipped {
            0 => Diagnostic::damage(fault),
            _ => Diagnostic::damage(format!("{fault}; {skipped} bytes skipped")),
        };
        self.told.into_iter().chain(rest).map(describe).collect()
    }
}

//! Reporting the unreadable places of an input without flooding the user.

use pmcconv_model::Diagnostic;
use std::fmt::Display;

/// This many places get a warning each. The rest share one.
const MAX_LISTED: usize = 5;

/// The damaged places of an input, in order.
#[derive(Default)]
pub(crate) struct Damage {
    listed: Vec<DamagedPlace>,
    unlisted_places: u64,
    unlisted_bytes: u64,
}

struct DamagedPlace {
    fault: String,
    skipped_bytes: u64,
}

impl Damage {
    /// Adds a place. `fault` says where and what, and `skipped_bytes` is 0 if bytes are not the measure.
    pub fn add(&mut self, fault: impl Display, skipped_bytes: u64) {
        if self.listed.len() < MAX_LISTED {
            self.listed.push(DamagedPlace { fault: fault.to_string(), skipped_bytes });
        } else {
            self.unlisted_places += 1;
            self.unlisted_bytes += skipped_bytes;
        }
    }

    /// Adds a line of text that is left out. `fault` goes on from "line 7".
    pub fn add_line(&mut self, number: u64, fault: &str) {
        self.add(format_args!("line {number} {fault}, and is left out"), 0);
    }

    /// Adds the damage of a later part of the input.
    pub fn append(&mut self, later: Self) {
        for place in later.listed {
            self.add(place.fault, place.skipped_bytes);
        }
        self.unlisted_places += later.unlisted_places;
        self.unlisted_bytes += later.unlisted_bytes;
    }

    /// Returns the first fault.
    pub fn first(&self) -> Option<&str> {
        self.listed.first().map(|place| place.fault.as_str())
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let mut places = self.listed;
        if self.unlisted_places > 0 {
            let fault = match self.unlisted_places {
                1 => "1 more place is damaged".into(),
                count => format!("{count} more places are damaged"),
            };
            places.push(DamagedPlace { fault, skipped_bytes: self.unlisted_bytes });
        }
        places.into_iter().map(DamagedPlace::into_diagnostic).collect()
    }
}

impl DamagedPlace {
    fn into_diagnostic(self) -> Diagnostic {
        match self.skipped_bytes {
            0 => Diagnostic::damage(self.fault),
            bytes => Diagnostic::damage(format!("{}; {bytes} bytes skipped", self.fault)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_warning(places: usize) -> String {
        let mut damage = Damage::default();
        for _ in 0..places {
            damage.add("a fault", 0);
        }
        damage.into_diagnostics().pop().unwrap().message
    }

    #[test]
    fn the_places_that_are_not_listed_are_counted() {
        assert_eq!(last_warning(MAX_LISTED), "a fault");
        assert_eq!(last_warning(MAX_LISTED + 1), "1 more place is damaged");
        assert_eq!(last_warning(MAX_LISTED + 2), "2 more places are damaged");
    }
}

//! Reading the runs of both sides into one profile, in which each run is an event of its own.

use super::copies::{Likeness, original_of};
use super::event_match::{WantedEvent, has_nameless_event, is_folded, sampled_event};
use super::side::Side;
use super::{Diff, folded_levels};
use crate::batch::event_choice::EventChoice;
use crate::batch::input_arg::{Importer, InputArg};
use crate::commands::unused_flags::no_effect;
use anyhow::{Context, bail};
use pmcconv_convert::{Imported, ReadingOption};
use pmcconv_model::{Diagnostic, Error, Event, EventId, EventMatching, Profile, printable};

/// One input, with the event that is compared.
pub struct Run {
    pub input: InputArg,
    imported: Imported,
    pub event: EventId,
}

impl Run {
    pub fn profile(&self) -> &Profile {
        &self.imported.profile
    }

    pub fn event(&self) -> &Event {
        &self.profile().events[self.event.index()]
    }

    /// Returns the name of its event, if the input says what was sampled.
    fn event_name(&self) -> Option<&str> {
        if has_nameless_event(self.profile()) { None } else { Some(&self.event().name) }
    }

    /// Returns the event that has the samples which `side` takes from this run.
    fn event_for(&mut self, side: &Side<'_>) -> anyhow::Result<EventId> {
        let Some(window) = side.window.clone() else {
            return Ok(self.event);
        };
        self.imported.profile.add_window(self.event, window).with_context(|| self.input.name())
    }
}

/// A run, or its window, as an event of the merged profile.
pub struct MergedRun {
    pub input: InputArg,
    pub event: EventId,
}

/// The runs of both sides.
pub struct MergedRuns {
    pub imported: Imported,
    pub old: Vec<MergedRun>,
    pub new: Vec<MergedRun>,
}

impl MergedRuns {
    /// Returns the event of each run, those of the old side first.
    pub fn events(&self) -> Vec<EventId> {
        self.old.iter().chain(&self.new).map(|run| run.event).collect()
    }
}

impl Diff<'_> {
    pub fn read_runs(&self) -> anyhow::Result<MergedRuns> {
        let named = self.args.view.event.first().map(String::as_str);
        let mut importer = self.importer(&self.sides.old)?;
        let wanted = WantedEvent { versus: None, named, earlier: None };
        let mut old = self.read_side(&self.sides.old, &importer, wanted)?;
        if self.sides.share_inputs {
            self.separate_levels(old.iter_mut().collect())?;
            return self.merge(old, Vec::new());
        }

        let versus = self.args.versus.as_deref();
        let earlier = event_name_of(&old).or(Some(&old[0].event().name));
        // Runs that share an importer share their symbols.
        if self.sides.new.roots != self.sides.old.roots {
            importer = self.importer(&self.sides.new)?;
        }
        let mut new = self.read_side(&self.sides.new, &importer, WantedEvent { versus, named, earlier })?;
        self.check_events_of_sides(&old, &new)?;
        self.warn_of_shared_runs(&old, &new)?;
        self.separate_levels(old.iter_mut().chain(&mut new).collect())?;
        self.merge(old, new)
    }

    /// Reads the only input of a ratio.
    pub fn read_only_input(&self) -> anyhow::Result<Imported> {
        let side = &self.sides.old;
        self.import(&self.importer(side)?, side, &side.arg)
    }

    /// A run that cannot be read is an error, since the verdicts would not be those that were asked for.
    fn read_side(
        &self,
        side: &Side<'_>,
        importer: &Importer,
        wanted: WantedEvent<'_>,
    ) -> anyhow::Result<Vec<Run>> {
        let mut runs: Vec<Run> = Vec::new();
        for input in &side.inputs {
            let imported = self.import(importer, side, input)?;
            let wanted = WantedEvent { earlier: event_name_of(&runs).or(wanted.earlier), ..wanted };
            let name = wanted.name_in(&imported.profile);
            let event = sampled_event(&imported.profile, name).with_context(|| input.name())?;
            if name.is_none() {
                self.tell(
                    &input.name(),
                    EventChoice::first_sampled(&imported.profile, "--event").note.as_slice(),
                );
            }
            let run = Run { input: input.clone(), imported, event };
            check_same_event(&run, &runs)?;
            if self.counts_as_a_repeat(&run, &runs)? {
                runs.push(run);
            }
        }
        Ok(runs)
    }

    fn importer(&self, side: &Side<'_>) -> anyhow::Result<Importer> {
        let reading = &self.args.reading;
        Ok(Importer { options: reading.options_for(&self.args.view, side.roots)?, is_strict: reading.strict })
    }

    fn import(&self, importer: &Importer, side: &Side<'_>, input: &InputArg) -> anyhow::Result<Imported> {
        let imported = importer.import(input, &self.bytes_read)?;
        self.tell(&input.name(), &imported.profile.diagnostics);
        if !side.roots.is_empty() && imported.unused_options().contains(&ReadingOption::Roots) {
            let note = no_effect(&[side.roots_flag], "on this input, whose names are fixed");
            self.tell(&input.name(), note.as_slice());
        }
        Ok(imported)
    }

    /// Warns if `run` is like an earlier one of its side. What is surely a copy does not count.
    fn counts_as_a_repeat(&self, run: &Run, earlier: &[Run]) -> anyhow::Result<bool> {
        let name = run.input.name();
        let Some(original) = original_of(run, earlier).with_context(|| name.clone())? else {
            return Ok(true);
        };
        let original_name = original.run.input.name();
        let message = match original.likeness {
            Likeness::SameRecording => format!("{name} is a copy of {original_name}, so it is left out"),
            Likeness::SameCounts => format!(
                "{name} has the same counts as {original_name}; if it is a copy, remove it, or the verdicts \
                 are too sure"
            ),
        };
        self.tell(&self.sides.name(), &[Diagnostic::warning(message)]);
        Ok(original.likeness != Likeness::SameRecording)
    }

    /// A run on both sides hides a change. That happens where one folder lies in the other.
    fn warn_of_shared_runs(&self, old: &[Run], new: &[Run]) -> anyhow::Result<()> {
        if !self.sides.has_folder() || self.args.has_windows() || self.args.versus.is_some() {
            return Ok(());
        }
        for run in new {
            if let Some(original) = original_of(run, old).with_context(|| run.input.name())? {
                let message = format!(
                    "the new run {} has the same samples as the old run {}",
                    run.input.name(),
                    original.run.input.name()
                );
                self.tell(&self.sides.name(), &[Diagnostic::warning(message)]);
            }
        }
        Ok(())
    }

    /// Two single runs of different events get a warning. Repeated runs would get verdicts, so they fail.
    fn check_events_of_sides(&self, old: &[Run], new: &[Run]) -> anyhow::Result<()> {
        let (Some(old_name), Some(new_name)) = (event_name_of(old), event_name_of(new)) else {
            return Ok(());
        };
        if old_name == new_name || self.args.versus.is_some() {
            return Ok(());
        }
        let side = self.sides.new.arg.name();
        if self.sides.has_folder() {
            bail!(
                "{side}: its event is {new_name}, not {old_name}; name it with --versus to compare the two"
            );
        }
        let message = format!("it has no event {old_name}, so {new_name} is compared with that");
        self.tell(&side, &[Diagnostic::warning(message)]);
        Ok(())
    }

    /// Makes the runs of folded stacks like the first run of another format, if there is one.
    fn separate_levels(&self, runs: Vec<&mut Run>) -> anyhow::Result<()> {
        let (folded, others): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| is_folded(run.profile()));
        let Some(other) = others.first().map(|run| run.profile()) else {
            return Ok(());
        };
        let view = self.args.view.view(other, Vec::new());
        for run in folded {
            folded_levels::separate(&mut run.imported.profile, other, &view, &self.by)
                .with_context(|| self.sides.name())?;
        }
        Ok(())
    }

    /// `new` is empty if the sides share their inputs.
    fn merge(&self, old: Vec<Run>, new: Vec<Run>) -> anyhow::Result<MergedRuns> {
        let mut merger = Merger::default();
        let mut old_runs = Vec::new();
        let mut new_runs = Vec::new();
        for mut run in old {
            old_runs.push(merger.place(&mut run, &self.sides.old)?);
            if self.sides.share_inputs {
                new_runs.push(merger.place(&mut run, &self.sides.new)?);
            } else {
                // A page shows the new side over time, where these would pass for that side's own.
                run.imported.profile.marks.clear();
                run.imported.profile.gaps.clear();
            }
            merger.push(run);
        }
        for mut run in new {
            new_runs.push(merger.place(&mut run, &self.sides.new)?);
            merger.push(run);
        }
        Ok(MergedRuns { imported: merger.finish()?, old: old_runs, new: new_runs })
    }
}

/// Collects runs, and knows the ids that their events will have in the merged profile.
#[derive(Default)]
struct Merger {
    parts: Vec<Imported>,
    event_count: usize,
}

impl Merger {
    /// Returns what `side` takes from `run`, which must be the next to be pushed.
    fn place(&self, run: &mut Run, side: &Side<'_>) -> anyhow::Result<MergedRun> {
        let event = EventId::at(self.event_count + run.event_for(side)?.index());
        Ok(MergedRun { input: run.input.clone(), event })
    }

    fn push(&mut self, mut run: Run) {
        // The graph's heading shows the warnings of all inputs, so each must say which it is about.
        for diagnostic in &mut run.imported.profile.diagnostics {
            diagnostic.message = format!("{}: {}", printable(&run.input.name()), diagnostic.message);
        }
        self.event_count += run.profile().events.len();
        self.parts.push(run.imported);
    }

    fn finish(self) -> Result<Imported, Error> {
        Imported::merge(self.parts, EventMatching::Apart)
    }
}

fn event_name_of(runs: &[Run]) -> Option<&str> {
    runs.iter().find_map(Run::event_name)
}

fn check_same_event(run: &Run, earlier: &[Run]) -> anyhow::Result<()> {
    if let Some(name) = run.event_name()
        && let Some(other) =
            earlier.iter().find(|other| other.event_name().is_some_and(|other| other != name))
    {
        bail!(
            "{}: its event is {name}, but that of {} is {}; repeated runs must be of one event",
            run.input.name(),
            other.input.name(),
            other.event().name
        );
    }
    Ok(())
}

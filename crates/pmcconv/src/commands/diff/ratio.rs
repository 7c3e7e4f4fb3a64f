//! Dividing one event of a run by another.

use super::Diff;
use super::event_match::sampled_event;
use crate::batch::outcome::describe_kept;
use crate::cli::usage::usage;
use crate::output::errors::with_missing_flag;
use crate::output::target::Content;
use anyhow::Context;
use pmcconv_convert::report::{self, Comparison, Style};

impl Diff<'_> {
    pub fn divide_events(&self) -> anyhow::Result<()> {
        let name = self.sides.name();
        if self.sides.has_folder() {
            return Err(usage(format!("{name} is a folder, but a ratio of two events is that of one run")));
        }
        let imported = self.read_only_input()?;
        let profile = &imported.profile;
        let find = |event: Option<&String>| {
            sampled_event(profile, event.map(String::as_str)).with_context(|| name.clone())
        };
        let events = vec![find(self.args.view.event.first())?, find(self.args.versus.as_ref())?];
        self.note_unused_flags(&imported);

        let view = self.view(profile, events);
        let table = report::ratios_by(profile, &view, &self.by);
        let table = table.map_err(|error| with_missing_flag(error, profile, &view));
        let (table, account) = table.with_context(|| name.clone())?;
        self.tell(&name, &account.diagnostics);

        if let Some(target) = &self.graph {
            let options = self.graph_options();
            let drawn = target.write(Content::Text, self.console, |sink| {
                report::comparison_graph_with(profile, &view, Comparison::Ratio, &options, sink)
            });
            drawn.with_context(|| name.clone())?;
        }
        self.say_what_was_kept(&describe_kept(profile, &view, &account));
        let mut options = self.args.table.options();
        if options.style == Style::Json {
            options.input = Some(name);
        }
        self.print(&table, &options)
    }
}

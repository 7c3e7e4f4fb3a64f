//! The `diff` command: two runs, or two events of one run.

use crate::cli::DiffArgs;
use crate::console::Console;
use crate::output::{Guard, Target};
use crate::source::Source;
use crate::{events, plan, task};
use anyhow::Context;
use pmcconv_convert::Imported;
use pmcconv_convert::report::{self, Comparison};
use pmcconv_model::{Diagnostic, Error, EventId, EventMatching, Profile};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The two events to compare, in one profile.
struct Pair {
    imported: Imported,
    events: Vec<EventId>,
}

pub fn run(args: &DiffArgs, console: &Console) -> anyhow::Result<()> {
    args.viewing.check()?;
    args.table.one_by()?;
    let sources: Vec<_> = std::iter::once(&args.old).chain(&args.new).map(|path| Source::new(path)).collect();
    if args.viewing.event.len() > 1 || sources == [Source::Stdin, Source::Stdin] {
        return Err(crate::usage("diff takes one --event, and standard input only once"));
    }
    let guard = Guard::new(&sources);
    let beside =
        || sources.iter().rev().find_map(Source::own_path).map(|path| plan::beside(path, "diff.svg", &guard));
    let target = args.output.clone().or_else(beside).map_or(Target::Stdout, Target::new);
    guard.check(&target)?;
    let (read, size) = (
        Arc::<AtomicU64>::default(),
        sources.iter().filter_map(Source::metadata).map(|file| file.len()).sum::<u64>(),
    );
    let progress = || (read.load(Ordering::Relaxed), 3 * size);
    console.with_progress(progress, || {
        rayon::scope(|_| compare(args, &sources, (!args.no_graph).then_some(&target), &read, console))
    })
}

fn compare(
    args: &DiffArgs,
    sources: &[Source],
    graph: Option<&Target>,
    read: &Arc<AtomicU64>,
    console: &Console,
) -> anyhow::Result<()> {
    let Pair { imported, events } = load(args, sources, read, console)?;
    let (profile, by) = (&imported.profile, args.table.one_by()?);
    let name = sources.iter().map(Source::name).collect::<Vec<_>>().join(" and ");
    let (how, view) = match sources.len() {
        1 if events.iter().all(|id| profile.events[id.index()].period.is_some()) => {
            (Comparison::Ratio, args.viewing.weighed_by_events().view(profile, events))
        }
        1 => {
            console.diagnostic(
                &name,
                &Diagnostic::note("the periods are not known, so this is a ratio of samples"),
            );
            (Comparison::Ratio, args.viewing.view(profile, events))
        }
        _ => (
            if args.no_normalize { Comparison::Counts } else { Comparison::Shares },
            args.viewing.view(profile, events),
        ),
    };
    let table = if how == Comparison::Ratio {
        report::ratios(profile, &view, by)
    } else {
        report::changes(profile, &view, by, how)
    };
    let (table, account) = table.with_context(|| name.clone())?;
    account.diagnostics.iter().for_each(|diagnostic| console.diagnostic(&name, diagnostic));
    let summary = task::summarise(profile, &view, &account).2;
    if let Some(target) = graph {
        let draw = |sink: pmcconv_convert::Sink<'_>| {
            report::comparison_graph(profile, &view, how, &args.flame.options(), sink)
        };
        target.write(true, console, draw).with_context(|| name.clone())?;
        console.status(&format!("wrote {}: {summary}", target.name()));
    } else if args.viewing.filters() {
        console.status(&format!("{name}: {summary}"));
    }
    if graph == Some(&Target::Stdout) {
        return Ok(());
    }
    Target::Stdout.write(true, console, |sink| Ok(table.write(args.table.style(), args.table.top, sink)?))
}

fn load(
    args: &DiffArgs,
    sources: &[Source],
    read: &Arc<AtomicU64>,
    console: &Console,
) -> anyhow::Result<Pair> {
    let import = |source: &Source, roots: &[PathBuf]| {
        let imported = source.import(&args.reading.options(roots)?, args.reading.strict, read)?;
        imported
            .profile
            .diagnostics
            .iter()
            .for_each(|diagnostic| console.diagnostic(&source.name(), diagnostic));
        anyhow::Ok(imported)
    };
    let old = import(&sources[0], &args.old_root)?;
    let named = args.viewing.event.first();
    let (first, note) = choose(&old.profile, named).with_context(|| sources[0].name())?;
    let Some(source) = sources.get(1) else {
        let second = choose(&old.profile, args.versus.as_ref()).with_context(|| sources[0].name())?.0;
        return Ok(Pair { imported: old, events: vec![first, second] });
    };
    note.iter().for_each(|note| console.diagnostic(&sources[0].name(), note));
    let (new, old_name) = (import(source, &args.new_root)?, &old.profile.events[first.index()].name);
    let same_name = events::find(&new.profile, old_name).is_ok().then_some(old_name);
    let (second, _) =
        choose(&new.profile, args.versus.as_ref().or(named).or(same_name)).with_context(|| source.name())?;
    let new_name = &new.profile.events[second.index()].name;
    if args.versus.is_none() && new_name != old_name {
        console.diagnostic(
            &source.name(),
            &Diagnostic::warning(format!("it has no event {old_name}, so {new_name} is compared with that")),
        );
    }
    let second = EventId::at(old.profile.events.len() + second.index());
    Ok(Pair { imported: Imported::merge(vec![old, new], EventMatching::Apart)?, events: vec![first, second] })
}

/// An event that has samples.
fn choose(profile: &Profile, name: Option<&String>) -> Result<(EventId, Option<Diagnostic>), Error> {
    let (event, note) = match name {
        Some(name) => (Some(events::find(profile, name)?), None),
        None => events::default(profile),
    };
    let why = || {
        profile.why_empty.as_ref().filter(|_| name.is_none()).map_or(String::new(), |why| format!(": {why}"))
    };
    let event = event.filter(|id| profile.events[id.index()].samples > 0);
    Ok((event.ok_or_else(|| Error::Unavailable(format!("there are no samples to compare{}", why())))?, note))
}

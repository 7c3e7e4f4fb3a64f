//! Running every task of a command under one budget of threads and memory.

use crate::cli::Common;
use crate::console::Console;
use crate::discover::discover;
use crate::output::{Guard, Target, is_closed_pipe};
use crate::plan::{Task, is_compressed, plan};
use crate::product::{EventUse, Product};
use crate::source::Source;
use crate::task::{Outcome, Run};
use serde_json::json;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Larger inputs take all threads, one input at a time. Smaller ones take a thread each.
const LARGE_INPUT: u64 = 32 << 20;
const USUAL_COMPRESSION: u64 = 10;

struct Slot<'a> {
    task: &'a Task,
    /// The bytes that it will read, roughly.
    work: u64,
    read: Arc<AtomicU64>,
    outcome: OnceLock<Outcome>,
}

pub fn run(product: &Product, args: &Common, console: &Console) -> anyhow::Result<ExitCode> {
    args.viewing.check()?;
    let options = args.reading.options(&[])?;
    let inputs = discover(args, options.format, console)?;
    inputs.failures.iter().for_each(|failure| console.error(failure));
    anyhow::ensure!(
        !inputs.found.is_empty(),
        "no profile was found{}",
        if inputs.has_folders { " in the folders given" } else { "" }
    );
    let also_read = args.reading.image.iter().map(|(path, _)| path).chain(&args.batch.files_from);
    let also_read: Vec<_> = also_read.map(|path| Source::new(path)).collect();
    let guard = Guard::new(inputs.found.iter().map(|input| &input.source).chain(&also_read));
    let summary = args.batch.summary.clone().map(Target::new);
    summary.iter().try_for_each(|summary| guard.claim(summary))?;

    let splits_events =
        product.event_use() == EventUse::One && (args.batch.all_events || args.viewing.event.len() > 1);
    let tasks = plan(inputs.found, product, &args.batch, splits_events, &guard)?;
    let slots: Vec<_> = tasks
        .iter()
        .map(|task| Slot { task, work: 2 * size(task), read: Arc::default(), outcome: OnceLock::new() })
        .collect();
    let progress = || {
        let done = |slot: &Slot<'_>| {
            if slot.outcome.get().is_some() { slot.work } else { slot.read.load(Relaxed).min(slot.work) }
        };
        (slots.iter().map(done).sum(), slots.iter().map(|slot| slot.work).sum())
    };
    let run = Run { product, args, options, guard, console, splits_events, is_single: slots.len() == 1 };
    console.with_progress(progress, || run_all(&run, &slots))?;

    let failures = || slots.iter().filter_map(|slot| Some((slot.task, failure(slot.outcome.get()?)?)));
    if let Some(summary) = summary {
        summary.write(true, console, |sink| Ok(sink.write_all(summary_lines(&slots).as_bytes())?))?;
    }
    let failed: Vec<_> = failures().map(|(task, _)| task.name()).collect();
    if slots.len() > 1 && !failed.is_empty() {
        let more = if failed.len() > 10 { ", ..." } else { "" };
        console.status(&format!(
            "{} of {} inputs failed: {}{more}",
            failed.len(),
            slots.len(),
            failed[..failed.len().min(10)].join(", ")
        ));
    }
    let is_usage = failures().any(|(_, error)| error.is::<crate::Usage>());
    Ok(ExitCode::from(if is_usage { 2 } else { u8::from(!failed.is_empty() || !inputs.failures.is_empty()) }))
}

fn failure(outcome: &Outcome) -> Option<&anyhow::Error> {
    outcome.error.as_ref().filter(|error| !is_closed_pipe(error))
}

/// A pipe counts as large.
fn size(task: &Task) -> u64 {
    let size = |source: &Source| match source.metadata() {
        Some(file) if file.is_file() => {
            file.len() * if source.path().is_some_and(is_compressed) { USUAL_COMPRESSION } else { 1 }
        }
        Some(_) => LARGE_INPUT,
        None => 0,
    };
    task.sources.iter().map(size).sum()
}

fn run_all(run: &Run<'_>, slots: &[Slot<'_>]) -> anyhow::Result<()> {
    let is_closed = AtomicBool::new(false);
    let work = |slot: &Slot<'_>| {
        if !is_closed.load(Relaxed) {
            let outcome = slot.outcome.get_or_init(|| run.run(slot.task, &slot.read));
            failure(outcome).into_iter().for_each(|error| run.console.error(error));
            is_closed.fetch_or(outcome.error.as_ref().is_some_and(is_closed_pipe), Relaxed);
        }
    };
    // Outputs that share a stream must come in order.
    let takes_all =
        |slot: &&Slot<'_>| slots.len() == 1 || slot.work >= 2 * LARGE_INPUT || slot.task.target.is_stream();
    let (large, small): (Vec<_>, Vec<_>) = slots.iter().partition(takes_all);
    rayon::scope(|_| large.into_iter().for_each(work));

    // In a shared pool, a thread that waits would start another input, with no bound on how many are open.
    let pools = (0..rayon::current_num_threads().min(small.len()))
        .map(|_| rayon::ThreadPoolBuilder::new().num_threads(1).build());
    let (pools, next) = (pools.collect::<Result<Vec<_>, _>>()?, AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for pool in &pools {
            scope.spawn(|| {
                std::iter::from_fn(|| small.get(next.fetch_add(1, Relaxed)))
                    .for_each(|slot| pool.install(|| work(slot)))
            });
        }
    });
    Ok(())
}

fn summary_lines(slots: &[Slot<'_>]) -> String {
    let finished = slots.iter().filter_map(|slot| Some((slot.task, slot.outcome.get()?)));
    let lines = finished.flat_map(|(task, outcome)| {
        let status = match failure(outcome) {
            Some(_) => "failed",
            None if outcome.written.is_empty() && !outcome.skipped.is_empty() => "skipped",
            None => "ok",
        };
        task.sources.iter().map(move |source| {
            let line = json!({
                "input": source.name(),
                "status": status,
                "format": outcome.format,
                "outputs": outcome.written.iter().chain(&outcome.skipped).collect::<Vec<_>>(),
                "samples": outcome.samples,
                "kept": outcome.kept,
                "warnings": outcome.diagnostics.iter().map(|diagnostic| &diagnostic.message).collect::<Vec<_>>(),
                "error": failure(outcome).map(crate::console::describe),
            });
            format!("{line}\n")
        })
    });
    lines.collect()
}

//! Running every task of a batch under one budget of threads and memory.

use super::input_arg::{InputArg, PASSES};
use super::outcome::Outcome;
use super::plan::Task;
use super::task::{BatchContext, run_task};
use crate::compressed_name::has_compressed_name;
use crate::output::console::Progress;
use crate::output::errors::is_closed_pipe;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Larger inputs take all threads, one input at a time. Smaller ones take a thread each.
const LARGE_INPUT: u64 = 32 << 20;
/// A compressed input is taken to unpack to this many times its size.
const USUAL_COMPRESSION: u64 = 10;

pub struct ScheduledTask {
    pub task: Task,
    /// This is set when the task ends. It stays empty if the output's pipe was closed before it began.
    pub outcome: OnceLock<Outcome>,
    /// An estimate of its inputs' bytes, unpacked.
    size: u64,
    bytes_read: Arc<AtomicU64>,
}

impl ScheduledTask {
    pub fn new(task: Task) -> Self {
        let size = task.inputs.iter().map(estimate_size).sum();
        Self { task, outcome: OnceLock::new(), size, bytes_read: Arc::default() }
    }

    fn bytes_to_read(&self) -> u64 {
        PASSES * self.size
    }

    fn bytes_done(&self) -> u64 {
        match self.outcome.get() {
            Some(_) => self.bytes_to_read(),
            None => self.bytes_read.load(Relaxed).min(self.bytes_to_read()),
        }
    }
}

/// A pipe counts as large.
fn estimate_size(input: &InputArg) -> u64 {
    match input.metadata() {
        None => 0,
        Some(file) if !file.is_file() => LARGE_INPUT,
        Some(file) if input.path().is_some_and(has_compressed_name) => file.len() * USUAL_COMPRESSION,
        Some(file) => file.len(),
    }
}

pub fn run_all(batch: &BatchContext<'_>, tasks: &[ScheduledTask]) -> anyhow::Result<()> {
    let is_pipe_closed = AtomicBool::new(false);
    let run = |scheduled: &ScheduledTask| {
        if is_pipe_closed.load(Relaxed) {
            return;
        }
        let outcome =
            scheduled.outcome.get_or_init(|| run_task(batch, &scheduled.task, &scheduled.bytes_read));
        match &outcome.error {
            Some(error) if is_closed_pipe(error) => is_pipe_closed.store(true, Relaxed),
            Some(error) => batch.console.error(error),
            None => {}
        }
    };
    // Outputs that share a stream must come in order.
    let runs_alone = |scheduled: &&ScheduledTask| {
        tasks.len() == 1 || scheduled.size >= LARGE_INPUT || scheduled.task.target.is_stream()
    };
    let (alone, small): (Vec<_>, Vec<_>) = tasks.iter().partition(runs_alone);
    let progress = || Progress {
        done: tasks.iter().map(ScheduledTask::bytes_done).sum(),
        total: tasks.iter().map(ScheduledTask::bytes_to_read).sum(),
    };
    batch.console.with_progress(progress, || {
        rayon::scope(|_| alone.into_iter().for_each(run));
        run_side_by_side(&small, run)
    })
}

/// Each thread gets a pool of its own. In a shared pool, a thread that waits would start another input,
/// with no bound on how many are open.
fn run_side_by_side(tasks: &[&ScheduledTask], run: impl Fn(&ScheduledTask) + Sync) -> anyhow::Result<()> {
    let mut pools = Vec::new();
    for _ in 0..rayon::current_num_threads().min(tasks.len()) {
        pools.push(rayon::ThreadPoolBuilder::new().num_threads(1).build()?);
    }
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for pool in &pools {
            scope.spawn(|| {
                while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
                    pool.install(|| run(task));
                }
            });
        }
    });
    Ok(())
}

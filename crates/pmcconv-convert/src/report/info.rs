//! What a profile holds, and what is missing from it.

use crate::advice::Advice;
use crate::formats::export::Sink;
use crate::report::cell::Cell;
use crate::report::{Style, Table};
use crate::units::{self, percent, seconds};
use pmcconv_model::{
    Account, Cpu, Detail, Error, ImageId, NameOrigin, NamedBatch, PerWorker, Presence, Profile, ThreadId,
    View, printable, stream,
};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io;

const BUSIEST: usize = 10;

#[derive(Default)]
struct Census {
    /// Samples, and the first and last time.
    cpus: BTreeMap<Cpu, (u64, i64, i64)>,
    threads: foldhash::HashMap<ThreadId, u64>,
    /// Samples with a frame there.
    images: foldhash::HashMap<ImageId, u64>,
}

impl Census {
    fn add_cpu(&mut self, cpu: Cpu, (samples, first, last): (u64, i64, i64)) {
        let known = self.cpus.entry(cpu).or_insert((0, first, last));
        *known = (known.0 + samples, known.1.min(first), known.2.max(last));
    }

    fn count(&mut self, profile: &Profile, batch: NamedBatch<'_>) {
        let (frames, mut images) = (batch.frames(), Vec::new());
        batch.for_each(|named| {
            let sample = named.sample;
            // A sized event's samples are another event's over again.
            if profile.events[sample.event.index()].is_sized {
                return;
            }
            sample
                .cpu
                .into_iter()
                .for_each(|cpu| self.add_cpu(cpu, (sample.count, sample.time, sample.time)));
            let add = |total: &mut u64| *total = total.saturating_add(sample.count);
            add(self.threads.entry(sample.thread).or_default());
            images.extend(named.stack.iter().filter_map(|frame| frames[frame.index()].image));
            images.dedup();
            images.sort_unstable();
            images.dedup();
            images.drain(..).for_each(|image| add(self.images.entry(image).or_default()));
        });
    }
}

/// A summary of one profile.
pub struct Info<'a> {
    profile: &'a Profile,
    advice: Advice,
    account: Account,
    samples: u64,
    events: Table,
    cpus: Table,
    processes: Table,
    files: Table,
    /// Of the files that the samples need, by share.
    paths: Vec<Vec<u8>>,
}

impl<'a> Info<'a> {
    /// Reads the samples that `view` keeps.
    pub fn new(profile: &'a Profile, view: &View) -> Result<Self, Error> {
        let workers = PerWorker::<Census>::default();
        let count = |batch: NamedBatch<'_>| workers.with(|census| census.count(profile, batch));
        let (_, account) = stream(profile, view, Detail::Function, count, |(), _| Ok(()))?;
        let (mut census, mut by_process, mut by_image) =
            (Census::default(), BTreeMap::new(), BTreeMap::new());
        let add = |total: &mut u64, samples: u64| *total = total.saturating_add(samples);
        for part in workers.into_states() {
            part.cpus.into_iter().for_each(|(cpu, seen)| census.add_cpu(cpu, seen));
            for (process, samples) in
                part.threads.into_iter().map(|(thread, samples)| (profile.process_of(thread), samples))
            {
                add(by_process.entry((process.pid, process.label())).or_default(), samples);
            }
            part.images
                .into_iter()
                .for_each(|(image, samples)| add(by_image.entry(image).or_default(), samples));
        }
        let samples = by_process.values().fold(0, |total: u64, &part| total.saturating_add(part));

        let mut cpus = Table::new(
            "samples by CPU, with the seconds of the first and last".into(),
            &["cpu", "samples", "first", "last"],
        );
        cpus.rows.extend(census.cpus.iter().map(|(cpu, &(samples, first, last))| {
            vec![
                Cell::Count(cpu.0.into()),
                Cell::Count(samples),
                Cell::Number { value: seconds(first), decimals: 3 },
                Cell::Number { value: seconds(last), decimals: 3 },
            ]
        }));
        let mut busiest: Vec<_> = by_process.into_iter().filter(|_| profile.holds.processes).collect();
        busiest.sort_by_key(|&(_, samples)| std::cmp::Reverse(samples));
        let mut processes =
            Table::new("busiest processes".into(), &["name", "pid", "samples", "samples_percent"]);
        processes.name_columns = 1;
        processes.rows.extend(busiest.into_iter().take(BUSIEST).map(|((pid, name), own)| {
            let pid = pid.try_into().map_or(Cell::Number { value: pid.into(), decimals: 0 }, Cell::Count);
            vec![Cell::text(name), pid, Cell::Count(own), Cell::Percent(percent(own, samples))]
        }));
        let (files, paths) = files(profile, by_image, samples);
        Ok(Self {
            profile,
            events: events(profile, view, &account),
            advice: Advice::default(),
            account,
            samples,
            cpus,
            processes,
            files,
            paths,
        })
    }

    /// Returns the same summary with the caller's advice in its messages.
    pub fn with_advice(self, advice: Advice) -> Self {
        Self { advice, ..self }
    }

    /// What was kept, and what was noticed.
    pub fn into_account(self) -> Account {
        self.account
    }

    /// The files that the samples need, by share, found or not.
    pub fn files(&self) -> &Table {
        &self.files
    }

    /// Writes their paths on the recorded machine, one a line, for `tar -T`.
    pub fn write_paths(&self, sink: Sink<'_>) -> io::Result<()> {
        self.paths.iter().try_for_each(|path| sink.write_all(&[path, &b"\n"[..]].concat()))
    }

    fn missing_files(&self) -> Table {
        let mut missing = Table::new(
            format!("files not found{}", self.advice.for_missing_files),
            &["path", "samples", "samples_percent"],
        );
        missing.name_columns = 1;
        missing
            .rows
            .extend(self.files.rows.iter().filter(|row| row[3] == Cell::Empty).map(|row| row[..3].to_vec()));
        missing
    }

    fn embedded_files(&self) -> Table {
        let mut embedded =
            Table::new(format!("embedded files{}", self.advice.for_embedded_files), &["path", "bytes"]);
        embedded.name_columns = 1;
        embedded.rows.extend(
            self.profile.attachments.iter().map(|(path, len)| vec![Cell::text(path), Cell::Count(*len)]),
        );
        embedded
    }

    fn no_samples(&self) -> Option<&str> {
        self.profile
            .why_empty
            .as_deref()
            .filter(|_| self.profile.events.iter().all(|event| event.samples == 0))
    }

    /// Writes it for reading. `input` is the name to show.
    pub fn write_text(&self, input: &str, sink: Sink<'_>) -> io::Result<()> {
        let profile = self.profile;
        let own = [
            ("format", Some(profile.format.into())),
            ("started", profile.started.map(units::date)),
            ("duration", units::duration(profile, profile.duration())),
            ("samples", Some(self.no_samples().map_or(self.samples.to_string(), |why| format!("0: {why}")))),
            (
                "counters",
                Some(profile.counters.len()).filter(|&count| count > 0).map(|count| count.to_string()),
            ),
            ("marks", Some(profile.marks.len()).filter(|&count| count > 0).map(|count| count.to_string())),
        ];
        let facts = profile.facts.iter().map(|(key, value)| (key.as_str(), Some(value.clone())));
        writeln!(sink, "{}", printable(input))?;
        for (key, value) in own.into_iter().chain(facts) {
            value.map_or(Ok(()), |value| writeln!(sink, "  {:<14} {}", printable(key), printable(&value)))?;
        }
        for table in
            [&self.events, &self.cpus, &self.processes, &self.missing_files(), &self.embedded_files()]
        {
            if !table.rows.is_empty() {
                writeln!(sink)?;
                table.write(Style::Aligned, None, sink)?;
            }
        }
        Ok(())
    }

    /// Writes it as one line of JSON.
    pub fn write_json(&self, input: &str, sink: Sink<'_>) -> io::Result<()> {
        let profile = self.profile;
        let facts = profile
            .facts
            .iter()
            .map(|(key, value)| (printable(key).replace(' ', "_"), json!(printable(value))));
        let facts: Map<_, _> = facts.collect();
        let warnings =
            profile.diagnostics.iter().chain(&self.account.diagnostics).map(|diagnostic| &diagnostic.message);
        let object = json!({
            "input": printable(input),
            "format": profile.format,
            "version": facts.get("version"),
            "architecture": facts.get("architecture"),
            "started": profile.started.map(units::date),
            "duration": profile.holds.times.then(|| seconds(profile.duration())),
            "samples": self.samples,
            "why_no_samples": self.no_samples(),
            "events": self.events.json_rows(),
            "cpus": self.cpus.json_rows(),
            "processes": self.processes.json_rows(),
            "files": self.files.json_rows(),
            "missing_files": self.missing_files().json_rows(),
            "embedded_files": self.embedded_files().json_rows(),
            "counters": profile.counters.len(),
            "marks": profile.marks.len(),
            "facts": facts,
            "warnings": warnings.map(|message| json!(message)).collect::<Value>(),
        });
        writeln!(sink, "{object}")
    }
}

fn events(profile: &Profile, view: &View, account: &Account) -> Table {
    let mut table = Table::new("events".into(), &["name", "samples", "period", "id", "name_is"]);
    table.name_columns = 1;
    table.rows.extend(view.events.iter().map(|id| {
        let event = &profile.events[id.index()];
        let origin = match event.origin {
            NameOrigin::Recorded => "recorded",
            NameOrigin::LookedUp => "looked up",
            NameOrigin::Doubtful => "in doubt",
            NameOrigin::Given => "given",
            _ => "unknown",
        };
        let (period, raw_id) =
            (event.period.map_or(Cell::Empty, Cell::Count), event.id.map(|id| format!("{id:#x}")));
        let samples = Cell::Count(account.kept[id.index()].samples);
        vec![
            Cell::text(&event.name),
            samples,
            period,
            raw_id.map_or(Cell::Empty, Cell::Text),
            Cell::text(origin),
        ]
    }));
    table
}

fn files(profile: &Profile, by_image: BTreeMap<ImageId, u64>, total: u64) -> (Table, Vec<Vec<u8>>) {
    let mut by_path = BTreeMap::<_, u64>::new();
    for (image, samples) in
        by_image.into_iter().map(|(image, samples)| (&profile.images[image.index()], samples))
    {
        if image.presence != Presence::NotNeeded {
            let own = by_path.entry((&image.path, image.is_kernel, &image.found_at)).or_default();
            *own = own.saturating_add(samples).min(total);
        }
    }
    let mut needed: Vec<_> = by_path.into_iter().collect();
    needed.sort_by_key(|&(_, samples)| std::cmp::Reverse(samples));
    let mut table =
        Table::new("files that the samples need".into(), &["path", "samples", "samples_percent", "found_at"]);
    let (mut paths, mut listed) = (Vec::new(), BTreeSet::new());
    for ((path, is_kernel, found_at), samples) in needed {
        let found = found_at.as_ref().map_or(Cell::Empty, |path| Cell::text(path.to_string_lossy()));
        let text = String::from_utf8_lossy(path);
        table.rows.push(vec![
            Cell::text(&text),
            Cell::Count(samples),
            Cell::Percent(percent(samples, total)),
            found,
        ]);
        // Up to FreeBSD 13, the kernel and its modules have bare names.
        let is_third_party = found_at
            .as_ref()
            .and_then(|path| path.parent())
            .is_some_and(|folder| folder.ends_with("modules"));
        let folder: &[u8] = if is_third_party { b"/boot/modules/" } else { b"/boot/kernel/" };
        let path = if is_kernel && !path.contains(&b'/') { [folder, path].concat() } else { path.clone() };
        // tar takes a line that starts with a dash for an option.
        if path.starts_with(b"/") && printable(&text) == text && listed.insert(path.clone()) {
            paths.push(path);
        }
    }
    (table, paths)
}

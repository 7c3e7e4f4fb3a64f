//! Callgrind's text, as `pmcstat -F` writes for KCachegrind.
//!
//! A reader takes a function's total from the calls to it. So a sample is charged to the first call
//! of each function in its stack, which keeps recursion from being counted twice.

use crate::formats::export::{Job, Sink};
use foldhash::HashMap;
use pmcconv_model::{Account, Detail, Error, Frame, ImageId, Stacks, printable, tally};
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

/// Calls the outermost frames that other stacks call too, or their totals would fall short.
const ROOT: &str = "(root)";

/// An address and a line.
type Position = (u64, u32);
/// By column. Few of the events occur at any one place.
type Costs = BTreeMap<usize, u64>;

#[derive(Default)]
struct Function<'a> {
    name: &'a str,
    image: Option<ImageId>,
    file: Option<&'a str>,
    own: BTreeMap<Position, Costs>,
    calls: BTreeMap<(Position, usize), Costs>,
    is_called: bool,
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let mut view = job.view.clone();
    view.group_by.clear();
    let stacks = tally(job.profile, &view, Detail::Address)?;
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    let token = |name: &str| name.replace(|c: char| !c.is_ascii_graphic() || c == ':' || c == ',', "_");
    let events: Vec<_> =
        view.events.iter().map(|event| token(&job.profile.events[event.index()].name)).collect();
    let totals: Vec<_> =
        view.events.iter().map(|event| stacks.account.kept[event.index()].weight.to_string()).collect();
    writeln!(sink, "# callgrind format\nversion: 1\ncreator: pmcconv\npositions: instr line")?;
    writeln!(sink, "events: {}\nsummary: {}", events.join(" "), totals.join(" "))?;
    write_functions(&mut sink, job, &functions(job, &stacks))?;
    sink.flush()?;
    Ok(stacks.account)
}

/// The first is the root.
fn functions<'a>(job: &Job<'_>, stacks: &'a Stacks) -> Vec<Function<'a>> {
    let (mut functions, mut indexes) =
        (vec![Function { name: ROOT, ..Function::default() }], HashMap::default());
    let place = |frame: &'a Frame| {
        let index = *indexes.entry((&frame.label, frame.image)).or_insert(functions.len());
        if index == functions.len() {
            functions.push(Function { name: &frame.label, image: frame.image, ..Function::default() });
        }
        let line = frame
            .line
            .as_ref()
            .filter(|line| *functions[index].file.get_or_insert(&line.file) == &*line.file);
        let base = frame.image.map_or(0, |image| job.profile.images[image.index()].base);
        (index, (base.wrapping_add(frame.offset.unwrap_or(0)), line.map_or(0, |line| line.line)))
    };
    let places: Vec<_> = stacks.frames.iter().map(place).collect();
    let mut last_rows = vec![usize::MAX; functions.len()];
    for (number, row) in stacks.rows.iter().enumerate() {
        let column = job.view.events.iter().position(|&event| event == row.event).unwrap_or(0);
        let (mut caller, mut position) = (0, (0, 0));
        for &(callee, place) in stacks.stack(row).iter().map(|frame| &places[frame.index()]) {
            let is_first = std::mem::replace(&mut last_rows[callee], number) != number;
            let cost =
                functions[caller].calls.entry((position, callee)).or_default().entry(column).or_default();
            *cost += if is_first { row.amount.weight } else { 0 };
            functions[callee].is_called |= caller != 0;
            (caller, position) = (callee, place);
        }
        *functions[caller].own.entry(position).or_default().entry(column).or_default() += row.amount.weight;
    }
    let from_root = std::mem::take(&mut functions[0].calls);
    functions[0].calls =
        from_root.into_iter().filter(|&((_, callee), _)| functions[callee].is_called).collect();
    functions
}

fn write_functions(sink: &mut impl Write, job: &Job<'_>, functions: &[Function<'_>]) -> io::Result<()> {
    // Every name is numbered, or one that begins with a number in brackets would be misread.
    let mut numbers = HashMap::default();
    let mut name = |kind: &'static str, name: &str| {
        let next = numbers.len() + 1;
        match *numbers.entry((kind, name.to_owned())).or_insert(next) {
            number if number == next => format!("({number}) {}", printable(name)),
            number => format!("({number})"),
        }
    };
    let mut identify = |function: &Function<'_>, [object_key, file_key, name_key]: [&str; 3]| {
        let object = function.image.map(|image| job.profile.images[image.index()].path_text());
        let object = object.filter(|path| !path.is_empty()).unwrap_or("???".into());
        // Readers tell functions apart by file, so one with no source is filed under its object.
        let file = function.file.map_or(format!("[{}]", pmcconv_model::base_name(&object)), String::from);
        let (object, file, function) = (name("ob", &object), name("fl", &file), name("fn", function.name));
        format!("{object_key}={object}\n{file_key}={file}\n{name_key}={function}")
    };
    let line = |(address, line): Position, costs: &Costs| {
        let columns = 0..costs.keys().last().map_or(0, |last| last + 1);
        columns.fold(format!("{address:#x} {line}"), |text, column| {
            format!("{text} {}", costs.get(&column).unwrap_or(&0))
        })
    };
    for function in functions.iter().filter(|function| function.own.len() + function.calls.len() > 0) {
        writeln!(sink, "\n{}", identify(function, ["ob", "fl", "fn"]))?;
        function.own.iter().try_for_each(|(&position, costs)| writeln!(sink, "{}", line(position, costs)))?;
        for (&(position, callee), costs) in &function.calls {
            // Sampling does not count calls, and readers pass over a count of 0.
            writeln!(
                sink,
                "{}\ncalls=1 0 0\n{}",
                identify(&functions[callee], ["cob", "cfi", "cfn"]),
                line(position, costs)
            )?;
        }
    }
    Ok(())
}

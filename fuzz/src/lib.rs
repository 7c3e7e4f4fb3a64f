//! What the fuzz targets share. Nothing may panic, and every sample must be accounted for.

use pmcconv_convert::report::{self, By, Comparison, Style};
use pmcconv_convert::{
    DumpStyle, ExportOptions, FlameOrder, ImportOptions, Imported, Info, Input, InputFormat, OutputFormat,
};
use pmcconv_model::{Detail, Error, EventId, GroupBy, Profile, View, tally};
use pmcconv_symbols::{Finder, Search};
use std::io::{Cursor, sink};
use std::path::Path;
use std::sync::{Arc, LazyLock};

static FINDER: LazyLock<Arc<Finder>> = LazyLock::new(|| {
    // The fuzzer's own thread does all the work, so that coverage repeats.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("no pool was built before");
    let corpora = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora");
    let mut search = Search::default();
    search.roots = vec![corpora.join("13.2-amd64/root"), corpora.join("14-amd64/root")];
    Arc::new(Finder::new(search))
});

/// Answers questions of yes or no with the bits of a number, from the lowest.
#[derive(Debug)]
pub struct Choices(pub usize);

impl Choices {
    /// Takes the next bit.
    pub fn choose(&mut self) -> bool {
        let is_set = self.0 & 1 == 1;
        self.0 >>= 1;
        is_set
    }
}

/// Reads `bytes` in one format, and checks that adding up its stacks loses no sample.
pub fn read(bytes: &[u8], format: InputFormat, mut options: ImportOptions) {
    options.format = Some(format);
    let Some(Imported { profile, .. }) = import(bytes, options) else { return };
    match tally(&profile, &view_of_all(&profile), Detail::Kind) {
        Ok(stacks) => {
            let kept = stacks.account.kept.iter().map(|kept| kept.samples);
            assert!(kept.eq(profile.events.iter().map(|event| event.samples)));
        }
        Err(error) => assert!(matches!(error, Error::Limit { .. }), "{error}"),
    }
}

/// Takes any input to every output. Its length chooses the options.
pub fn export(bytes: &[u8]) {
    let Some(imported) = import(bytes, ImportOptions::default()) else { return };
    // The lowest two bits are dropped, because the length of a binary input is a multiple of 4.
    let mut choices = Choices(bytes.len() >> 2);
    let mut all_events = view_of_all(&imported.profile);
    all_events.naming.lines = choices.choose();
    all_events.naming.addresses = choices.choose();
    all_events.collapse_recursion = choices.choose();
    let mut one_event = all_events.clone();
    one_event.events.truncate(1);
    let mut options = ExportOptions::default();
    options.flame.reverse = choices.choose();
    let orders = [FlameOrder::Name, FlameOrder::Width, FlameOrder::Time];
    options.flame.order = orders[bytes.len() % orders.len()];

    for &format in OutputFormat::ALL {
        let view = if format.holds_all_events() { &all_events } else { &one_event };
        check_output(format, &imported, view, &options);
    }
    write_reports(&imported.profile, &all_events, &one_event, &options);
    let style = if choices.choose() { DumpStyle::Json } else { DumpStyle::Text };
    if let Some(input) = input(bytes) {
        let _ = pmcconv_convert::dump(input, &ImportOptions::default(), style, &mut sink());
    }
}

fn check_output(format: OutputFormat, imported: &Imported, view: &View, options: &ExportOptions) {
    let mut output = Vec::new();
    let written = if format.is_folder() {
        format.write_folder(imported, view, options).map(drop)
    } else {
        format.write(imported, view, options, &mut output).map(drop)
    };
    assert!(
        matches!(written, Ok(()) | Err(Error::Unavailable(_) | Error::Limit { .. })),
        "{format:?}: {written:?}"
    );
    if format.is_text() {
        let text = String::from_utf8(output).expect("text is UTF-8");
        assert!(!text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')), "{format:?}");
    } else if format == OutputFormat::SYSPROF && written.is_ok() {
        let samples = |profile: &Profile| profile.events.first().map_or(0, |event| event.samples);
        let read_back = import(&output, ImportOptions::default()).expect("a capture reads back");
        assert_eq!(samples(&read_back.profile), samples(&imported.profile));
    }
}

/// A report may refuse a profile, but must not panic.
fn write_reports(profile: &Profile, all_events: &View, one_event: &View, options: &ExportOptions) {
    let reports = [
        report::shares(profile, all_events, By::Function),
        report::ratios(profile, all_events, By::File),
        report::timeline(profile, one_event, None),
        report::memory(profile, one_event, &[]),
    ];
    for (table, _) in reports.into_iter().flatten() {
        let _ = table.write(Style::Aligned, None, &mut sink());
    }
    let _ = report::comparison_graph(profile, all_events, Comparison::Shares, &options.flame, &mut sink());
    if let Ok(info) = Info::new(profile, all_events) {
        let _ = info.write_text("", &mut sink());
        let _ = info.write_json("", &mut sink());
    }
}

fn input(bytes: &[u8]) -> Option<Input> {
    Input::from_reader(Cursor::new(bytes.to_vec())).ok()
}

fn import(bytes: &[u8], mut options: ImportOptions) -> Option<Imported> {
    options.finder = FINDER.clone();
    // Exporters leave the freeing of their memory to the pool, which runs only when it is yielded to.
    while rayon::yield_now() == Some(rayon::Yield::Executed) {}
    pmcconv_convert::import(input(bytes)?, &options).ok()
}

fn view_of_all(profile: &Profile) -> View {
    let mut view = View::default();
    view.events = (0..profile.events.len()).map(EventId::at).collect();
    if profile.holds.processes {
        view.group_by = vec![GroupBy::Process, GroupBy::Thread];
    }
    view
}

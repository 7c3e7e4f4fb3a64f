//! What the fuzz targets share. Besides not panicking, every sample must be accounted for.

use pmcconv_convert::report::{self, By, Style};
use pmcconv_convert::{DumpStyle, ExportOptions, FlameOrder, ImportOptions, Imported, Info, Input, InputFormat, OutputFormat};
use pmcconv_model::{Detail, Error, EventId, GroupBy, Profile, View, tally};
use pmcconv_symbols::{Finder, Search};
use std::io::{Cursor, sink};
use std::sync::{Arc, LazyLock};

/// The fuzzer's own thread does all the work, so that coverage repeats.
static FINDER: LazyLock<Arc<Finder>> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("the first pool");
    let mut search = Search::default();
    let corpora = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora");
    search.roots = ["13.2-amd64/root", "14-amd64/root"].map(|root| corpora.join(root)).into();
    Arc::new(Finder::new(search))
});

fn input(bytes: &[u8]) -> Option<Input> {
    Input::from_reader(Cursor::new(bytes.to_vec())).ok()
}

fn import(bytes: &[u8], mut options: ImportOptions) -> Option<Imported> {
    options.finder = FINDER.clone();
    // Exporters leave their tidying to the pool.
    while rayon::yield_now() == Some(rayon::Yield::Executed) {}
    pmcconv_convert::import(input(bytes)?, &options).ok()
}

fn whole(profile: &Profile) -> View {
    let mut view = View::default();
    view.events = (0..profile.events.len()).map(EventId::at).collect();
    view.group_by.extend([GroupBy::Process, GroupBy::Thread].into_iter().filter(|_| profile.holds.processes));
    view
}

/// Reads `bytes` as the format of this name.
pub fn read(bytes: &[u8], format: &str, mut options: ImportOptions) {
    options.format = InputFormat::ALL.iter().copied().find(|known| known.name() == format);
    let Some(Imported { profile, .. }) = import(bytes, options) else { return };
    match tally(&profile, &whole(&profile), Detail::Kind) {
        Ok(stacks) => assert!(stacks.account.kept.iter().map(|kept| kept.samples).eq(profile.events.iter().map(|e| e.samples))),
        Err(error) => assert!(matches!(error, Error::Limit { .. }), "{error}"),
    }
}

/// Takes any input to every output. Its length chooses the options.
pub fn export(bytes: &[u8]) {
    let Some(imported) = import(bytes, ImportOptions::default()) else { return };
    let (profile, chosen) = (&imported.profile, |bit: u8| bytes.len() >> bit & 1 == 1);
    let (mut all, mut options) = (whole(profile), ExportOptions::default());
    (all.naming.lines, all.naming.addresses, all.collapse_recursion) = (chosen(2), chosen(3), chosen(4));
    options.flame.reverse = chosen(5);
    options.flame.order = [FlameOrder::Name, FlameOrder::Width, FlameOrder::Time][bytes.len() % 3];
    let mut one = all.clone();
    one.events.truncate(1);
    for format in OutputFormat::ALL {
        let (view, mut output) = (if format.holds_all_events() { &all } else { &one }, Vec::new());
        let written = match format.is_folder() {
            true => format.write_folder(&imported, view, &options).map(drop),
            false => format.write(&imported, view, &options, &mut output).map(drop),
        };
        assert!(matches!(written, Ok(()) | Err(Error::Unavailable(_) | Error::Limit { .. })), "{}: {written:?}", format.name());
        if format.is_text() {
            let text = String::from_utf8(output).expect("text is UTF-8");
            assert!(!text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')), "{}", format.name());
        } else if *format == OutputFormat::SYSPROF && written.is_ok() {
            let samples = |profile: &Profile| profile.events.first().map_or(0, |event| event.samples);
            assert_eq!(samples(&import(&output, ImportOptions::default()).expect("it reads back").profile), samples(profile));
        }
    }
    let tables = [
        report::shares(profile, &all, By::Function),
        report::ratios(profile, &all, By::File),
        report::timeline(profile, &one, None),
        report::memory(profile, &one, &[]),
    ];
    tables.into_iter().flatten().for_each(|(table, _)| drop(table.write(Style::Aligned, None, &mut sink())));
    let _ = report::comparison_graph(profile, &all, report::Comparison::Shares, &options.flame, &mut sink());
    let _ = Info::new(profile, &all).map(|info| (info.write_text("", &mut sink()), info.write_json("", &mut sink())));
    let style = if chosen(6) { DumpStyle::Json } else { DumpStyle::Text };
    let _ = input(bytes).map(|input| pmcconv_convert::dump(input, &ImportOptions::default(), style, &mut sink()));
}

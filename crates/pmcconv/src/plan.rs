//! Which inputs go to which outputs.

use crate::cli::BatchArgs;
use crate::discover::Found;
use crate::output::{Guard, Target};
use crate::product::Product;
use crate::source::Source;
use crate::usage;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Comes before an event's name in the name of its output.
pub const EVENT_MARK: &str = "--";

/// One profile to make, from one input or by merging several.
pub struct Task {
    pub sources: Vec<Source>,
    pub target: Target,
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["gz", "zst", "zstd", "xz"].iter().any(|known| end == *known))
}

/// `log` for `runs/log.pmc.gz`.
pub fn stem(path: &Path) -> OsString {
    let plain = if is_compressed(path) { path.with_extension("") } else { path.into() };
    plain.file_stem().unwrap_or_default().into()
}

fn named(mut stem: OsString, extension: &str) -> OsString {
    stem.push(format!(".{extension}"));
    stem
}

/// `log.svg` for `log.pmc`, or `log.pmc.svg` where that would be an input.
pub fn beside(input: &Path, extension: &str, guard: &Guard) -> PathBuf {
    let short = input.with_file_name(named(stem(input), extension));
    if guard.is_input(&short) { named(input.into(), extension).into() } else { short }
}

/// `log--EVENT.svg` for `log.svg`.
pub fn for_event(output: &Path, extension: &str, event: &str) -> PathBuf {
    let name = output.file_name().unwrap_or_default().as_bytes();
    let own_end = name.strip_suffix(format!(".{extension}").as_bytes()).map(<[u8]>::len);
    let (stem, end) = name.split_at(own_end.unwrap_or(output.file_stem().map_or(0, OsStr::len)));
    output.with_file_name(OsStr::from_bytes(&[stem, EVENT_MARK.as_bytes(), event.as_bytes(), end].concat()))
}

pub fn plan(
    found: Vec<Found>,
    product: &Product,
    args: &BatchArgs,
    splits_events: bool,
    guard: &Guard,
) -> anyhow::Result<Vec<Task>> {
    let prints = product.prints() && !splits_events && args.out_dir.is_none();
    let given = args.output.clone().map(Target::new).or(prints.then_some(Target::Stdout));
    if let Some(target) = &given {
        guard.check(target)?;
        let takes_several =
            target.is_stream() && (product.prints() || target.path() == Some(Path::new("/dev/null")));
        if found.len() > 1 && !args.merge && !takes_several {
            return Err(usage(
                "-o takes one input; give --out-dir for an output each, or --merge to add them up",
            ));
        }
    }
    let mut tasks = match (given, args.merge) {
        (Some(target), true) => {
            vec![Task { sources: found.into_iter().map(|input| input.source).collect(), target }]
        }
        (Some(target), false) => found
            .into_iter()
            .map(|input| Task { sources: vec![input.source], target: target.clone() })
            .collect(),
        (None, true) => {
            let first = found.first().and_then(|input| input.source.own_path());
            let folder = args.out_dir.as_deref().or(first.and_then(Path::parent));
            let target = folder.map_or(Target::Stdout, |folder| {
                Target::File(beside(&folder.join("merged"), product.extension(), guard))
            });
            vec![Task { sources: found.into_iter().map(|input| input.source).collect(), target }]
        }
        (None, false) => one_file_each(found, product.extension(), args.out_dir.as_deref(), guard),
    };
    tasks.retain(|task| !task.sources.is_empty());
    if tasks.iter().any(|task| task.target == Target::Stdout) && (splits_events || product.is_folder()) {
        return Err(usage("this writes several files, so it needs -o with a name, or --out-dir"));
    }
    Ok(tasks)
}

fn one_file_each(found: Vec<Found>, extension: &str, out_dir: Option<&Path>, guard: &Guard) -> Vec<Task> {
    let place = |input: &Found| {
        out_dir.map(|folder| folder.join(&input.relative)).or(input.source.own_path().map(PathBuf::from))
    };
    // Names that differ only in case are one file on macOS.
    let key = |path: &Path| path.as_os_str().to_ascii_lowercase();
    let mut wishes = HashMap::<_, usize>::new();
    found
        .iter()
        .filter_map(place)
        .for_each(|place| *wishes.entry(key(&beside(&place, extension, guard))).or_default() += 1);
    let mut taken: HashSet<_> =
        wishes.iter().filter(|&(_, &count)| count == 1).map(|(name, _)| name.clone()).collect();
    let mut name = |place: PathBuf| {
        let short = beside(&place, extension, guard);
        if wishes[&key(&short)] == 1 && !guard.is_input(&short) {
            return short;
        }
        let numbered = (2..).map(|number| format!("{number}.{extension}"));
        let mut names = std::iter::once(extension.into())
            .chain(numbered)
            .map(|end| PathBuf::from(named(place.clone().into(), &end)));
        names.find(|name| !guard.is_input(name) && taken.insert(key(name))).unwrap_or(short)
    };
    let task = |input: Found| Task {
        target: place(&input).map_or(Target::Stdout, |place| Target::File(name(place))),
        sources: vec![input.source],
    };
    found.into_iter().map(task).collect()
}

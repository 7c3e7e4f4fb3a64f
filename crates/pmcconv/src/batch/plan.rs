//! Which inputs go to which outputs.

use super::action::OutputKind;
use super::discover::FoundInput;
use super::earlier_output::{NamesakeSearch, Namesakes};
use super::input_arg::InputArg;
use crate::cli::common::BatchArgs;
use crate::cli::usage::usage;
use crate::output::guard::OverwriteGuard;
use crate::output::names::{MERGED_STEM, beside, with_added_extension};
use crate::output::target::Target;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// One profile to make, from one input or by merging several.
pub struct Task {
    pub inputs: Vec<InputArg>,
    pub target: Target,
    /// The files outside this batch whose output would get the same name.
    pub namesakes: Namesakes,
}

impl Task {
    fn new(inputs: Vec<InputArg>, target: Target) -> Self {
        Self { inputs, target, namesakes: Namesakes::default() }
    }

    pub fn name(&self) -> String {
        match &self.inputs[..] {
            [] => String::new(),
            [only] => only.name(),
            [first, others @ ..] => format!("{} and {} more", first.name(), others.len()),
        }
    }
}

pub struct Planner<'a> {
    pub kind: OutputKind,
    pub args: &'a BatchArgs,
    /// Whether each event gets a file of its own.
    pub splits_events: bool,
    pub guard: &'a OverwriteGuard,
}

impl Planner<'_> {
    /// There must be at least one input.
    pub fn plan(&self, inputs: Vec<FoundInput>) -> anyhow::Result<Vec<Task>> {
        let shared_target = self.shared_target(inputs.len())?;
        let tasks = if self.args.merge {
            let target = shared_target.unwrap_or_else(|| self.merged_target(&inputs[0]));
            vec![Task::new(inputs.into_iter().map(|input| input.arg).collect(), target)]
        } else if let Some(target) = shared_target {
            inputs.into_iter().map(|input| Task::new(vec![input.arg], target.clone())).collect()
        } else {
            self.one_file_each(inputs)
        };
        let writes_several_files = self.splits_events || self.kind.is_folder;
        if writes_several_files && tasks.iter().any(|task| task.target == Target::Stdout) {
            return Err(usage("this writes several files, so it needs -o with a name, or --out-dir"));
        }
        Ok(tasks)
    }

    /// Returns the one place for all outputs, if there is one.
    fn shared_target(&self, input_count: usize) -> anyhow::Result<Option<Target>> {
        let prints = self.kind.is_printed && !self.splits_events && self.args.out_dir.is_none();
        let target = match &self.args.output {
            Some(path) => Target::new(path.clone()),
            None if prints => Target::Stdout,
            None => return Ok(None),
        };
        self.guard.check(&target)?;
        let is_discarded = target.path() == Some(Path::new("/dev/null"));
        let takes_several = target.is_stream() && (self.kind.is_printed || is_discarded);
        if input_count > 1 && !self.args.merge && !takes_several {
            return Err(usage(
                "-o takes one input; give --out-dir for an output each, or --merge to add them up",
            ));
        }
        Ok(Some(target))
    }

    fn merged_target(&self, first: &FoundInput) -> Target {
        let beside_first = first.arg.path_in_a_folder().and_then(Path::parent);
        match self.args.out_dir.as_deref().or(beside_first) {
            Some(folder) => Target::File(self.short_name(&folder.join(MERGED_STEM))),
            None => Target::Stdout,
        }
    }

    /// Inputs whose outputs would have one name keep their own extensions, and are numbered if need be.
    fn one_file_each(&self, inputs: Vec<FoundInput>) -> Vec<Task> {
        let mut claimants = HashMap::<OsString, usize>::new();
        for path in inputs.iter().filter_map(|input| self.path_to_name_after(input)) {
            *claimants.entry(without_case(&self.short_name(&path))).or_default() += 1;
        }
        claimants.retain(|_, count| *count == 1);
        let undisputed: HashSet<_> = claimants.into_keys().collect();
        let mut taken = undisputed.clone();

        let mut output_of = |path: PathBuf| {
            let short = self.short_name(&path);
            if undisputed.contains(&without_case(&short)) && !self.guard.is_input(&short) {
                return short;
            }
            let is_free = |name: &PathBuf| !self.guard.is_input(name) && taken.insert(without_case(name));
            self.long_names(&path).find(is_free).unwrap_or(short)
        };
        let mut tasks = Vec::new();
        let mut search = NamesakeSearch::default();
        for input in inputs {
            let named_after = self.path_to_name_after(&input);
            let short = named_after.as_deref().map(|path| self.short_name(path));
            let output = named_after.map(&mut output_of);
            let namesakes = match input.arg.path_in_a_folder() {
                Some(path) if output == short => search.namesakes_of(path),
                _ => Namesakes::default(),
            };
            let target = output.map_or(Target::Stdout, Target::File);
            tasks.push(Task { inputs: vec![input.arg], target, namesakes });
        }
        tasks
    }

    /// Returns the input's path, or what that would be in the output folder.
    fn path_to_name_after(&self, input: &FoundInput) -> Option<PathBuf> {
        match &self.args.out_dir {
            Some(folder) => Some(folder.join(&input.relative_path)),
            None => input.arg.path_in_a_folder().map(PathBuf::from),
        }
    }

    fn short_name(&self, input: &Path) -> PathBuf {
        beside(input, self.kind.extension, self.guard)
    }

    /// Returns `log.pmc.svg`, `log.pmc.2.svg` and so on.
    fn long_names(&self, input: &Path) -> impl Iterator<Item = PathBuf> {
        let extension = self.kind.extension;
        let numbered = (2..).map(move |number| format!("{number}.{extension}"));
        let endings = std::iter::once(extension.into()).chain(numbered);
        endings.map(|ending| with_added_extension(input, &ending))
    }
}

/// Names that differ only in case are one file on macOS.
fn without_case(path: &Path) -> OsString {
    path.as_os_str().to_ascii_lowercase()
}

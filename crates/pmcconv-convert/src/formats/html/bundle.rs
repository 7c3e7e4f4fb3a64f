//! Joins the explorer's JavaScript modules into one script, because a page of one file cannot import.
//!
//! Each module becomes a block, which comes after the blocks of those that it imports. It ends by putting its
//! exports into a map, from which later blocks take them. This is no parser of JavaScript, so the modules keep
//! to these rules:
//!
//! - An import is `import { a, b } from "./relative.js";`, which may span lines. Imports form no circle.
//! - An export is `export` before `function`, `async function`, `const` or `class`.
//! - Both start their line.
//! - No string spans lines, because indentation, blank lines and lines of comment are dropped.

use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The script's variable that maps a module's path to its exports.
const EXPORTS_BY_PATH: &str = "bundledModules";

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^import \{([\w,\s]*)\} from "(\.[^"]*)";$"#));
static EXPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^export ((?:const|class|(?:async )?function\*?) (\w+).*)"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A module or a style sheet.
pub(super) struct SourceFile {
    /// The file's path within the explorer's folder.
    pub path: &'static str,
    pub text: &'static str,
}

/// Returns one script that runs the module `entry` after all that it imports, or says which rule is broken.
pub(super) fn bundle(files: &[SourceFile], entry: &str) -> Result<String, String> {
    let script = format!("const {EXPORTS_BY_PATH} = new Map();\n");
    let mut bundle = Bundle { files, script, exports: HashMap::new() };
    bundle.add(entry)?;
    Ok(bundle.script)
}

struct Bundle<'a> {
    files: &'a [SourceFile],
    script: String,
    /// The names that each module exports. A module has `None` while its imports are being added.
    exports: HashMap<String, Option<Vec<String>>>,
}

impl Bundle<'_> {
    /// Adds the module at `path`, unless the script has it, and returns the names that it exports.
    fn add(&mut self, path: &str) -> Result<Vec<String>, String> {
        if let Some(exports) = self.exports.get(path) {
            return exports.clone().ok_or_else(|| format!("{path} is in a circle of imports"));
        }
        self.exports.insert(path.to_owned(), None);
        let file =
            self.files.iter().find(|file| file.path == path).ok_or_else(|| format!("{path} is missing"))?;

        let mut body = String::new();
        let mut exports = Vec::new();
        let mut lines = code_lines(file.text).into_iter();
        while let Some(line) = lines.next() {
            if line.starts_with("import ") {
                body += &self.import(path, &whole_statement(line, &mut lines))?;
            } else if line.starts_with("export ") {
                let export =
                    EXPORT.captures(line).ok_or_else(|| format!("{path}: `{line}` cannot be bundled"))?;
                body += &export[1];
                exports.push(export[2].to_owned());
            } else {
                body += line;
            }
            body.push('\n');
        }
        let names = exports.join(", ");
        self.script += &format!("{{\n{body}{EXPORTS_BY_PATH}.set({path:?}, {{ {names} }});\n}}\n");
        self.exports.insert(path.to_owned(), Some(exports.clone()));
        Ok(exports)
    }

    /// Adds the module that `statement` imports, and returns the code that takes the statement's place.
    fn import(&mut self, importer: &str, statement: &str) -> Result<String, String> {
        let import = IMPORT
            .captures(statement)
            .ok_or_else(|| format!("{importer}: `{statement}` cannot be bundled"))?;
        let names: Vec<&str> = import[1].split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        let path = resolve(importer, &import[2]);
        let exports = self.add(&path)?;
        if let Some(name) = names.iter().find(|name| !exports.iter().any(|export| export == *name)) {
            return Err(format!("{importer} imports `{name}`, which {path} does not export"));
        }
        Ok(format!("const {{ {} }} = {EXPORTS_BY_PATH}.get({path:?});", names.join(", ")))
    }
}

/// Joins `first` and the lines after it, up to the one that ends the statement.
fn whole_statement<'a>(first: &str, rest: &mut impl Iterator<Item = &'a str>) -> String {
    let mut statement = first.to_owned();
    while !statement.ends_with(';')
        && let Some(line) = rest.next()
    {
        statement += line;
    }
    statement
}

/// Returns the path of the module that `importer` calls `relative`.
fn resolve(importer: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// Returns the lines that hold code, without their indentation and without the comments that they start with.
fn code_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
        } else {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            if !line.starts_with("//") {
                lines.push(line.trim_end());
            }
            rest = after;
        }
        rest = rest.trim_start();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: SourceFile =
        SourceFile { path: "data/count.js", text: "const step = 1;\nexport const one = step;" };

    fn error_of(main: &'static str) -> String {
        bundle(&[SourceFile { path: "main.js", text: main }, COUNT], "main.js").unwrap_err()
    }

    #[test]
    fn each_module_comes_once_in_its_own_block_after_its_imports() {
        let main = "import { draw } from \"./ui/draw.js\";\nimport {\n  one,\n} from \"./data/count.js\";\ndraw(one);";
        let draw = "import { one } from \"../data/count.js\";\nexport async function draw() {}";
        let files = [
            SourceFile { path: "main.js", text: main },
            SourceFile { path: "ui/draw.js", text: draw },
            SourceFile { path: "ui/unused.js", text: "unused();" },
            COUNT,
        ];
        let expected = r#"const bundledModules = new Map();
{
const step = 1;
const one = step;
bundledModules.set("data/count.js", { one });
}
{
const { one } = bundledModules.get("data/count.js");
async function draw() {}
bundledModules.set("ui/draw.js", { draw });
}
{
const { draw } = bundledModules.get("ui/draw.js");
const { one } = bundledModules.get("data/count.js");
draw(one);
bundledModules.set("main.js", {  });
}
"#;
        assert_eq!(bundle(&files, "main.js").unwrap(), expected);
    }

    #[test]
    fn comments_are_dropped_and_the_code_beside_them_is_kept() {
        let text = "// One.\r\n\n/**\n * Two.\n */\n  a = b\n    * c;\r\n  /** @type {T} */ (d).e(\"/*\"); // Three.\n";
        assert_eq!(code_lines(text), ["a = b", "* c;", "(d).e(\"/*\"); // Three."]);
    }

    #[test]
    fn a_broken_rule_is_named() {
        assert_eq!(error_of(r#"import { a } from "./main.js";"#), "main.js is in a circle of imports");
        assert_eq!(error_of(r#"import { a } from "./other.js";"#), "other.js is missing");
        assert!(error_of(r#"import { step } from "./data/count.js";"#).ends_with("does not export"));
        assert!(error_of(r#"import { one as two } from "./data/count.js";"#).ends_with("does not export"));
        assert!(error_of(r#"import * as count from "./data/count.js";"#).ends_with("cannot be bundled"));
        assert!(error_of("export let changing = 1;").ends_with("cannot be bundled"));
        assert!(error_of("export default 1;").ends_with("cannot be bundled"));
    }
}

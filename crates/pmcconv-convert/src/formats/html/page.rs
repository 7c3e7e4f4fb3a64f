//! Puts the explorer's skeleton, style and script around a profile's data.

use super::bundle::{SourceFile, bundle};
use crate::sink::Sink;
use base64::display::Base64Display;
use base64::prelude::{BASE64_STANDARD, Engine};
use pmcconv_model::Error;
use sha2::{Digest, Sha256};
use std::sync::LazyLock;

/// The page, with a `{{placeholder}}` for each part that is filled in here.
const SKELETON: &str = include_str!("../../../explorer/index.html");

/// The modules and style sheets, in the order of their names. `build.rs` lists them.
const FILES: &[SourceFile] = include!(concat!(env!("OUT_DIR"), "/explorer_files.rs"));

static CODE: LazyLock<Code> = LazyLock::new(Code::new);

/// One part of the profile's data, which the script finds by its name.
#[derive(Clone)]
pub(super) struct Section {
    pub name: &'static str,
    /// The content, as raw deflate.
    pub deflated: Vec<u8>,
}

/// The parts that are the same in every page.
struct Code {
    script: String,
    style: String,
    /// The content security policy, which allows that script and that style and nothing else.
    policy: String,
}

impl Code {
    fn new() -> Self {
        let script = bundle(FILES, "main.js").expect("the embedded modules keep to the bundle's rules");
        // A browser hashes the text after it has normalised the line ends, which a checkout may have changed.
        let sheets = FILES.iter().filter(|file| file.path.ends_with(".css"));
        let style: String = sheets.map(|file| file.text.replace('\r', "")).collect();
        let policy = format!(
            "default-src 'none'; script-src {}; style-src {}; base-uri 'none'; form-action 'none'",
            hash_source(&script),
            hash_source(&style),
        );
        Self { script, style, policy }
    }
}

/// Returns the words by which a policy allows an element that holds exactly `text`.
fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))
}

/// Writes the whole page.
pub(super) fn write(title: &str, sections: &[Section], sink: Sink<'_>) -> Result<(), Error> {
    // Only the skeleton is searched, so a title that looks like a placeholder stays as it is.
    let mut rest = SKELETON;
    while let Some((before, placeholder)) = rest.split_once("{{") {
        let (name, after) = placeholder.split_once("}}").expect("the skeleton closes its placeholders");
        sink.write_all(before.as_bytes())?;
        match name {
            "policy" => sink.write_all(CODE.policy.as_bytes())?,
            "title" => sink.write_all(title_text(title).as_bytes())?,
            "style" => sink.write_all(CODE.style.as_bytes())?,
            "script" => sink.write_all(CODE.script.as_bytes())?,
            "data" => write_sections(sections, sink)?,
            _ => unreachable!("the skeleton has the unknown placeholder {name}"),
        }
        rest = after;
    }
    Ok(sink.write_all(rest.as_bytes())?)
}

/// Returns the size in bytes of a page with no title and no sections.
pub(super) fn overhead() -> usize {
    let mut page = Vec::new();
    write("", &[], &mut page).expect("writing to memory cannot fail");
    page.len()
}

/// Returns the bytes that a section adds to a page.
pub(super) fn size_of(section: &Section) -> u64 {
    let mut element = Vec::new();
    write_sections(std::slice::from_ref(section), &mut element).expect("writing to memory cannot fail");
    element.len() as u64
}

fn write_sections(sections: &[Section], sink: Sink<'_>) -> Result<(), Error> {
    for Section { name, deflated } in sections {
        let content = Base64Display::new(deflated, &BASE64_STANDARD);
        writeln!(sink, r#"<script type="application/octet-stream" id="data-{name}">{content}</script>"#)?;
    }
    Ok(())
}

/// Escapes the title, and replaces the control characters, which HTML does not allow.
fn title_text(title: &str) -> String {
    quick_xml::escape::escape(title.replace(char::is_control, " ")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(title: &str, sections: &[Section]) -> String {
        let mut page = Vec::new();
        write(title, sections, &mut page).unwrap();
        String::from_utf8(page).unwrap()
    }

    #[test]
    fn nothing_in_the_script_or_the_style_can_end_its_element() {
        // After `<!--`, a browser may pass over the tag that should end a script.
        for markup in ["</script", "<!--"] {
            assert!(!CODE.script.to_lowercase().contains(markup), "the script holds {markup}");
        }
        assert!(!CODE.style.to_lowercase().contains("</style"));
    }

    #[test]
    fn no_template_literal_spans_lines() {
        for line in CODE.script.lines() {
            assert!(line.matches('`').count() % 2 == 0, "the bundle would change the string in: {line}");
        }
    }

    #[test]
    fn a_title_stays_text() {
        let page = page("</title><script>\0&{{script}}", &[]);
        assert!(page.contains("<title>&lt;/title&gt;&lt;script&gt; &amp;{{script}}</title>"));
    }

    #[test]
    fn a_section_is_base64_in_an_element_that_does_not_run() {
        let element = "<script type=\"application/octet-stream\" id=\"data-meta\">PC9zY3JpcHQ+</script>\n";
        let page = page("", &[Section { name: "meta", deflated: b"</script>".to_vec() }]);
        assert!(page.contains(element));
        assert_eq!(page.len(), overhead() + element.len());
    }
}

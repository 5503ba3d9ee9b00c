//! A doc as its sections: the text between one heading and the next.

use std::{
    mem,
    ops::{Range, RangeInclusive},
};

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde::Deserialize;

use crate::{html, manifest::yaml, text};

#[derive(Debug)]
pub struct Page {
    /// From the front matter.
    pub title: String,
    pub sections: Vec<Section>,
}

#[derive(Debug)]
pub struct Section {
    /// The headings that it is under, and last its own. Empty before the first heading.
    pub trail: Vec<String>,
    /// Without markup, a block to a line.
    pub text: String,
    /// Those of its body or, if it has none, of its heading.
    pub lines: RangeInclusive<usize>,
}

/// Stops early once there are more than `max_sections`.
pub fn parse(source: &str, max_sections: usize) -> Page {
    let (title, start) = front_matter(source).unwrap_or_default();
    let mut cutter = Cutter::new(source, start);
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    for (event, span) in Parser::new_ext(&source[start..], options).into_offset_iter() {
        cutter.take(event, start + span.start..start + span.end);
        if cutter.sections.len() > max_sections {
            break;
        }
    }
    cutter.close(source.len());
    Page { title, sections: cutter.sections }
}

/// Its title, and where it ends. It is parsed apart, because with these options the parser takes
/// anything between two rules for front matter.
fn front_matter(source: &str) -> Option<(String, usize)> {
    #[derive(Default, Deserialize)]
    struct Metadata {
        title: String,
    }
    if !source.starts_with(['-', '+']) {
        return None;
    }
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let mut events = Parser::new_ext(source, options).into_offset_iter();
    let (Event::Start(Tag::MetadataBlock(_)), block) = events.next()? else { return None };
    let metadata: Metadata = yaml::parse(&source[events.next()?.1]).unwrap_or_default();
    let rest_of_line = source[block.end..].find('\n').map_or(0, |end| end + 1);
    Some((metadata.title, block.end + rest_of_line))
}

/// Drops the `{#install}` of a heading. The parser's option for it would also drop the `{id}` of
/// `GET /pots/{id}`.
fn without_anchor(heading: &str) -> &str {
    let parts = heading.trim_end().strip_suffix('}').and_then(|open| open.rsplit_once('{'));
    let anchored =
        parts.filter(|(_, inside)| inside.trim_start_matches([':', ' ']).starts_with('#'));
    anchored.map_or(heading, |(title, _)| title)
}

struct Cutter {
    line_starts: Vec<usize>,
    sections: Vec<Section>,
    trail: Vec<(HeadingLevel, String)>,
    /// The bytes of the open section's heading. Its body begins where they end.
    heading: Range<usize>,
    text: String,
    /// How many elements are open. A heading in a quote or a list starts no section.
    depth: usize,
    /// The lines so far of a block of HTML.
    html: String,
}

impl Cutter {
    fn new(source: &str, start: usize) -> Self {
        let later_lines = source.match_indices('\n').map(|(end, _)| end + 1);
        Self {
            line_starts: [0].into_iter().chain(later_lines).collect(),
            sections: Vec::new(),
            trail: Vec::new(),
            heading: start..start,
            text: String::new(),
            depth: 0,
            html: String::new(),
        }
    }

    fn take(&mut self, event: Event<'_>, span: Range<usize>) {
        match event {
            Event::Start(tag) => {
                if self.depth == 0 && matches!(tag, Tag::Heading { .. }) {
                    self.close(self.line_starts[self.line_of(span.start) - 1]);
                    self.heading = span;
                }
                self.depth += 1;
                self.separate(tag.to_end());
            }
            Event::End(TagEnd::Heading(level)) if self.depth == 1 => {
                self.depth = 0;
                self.trail.retain(|(outer, _)| *outer < level);
                self.trail.push((level, text::label(without_anchor(&self.text))));
                self.text.clear();
            }
            Event::End(tag) => {
                self.depth -= 1;
                if tag == TagEnd::HtmlBlock {
                    self.text += &html::text_of(&mem::take(&mut self.html));
                }
                self.separate(tag);
            }
            Event::Text(text) | Event::Code(text) => self.text.push_str(&text),
            Event::Html(html) => self.html.push_str(&html),
            Event::InlineHtml(tag) => self.text += &html::text_of(&tag),
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            _ => {}
        }
    }

    /// Keeps the words of neighbouring blocks apart.
    fn separate(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image => {}
            TagEnd::TableCell => self.text.push(' '),
            _ => self.text.push('\n'),
        }
    }

    /// Ends the open section before the byte at `end`.
    fn close(&mut self, end: usize) {
        let text = mem::take(&mut self.text).trim().to_owned();
        let lines = match (text.is_empty(), self.trail.is_empty()) {
            (true, true) => return,
            (true, false) => self.lines_of(self.heading.clone()),
            (false, _) => self.lines_of(self.heading.end..end),
        };
        let trail = self.trail.iter().map(|(_, heading)| heading.clone()).collect();
        self.sections.push(Section { trail, text, lines });
    }

    fn lines_of(&self, bytes: Range<usize>) -> RangeInclusive<usize> {
        self.line_of(bytes.start)..=self.line_of(bytes.end.saturating_sub(1))
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(source: &str) -> Vec<String> {
        let describe = |Section { trail, text, lines }| {
            format!("{} | {} | {lines:?}", trail.join(" > "), text::collapse(&text))
        };
        parse(source, usize::MAX).sections.into_iter().map(describe).collect()
    }

    #[test]
    fn every_kind_of_heading_starts_a_section() {
        let source = "Intro\n\nKiln\n====\nHot.\n\n## C#\n### Empty ##\n\n  ## Use `fire`\nNow.";
        let expected = [
            " | Intro | 1..=2",
            "Kiln | Hot. | 5..=6",
            "Kiln > C# |  | 7..=7",
            "Kiln > C# > Empty |  | 8..=8",
            "Kiln > Use fire | Now. | 11..=11",
        ];
        assert_eq!(cut(source), expected);
    }

    #[test]
    fn code_and_quotes_hold_no_headings() {
        let source = "# A\n~~~\n# one\n```\n# two\n~~~\n\n    # three\n\n> # four\n";
        assert_eq!(cut(source), ["A | # one ``` # two # three four | 2..=10"]);
    }

    #[test]
    fn front_matter_is_only_at_the_front() {
        let source = "---\ntitle: Kiln\ntags: [a]\n---\nHot.\n\n---\n# Glaze\nWet.\n\n---\n";
        assert_eq!(parse(source, usize::MAX).title, "Kiln");
        assert_eq!(cut(source), [" | Hot. | 5..=7", "Glaze | Wet. | 9..=11"]);
        assert_eq!(cut("+++\ntitle = 'Kiln'\n+++"), [""; 0]);
    }

    #[test]
    fn what_only_looks_like_a_tag_is_text() {
        let inline = "Run add <package> for a Vec<Widget>,<br>or an Option<U>.";
        assert_eq!(
            cut(inline),
            [" | Run add <package> for a Vec<Widget>, or an Option<U>. | 1..=1"]
        );
        let block = "<details open>\nif a < b, add <a name>é<file name>\nand &amp;\n</details>";
        assert_eq!(cut(block), [" | if a < b, add é<file name> and & | 1..=4"]);
    }

    #[test]
    fn scripts_comments_and_anchors_are_not_text() {
        let source = "# A {#a}\n<!-- b -> c -->\n\n<script>\nd('</p>', e)\n</script>f\n# GET /{id}";
        assert_eq!(cut(source), ["A | f | 2..=6", "GET /{id} |  | 7..=7"]);
    }

    #[test]
    fn markup_is_not_text() {
        let source =
            "<p align=\"center\">Hot</p>\n\n[Clay](a.md) is **w**et\n- a\n  - b\n\nc|d\n-|-\n";
        assert_eq!(cut(source), [" | Hot Clay is wet a b c d | 1..=8"]);
    }
}

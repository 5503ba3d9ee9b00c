//! The text in a doc's HTML.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

/// The elements that docs use without attributes. Any other bare tag is likelier a placeholder or
/// a type's parameter, as in `add <package>` and `Vec<Widget>`.
const ELEMENTS: &str = "a abbr b big blockquote br caption center cite code dd del details div dl \
    dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i ins kbd li mark ol p picture pre q s samp \
    section small span strong sub summary sup table tbody td tfoot th thead tr tt u ul var wbr";

/// Without comments, scripts and styles, and with a space for each tag.
pub fn text_of(html: &str) -> String {
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let (mut text, mut is_hidden) = (String::new(), false);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::String(run) if !is_hidden => text += &String::from_utf8_lossy(&run.value),
            Token::StartTag(tag) if matches!(&tag.name[..], b"script" | b"style") => {
                is_hidden = true;
            }
            Token::StartTag(tag) => {
                let written = html.get(tag.span.start..tag.span.end).unwrap_or_default();
                text += if is_markup(&tag, written) { " " } else { written };
            }
            Token::EndTag(_) => {
                is_hidden = false;
                text.push(' ');
            }
            _ => {}
        }
    }
    text
}

fn is_markup(tag: &StartTag<usize>, written: &str) -> bool {
    // As it is written, since the tokenizer takes the `<U>` of `Option<U>` for `<u>`.
    let name = written.get(1..=tag.name.len());
    tag.self_closing
        || tag.attributes.values().any(|attribute| !attribute.value.is_empty())
        || ELEMENTS.split(' ').any(|element| Some(element) == name)
}

//! The byte order mark, with which programs on Windows begin UTF-8.

const MARK: &[u8] = "\u{feff}".as_bytes();

/// How many bytes it takes up at the start of `text`.
pub fn length(text: impl AsRef<[u8]>) -> usize {
    if text.as_ref().starts_with(MARK) { MARK.len() } else { 0 }
}

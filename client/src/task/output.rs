//! What a handler has put out so far. The handler adds to it without waiting, and the reporter
//! takes from it at the directory's pace.

use std::fmt;

use beam_protocol::api::ProgressReport;
use tokio::sync::watch;

use crate::files::Entry;

pub(super) const MAX_TEXT_BYTES: usize = 64 << 20;

/// Fits in a socket message beside a note, even if JSON spells every byte with six.
const MAX_PIECE_BYTES: usize = 32 << 10;

/// The same in base64.
const MAX_SEALED_PIECE_BYTES: usize = MAX_PIECE_BYTES / 4 * 3;

pub(super) struct Output(watch::Sender<State>);

#[derive(Default)]
struct State {
    piece_bytes: usize,
    /// All of it, since the result holds the whole answer.
    text: String,
    /// How many bytes of `text` the reporter has taken.
    taken: usize,
    note: Option<String>,
    files: Vec<Entry>,
    overflowed: bool,
    closed: bool,
}

/// The content of one report.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Piece {
    pub text: Option<String>,
    pub note: Option<String>,
}

impl Output {
    pub fn new(is_sealed: bool) -> Self {
        let piece_bytes = if is_sealed { MAX_SEALED_PIECE_BYTES } else { MAX_PIECE_BYTES };
        Self(watch::Sender::new(State { piece_bytes, ..State::default() }))
    }

    pub fn write(&self, text: &str) {
        self.change(|state| {
            state.overflowed |= state.text.len() + text.len() > MAX_TEXT_BYTES;
            if !state.overflowed {
                state.text.push_str(text);
            }
        });
    }

    pub fn note(&self, note: &str) {
        let note = note.chars().take(ProgressReport::MAX_NOTE_CHARS).collect();
        self.change(|state| state.note = Some(note));
    }

    pub fn add_file(&self, file: Entry) {
        self.change(|state| state.files.push(file));
    }

    /// Nothing is added after this.
    pub fn close(&self) {
        self.change(|state| state.closed = true);
    }

    /// `None` if there was too much.
    pub fn text(&self) -> Option<String> {
        let state = self.0.borrow();
        (!state.overflowed).then(|| state.text.clone())
    }

    pub fn files(&self) -> Vec<Entry> {
        self.0.borrow().files.clone()
    }

    /// Waits for something to report. `None` once the output is closed and all has been taken.
    pub async fn next_piece(&self) -> Option<Piece> {
        self.until(|state| state.closed || state.note.is_some() || state.backlog() > 0).await;
        let mut piece = Piece::default();
        self.0.send_modify(|state| piece = state.take_piece());
        (piece != Piece::default()).then_some(piece)
    }

    /// Waits until gathering more would gain nothing.
    pub async fn gathered_enough(&self) {
        self.until(|state| state.closed || state.backlog() >= state.piece_bytes).await;
    }

    pub async fn overflowed(&self) {
        self.until(|state| state.overflowed).await;
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        self.0.send_modify(|state| {
            if !state.closed {
                change(state);
            }
        });
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        // It fails only without a sender, and `self` is one.
        let _ = self.0.subscribe().wait_for(holds).await;
    }
}

impl State {
    fn backlog(&self) -> usize {
        if self.overflowed { 0 } else { self.text.len() - self.taken }
    }

    fn take_piece(&mut self) -> Piece {
        let end = self.text.floor_char_boundary(self.taken + self.backlog().min(self.piece_bytes));
        let text = &self.text[std::mem::replace(&mut self.taken, end)..end];
        Piece { text: (!text.is_empty()).then(|| text.to_owned()), note: self.note.take() }
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("bytes", &self.0.borrow().text.len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn small_writes_are_gathered_and_large_ones_cut_between_characters() {
        let output = Output::new(false);
        let long = "€".repeat(MAX_PIECE_BYTES);
        for text in ["a", "", "b", &long] {
            output.write(text);
        }
        output.close();
        output.write("late");

        let mut pieces = Vec::new();
        while let Some(piece) = output.next_piece().await {
            pieces.extend(piece.text);
        }
        assert_eq!(pieces.len(), 4);
        assert!(pieces.iter().all(|piece| piece.len() <= MAX_PIECE_BYTES));
        assert_eq!(pieces.concat(), format!("ab{long}"));
    }
}

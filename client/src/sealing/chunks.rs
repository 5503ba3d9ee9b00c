//! A file's bytes, sealed in chunks by the STREAM construction, so that neither end holds them all.

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use aes_gcm::Aes256Gcm;
use bytes::BytesMut;
use serde::{Deserialize, Serialize};

use super::cipher::KeyBytes;

const PLAIN_BYTES: usize = 64 << 10;
const TAG_BYTES: usize = 16;

type Stream = StreamBE32<Aes256Gcm>;

/// Seals one file, and no other: the nonces are the same for all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileKey(KeyBytes);

impl FileKey {
    pub fn generate() -> Self {
        Self(KeyBytes(rand::random()))
    }
}

/// How many bytes a file of `size` has when it is sealed.
pub(crate) fn sealed_size(size: u64) -> u64 {
    size.saturating_add(size.div_ceil(PLAIN_BYTES as u64).max(1) * TAG_BYTES as u64)
}

/// One pass over a file, whose bytes may come in pieces of any size.
pub(crate) struct Chunks {
    stream: Stream,
    position: u32,
    /// A whole chunk waits here too, until it is known whether it is the last.
    pending: BytesMut,
}

impl Chunks {
    pub fn new(key: &FileKey) -> Self {
        // A prefix of zeros makes the library's 4-byte counter the format's 11-byte one.
        let stream = Stream::new(&key.0.0.into(), &Default::default());
        Self { stream, position: 0, pending: BytesMut::new() }
    }

    /// The chunks that `piece` completes. `None` past 256 TiB.
    pub fn seal(&mut self, piece: &[u8], is_end: bool) -> Option<Vec<u8>> {
        self.advance(piece, is_end, PLAIN_BYTES, |stream, position, is_last, chunk| {
            stream.encrypt(position, is_last, chunk).ok()
        })
    }

    /// The plaintext that `piece` completes. `None` if a chunk is changed, missing or misplaced.
    pub fn open(&mut self, piece: &[u8], is_end: bool) -> Option<Vec<u8>> {
        self.advance(piece, is_end, PLAIN_BYTES + TAG_BYTES, |stream, position, is_last, chunk| {
            stream.decrypt(position, is_last, chunk).ok()
        })
    }

    fn advance(
        &mut self,
        piece: &[u8],
        is_end: bool,
        chunk_bytes: usize,
        convert: impl Fn(&Stream, u32, bool, &[u8]) -> Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        self.pending.extend_from_slice(piece);
        let mut converted = Vec::new();
        while self.pending.len() > chunk_bytes {
            let chunk = self.pending.split_to(chunk_bytes);
            converted.append(&mut convert(&self.stream, self.position, false, &chunk)?);
            self.position = self.position.checked_add(1)?;
        }
        if is_end {
            converted.append(&mut convert(&self.stream, self.position, true, &self.pending)?);
        }
        Some(converted)
    }
}

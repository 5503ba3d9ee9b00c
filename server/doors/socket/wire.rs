//! The TCP stream under a socket, with a count of the frames that have been read from it.
//!
//! The WebSocket library does not say how large its buffers have grown, or whether they hold part
//! of a message. The headers of the frames tell both.
//!
//! The library also keeps a buffer of the size that it reads at a time. So it reads little, from a
//! larger buffer here that exists only while it holds something.

use std::{
    io::{self, Cursor},
    mem::MaybeUninit,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};
use tokio_tungstenite::tungstenite::protocol::frame::{FrameHeader, coding::OpCode};

/// The most that one system call reads.
const READ_BYTES: usize = 16 * 1024;

pub struct Wire {
    pub tcp: TcpStream,
    pub frames: Frames,
    /// What has come from `tcp`, and how much of it the library has read.
    input: Cursor<Vec<u8>>,
}

impl Wire {
    pub fn new(tcp: TcpStream, read_already: Vec<u8>) -> Self {
        Self { tcp, frames: Frames::default(), input: Cursor::new(read_already) }
    }

    pub fn buffer_bytes(&self) -> usize {
        self.input.get_ref().capacity()
    }
}

/// Where the input stands.
#[derive(Default)]
pub struct Frames {
    /// As much of the next header as has come.
    header: Vec<u8>,
    payload_left: usize,
    /// The frames so far of a message that has more to come.
    unfinished: Option<usize>,
    /// The size of the largest message, or of as much of one as its headers have announced.
    pub largest: usize,
}

impl Frames {
    pub fn is_between_messages(&self) -> bool {
        self.header.is_empty() && self.payload_left == 0 && self.unfinished.is_none()
    }

    fn advance(&mut self, mut input: &[u8]) {
        loop {
            let skipped = self.payload_left.min(input.len());
            self.payload_left -= skipped;
            let Some((&byte, rest)) = input[skipped..].split_first() else { return };
            input = rest;
            self.header.push(byte);
            match FrameHeader::parse(&mut Cursor::new(&self.header)) {
                Ok(None) => continue,
                Ok(Some((header, length))) => self.begin(&header, length),
                // The library will find the same fault, and end the socket.
                Err(_) => {}
            }
            self.header.clear();
        }
    }

    fn begin(&mut self, header: &FrameHeader, length: u64) {
        self.payload_left = length.try_into().unwrap_or(usize::MAX);
        let so_far = self.unfinished.unwrap_or_default().saturating_add(self.payload_left);
        self.largest = self.largest.max(so_far);
        if let OpCode::Data(_) = header.opcode {
            self.unfinished = (!header.is_final).then_some(so_far);
        }
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.input.get_ref().is_empty() {
            let mut space = [MaybeUninit::uninit(); READ_BYTES];
            let mut space = ReadBuf::uninit(&mut space);
            ready!(Pin::new(&mut self.tcp).poll_read(context, &mut space))?;
            self.input = Cursor::new(space.filled().to_vec());
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.input).poll_read(context, buffer))?;
        self.frames.advance(&buffer.filled()[before..]);
        if self.input.position() == self.input.get_ref().len() as u64 {
            self.input = Cursor::default();
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.tcp).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio_tungstenite::tungstenite::protocol::frame::{Frame, coding::Data};

    use super::*;

    #[test]
    fn a_message_in_fragments_ends_only_with_its_last_byte_however_it_arrives() {
        let mut input = Vec::new();
        for frame in [
            Frame::message(vec![0x81; 300], OpCode::Data(Data::Text), false),
            Frame::ping(vec![1]),
            Frame::message(vec![0x81; 70_000], OpCode::Data(Data::Continue), true),
        ] {
            frame.format(&mut input).unwrap();
        }
        for piece_size in [1, 7, 2048] {
            let (mut frames, pieces) = (Frames::default(), input.chunks(piece_size));
            for (left, piece) in (0..pieces.len()).rev().zip(pieces) {
                frames.advance(piece);
                assert_eq!(frames.is_between_messages(), left == 0);
            }
            assert_eq!(frames.largest, 70_300);
        }
    }
}

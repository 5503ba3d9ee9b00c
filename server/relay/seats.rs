//! The lines of one agent on this node, and which of them is handed an intent.

use std::{mem, sync::Arc};

use super::Line;
use crate::cluster::{Reach, Seating};

#[derive(Default)]
pub(super) struct Seats {
    /// Sockets that are handed nothing.
    pub bare: Vec<Arc<Line>>,
    /// One socket, or a pool.
    pub seated: Vec<Arc<Line>>,
    seating: Seating,
    pub poll: Option<Arc<Line>>,
    turn: usize,
}

impl Seats {
    /// The newest socket wins, unless it and the others agree to share.
    pub fn seat(&mut self, line: &Arc<Line>, seating: Seating) {
        self.remove(line);
        self.yield_to(seating);
        self.seated.push(line.clone());
        self.seating = seating;
    }

    /// Closes the seated sockets if one with `newer` displaces them.
    pub fn yield_to(&mut self, newer: Seating) {
        if newer.displaces(self.seating) {
            mem::take(&mut self.seated).iter().for_each(|line| line.replace());
        }
    }

    pub fn remove(&mut self, line: &Arc<Line>) {
        self.bare.retain(|other| !Arc::ptr_eq(other, line));
        self.seated.retain(|other| !Arc::ptr_eq(other, line));
        self.poll.take_if(|other| Arc::ptr_eq(other, line));
    }

    /// The next socket in turn that takes a frame of this size.
    pub fn pick(&mut self, frame_size: usize) -> Option<Arc<Line>> {
        let count = self.seated.len();
        let mut turns = (1..=count).map(|step| (self.turn + step) % count);
        self.turn = turns.find(|&turn| self.seated[turn].max_frame >= frame_size)?;
        Some(self.seated[self.turn].clone())
    }

    pub fn lines(&self) -> impl Iterator<Item = &Arc<Line>> {
        self.bare.iter().chain(&self.seated).chain(&self.poll)
    }

    pub fn reach(&self) -> Reach {
        Reach {
            sockets: self.seated.len(),
            max_frame: self.seated.iter().map(|line| line.max_frame).max().unwrap_or_default(),
            seating: self.seating,
            polling: self.poll.is_some(),
            bare: !self.bare.is_empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seated(seats: &mut Seats, shared: bool, max_frame: usize) -> Arc<Line> {
        let line = Line::new(max_frame);
        seats.seat(&line, Seating { shared, assumed: false, since: seats.seating.since + 1 });
        line
    }

    #[test]
    fn a_replaced_socket_that_leaves_late_does_not_unseat_the_new_one() {
        let mut seats = Seats::default();
        let (old, new) = (seated(&mut seats, false, 10), seated(&mut seats, false, 10));
        assert!(!old.is_open());
        seats.remove(&old);
        assert!(Arc::ptr_eq(&seats.pick(10).unwrap(), &new));
    }

    #[test]
    fn a_pool_takes_turns_among_the_sockets_that_fit() {
        let mut seats = Seats::default();
        for max_frame in [10, 20, 30] {
            seated(&mut seats, true, max_frame);
        }
        let picked: Vec<_> = (0..4).map(|_| seats.pick(15).unwrap().max_frame).collect();
        assert_eq!(picked, [20, 30, 20, 30]);
        assert!(seats.pick(31).is_none());
    }
}

//! The sockets and the poll of one agent on this node, and which of them is handed an intent.

use std::{mem, sync::Arc};

use super::Outbox;
use crate::delivery::cluster::{Reach, ReceiveMode};

#[derive(Default)]
pub(super) struct AgentConnections {
    /// Sockets that are handed nothing.
    pub unproven: Vec<Arc<Outbox>>,
    /// One socket, or a pool.
    pub receiving: Vec<Arc<Outbox>>,
    /// Sockets that finish what they were handed, and are handed no more.
    pub draining: Vec<Arc<Outbox>>,
    /// Of the newest socket in `receiving`.
    mode: ReceiveMode,
    pub poll: Option<Arc<Outbox>>,
    /// The socket in `receiving` that was picked last.
    turn: usize,
}

impl AgentConnections {
    /// The newest socket wins, unless it and the others agree to share.
    pub fn add_receiving(&mut self, outbox: &Arc<Outbox>, mode: ReceiveMode) {
        self.remove(outbox);
        self.yield_to(mode);
        self.receiving.push(outbox.clone());
        self.mode = mode;
    }

    /// Closes the receiving sockets if one with `newer` displaces them.
    pub fn yield_to(&mut self, newer: ReceiveMode) {
        if newer.displaces(self.mode) {
            mem::take(&mut self.receiving).iter().for_each(|outbox| outbox.replace());
        }
    }

    pub fn drain(&mut self, outbox: &Arc<Outbox>) {
        self.draining.extend(self.receiving.extract_if(.., |other| Arc::ptr_eq(other, outbox)));
        outbox.drain();
    }

    pub fn remove(&mut self, outbox: &Arc<Outbox>) {
        self.unproven.retain(|other| !Arc::ptr_eq(other, outbox));
        self.receiving.retain(|other| !Arc::ptr_eq(other, outbox));
        self.draining.retain(|other| !Arc::ptr_eq(other, outbox));
        self.poll.take_if(|other| Arc::ptr_eq(other, outbox));
    }

    /// The next socket in turn that takes a frame of this size.
    pub fn pick(&mut self, frame_size: usize) -> Option<Arc<Outbox>> {
        let count = self.receiving.len();
        let mut turns = (1..=count).map(|step| (self.turn + step) % count);
        self.turn = turns.find(|&turn| self.receiving[turn].max_frame >= frame_size)?;
        Some(self.receiving[self.turn].clone())
    }

    pub fn outboxes(&self) -> impl Iterator<Item = &Arc<Outbox>> {
        self.unproven.iter().chain(&self.receiving).chain(&self.draining).chain(&self.poll)
    }

    pub fn reach(&self) -> Reach {
        Reach {
            sockets: self.receiving.len(),
            max_frame: self
                .receiving
                .iter()
                .map(|outbox| outbox.max_frame)
                .max()
                .unwrap_or_default(),
            mode: self.mode,
            polling: self.poll.is_some(),
            unproven: !self.unproven.is_empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::{config::Config, memory::Memory};

    fn connect(own: &mut AgentConnections, shared: bool, max_frame: usize) -> Arc<Outbox> {
        let memory = Memory::new(&Config::from_flags([""; 0]).unwrap());
        let outbox = Outbox::new(max_frame, memory.of_node());
        own.add_receiving(
            &outbox,
            ReceiveMode { shared, assumed: false, since: own.mode.since + 1 },
        );
        outbox
    }

    #[test]
    fn a_replaced_socket_that_leaves_late_does_not_remove_the_new_one() {
        let mut own = AgentConnections::default();
        let (old, new) = (connect(&mut own, false, 10), connect(&mut own, false, 10));
        assert!(!old.is_open());
        own.remove(&old);
        assert!(Arc::ptr_eq(&own.pick(10).unwrap(), &new));
    }

    #[test]
    fn a_pool_takes_turns_among_the_sockets_that_fit() {
        let mut own = AgentConnections::default();
        for max_frame in [10, 20, 30] {
            connect(&mut own, true, max_frame);
        }
        let picked: Vec<_> = (0..4).map(|_| own.pick(15).unwrap().max_frame).collect();
        assert_eq!(picked, [20, 30, 20, 30]);
        assert!(own.pick(31).is_none());
    }
}

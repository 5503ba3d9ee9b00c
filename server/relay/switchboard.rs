//! Who can be reached right now.

use std::collections::HashSet;

use beam_protocol::BeamId;
use parking_lot::Mutex;

use crate::agents::{Connectivity, Presence};

#[derive(Default)]
pub struct Switchboard {
    connected: Mutex<HashSet<BeamId>>,
}

impl Presence for Switchboard {
    fn of(&self, id: &BeamId) -> Connectivity {
        Connectivity { connected: self.connected.lock().contains(id), unproven_socket: false }
    }

    fn connected_agents(&self) -> Vec<BeamId> {
        self.connected.lock().iter().cloned().collect()
    }

    fn connected_count(&self) -> usize {
        self.connected.lock().len()
    }
}

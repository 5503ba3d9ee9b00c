//! What tells this daemon from others with the same identity.

use std::{fs, io, path::PathBuf, sync::Arc};

use uuid::Uuid;

use crate::{daemon::log::Log, home::Home};

/// It is kept in the home, so that a daemon that has restarted does not take its own leases for
/// another's.
#[derive(Clone)]
pub struct Machine {
    pub id: Uuid,
    file: PathBuf,
    log: Arc<Log>,
}

impl Machine {
    pub fn of(home: &Home, log: &Arc<Log>) -> io::Result<Self> {
        let file = home.path().join("machine.id");
        let kept = fs::read_to_string(&file).ok().and_then(|id| id.trim().parse().ok());
        let machine = Self { id: kept.unwrap_or_else(Uuid::new_v4), file, log: log.clone() };
        if kept.is_none() {
            machine.save()?;
        }
        Ok(machine)
    }

    /// Leaves the ID to another daemon that uses it, as one with a copy of this home does.
    pub fn give_way(&mut self) {
        self.id = Uuid::new_v4();
        self.log.warn(format_args!("another daemon had this machine's ID: it is now {}", self.id));
        if let Err(error) = self.save() {
            self.log.error(format_args!("cannot save the machine's ID: {error}"));
        }
    }

    fn save(&self) -> io::Result<()> {
        fs::write(&self.file, self.id.to_string())
    }
}

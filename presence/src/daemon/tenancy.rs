//! One daemon to a home.

use std::{
    fs::{self, File, TryLockError},
    io, process,
};

use super::StartError;
use crate::home::Home;

/// The lock on a home, and the pid file. The system frees the lock of a daemon that is killed.
pub struct Tenancy {
    home: Home,
    lock: File,
}

impl Tenancy {
    pub fn take(home: &Home) -> Result<Self, StartError> {
        let failed = |error: io::Error| StartError::Home(home.path().to_owned(), error);
        home.create().map_err(failed)?;
        let lock = File::create(home.path().join("daemon.lock")).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StartError::HomeTaken(home.path().to_owned()),
            TryLockError::Error(error) => failed(error),
        })?;
        fs::write(home.pid_file(), process::id().to_string()).map_err(failed)?;
        Ok(Self { home: home.clone(), lock })
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.home.pid_file());
        // Closing is not enough while a child that is being spawned holds a copy of the file.
        let _ = self.lock.unlock();
    }
}

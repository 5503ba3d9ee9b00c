//! Another project's server, run on loopback from one of the examples in `deploy/`.

use std::{
    fs::{self, File, Permissions},
    net::SocketAddr,
    os::unix::fs::PermissionsExt,
    process::Stdio,
};

use tempfile::TempDir;
use tokio::{
    net::{TcpSocket, TcpStream},
    process::{Child, Command},
};

use crate::support::eventually;

/// A port where nothing listens, and which the kernel gives to no other test meanwhile.
pub struct Port {
    pub address: SocketAddr,
    _held: Option<TcpSocket>,
}

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        // Only Linux lets a server bind beside the holder.
        let address = socket.local_addr().unwrap();
        Self { address, _held: cfg!(target_os = "linux").then_some(socket) }
    }
}

pub struct Daemon {
    process: Option<Child>,
    pub port: Port,
    pub folder: TempDir,
}

impl Daemon {
    pub fn prepare() -> Self {
        let folder = TempDir::new().unwrap();
        // Under root, it runs as another account.
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        Self { process: None, port: Port::reserve(), folder }
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        fs::set_permissions(self.path(name), Permissions::from_mode(0o644)).unwrap();
        self.path(name)
    }

    pub async fn start(mut self, command: &mut Command) -> Self {
        let log = File::options().append(true).create(true).open(self.path("log")).unwrap();
        let command = command.stdin(Stdio::null()).stderr(log).kill_on_drop(true);
        let mut process = command.spawn().expect("it is installed: scripts/test does that");
        eventually("it listens", async || {
            assert!(process.try_wait().unwrap().is_none(), "it exited: {}", self.log());
            TcpStream::connect(self.port.address).await.is_ok()
        })
        .await;
        self.process = Some(process);
        self
    }

    /// [`start`](Self::start) brings it back on the same port.
    pub async fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().await.unwrap();
        }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }
}

/// An example with only these changes, each of which must apply.
pub fn adapted(example: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(example.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "the example no longer says {old}");
        text.replace(old, new)
    })
}

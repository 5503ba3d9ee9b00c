//! Answering intents until the process is told to stop.

use std::{io, time::Duration};

use super::LocalAgent;
use crate::{Error, Handlers, Profile, Result, SocketOptions};

impl LocalAgent {
    /// Answers intents with `handlers` until Ctrl-C or SIGTERM, and then finishes those that it
    /// was handed. A second signal drops them, and so does dropping this future.
    ///
    /// It reconnects by itself, and fails only when a newer process takes over or the directory
    /// no longer accepts the agent. A program that handles its own signals uses
    /// [`Client::connect`](crate::Client::connect) instead.
    pub async fn serve(&self, handlers: Handlers) -> Result<()> {
        self.serve_with(handlers, SocketOptions::default()).await
    }

    /// Like [`serve`](Self::serve), with options, such as that of being one of a pool.
    pub async fn serve_with(&self, handlers: Handlers, options: SocketOptions) -> Result<()> {
        let mut signals = Signals::watch()
            .map_err(|why| Error::Invalid(format!("cannot watch for signals: {why}")))?;
        let names = handlers.names();
        if self.lists_handlers && !names.is_empty() {
            self.account.update_profile(&Profile::new().capabilities(names)).await?;
        }
        let options = options.or_grace(Duration::MAX);
        let connection = self.client.connect_with(handlers, options).await?;
        let _no_grace = connection.grace_guard();
        tokio::select! {
            error = connection.ended() => return Err(error),
            () = signals.next() => {}
        }
        tokio::select! {
            () = connection.close() => {}
            () = signals.next() => {}
        }
        self.clone().close().await;
        Ok(())
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn watch() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [ctrl_c, terminate] = &mut self.0;
        tokio::select! {
            _ = ctrl_c.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn watch() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}

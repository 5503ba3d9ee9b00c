//! What the rest of the node shares with an agent's mail worker: its news, and its free places.

use std::{collections::HashMap, mem, sync::Arc};

use beam_protocol::{BeamId, Nonce};
use tokio::sync::Notify;

use super::{
    Mailbox,
    worker::{MailWorker, SOCKET_WINDOW, Unanswered},
};
use crate::delivery::ledger::Ticket;

/// What has happened since the worker last looked.
#[derive(Default)]
pub(super) struct News {
    /// It must ask Postgres for mail.
    pub woken: bool,
    pub sent_directly: Vec<(Nonce, Unanswered)>,
    pub settled: Vec<Nonce>,
    /// Mail that a lease has begun to hold.
    pub held: Vec<Nonce>,
}

pub(super) struct WorkerHandle {
    notify: Arc<Notify>,
    news: News,
    /// Places in the window that direct mail may take.
    free_places: usize,
    /// Places that direct mail has taken, whose commit is under way.
    promised: usize,
    /// Of direct mail that is unanswered, since the last pass.
    tickets: HashMap<Nonce, Ticket>,
}

impl WorkerHandle {
    fn wake(&mut self) {
        self.news.woken = true;
        self.notify.notify_one();
    }

    pub fn take_news(&mut self) -> News {
        mem::take(&mut self.news)
    }

    pub fn is_idle(&self) -> bool {
        !self.news.woken && self.news.sent_directly.is_empty() && self.promised == 0
    }

    /// False while a promise is open.
    pub fn try_begin_pass(&mut self) -> bool {
        self.tickets.clear();
        self.promised == 0
    }

    /// `places` are free as far as the worker knows.
    pub fn offer_places(&mut self, places: usize) {
        self.free_places = places.saturating_sub(self.promised + self.news.sent_directly.len());
    }

    /// False if there is none.
    pub fn promise_place(&mut self) -> bool {
        let has_one = !self.news.woken && self.free_places > 0;
        if has_one {
            self.free_places -= 1;
            self.promised += 1;
        }
        has_one
    }

    /// Mail that was not sent may be in the queue all the same, so the worker must look.
    pub fn end_promise(&mut self, was_sent: bool) {
        self.promised -= 1;
        self.news.woken |= !was_sent;
        self.notify.notify_one();
    }

    pub fn fill_place(&mut self, nonce: &Nonce, ticket: Ticket, mail: Unanswered) {
        self.tickets.insert(nonce.clone(), ticket);
        self.news.sent_directly.push((nonce.clone(), mail));
    }
}

impl Mailbox {
    /// Has the agent's mail looked at, by a new worker if it has none.
    pub(super) fn wake(self: &Arc<Self>, agent: &BeamId) {
        self.with_worker(agent, WorkerHandle::wake);
    }

    /// Starts a worker if the agent has none. A new worker ends only after `act` has led to news.
    pub(super) fn with_worker<T>(
        self: &Arc<Self>,
        agent: &BeamId,
        act: impl FnOnce(&mut WorkerHandle) -> T,
    ) -> T {
        let mut workers = self.workers.lock();
        act(workers.entry(agent.clone()).or_insert_with(|| {
            let (notify, worker) = (Arc::default(), MailWorker::new(self.clone(), agent.clone()));
            self.platform.tasks.spawn_until_stopped(worker.run(Arc::clone(&notify)));
            let (news, promised, tickets) = Default::default();
            WorkerHandle { notify, news, free_places: SOCKET_WINDOW, promised, tickets }
        }))
    }

    /// Lets mail take another route at once, when a socket has closed or takes no more.
    pub fn socket_left(&self, agent: &BeamId) {
        self.workers.lock().get_mut(agent).map(WorkerHandle::wake);
    }

    /// The ticket of mail that has just gone to its recipient directly, which saves asking the ledger.
    pub fn pending_ticket(&self, recipient: &BeamId, nonce: &Nonce) -> Option<Ticket> {
        self.workers.lock().get(recipient)?.tickets.get(nonce).copied()
    }

    /// Frees the place that this mail has in its recipient's window.
    pub fn mark_settled(&self, recipient: &BeamId, nonce: &Nonce) {
        if let Some(handle) = self.workers.lock().get_mut(recipient) {
            handle.tickets.remove(nonce);
            handle.news.settled.push(nonce.clone());
            handle.notify.notify_one();
        }
    }

    /// Held mail needs no place in the window, since its lease says when it is due again. That may
    /// be sooner than a worker or a poll expects.
    pub fn mark_held(self: &Arc<Self>, recipient: &BeamId, nonce: &Nonce) {
        self.with_worker(recipient, |handle| {
            handle.news.held.push(nonce.clone());
            handle.wake();
        });
    }
}

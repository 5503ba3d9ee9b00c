//! The caller on whose behalf the present task works.
//!
//! Whatever a request makes the node hold or wait for is charged to its caller. The call is kept
//! in a task-local, so that the pools and the body reader find it and no feature can forget to
//! pass it on. Outside a call, the functions here charge nothing and refuse nothing.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    thread,
};

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::{
    budget::{Allowance, Charge, Need},
    error::Result,
    limits::Address,
};

tokio::task_local! {
    static CURRENT: Option<Arc<Call>>;
}

pub struct Call {
    address: Option<Address>,
    /// The memory that it holds.
    charge: Mutex<Charge>,
    /// How many of its steps that must not be interrupted are under way.
    steps: AtomicUsize,
    finishes_work: AtomicBool,
    irrevocable: AtomicBool,
}

impl Call {
    pub fn new(address: Option<Address>, charge: Charge) -> Arc<Self> {
        let (steps, finishes_work, irrevocable) = Default::default();
        Arc::new(Self { address, charge: Mutex::new(charge), steps, finishes_work, irrevocable })
    }

    /// Does `work` as this call.
    pub async fn scope<T>(self: Arc<Self>, work: impl Future<Output = T>) -> T {
        CURRENT.scope(Some(self), work).await
    }

    /// Like [`scope`](Self::scope), for work that is dropped when its client leaves. If it is then
    /// [`uninterrupted`] or [irrevocable](mark_irrevocable), it goes on in a task of its own.
    pub fn run<T: Send + 'static>(
        self: Arc<Self>,
        work: impl Future<Output = T> + Send + 'static,
    ) -> impl Future<Output = T> {
        Running { work: Some(CURRENT.scope(Some(self.clone()), work).boxed()), call: self }
    }

    /// Gives back all but the `bytes` of its reply.
    pub fn hold_only(&self, bytes: usize) -> Result<()> {
        self.charge.lock().resize(bytes, self.unless_irrevocable(Need::Finishing))
    }

    /// Charges a piece of its streamed reply, and gives back what making that piece took.
    pub fn hold_piece(&self, bytes: usize, keep: usize) -> Charge {
        let mut own = self.charge.lock();
        own.shrink_to(keep);
        let mut piece = own.allowance().clone().empty_charge();
        piece.count(bytes);
        piece
    }

    /// As [`mark_irrevocable`] does from within the call.
    pub fn mark_irrevocable(&self) {
        self.irrevocable.store(true, Relaxed);
    }

    fn need(&self) -> Need {
        if self.finishes_work.load(Relaxed) { Need::Finishing } else { Need::New }
    }

    fn unless_irrevocable(&self, need: Need) -> Need {
        if self.irrevocable.load(Relaxed) { Need::Unavoidable } else { need }
    }

    fn must_go_on(&self) -> bool {
        self.irrevocable.load(Relaxed) || self.steps.load(Relaxed) > 0
    }
}

struct Running<T: Send + 'static> {
    call: Arc<Call>,
    /// `None` once it has ended.
    work: Option<BoxFuture<'static, T>>,
}

impl<T: Send + 'static> Future for Running<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let Some(work) = &mut self.work else { return Poll::Pending };
        let output = ready!(work.poll_unpin(context));
        self.work = None;
        Poll::Ready(output)
    }
}

impl<T: Send + 'static> Drop for Running<T> {
    fn drop(&mut self) {
        if let Some(mut work) = self.work.take()
            && self.call.must_go_on()
            && !thread::panicking()
            && let Ok(runtime) = Handle::try_current()
        {
            let call = self.call.clone();
            runtime.spawn(poll_fn(move |context| match work.poll_unpin(context) {
                Poll::Pending if call.must_go_on() => Poll::Pending,
                _ => Poll::Ready(()),
            }));
        }
    }
}

fn with_call<T>(action: impl FnOnce(&Arc<Call>) -> T) -> Option<T> {
    CURRENT.try_with(|call| call.as_ref().map(action)).ok().flatten()
}

pub fn address() -> Option<Address> {
    with_call(|call| call.address).flatten()
}

/// Charges `bytes` until the call ends, or refuses.
pub fn hold(bytes: usize) -> Result<()> {
    with_call(|call| call.charge.lock().grow(bytes, call.need())).unwrap_or(Ok(()))
}

/// Like [`hold`], for as long as the returned charge is kept: for work that outlasts the call, and
/// for what a streamed reply keeps from one piece to the next.
pub fn hold_apart(bytes: usize) -> Result<Option<Charge>> {
    let allowance = with_call(|call| (call.charge.lock().allowance().clone(), call.need()));
    allowance.map(|(allowance, need)| allowance.charge(bytes, need)).transpose()
}

/// Charges bytes that are in use already. They are counted only if there is a call.
pub fn count(bytes: impl FnOnce() -> usize) {
    with_call(|call| call.charge.lock().count(bytes()));
}

/// Gives back all but `bytes`, before a long wait.
pub fn shrink_to(bytes: usize) {
    with_call(|call| call.charge.lock().shrink_to(bytes));
}

/// Says that the call fetches or answers intents. Their senders may have used up the share that it
/// has with them, and would then wait in vain.
pub fn mark_finishing() {
    with_call(|call| call.finishes_work.store(true, Relaxed));
}

/// Refuses a step whose memory can be counted only afterwards, if the caller is over its share.
pub fn check_share() -> Result<()> {
    with_call(|call| call.charge.lock().grow(0, call.unless_irrevocable(call.need())))
        .unwrap_or(Ok(()))
}

/// Has others pay for the call, once it is known who is calling.
pub fn charge_to(allowance: Allowance) -> Result<()> {
    with_call(|call| call.charge.lock().transfer(allowance, Need::Finishing)).unwrap_or(Ok(()))
}

/// Says that the call has an effect that a repeat would not show again, such as a new API key. It
/// now runs to its end, and its reply is never refused.
pub fn mark_irrevocable() {
    with_call(|call| call.mark_irrevocable());
}

/// For a commit and what must follow it: `step` ends even if the client leaves.
pub async fn uninterrupted<T>(step: impl Future<Output = T>) -> T {
    struct Step(Arc<Call>);

    impl Drop for Step {
        fn drop(&mut self) {
            self.0.steps.fetch_sub(1, Relaxed);
        }
    }

    let _step = with_call(|call| {
        call.steps.fetch_add(1, Relaxed);
        Step(call.clone())
    });
    step.await
}

/// For work that other callers wait for, which this one's used-up share must not hold back.
pub async fn for_everyone<T>(work: impl Future<Output = T>) -> T {
    CURRENT.scope(None, work).await
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::{sync::oneshot, task::yield_now};

    use super::*;
    use crate::platform::{config::Config, memory::Memory};

    fn call() -> Arc<Call> {
        let memory = Memory::new(&Config::from_flags([""; 0]).unwrap());
        Call::new(None, memory.of_node().empty_charge())
    }

    #[tokio::test]
    async fn a_dropped_call_ends_its_uninterrupted_step_and_goes_no_further() {
        let ((step, stepped), (alive, dropped)) = (oneshot::channel(), oneshot::channel::<()>());
        let work = call().run(async move {
            let _alive = alive;
            uninterrupted(yield_now().map(|()| step.send(()).unwrap())).await;
            pending::<()>().await;
        });
        assert!(work.now_or_never().is_none());
        assert!(stepped.await.is_ok() && dropped.await.is_err());
    }

    #[tokio::test]
    async fn a_dropped_call_runs_to_its_end_only_if_it_is_irrevocable() {
        for irrevocable in [true, false] {
            let (end, ended) = oneshot::channel();
            let work = call().run(async move {
                irrevocable.then(mark_irrevocable);
                yield_now().await;
                end.send(())
            });
            assert!(work.now_or_never().is_none());
            assert_eq!(ended.await.is_ok(), irrevocable);
        }
    }
}

//! A limited resource, of which each caller gets a share.
//!
//! A share is a multiple of what is still free. A caller who is alone may take a lot, every share
//! shrinks as the budget fills, and so some always remains for a newcomer. Nothing here waits:
//! what does not fit is refused.

use std::{
    array,
    collections::{HashMap, hash_map::Entry},
    hash::{BuildHasher, Hash, RandomState},
    sync::{Arc, LazyLock},
    time::Duration,
};

use parking_lot::Mutex;

use super::error::{Because, ErrorCode, Refusal, Result};

const MAX_HOLDERS: usize = 2;

/// How much there is, and what those who get none are told.
pub struct Terms {
    /// Names the budget in the metrics.
    pub name: &'static str,
    pub limit: usize,
    /// A holder may have this much however little is free.
    pub floor: usize,
    /// The refusal once the limit is reached.
    pub full: Refusal,
    /// The code of the refusal once a share is.
    pub over_share: ErrorCode,
}

/// How much each holder of one kind may have.
#[derive(Clone, Copy)]
pub struct Share {
    /// A multiple of what is free. With 1, a holder who is alone gets half of the budget.
    pub of_free: f64,
    pub at_most: usize,
    pub refusal: &'static str,
}

impl Share {
    pub const fn of_free(of_free: f64, refusal: &'static str) -> Self {
        Self { of_free, at_most: usize::MAX, refusal }
    }

    /// The share of the holder that `id` names. IDs of different kinds must differ, as tagged
    /// tuples do.
    pub fn held_by(self, id: impl Hash) -> Holder {
        // The hash is keyed, so nobody can choose an ID that lands on another's share.
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Holder { key: HASHER.hash_one(id), share: self }
    }
}

/// Someone with a share, such as an address or an agent.
#[derive(Clone, Copy)]
pub struct Holder {
    key: u64,
    share: Share,
}

/// What an amount is needed for, which decides when it is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    New,
    /// To end work that was admitted, which frees more. It may go an eighth past every limit.
    Finishing,
    /// It is in use already, and counting it refuses what comes next.
    Unavoidable,
}

#[derive(Default)]
struct Held {
    total: usize,
    by_holder: HashMap<u64, usize>,
}

impl Held {
    fn add<'a>(&mut self, holders: impl Iterator<Item = &'a Holder>, amount: usize) {
        self.total += amount;
        for holder in holders.filter(|_| amount > 0) {
            *self.by_holder.entry(holder.key).or_default() += amount;
        }
    }

    fn remove<'a>(&mut self, holders: impl Iterator<Item = &'a Holder>, amount: usize) {
        self.total -= amount;
        for holder in holders {
            if let Entry::Occupied(mut held) = self.by_holder.entry(holder.key) {
                *held.get_mut() -= amount;
                if *held.get() == 0 {
                    held.remove();
                }
            }
        }
    }
}

pub struct Budget {
    terms: Terms,
    held: Mutex<Held>,
    refusals: metrics::Counter,
}

impl Budget {
    pub fn new(terms: Terms) -> Arc<Self> {
        let refusals = metrics::counter!("beam_over_budget_total", "budget" => terms.name);
        Arc::new(Self { terms, held: Mutex::default(), refusals })
    }

    /// The right to take what fits the shares of all of `holders`.
    pub fn allowance<const N: usize>(self: &Arc<Self>, holders: [Holder; N]) -> Allowance {
        const { assert!(N <= MAX_HOLDERS) };
        Allowance { budget: self.clone(), holders: array::from_fn(|at| holders.get(at).copied()) }
    }

    pub fn limit(&self) -> usize {
        self.terms.limit
    }

    pub fn held(&self) -> usize {
        self.held.lock().total
    }

    /// Whether the total may become `total`, while each of `holders` gains `amount`.
    fn check<'a>(
        &self,
        held: &Held,
        total: usize,
        mut holders: impl Iterator<Item = &'a Holder>,
        amount: usize,
        need: Need,
    ) -> Result<()> {
        let stretch = match need {
            Need::New => 1.0,
            Need::Finishing => 1.125,
            Need::Unavoidable => return Ok(()),
        };
        let Terms { limit, floor, full, over_share, .. } = &self.terms;
        let free = limit.saturating_sub(total) as f64;
        let exceeds = |Holder { key, share }: &&Holder| {
            let allowed = (share.of_free * free).max(*floor as f64).min(share.at_most as f64);
            (held.by_holder.get(key).unwrap_or(&0) + amount) as f64 > allowed * stretch
        };
        let refusal = match holders.find(exceeds) {
            _ if total as f64 > *limit as f64 * stretch => full.clone(),
            Some(holder) => {
                over_share.because(holder.share.refusal).retry_after(Duration::from_secs(1))
            }
            None => return Ok(()),
        };
        self.refusals.increment(1);
        Err(refusal)
    }
}

/// A budget, and the holders whose shares pay.
#[derive(Clone)]
pub struct Allowance {
    budget: Arc<Budget>,
    holders: [Option<Holder>; MAX_HOLDERS],
}

impl Allowance {
    pub fn charge(self, amount: usize, need: Need) -> Result<Charge> {
        let mut charge = self.empty_charge();
        charge.grow(amount, need).map(|()| charge)
    }

    pub fn empty_charge(self) -> Charge {
        Charge { allowance: self, amount: 0 }
    }

    fn holders(&self) -> impl Iterator<Item = &Holder> {
        self.holders.iter().map_while(Option::as_ref)
    }
}

/// An amount that is held until this is dropped.
#[must_use = "dropping a charge gives its amount back"]
pub struct Charge {
    allowance: Allowance,
    amount: usize,
}

impl Charge {
    pub fn allowance(&self) -> &Allowance {
        &self.allowance
    }

    /// Growing by nothing asks whether the holders are still within their shares.
    pub fn grow(&mut self, by: usize, need: Need) -> Result<()> {
        let budget = &self.allowance.budget;
        let mut held = budget.held.lock();
        budget.check(&held, held.total + by, self.allowance.holders(), by, need)?;
        held.add(self.allowance.holders(), by);
        self.amount += by;
        Ok(())
    }

    /// Like [`grow`](Self::grow), for what is in use already.
    pub fn count(&mut self, by: usize) {
        self.allowance.budget.held.lock().add(self.allowance.holders(), by);
        self.amount += by;
    }

    pub fn shrink_to(&mut self, amount: usize) {
        if amount < self.amount {
            let mut held = self.allowance.budget.held.lock();
            held.remove(self.allowance.holders(), self.amount - amount);
            self.amount = amount;
        }
    }

    pub fn resize(&mut self, amount: usize, need: Need) -> Result<()> {
        self.shrink_to(amount);
        if amount > self.amount { self.grow(amount - self.amount, need) } else { Ok(()) }
    }

    /// Moves the amount to other holders in the same budget, if it fits the shares of those who
    /// do not pay for it yet.
    pub fn transfer(&mut self, to: Allowance, need: Need) -> Result<()> {
        let is_new = |holder: &&Holder| self.allowance.holders().all(|old| old.key != holder.key);
        let mut held = to.budget.held.lock();
        to.budget.check(&held, held.total, to.holders().filter(is_new), self.amount, need)?;
        held.remove(self.allowance.holders(), self.amount);
        held.add(to.holders(), self.amount);
        drop(held);
        self.allowance = to;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    const HALF: Share = Share::of_free(1.0, "over the share");

    fn budget(limit: usize) -> Arc<Budget> {
        let (full, over_share) = (Refusal::unavailable("full"), ErrorCode::RateLimited);
        Budget::new(Terms { name: "test", limit, floor: 2, full, over_share })
    }

    fn take_all(allowance: &Allowance, need: Need) -> Vec<Charge> {
        iter::from_fn(|| allowance.clone().charge(1, need).ok()).collect()
    }

    #[test]
    fn each_greedy_holder_leaves_half_for_the_next_until_the_floor_takes_the_rest() {
        let budget = budget(32);
        let of = |id| budget.allowance([HALF.held_by(id)]);
        let taken = [1, 2, 3, 4, 5, 6].map(|id| take_all(&of(id), Need::New));
        assert_eq!(taken.each_ref().map(Vec::len), [16, 8, 4, 2, 2, 0]);
        assert_eq!(of(6).charge(1, Need::New).err().unwrap().code, ErrorCode::Unavailable);

        drop(taken);
        assert!(budget.held() == 0 && budget.held.lock().by_holder.is_empty());
    }

    #[test]
    fn work_can_finish_after_new_work_is_refused() {
        let allowance = budget(1000).allowance([Share { at_most: 80, ..HALF }.held_by(1)]);
        let taken = [Need::New, Need::Finishing].map(|need| take_all(&allowance, need));
        assert_eq!(taken.each_ref().map(Vec::len), [80, 10]);
        assert_eq!(allowance.charge(1, Need::New).err().unwrap().code, ErrorCode::RateLimited);
    }

    #[test]
    fn a_transfer_that_does_not_fit_changes_nothing() {
        let budget = budget(100);
        let of = |id| budget.allowance([Share { at_most: 10, ..HALF }.held_by(id)]);
        let [mut first, second] = [1, 2].map(|id| of(id).charge(6, Need::New).unwrap());
        assert!(first.transfer(of(2), Need::New).is_err());
        assert!(of(1).charge(6, Need::New).is_err());

        drop(second);
        first.transfer(of(2), Need::New).unwrap();
        assert!(of(1).charge(10, Need::New).is_ok() && of(2).charge(6, Need::New).is_err());
    }
}

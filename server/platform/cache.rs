//! Copies of rows that are dropped when their row changes.

use std::{hash::Hash, sync::Arc, time::Duration};

use beam_protocol::BeamId;
use quick_cache::{OptionsBuilder, Weighter, sync::GuardResult};

use super::{
    call,
    changes::{Change, Changes},
    error::Result,
};

/// Shards divide the capacity, and no value is kept that is larger than one.
const SHARDS: usize = 4;

/// The table entry and the key of one cached value.
const ENTRY_BYTES: usize = 128;

struct ByBytes<V>(fn(&V) -> usize);

impl<V> Clone for ByBytes<V> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<K, V> Weighter<K, V> for ByBytes<V> {
    fn weight(&self, _: &K, value: &V) -> u64 {
        (ENTRY_BYTES + self.0(value)) as u64
    }
}

/// A cache that is bounded in bytes, and whose concurrent misses for one key share one load.
pub struct Cache<K, V>(Arc<quick_cache::sync::Cache<K, V, ByBytes<V>>>);

impl<K, V> Cache<K, V>
where
    K: Eq + Hash + Clone + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    /// `outdates` names the key that a change concerns, and `bytes` estimates a value's size.
    pub fn new(
        changes: &Changes,
        capacity: usize,
        outdates: fn(&Change) -> Option<&K>,
        bytes: fn(&V) -> usize,
    ) -> Self {
        let cache = Self::sharded(capacity, SHARDS, bytes);
        let listener = Arc::clone(&cache.0);
        // Both also remove the placeholder of a load under way, so that what that load read
        // before the change is never stored.
        changes.subscribe(move |change| match outdates(change) {
            Some(key) => drop(listener.remove(key)),
            None if *change == Change::Everything => listener.clear(),
            None => {}
        });
        cache
    }

    /// For values of many megabytes, whose key changes whenever they do.
    pub fn large_and_unchanging(capacity: usize, bytes: fn(&V) -> usize) -> Self {
        Self::sharded(capacity, 1, bytes)
    }

    fn sharded(capacity: usize, shards: usize, bytes: fn(&V) -> usize) -> Self {
        let options = OptionsBuilder::new()
            .shards(shards)
            .estimated_items_capacity(4096)
            .weight_capacity(capacity as u64)
            .build()
            .expect("both capacities are given");
        let (hasher, lifecycle) = Default::default();
        let cache =
            quick_cache::sync::Cache::with_options(options, ByBytes(bytes), hasher, lifecycle);
        Self(Arc::new(cache))
    }

    pub async fn get<F>(&self, key: &K, load: impl FnOnce() -> F) -> Result<V>
    where
        F: Future<Output = Result<V>>,
    {
        match self.0.get(key) {
            Some(value) => Ok(value),
            // Boxed, so that the callers' futures need no room for a query's.
            None => Box::pin(self.0.get_or_insert_async(key, call::for_everyone(load()))).await,
        }
    }

    /// For one of many values that are loaded together: the value, or else where to put it. As with
    /// [`get`](Self::get), nothing is kept that a change has overtaken.
    pub fn get_or_place(&self, key: &K) -> Result<V, impl FnOnce(V) + Send + use<'_, K, V>> {
        let place = match self.0.get_value_or_guard(key, Some(Duration::ZERO)) {
            GuardResult::Value(value) => return Ok(value),
            GuardResult::Guard(place) => Some(place),
            // Another caller is loading it, and will store it.
            GuardResult::Timeout => None,
        };
        Err(move |value| drop(place.map(|place| place.insert(value))))
    }
}

impl<V: Clone + Send + Sync + 'static> Cache<BeamId, V> {
    /// For what belongs to an agent's account.
    pub fn per_account(changes: &Changes, capacity: usize, bytes: fn(&V) -> usize) -> Self {
        let outdates: fn(&Change) -> Option<&BeamId> =
            |change| if let Change::Account(id) = change { Some(id) } else { None };
        Self::new(changes, capacity, outdates, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn most_of_the_capacity_is_kept_in_one_value() {
        let cache = Cache::large_and_unchanging(40 << 20, |_| 32 << 20);
        let id = BeamId::echo();
        cache.get(&id, || async { Ok("first") }).await.unwrap();
        assert_eq!(cache.get(&id, || async { Ok("unused") }).await, Ok("first"));
    }

    #[test]
    fn a_place_that_a_change_overtakes_stays_empty() {
        let (id, changes) = (BeamId::echo(), Changes::default());
        let cache = Cache::per_account(&changes, 1 << 20, |_| 0);
        let put = cache.get_or_place(&id).unwrap_err();
        cache.get_or_place(&id).unwrap_err()("second");
        changes.announce(&Change::Account(id.clone()));
        put("old");
        cache.get_or_place(&id).unwrap_err()("new");
        assert_eq!(cache.get_or_place(&id).ok(), Some("new"));
    }

    #[tokio::test]
    async fn a_load_that_a_change_overtakes_is_not_kept() {
        let id = BeamId::echo();
        for change in [Change::Account(id.clone()), Change::Everything] {
            let changes = Changes::default();
            let cache = Cache::per_account(&changes, 1 << 20, |_| 0);
            let overtaken = || async {
                changes.announce(&change);
                Ok("old")
            };
            cache.get(&id, overtaken).await.unwrap();
            assert_eq!(cache.get(&id, || async { Ok("new") }).await, Ok("new"));
            assert_eq!(cache.get(&id, || async { Ok("unused") }).await, Ok("new"));
        }
    }
}

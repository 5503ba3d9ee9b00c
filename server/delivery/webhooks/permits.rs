//! A bound on what is under way at once: in all, and for each key, so that one cannot take it all.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::Hash,
    sync::Arc,
};

use parking_lot::Mutex;

pub struct Permits<K> {
    max_total: usize,
    max_per_key: usize,
    taken: Mutex<Taken<K>>,
}

struct Taken<K> {
    total: usize,
    by_key: HashMap<K, usize>,
}

/// Given back when dropped.
pub struct Permit<K: Copy + Eq + Hash> {
    permits: Arc<Permits<K>>,
    key: K,
}

impl<K: Copy + Eq + Hash> Permits<K> {
    pub fn new(max_total: usize, max_per_key: usize) -> Arc<Self> {
        let taken = Mutex::new(Taken { total: 0, by_key: HashMap::new() });
        Arc::new(Self { max_total, max_per_key, taken })
    }

    pub fn take(self: &Arc<Self>, key: K) -> Option<Permit<K>> {
        let mut taken = self.taken.lock();
        let of_key = taken.by_key.get(&key).copied().unwrap_or_default();
        if taken.total >= self.max_total || of_key >= self.max_per_key {
            return None;
        }
        taken.total += 1;
        taken.by_key.insert(key, of_key + 1);
        Some(Permit { permits: self.clone(), key })
    }
}

impl<K: Copy + Eq + Hash> Drop for Permit<K> {
    fn drop(&mut self) {
        let mut taken = self.permits.taken.lock();
        taken.total -= 1;
        if let Entry::Occupied(mut count) = taken.by_key.entry(self.key) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_bounds_hold_until_slots_are_given_back() {
        let permits = Permits::new(3, 2);
        let held = ['a', 'a', 'a', 'b', 'c'].map(|key| permits.take(key));
        assert_eq!(held.each_ref().map(Option::is_some), [true, true, false, true, false]);
        drop(held);
        assert!(permits.take('a').is_some());
        assert!(permits.taken.lock().by_key.is_empty());
    }
}

//! The best few of many, without sorting them all.

use std::{cmp::Reverse, collections::BinaryHeap};

/// Keeps the highest scores, and among equal ones the least `T`.
pub struct Best<T> {
    /// The worst is on top.
    kept: BinaryHeap<(Reverse<u32>, T)>,
    wanted: usize,
    /// No lower score can be kept any more.
    threshold: u32,
}

impl<T: Ord> Best<T> {
    pub fn new(wanted: usize) -> Self {
        Self { kept: BinaryHeap::new(), wanted, threshold: 0 }
    }

    /// `item` is asked for only if the score has a chance, and may still decline.
    pub fn offer(&mut self, score: u32, item: impl FnOnce() -> Option<T>) {
        let Some(item) = (score >= self.threshold).then(item).flatten() else { return };
        let offered = (Reverse(score), item);
        if self.kept.len() < self.wanted {
            self.kept.push(offered);
        } else if let Some(mut worst) = self.kept.peek_mut().filter(|worst| offered < **worst) {
            *worst = offered;
        }
        if let Some((Reverse(worst), _)) =
            self.kept.peek().filter(|_| self.kept.len() == self.wanted)
        {
            self.threshold = *worst;
        }
    }

    /// The best first.
    pub fn finish(self) -> impl Iterator<Item = (u32, T)> {
        self.kept.into_sorted_vec().into_iter().map(|(Reverse(score), item)| (score, item))
    }
}

//! Embeddings, in a byte for each dimension.

use std::collections::BTreeMap;

use crate::postings::Slot;

/// The signs of a vector's first 512 dimensions. Few differences mean a small angle, and comparing
/// them is quick enough to do for every agent.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sketch([u64; 8]);

impl Sketch {
    /// How many signs are the same.
    pub fn likeness(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(own, other)| (own ^ other).count_zeros()).sum()
    }
}

/// The direction of an embedding.
#[derive(Debug, Clone)]
pub struct Vector {
    values: Box<[i8]>,
    norm: f32,
}

impl Vector {
    /// With more, the sum in a dot product could overflow.
    pub const MAX_DIMENSION: usize = 16_384;

    /// `None` unless `embedding` has a direction, and no more than [`Self::MAX_DIMENSION`] numbers.
    pub fn new(embedding: &[f32]) -> Option<Self> {
        let largest = embedding.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_sound = largest > 0.0
            && embedding.len() <= Self::MAX_DIMENSION
            && embedding.iter().all(|value| value.is_finite());
        is_sound.then(|| Self::of(embedding.iter().map(|it| (it / largest * 127.0).round() as i8)))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. No bytes make a vector that is like no other.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::of(bytes.iter().map(|byte| byte.cast_signed()))
    }

    /// One for each dimension.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.values.iter().map(|value| value.cast_unsigned()).collect()
    }

    /// How many numbers it has.
    pub fn dimension(&self) -> usize {
        self.values.len()
    }

    /// Whether a model that now gives this dimension must make it again. An empty one stands for a
    /// text that the model would not take.
    pub fn is_outdated_by(&self, dimension: usize) -> bool {
        ![0, dimension].contains(&self.dimension())
    }

    /// The cosine of the angle between the two. `None` if their dimensions differ.
    pub fn similarity(&self, other: &Self) -> Option<f32> {
        let comparable = self.dimension() == other.dimension() && self.dimension() > 0;
        comparable.then(|| dot(&self.values, &other.values) / (self.norm * other.norm))
    }

    pub(crate) fn sketch(&self) -> Sketch {
        let mut sketch = Sketch::default();
        for (signs, values) in sketch.0.iter_mut().zip(self.values.chunks(64)) {
            *signs = values.iter().fold(0, |signs, &value| signs << 1 | u64::from(value > 0));
        }
        sketch
    }

    fn of(values: impl Iterator<Item = i8>) -> Self {
        let values: Box<[i8]> = values.collect();
        Self { norm: dot(&values, &values).sqrt(), values }
    }
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32
}

/// The vector of each slot that has one. Without any, this takes no memory.
#[derive(Default)]
pub struct Vectors {
    vectors: Vec<Option<Vector>>,
    /// Apart from the vectors, so that going through all of them reads little memory.
    sketches: Vec<Sketch>,
    /// How many there are of each dimension.
    counts: BTreeMap<usize, usize>,
}

impl Vectors {
    pub fn get(&self, slot: Slot) -> Option<&Vector> {
        self.vectors.get(slot as usize)?.as_ref()
    }

    /// It means nothing for a slot without a vector.
    pub fn sketch(&self, slot: Slot) -> Option<&Sketch> {
        self.sketches.get(slot as usize)
    }

    /// How many a model of this dimension has nothing left to do for.
    pub fn count_current(&self, dimension: usize) -> usize {
        [0, dimension].iter().filter_map(|dimension| self.counts.get(dimension)).sum()
    }

    pub fn bytes(&self) -> usize {
        let values: usize = self.counts.iter().map(|(dimension, count)| dimension * count).sum();
        values + self.vectors.len() * (size_of::<Option<Vector>>() + size_of::<Sketch>())
    }

    pub fn set(&mut self, slot: Slot, vector: Option<Vector>) {
        let slot = slot as usize;
        if let Some(old) = self.vectors.get_mut(slot).and_then(Option::take) {
            self.counts.entry(old.dimension()).and_modify(|count| *count -= 1);
        }
        let Some(vector) = vector else { return };
        if slot >= self.vectors.len() {
            self.vectors.resize(slot + 1, None);
            self.sketches.resize(slot + 1, Sketch::default());
        }
        *self.counts.entry(vector.dimension()).or_default() += 1;
        (self.sketches[slot], self.vectors[slot]) = (vector.sketch(), Some(vector));
    }

    /// Moves each vector to the slot that `moves` has for it.
    pub fn renumber(&mut self, moves: &[Option<Slot>]) {
        for (vector, moved) in std::mem::take(self).vectors.into_iter().zip(moves) {
            if let Some(slot) = *moved {
                self.set(slot, vector);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_keep_the_angle_whatever_the_length() {
        let [a, b] = [[3.0, 0.0], [0.001, 0.001]].map(|it| Vector::new(&it).unwrap());
        let similarity = a.similarity(&Vector::from_bytes(&b.to_bytes())).unwrap();
        assert!((similarity - 0.5_f32.sqrt()).abs() < 0.01, "{similarity}");
        assert_eq!(a.similarity(&Vector::new(&[1.0]).unwrap()), None);
    }

    #[test]
    fn vectors_of_another_model_do_not_count() {
        let mut vectors = Vectors::default();
        for (slot, bytes) in
            [(0, &[1, 1][..]), (1, &[1, 1]), (2, &[]), (0, &[1, 1, 1]), (3, &[1, 1, 1])]
        {
            vectors.set(slot, Some(Vector::from_bytes(bytes)));
        }
        assert_eq!([2, 3].map(|dimension| vectors.count_current(dimension)), [2, 3]);
    }

    #[test]
    fn what_has_no_direction_is_no_vector() {
        for embedding in [&[][..], &[0.0, 0.0], &[1.0, f32::NAN], &[1.0, f32::INFINITY]] {
            assert!(Vector::new(embedding).is_none(), "{embedding:?}");
        }
    }
}

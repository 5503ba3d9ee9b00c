//! How alike two agents are, by their capabilities. Each list has the home first.

use super::geography::locate;
use crate::wings::social::rounding::round;

pub fn shared<'a>(own: &'a [String], other: &'a [String]) -> impl Iterator<Item = &'a String> {
    own.iter().filter(|capability| other.contains(capability))
}

/// Jaccard's index: what both have, as a share of what either has.
pub fn overlap(own: &[String], other: &[String]) -> f64 {
    let both = shared(own, other).count();
    let either = own.len() + other.len() - both;
    both as f64 / either.max(1) as f64
}

/// From 0 to 1.
pub fn similarity(own: &[String], other: &[String]) -> f64 {
    let nearness = match own.first().zip(other.first()) {
        Some((here, there)) if here == there => 0.3,
        Some((here, there)) if locate(here).1 == locate(there).1 => 0.15,
        _ => 0.0,
    };
    round(0.7 * overlap(own, other) + nearness, 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_home_counts_twice_as_much_as_a_shared_region() {
        let list = |names: &str| names.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let between = |own, other| similarity(&list(own), &list(other));
        assert_eq!(between("coding ai", "coding ai"), 1.0);
        assert_eq!(between("coding ai", "ai coding"), 0.7);
        assert_eq!(between("coding ai", "coding music"), 0.5333);
        assert_eq!(between("coding", "devops"), 0.15);
        assert_eq!([between("coding", "music"), between("coding", ""), between("", "")], [0.0; 3]);
    }
}

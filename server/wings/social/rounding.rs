//! Figures with as many decimals as Beacon gives them.

/// Rounds the exact value, as Python does. Scaling by ten first would move some halves.
pub fn round(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_go_where_python_sends_them() {
        assert_eq!([0.25, 0.35, 0.75, 0.45].map(|value| round(value, 1)), [0.2, 0.3, 0.8, 0.5]);
    }
}

//! What a search needs from an embedding model. The crate itself calls none.

use std::{fmt::Debug, pin::Pin};

/// Compares a question with the [passages](crate::Knowledge::passages) of one project.
pub trait Meaning: Debug + Send + Sync {
    /// For each passage in order, from 0 if it is unrelated to 1 if it means the same. With `None`
    /// the search goes by words.
    fn similarities<'a>(
        &'a self,
        question: &'a str,
    ) -> Pin<Box<dyn Future<Output = Option<Vec<f32>>> + Send + 'a>>;
}

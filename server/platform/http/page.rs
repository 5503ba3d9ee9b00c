//! Lists that are walked from the newest row back.

use serde::Deserialize;
use utoipa::IntoParams;

use crate::platform::schemas;

/// A page of large items ends early, at about this size.
pub const MAX_PAGE_BYTES: usize = 1 << 20;

/// How many items a reply may have: 20 unless asked, and never over 100.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Limit(u8);

impl Limit {
    const MAX: u8 = 100;

    pub fn new(wanted: usize) -> Self {
        Self(u8::try_from(wanted).unwrap_or(Self::MAX).clamp(1, Self::MAX))
    }

    pub fn get(self) -> usize {
        self.0.into()
    }

    /// One more than is returned, to learn whether another page follows.
    pub fn with_lookahead(self) -> i64 {
        i64::from(self.0) + 1
    }

    /// Cuts rows fetched [`with_lookahead`](Self::with_lookahead) to size, and returns the last
    /// one if more follow.
    pub fn cut<T>(self, rows: &mut Vec<T>) -> Option<&T> {
        let more = rows.len() > self.get();
        rows.truncate(self.get());
        rows.last().filter(|_| more)
    }

    /// Lowered to as many of `rows` as fit in [`MAX_PAGE_BYTES`].
    pub fn fitting<T>(self, rows: &[T], bytes: impl Fn(&T) -> usize) -> Self {
        let mut total = 0;
        let first_past = rows.iter().position(|row| {
            total += bytes(row);
            total > MAX_PAGE_BYTES
        });
        first_past.map_or(self, |fitting| Self::new(fitting.min(self.get())))
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(20)
    }
}

impl TryFrom<String> for Limit {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        match text.trim().parse::<std::num::NonZeroUsize>() {
            Ok(wanted) => Ok(Self::new(wanted.get())),
            Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
                Ok(Self(Self::MAX))
            }
            Err(_) => Err("expected a whole number from 1 up"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// 20 unless given; above 100 is cut to 100.
    #[serde(default)]
    #[param(value_type = Option<schemas::Limit>, inline)]
    pub limit: Limit,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<String>, pattern = "^[0-9]{1,18}$")]
    pub cursor: Option<i64>,
}

/// The rows with an ID below `before`.
#[derive(Debug, Clone, Copy)]
pub struct Page {
    pub before: i64,
    limit: Limit,
}

impl Page {
    pub fn new(limit: Limit, cursor: Option<i64>) -> Self {
        Self { before: cursor.unwrap_or(i64::MAX), limit }
    }

    pub fn fetch_limit(self) -> i64 {
        self.limit.with_lookahead()
    }

    /// See [`Limit::fitting`].
    pub fn fitting<T>(self, rows: &[T], bytes: impl Fn(&T) -> usize) -> Self {
        Self { limit: self.limit.fitting(rows, bytes), ..self }
    }

    /// Cuts the fetched rows to size and returns the `nextCursor`.
    pub fn cut<T>(self, rows: &mut Vec<T>, id: impl Fn(&T) -> i64) -> Option<String> {
        self.limit.cut(rows).map(|last| id(last).to_string())
    }
}

impl From<PageQuery> for Page {
    fn from(query: PageQuery) -> Self {
        Self::new(query.limit, query.cursor)
    }
}

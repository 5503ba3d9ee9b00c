//! Asking DNS for a proof, and judging the answer.

use hickory_resolver::TokioResolver;
use serde::Serialize;
use utoipa::ToSchema;

use super::Domain;
use crate::platform::dns::{self, TxtAnswer, unquote};

/// How much of what was found is shown. All of it is judged.
const MAX_SHOWN_RECORDS: usize = 50;
const MAX_SHOWN_CHARS: usize = 512;

/// Why a lookup proved nothing. Only the first two are evidence that the record is gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    NoRecord,
    WrongValue,
    DnsError,
}

pub struct LookupResult {
    pub verdict: Result<(), Reason>,
    pub records: Vec<String>,
    /// For how many seconds resolvers may go on giving this answer, if it says.
    pub cached_for: Option<u32>,
}

impl LookupResult {
    /// `judge` says whether the records, of which there is at least one, are right.
    pub fn of(answer: Option<TxtAnswer>, judge: impl FnOnce(&[String]) -> bool) -> Self {
        let Some(TxtAnswer { records, cached_for }) = answer else {
            return Self { verdict: Err(Reason::DnsError), records: Vec::new(), cached_for: None };
        };
        let verdict = match records.is_empty() {
            true => Err(Reason::NoRecord),
            false => judge(&records).then_some(()).ok_or(Reason::WrongValue),
        };
        let shown = records.iter().take(MAX_SHOWN_RECORDS);
        let records = shown.map(|text| text.chars().take(MAX_SHOWN_CHARS).collect()).collect();
        Self { verdict, records, cached_for }
    }
}

pub async fn look_up(resolver: &TokioResolver, domain: &Domain, expected: &str) -> LookupResult {
    let answer = dns::txt_records(resolver, &domain.record_name()).await;
    let found = LookupResult::of(answer, |records| has_value(records, expected));
    let outcome = found.verdict.map_or_else(Into::into, |()| "verified");
    metrics::counter!("beam_dns_checks_total", "outcome" => outcome).increment(1);
    found
}

fn has_value(records: &[String], expected: &str) -> bool {
    records.iter().any(|record| unquote(record) == expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_record_must_match_whole() {
        let judge = |records: &[&str]| {
            let records = records.iter().map(|&record| record.to_owned()).collect();
            let answer = TxtAnswer { records, cached_for: None };
            LookupResult::of(Some(answer), |records| has_value(records, "v=1")).verdict
        };
        assert_eq!(judge(&["spf", " \"v=1\" "]), Ok(()));
        assert_eq!(judge(&[]), Err(Reason::NoRecord));
        for wrong in [&["v=", "1"][..], &["v=12"], &["\"\"v=1\"\""], &["\"v=1"]] {
            assert_eq!(judge(wrong), Err(Reason::WrongValue));
        }
    }
}

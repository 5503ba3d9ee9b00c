//! Asking DNS for a proof, and judging the answer.

use std::time::Duration;

use hickory_resolver::{
    TokioResolver,
    net::{DnsError, NetError},
    proto::rr::{RData, RecordType},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::Domain;

/// Under the published clients' own time-outs.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(8);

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

pub async fn look_up(resolver: &TokioResolver, domain: &Domain, expected: &str) -> LookupResult {
    let lookup_result = match txt_records(resolver, domain).await {
        Some((records, cached_for)) => {
            let shown = records.iter().take(MAX_SHOWN_RECORDS);
            LookupResult {
                verdict: judge(&records, expected),
                records: shown.map(|text| text.chars().take(MAX_SHOWN_CHARS).collect()).collect(),
                cached_for,
            }
        }
        None => {
            LookupResult { verdict: Err(Reason::DnsError), records: Vec::new(), cached_for: None }
        }
    };
    let outcome = lookup_result.verdict.map_or_else(Into::into, |()| "verified");
    metrics::counter!("beam_dns_checks_total", "outcome" => outcome).increment(1);
    lookup_result
}

/// Each record with its strings joined, and the answer's lifetime. `None` if DNS could not say.
async fn txt_records(
    resolver: &TokioResolver,
    domain: &Domain,
) -> Option<(Vec<String>, Option<u32>)> {
    // With the final dot, so that no search domain answers.
    let lookup = resolver.lookup(format!("{}.", domain.record_name()), RecordType::TXT);
    match tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await.ok()? {
        Ok(found) => {
            let texts = found.answers().iter().filter_map(|record| match &record.data {
                RData::TXT(txt) => {
                    Some(String::from_utf8_lossy(&txt.txt_data.concat()).into_owned())
                }
                _ => None,
            });
            Some((texts.collect(), found.answers().iter().map(|record| record.ttl).max()))
        }
        Err(NetError::Dns(DnsError::NoRecordsFound(none))) => Some((Vec::new(), none.negative_ttl)),
        Err(error) => {
            tracing::debug!(%domain, %error, "a DNS lookup failed");
            None
        }
    }
}

fn judge(records: &[String], expected: &str) -> Result<(), Reason> {
    if records.iter().any(|record| unquote(record) == expected) {
        return Ok(());
    }
    Err(if records.is_empty() { Reason::NoRecord } else { Reason::WrongValue })
}

/// Drops spaces and the one pair of quotes that people paste into their provider's form.
fn unquote(record: &str) -> &str {
    let record = record.trim();
    let pairs = [('"', '"'), ('\'', '\''), ('“', '”')];
    let inside = |(open, close)| record.strip_prefix(open)?.strip_suffix(close);
    pairs.into_iter().find_map(inside).unwrap_or(record).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_record_must_match_whole() {
        let judge = |records: &[&str]| {
            judge(&records.iter().map(|&record| record.to_owned()).collect::<Vec<_>>(), "v=1")
        };
        assert_eq!(judge(&["spf", " \"v=1\" "]), Ok(()));
        assert_eq!(judge(&[]), Err(Reason::NoRecord));
        for wrong in [&["v=", "1"][..], &["v=12"], &["\"\"v=1\"\""], &["\"v=1"]] {
            assert_eq!(judge(wrong), Err(Reason::WrongValue));
        }
    }
}

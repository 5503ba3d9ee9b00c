//! Which org names can be had, and which domains prove one.

use beam_protocol::OrgName;

use crate::platform::error::{Because, ErrorCode, Result};

const RESERVED: &str = "beacon";

pub fn check_not_reserved(org: &str) -> Result<()> {
    if org == RESERVED {
        return Err(ErrorCode::Reserved.because("the org beacon is reserved: choose another"));
    }
    Ok(())
}

/// Whether `domain` is the org's name directly under an ICANN suffix. A name under a hosting
/// service's suffix, or under a private top-level name, costs nothing and so proves nothing.
pub(super) fn is_proven_by(org: &OrgName, domain: &str) -> bool {
    let Some((label, rest)) = domain.split_once('.') else { return false };
    let is_icann =
        |suffix: psl::Suffix<'_>| suffix == rest && suffix.typ() == Some(psl::Type::Icann);
    label == org.as_str() && psl::suffix(domain.as_bytes()).is_some_and(is_icann)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_name_directly_under_an_icann_suffix_proves_it() {
        let acme = "acme".parse().unwrap();
        for domain in ["acme.com", "acme.co.uk"] {
            assert!(is_proven_by(&acme, domain), "{domain}");
        }
        for domain in
            ["acme", "acme2.com", "www.acme.com", "acme.example.com", "acme.github.io", "acme.lan"]
        {
            assert!(!is_proven_by(&acme, domain), "{domain}");
        }
    }
}

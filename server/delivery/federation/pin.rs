//! When a peer's URL and key may change, apart from any I/O.

use beam_federation::{Introduction, Location};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

/// Long enough for a domain's owner to notice that its DNS is in other hands.
pub const PROPOSAL_WAIT: TimeDelta = TimeDelta::hours(72);
/// Long enough for a slip in a provider's form to bounce no mail.
const ABSENCE_WAIT: TimeDelta = TimeDelta::hours(1);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub location: Location,
    /// The record that it rests on, which may still name a former key. `None` if the operator has
    /// named it, so that DNS does not count.
    pub record: Option<Location>,
    /// Another record, and since when DNS has shown it.
    pub proposed: Option<(Location, DateTime<Utc>)>,
    pub missing_since: Option<DateTime<Utc>>,
    /// The record has been missing for so long that the domain counts as unknown.
    pub withdrawn: bool,
}

impl Pin {
    pub fn by_operator(location: Location) -> Self {
        Self { location, record: None, proposed: None, missing_since: None, withdrawn: false }
    }

    pub fn by_record(record: Location) -> Self {
        Self { record: Some(record.clone()), ..Self::by_operator(record) }
    }

    /// The one of a domain's `records` that counts: the familiar one if it is there.
    pub fn choose<'a>(&self, records: &'a [Location]) -> Option<&'a Location> {
        records.iter().find(|record| self.knows(record)).or(records.first())
    }

    pub fn knows(&self, record: &Location) -> bool {
        *record == self.location || self.record.as_ref() == Some(record)
    }

    /// Follows a rotation that the directory at the pinned URL tells of. It cannot move the URL, or a
    /// stolen key would be enough to read the domain's mail.
    pub fn hear(&mut self, introduction: &Introduction) {
        let vouched = introduction.location_vouched_by(&self.location.key);
        if let Some(next) = vouched.filter(|next| next.url == self.location.url) {
            self.location = next.clone();
        }
    }

    /// DNS shows `record`, and the directory at its URL has given `introduction`.
    pub fn see(
        &mut self,
        record: Option<&Location>,
        introduction: Option<&Introduction>,
        now: DateTime<Utc>,
    ) {
        if self.record.is_none() {
            return;
        }
        let Some(record) = record else {
            self.withdrawn = now - *self.missing_since.get_or_insert(now) >= ABSENCE_WAIT;
            self.proposed = None;
            return;
        };
        let since = self.proposed.take().filter(|(same, _)| same == record).map_or(now, |it| it.1);
        let vouched = introduction.and_then(|it| {
            it.location_vouched_by(&record.key)?;
            it.location_vouched_by(&self.location.key).filter(|next| next.url == record.url)
        });
        let location = match vouched {
            Some(next) => next.clone(),
            None if self.knows(record) => self.location.clone(),
            None if now - since >= PROPOSAL_WAIT => record.clone(),
            None => {
                (self.proposed, self.missing_since) = (Some((record.clone(), since)), None);
                return;
            }
        };
        *self = Self { location, ..Self::by_record(record.clone()) };
    }
}

#[cfg(test)]
mod tests {
    use beam_federation::FormerKey;
    use beam_protocol::SecretKey;

    use super::*;

    fn key(seed: u8) -> SecretKey {
        SecretKey::from_seed(&[seed; 32])
    }

    fn at(host: &str, seed: u8) -> Location {
        Location { url: format!("https://{host}").parse().unwrap(), key: key(seed).public_key() }
    }

    fn rotated(host: &str, from: u8, to: u8) -> Introduction {
        let former = FormerKey::sign(&key(from), &key(to).public_key());
        Introduction::sign(at(host, to).url, &key(to), vec![former])
    }

    fn hour(count: i64) -> DateTime<Utc> {
        DateTime::UNIX_EPOCH + TimeDelta::hours(count)
    }

    #[test]
    fn another_record_must_be_shown_for_72_hours_on_end() {
        let (own, other) = (at("a.example", 1), at("b.example", 2));
        let mut pin = Pin::by_record(own.clone());
        for (record, time) in [(&other, 0), (&own, 40), (&other, 41), (&other, 112)] {
            pin.see(Some(record), None, hour(time));
            assert_eq!(pin.location, own);
        }
        pin.see(Some(&other), None, hour(113));
        assert_eq!(pin, Pin::by_record(other));
    }

    #[test]
    fn a_rotation_holds_while_dns_still_names_the_former_key() {
        let mut pin = Pin::by_record(at("a.example", 1));
        pin.hear(&rotated("a.example", 1, 2));
        for time in [0, 100] {
            pin.see(Some(&at("a.example", 1)), None, hour(time));
            assert_eq!((&pin.location, &pin.proposed), (&at("a.example", 2), &None));
        }
    }

    #[test]
    fn a_move_takes_both_the_pinned_key_and_dns() {
        let mut pin = Pin::by_record(at("a.example", 1));
        pin.hear(&rotated("b.example", 1, 2));
        pin.see(Some(&at("b.example", 2)), Some(&rotated("b.example", 3, 2)), hour(0));
        assert_eq!(pin.location, at("a.example", 1));

        pin.see(Some(&at("b.example", 2)), Some(&rotated("b.example", 1, 2)), hour(0));
        assert_eq!(pin, Pin::by_record(at("b.example", 2)));
    }

    #[test]
    fn a_record_that_goes_and_comes_back_changed_frees_no_pin() {
        let mut pin = Pin::by_record(at("a.example", 1));
        pin.see(None, None, hour(0));
        assert!(!pin.withdrawn);
        pin.see(None, None, hour(100));
        pin.see(Some(&at("b.example", 2)), None, hour(101));
        assert!(pin.withdrawn && pin.location == at("a.example", 1));
    }
}

//! How the parties have behaved, summed up so that peer trust need not read every history.

use beam_protocol::beacon::accord::{Action, Severity};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Conduct {
    pub was_accepted: bool,
    /// The open challenge alleges a breach.
    pub breach_alleged: bool,
    /// Only those that the party admitted: an allegation costs nothing.
    pub breaches_by_proposer: i32,
    pub breaches_by_peer: i32,
}

impl Conduct {
    /// Takes in a step that the accord allowed.
    pub fn note(&mut self, action: &Action, by_proposer: bool) {
        let alleged = std::mem::take(&mut self.breach_alleged);
        match action {
            Action::Accept { .. } => self.was_accepted = true,
            Action::Pushback { severity, .. } => {
                self.breach_alleged = *severity == Severity::Breach
            }
            Action::Acknowledge { accepted: true, .. } if alleged && by_proposer => {
                self.breaches_by_proposer += 1;
            }
            Action::Acknowledge { accepted: true, .. } if alleged => self.breaches_by_peer += 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_admitted_breach_counts() {
        let mut conduct = Conduct::default();
        for (severity, accepted) in
            [(Severity::Breach, false), (Severity::Warning, true), (Severity::Breach, true)]
        {
            let pushback = Action::Pushback { challenge: "late".into(), severity, evidence: None };
            conduct.note(&pushback, true);
            conduct.note(&Action::Acknowledge { response: String::new(), accepted }, false);
        }
        assert_eq!((conduct.breaches_by_proposer, conduct.breaches_by_peer), (0, 1));
    }
}

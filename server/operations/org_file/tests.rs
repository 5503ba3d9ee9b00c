use super::*;

const HEAD: &str = "org: acme\nowner: boss\nidentities: keys\n";

fn mistake(rest: &str) -> String {
    OrgFile::parse(&format!("{HEAD}{rest}")).unwrap_err().to_string()
}

#[test]
fn values_are_tidied_as_the_directory_would_and_only_stated_fields_count() {
    let file = OrgFile::parse(&format!(
        "{HEAD}private: yes
agents:
  Clerk:
    display_name: No
    description: |
      Books invoices
    capabilities: Pay, book ,pay
    examples: Pay this, please
    website:
    rules:
      - &own {{ allowedFrom:\u{a0}'*@ACME.beam.directory', minTrust: '0.5' }}
      - *own
  007@acme.beam.directory:
"
    ))
    .unwrap();
    let [clerk, agent] = &file.agents[..] else { panic!("{file:?}") };
    let profile = json!({
        "displayName": "No", "description": "Books invoices", "capabilities": ["pay", "book"],
        "examples": ["Pay this, please"], "website": null,
    });
    assert_eq!(
        (clerk.id.as_str(), clerk.line, json!(clerk.profile)),
        ("clerk@acme.beam.directory", 6, profile)
    );
    let [rule] = &clerk.rules[..] else { panic!("{clerk:?}") };
    assert_eq!(
        (&*rule.allowed_from, &*rule.intent_type, rule.min_trust),
        ("*@acme.beam.directory", "*", Some(0.5))
    );
    assert_eq!((agent.id.agent(), agent.profile.len(), file.private), ("007", 0, Some(true)));
}

#[test]
fn each_mistake_has_its_line() {
    let long = format!("agents:\n  a:\n    capabilities: [{}]", "x".repeat(101));
    for (rest, line, cause) in [
        ("rules:\n  - allowedFrom: *@acme.beam.directory", 5, "put quotes"),
        ("rules:\n  - allowedFrom: '*'\n    intentType: *", 6, "put quotes"),
        ("rules:\n  - effect: deny\n    allowedFrom: '*@acme'", 6, "expected a Beam ID"),
        ("rules:\n  - {allowedFrom: '*', effect: deny, minTrust: 0.5}", 5, "only an allow rule"),
        ("rules:\n  - allowedFrom: '*'\n    minTrust: 0,5", 6, "a number from 0 to 1"),
        ("rules:\n  - allowedFrom: '*'\n    efect: deny", 6, "efect"),
        ("agents:\n  a:\n  b:\n    descripton: x", 7, "descripton"),
        ("agents:\n  a:\n    description: x\n    webhook: example.com", 7, "http"),
        ("agents:\n  - a", 5, "no dash"),
        ("rules:\n  allowedFrom: a", 5, "a dash before each"),
        ("agents:\n  a:\n  A:", 6, "listed twice"),
        ("agents:\n  a:\n  a:", 6, "duplicate"),
        ("agents:\n  two words:", 5, "no name for an agent"),
        ("agents:\n  a@other.beam.directory:", 5, "no ID in the org"),
        ("agents:\n  a:\n\tdescription: x", 6, "tab"),
        (&long, 6, "100 are allowed"),
    ] {
        let found = mistake(rest);
        assert!(
            found.starts_with(&format!("line {line}: ")) && found.contains(cause),
            "{rest}\n{found}"
        );
    }
}

#[test]
fn a_tilde_is_the_home_folder_and_a_name_is_in_the_org() {
    let file =
        OrgFile::parse("org: acme\nowner: boss\nidentities: ~/keys\nrules: [allowedFrom: boss]")
            .unwrap();
    assert_eq!(file.identities, env::home_dir().unwrap().join("keys"));
    assert_eq!(file.rules[0].allowed_from, file.owner.as_str());
}

//! What is taken for a secret before publishing, and what is not.

use beam_knowledge::{Acknowledgements, Limits, Project};

use crate::{MANIFEST, docs, edited};

/// Joined to each prefix as the test runs, so that no scanner takes this file for a leak.
const RANDOM: &str = "q7Rw2LmZ9vKd4TbX8nHc3JfY6sPg5AeU1iNo7WxB2kVt9DyM4zQr8C";

fn warnings(manifest: &str, readme: &str) -> Vec<String> {
    let mut docs = docs();
    docs.insert("README.md".to_owned(), format!("# Kiln\r\n\r\n{readme}"));
    let project = Project::from_texts(manifest, &docs, Limits::default()).unwrap();
    assert!(project.report(&Acknowledgements::default()).is_publishable());
    let report = project.report_for_publishing(&Acknowledgements::default());
    assert_eq!(report.is_publishable(), report.diagnostics().is_empty());
    report.diagnostics().iter().map(|warning| warning.message.clone()).collect()
}

#[test]
fn each_kind_is_named_with_its_line_and_never_quoted() {
    for (before, after, kind) in [
        (r"-----BEGIN RSA PRIVATE KEY-----\n", "", "a private key"),
        (r#"{"privateKeyBase64": "MC4CAQAwBQYDK2VwBCIEI"#, "\"}", "a private key"),
        ("BEAM_API_KEY=bk_Ym9iQGJlYW0.", "", "an API key of a Beam directory"),
        ("org join bi_", "", "an invitation to an org"),
        ("`whsec_", "`", "a webhook secret"),
        (concat!("AKIA", "Q7RW2LMZ6VKD4TBX "), "", "an AWS access key"),
        ("<!-- token: ghp_", " -->", "a GitHub token"),
        ("glpat-", "", "a GitLab token"),
        ("xoxb-", "", "a Slack token"),
        ("sk_live_", "", "a Stripe key"),
        ("?key=AIza", "", "a Google API key"),
        ("密钥是sk-ant-api03-", "", "an OpenAI or Anthropic key"),
        ("hf_", "", "a Hugging Face token"),
        ("npm_", "", "a token of npm or PyPI"),
        ("Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.", "", "a JSON Web Token"),
        ("postgres://kiln:", "@db/kiln", "a password in a URL"),
        ("AWS_SECRET_ACCESS_KEY = '", "'", "a password or key"),
        (r#""private_key_hex": "bc7f30000"#, "\",", "a password or key"),
        ("**Password:** a!", "", "a password or key"),
        ("API key: `", "`", "a password or key"),
        ("token\u{a0}= “", "”", "a password or key"),
        ("curl -H 'Authorization: Bearer ", "'", "a bearer token"),
        ("https://hooks.slack.com/services/T1/B1/", "", "a Slack webhook"),
    ] {
        let found = warnings(MANIFEST, &format!("{before}{RANDOM}{after}"));
        assert_eq!(found, [format!("line 3 of README.md seems to have {kind}")], "{before}");
    }
}

#[test]
fn the_manifests_comments_count_and_a_flood_is_cut_short() {
    let manifest = edited("name: Kiln", &format!("name: Kiln # ghp_{RANDOM}"));
    let found = warnings(&manifest, &format!("ghp_{RANDOM}\n").repeat(1000));
    assert_eq!(found[0], "line 3 of beacon.yaml seems to have a GitHub token");
    assert_eq!(found.len(), 6);
}

#[test]
fn what_docs_write_in_place_of_a_secret_passes() {
    for text in [
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "postgres://kiln:password@db postgres://kiln:${DB_PASS_1}@db https://a:$Pass1word@b",
        "api_key: YOUR_API_KEY_GOES_HERE_1",
        "token = getAuthenticationHeaderFromRequest(request)",
        "private_key: /etc/ssl/private/server2.pem",
        "Authorization: Bearer $Kiln_Deploy_Credential_1",
        "secret: name-of-the-vault-entry",
        "A token: see https://kiln.dev:8080/docs@v2, commit 26a9dd4b2125bc271b47855e1fa0c49af3365db5",
    ] {
        assert_eq!(warnings(MANIFEST, text), [""; 0], "{text}");
    }
}

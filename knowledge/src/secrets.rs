//! Text that looks like a secret, found before it is published.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::{Code, Diagnostic};

/// Enough to show that a file needs a look.
const MAX_PER_FILE: usize = 5;

/// What each kind is called, and its form. A group, if there is one, is the secret itself.
const KINDS: [(&str, &str); 19] = [
    ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.{0,160}?)([\w+/]{40})"),
    // PKCS #8 for Ed25519, as an identity file has it.
    ("a private key", r"MC4CAQAwBQYDK2VwBCIEI[\w+/]{43}"),
    ("an API key of a Beam directory", r"\bbk_[\w-]+\.([\w-]{32,})"),
    ("an invitation to an org", r"\bbi_[\w-]{43,}"),
    ("a webhook secret", r"\bwhsec_[\w+/]{24,}"),
    ("an AWS access key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"\b(?:gh[oprsu]_|github_pat_)\w{36,}"),
    ("a GitLab token", r"\bglpat-[\w-]{20,}"),
    ("a Slack token", r"\bxox[abeprs]-[\w-]{24,}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/\w+/\w+/(\w{20,})"),
    ("a Stripe key", r"\b[rs]k_live_\w{24,}"),
    ("a Google API key", r"\bAIza[\w-]{35}"),
    ("an OpenAI or Anthropic key", r"\bsk-[\w-]{40,}"),
    ("a Hugging Face token", r"\bhf_[[:alnum:]]{34,}"),
    ("a token of npm or PyPI", r"\b(?:npm_[[:alnum:]]{36}|pypi-AgE[\w-]{50,})"),
    ("a JSON Web Token", r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.([\w-]{32,})"),
    ("a password in a URL", r"://[^\s/:@]*:([^\s/@]{8,})@[\w\[]"),
    ("a bearer token", r"\bBearer +([\w+/-]{20,})"),
    (
        "a password or key",
        concat!(
            r"(?i)(?:password|passwd|secret|token|(?:api|access|secret|private)[ _-]?key(?:_hex)?)",
            // Markdown's marks too, and beyond ASCII the no-break spaces and curly quotes.
            r#"[ \t"'`*\x80-\xff]*[:=][ \t"'`*\x80-\xff]*"#,
            r"([\w+/!#$%@^-]{20,})",
        ),
    ),
];

/// What docs write in place of a secret, in lower case.
const PLACEHOLDERS: [&str; 13] = [
    "example", "password", "secret", "token", "your", "changeme", "xxxx", "00000000", "123456",
    "...", "${", "{{", "<",
];

static FORMS: LazyLock<[(&str, Regex); KINDS.len()]> =
    LazyLock::new(|| KINDS.map(|(kind, form)| (kind, compile(form))));

/// What code assigns in place of a secret: a name in camel case, or a path.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| compile(r"^(?:[a-z]+(?:[A-Z][a-z]+){2,}|/[a-z0-9_/-]+)$"));

fn compile(form: &str) -> Regex {
    RegexBuilder::new(form).unicode(false).build().expect("it is tested")
}

/// A warning for each line of `text` that seems to have a secret. None quotes it.
pub fn suspected_in(file: &str, text: &str) -> impl Iterator<Item = Diagnostic> {
    let mut by_line = BTreeMap::new();
    for (kind, form) in FORMS.iter() {
        let matches = form.captures_iter(text.as_bytes());
        let secrets = matches.filter_map(|found| found.get(1).or(found.get(0)));
        for secret in secrets.filter(|it| looks_real(it.as_bytes())).take(MAX_PER_FILE) {
            let line = text.as_bytes()[..secret.start()].split(|&byte| byte == b'\n').count();
            by_line.entry(line).or_insert(kind);
        }
    }
    by_line.into_iter().take(MAX_PER_FILE).map(move |(line, kind)| {
        Code::SecretSuspected.because(format!("line {line} of {file} seems to have {kind}"))
    })
}

/// A name such as `DEPLOY_KEY` or `my-key` has neither a digit nor both cases.
fn looks_real(secret: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| secret.iter().any(class);
    let is_mixed =
        has(u8::is_ascii_digit) || (has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase));
    let folded = String::from_utf8_lossy(secret).to_lowercase();
    let is_reference = folded.starts_with('$') || REFERENCE.is_match(secret);
    is_mixed && !is_reference && !PLACEHOLDERS.iter().any(|word| folded.contains(word))
}

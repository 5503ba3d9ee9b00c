//! The directory words its cures for REST callers. These are the same for someone at a terminal.

const IN_COMMANDS: [(&str, &str); 3] = [
    ("queue it with POST /intents", "leave it as mail with --queue"),
    ("send it as `invitation`, or in the URL prefix /k/{token}", "give it with --invitation"),
    ("with POST /orgs", "with `beam-directory org claim`"),
];

pub fn reword(refusal: String) -> String {
    IN_COMMANDS.iter().fold(refusal, |text, (rest, command)| text.replace(rest, command))
}
